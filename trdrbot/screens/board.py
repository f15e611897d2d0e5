"""The five linked panes, with the detail and the activity beside them where there is room."""

from collections.abc import Hashable
from dataclasses import replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical
from textual.events import Resize

from trdrbot.engine.events.deciding import Weighed
from trdrbot.engine.terms.thesis import Thesis
from trdrbot.screens.layout import heights
from trdrbot.screens.link import Link
from trdrbot.screens.steered import Steered
from trdrbot.store.journal import Journal
from trdrbot.store.stories import price_path
from trdrbot.widgets.activity import ActivityPane
from trdrbot.widgets.candidates import CandidatesPane
from trdrbot.widgets.chart import Point
from trdrbot.widgets.detail import ABOUT_DETAIL, detail_page
from trdrbot.widgets.health import HealthPane
from trdrbot.widgets.inbox import InboxPane
from trdrbot.widgets.pane import Page, Pane, Reader
from trdrbot.widgets.positions import PositionsPane
from trdrbot.widgets.scene import Row, Scene
from trdrbot.widgets.sizing import SizingPane
from trdrbot.widgets.workings import Bench, Workings
lazy from trdrbot.screens.record import RecordScreen
lazy from trdrbot.screens.replay import ReplayScreen
lazy from trdrbot.screens.repricing import with_curves
lazy from trdrbot.screens.sources import SourcesScreen
lazy from trdrbot.screens.why import WhyScreen

PATH_EVERY_TICKS = 15


class Board(Steered):
    DEFAULT_CSS = """
    Board .-spare { display: none; }
    Board #lower, Board #left, Board #right { height: auto; }
    Board.-wide { #lower { layout: horizontal; } #left { width: 13fr; } #right { width: 8fr; } }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "inspect", "inspect", tooltip="the detail of this row, on the whole screen"),
        Binding("w", "why", "why", tooltip="explain this row's decision"),
        Binding("a", "steer('approve')", "approve", tooltip="a ticket that is held for you"),
        Binding("c", "steer('cancel')", "cancel", tooltip="a working order, or reject a held ticket"),
        Binding("A", "steer('adopt')", "adopt", tooltip="manage a holding that trdrbot did not open"),
        Binding("x", "steer('close')", "close", tooltip="this position"),
        Binding("e", "steer('edit')", "edit exits", tooltip="change this position's exit rules", show=False),
        Binding("t", "record", "record", tooltip="right or lucky: the track record"),
        Binding("r", "replay", "replay", tooltip="step through the past while the engine runs on"),
        Binding("s", "sources", "sources", tooltip="the regime page, the funnel and the muse"),
    ]

    def __init__(self, link: Link, past: Scene | None = None) -> None:
        super().__init__(link, past)
        self._bench = Bench()
        self._drawn: Bench | None = None
        self._positions = PositionsPane(lambda: self.scene, 1)
        self._inbox = InboxPane(lambda: self.scene, 2)
        self._candidates = CandidatesPane(self._bench, 3)
        self._sizing = SizingPane(self._bench, 4)
        self._health = HealthPane(lambda: self.scene, 5)
        self._detail = Reader("Detail", ABOUT_DETAIL, self._describe, 6)
        self._activity = ActivityPane(lambda: self.scene, 7)
        # The pane whose cursor chooses the thesis, and the pane that the detail follows.
        self._leader: Pane = self._positions
        self._followed: Pane = self._positions
        self._loaded: dict[str, Hashable] = {}
        self._path: tuple[int, list[Point]] = (0, [])

    def panes(self) -> ComposeResult:
        yield self._positions
        with Container(id="lower"):
            yield Vertical(self._inbox, self._candidates, self._sizing, id="left")
            yield Vertical(self._health, self._detail, self._activity, id="right")

    @property
    def row(self) -> Row | None:
        looking = self._followed is self._positions and self.pane in (self._positions, self._detail)
        return self._chosen_row() if looking else None

    def follow(self) -> None:
        for pane in (self._positions, self._inbox, self._health, self._activity):
            pane.reload()
        self._share_rows()
        self._relink()

    def on_mount(self) -> None:
        self.follow()

    def on_resize(self, event: Resize) -> None:
        self._share_rows()

    def on_pane_moved(self) -> None:
        self._relink()

    def watch_focused(self) -> None:
        """At once, since a key typed ahead over a slow link acts on the pane that was just picked."""
        if self.pane and self.pane not in (self._detail, self._activity):
            self._followed = self.pane
            if self.pane in (self._positions, self._inbox):
                self._leader = self.pane

    def on_descendant_focus(self) -> None:
        self._share_rows()
        self._relink()

    def minimize(self) -> None:
        super().minimize()
        if self.pane in (self._detail, self._activity):
            self.set_focus(self._followed, scroll_visible=False)

    def why_not_why(self) -> str:
        thesis, decision = self._subject()
        if thesis and not decision:
            return self._undecided(thesis)
        if not thesis and self._leader is self._positions and self._chosen_row():
            return "trdrbot did not open this"
        return "" if self.scene.book.decisions else "nothing has been decided yet"

    def why_not_record(self) -> str:
        return "" if self.link.priced else "the console is still starting"

    def why_not_replay(self) -> str:
        if self.past:
            return "this is the replay"
        return "" if self.scene.book.ticks and not self.link.starting else "there is nothing to replay yet"

    def action_replay(self) -> None:
        self.app.push_screen(ReplayScreen(self.link))

    def action_inspect(self) -> None:
        # Rows are sorted again at every tick, and what is being read must not change with them.
        self._leader.chosen = self._leader.selected
        self.show_pane(self._activity if self.pane is self._activity else self._detail, zoomed=True)

    def action_why(self) -> None:
        decision = self._subject()[1] or max(self.scene.book.decisions)
        self.app.push_screen(WhyScreen(self.link, self.past, decision))

    def action_record(self) -> None:
        self.app.push_screen(RecordScreen(self.link, self.past))

    def action_sources(self) -> None:
        self.app.push_screen(SourcesScreen(self.link, self.past))

    def _share_rows(self) -> None:
        focused = self.pane.id if self.pane else None
        rows = heights(self.app.size, self._positions.length, bool(self.past), focused)
        if self._is_new("heights", *rows.items()):
            for pane in self.query(Pane):
                pane.styles.height = rows.get(pane.id or "")
                pane.set_class(pane.id not in rows, "-spare")

    def _chosen_row(self) -> Row | None:
        return row if isinstance(row := self._positions.selected, Row) else None

    def _subject(self) -> tuple[Thesis | None, int | None]:
        """The thesis that the lower panes are about, and its decision."""
        book, row = self.scene.book, self._chosen_row()
        if row and self._leader is self._positions:
            tickets = {each.position: each.ticket for each in book.intents.values()} | book.tickets
            owner = book.positions.get(row.id) or tickets.get(row.id)
            return (owner.thesis, row.id) if owner and owner.thesis else (None, None)
        entry = book.theses.get(chosen) if isinstance(chosen := self._inbox.selected, int) else None
        return (entry.thesis, entry.decision) if entry else (None, None)

    def _undecided(self, thesis: Thesis) -> str:
        note = self.scene.book.theses[thesis.id].note
        return f"this thesis was never weighed: {note}" if note else "this thesis still waits for the trader"

    def _relink(self) -> None:
        book, bench = self.scene.book, self._bench
        thesis, decision = self._subject()
        leader = self._leader if self._chosen_row() else self._inbox
        for pane in (self._positions, self._inbox, self._health):
            if pane.followed != (followed := pane in (leader, self._followed)):
                pane.followed = followed
                pane.redraw()
        bench.indicative = book.feed == "indicative"
        if (row := self.row) and row.kind == "position":
            self._load_path(row.id)
        self.redraw_bars()
        if not thesis or not decision:
            self.workers.cancel_group(self, "workings")
            self._loaded.pop("workings", None)
            bench.workings = None
            bench.missing = f"None: {self._undecided(thesis)}." if thesis else "No thesis is chosen."
        elif self._load_workings(thesis, decision) and bench.workings:
            return  # they are a few milliseconds away, and drawing twice would flicker
        if bench != self._drawn:
            self._candidates.reload()
        bench.place = place if isinstance(place := self._candidates.selected, int) else None
        if bench != self._drawn:
            self._sizing.reload()
        self._drawn = replace(bench)
        self._detail.reload()

    def _is_new(self, group: str, *key: Hashable) -> bool:
        was, self._loaded[group] = self._loaded.get(group), key
        return was != key

    def _load_workings(self, thesis: Thesis, decision: int) -> bool:
        """Whether they had to be sent for."""
        priced, book = self.link.priced, self.scene.book
        # The book can be a step ahead of the journal, so what was not found is looked for again.
        if not self._is_new("workings", decision, priced, self._bench.workings is None and book.seq):
            return False

        async def read(journal: Journal) -> Workings | None:
            return workings_of(thesis, await journal.latest(Weighed, decision), priced)

        def show(workings: Workings | None) -> None:
            told = book.decisions.get(decision)
            self._bench.workings = workings
            self._bench.missing = f"Nothing was priced: {told.reason}" if told else "Nothing was priced."
            self._is_new("workings", decision, priced, workings is None and book.seq)
            self._candidates.rewind()
            self._drawn = None
            self._relink()

        self.load("workings", read, show)
        return True

    def _load_path(self, position: int) -> None:
        book = self.scene.book

        def show(path: list[tuple[float, float, float]]) -> None:
            self._path = position, [(at, spot) for at, spot, _ in path]
            self._detail.reload()

        if self._is_new("path", position, book.ticks // (1 if book.daily else PATH_EVERY_TICKS)):
            self.load("path", lambda journal: price_path(journal, position, book.seq), show)

    def _describe(self, width: int, height: int) -> Page:
        followed, scene = self._followed, self.scene
        subject = followed.selected if followed in (self._positions, self._health) else None
        path = self._path[1] if isinstance(subject, Row) and subject.id == self._path[0] else []
        known = [point for point in path if point[0] <= scene.now]
        return detail_page(scene, subject, self._subject()[0], self._bench, known, width, height)


def workings_of(thesis: Thesis, weighed: Weighed | None, priced: bool) -> Workings | None:
    if not weighed or not weighed.view or not weighed.weighing:
        return None
    workings = Workings(thesis, weighed.view, weighed.purse, weighed.weighing)
    if not priced:
        return workings
    return with_curves(workings, weighed.sight)
