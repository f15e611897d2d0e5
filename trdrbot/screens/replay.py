"""The same panes, as they were known at any moment. The live engine runs on behind."""

from asyncio import Lock, gather, sleep
from collections.abc import Awaitable, Callable
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from trdrbot.engine.book.state import Book
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.screens import moments
from trdrbot.screens.board import Board
from trdrbot.screens.dialogs import Ask
from trdrbot.screens.link import Link
from trdrbot.screens.steered import next_speed
from trdrbot.store.journal import Journal
from trdrbot.widgets.figures import count
from trdrbot.widgets.scene import Scene
from trdrbot.widgets.timeline import Moment, TimelinePane

Finder = Callable[[Journal, Book], Awaitable[int | None]]
TICKS_A_SECOND = (1, 5, 25, 100)
FRAMES_A_SECOND = 5


class ReplayScreen(Board):
    AUTO_FOCUS = "#positions"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left_square_bracket,left", "step('ticks', -1)", "back a tick", show=False),
        Binding(
            "right_square_bracket,right", "step('ticks', 1)", "tick", tooltip="forward", key_display="[ ]"
        ),
        Binding("left_curly_bracket", "step('event', -1)", "back an event", show=False),
        Binding("right_curly_bracket", "step('event', 1)", "event", tooltip="forward", key_display="{ }"),
        Binding("less_than_sign", "step('day', -1)", "back a day", show=False),
        Binding("greater_than_sign", "step('day', 1)", "day", tooltip="forward", key_display="< >"),
        Binding("space", "play", "play", tooltip="or stop playing"),
        Binding("at", "go", "go to", tooltip="a time, a date or a decision"),
        Binding("plus,equals_sign", "pace(1)", "play faster", key_display="+", show=False),
        Binding("minus", "pace(-1)", "play slower", show=False),
    ]

    def __init__(self, link: Link, seq: int | None = None) -> None:
        # Until the moment is read, show nothing rather than what was not yet known.
        super().__init__(link, Scene(Book(venue=link.venue), link.scene.book.at))
        self._first_seq = seq
        self._moment: Moment | None = None
        self._seeking = Lock()
        self._playing, self._pace = False, TICKS_A_SECOND[1]
        self._timeline = TimelinePane(self._told, 8)

    def panes(self) -> ComposeResult:
        yield self._timeline
        yield from super().panes()

    def on_mount(self) -> None:
        async def first(journal: Journal, book: Book) -> int | None:
            return self._first_seq or await journal.last_seq()

        self.run_worker(self._seek_or_say(first))

    def follow(self) -> None:
        """The live book moves only the bars, unless it has brought the greeks."""
        if self._moment and self.scene.priced != self.link.priced:
            self._show(self._moment)
        self.redraw_bars()

    def on_screen_suspend(self) -> None:
        self._stop()

    def action_step(self, unit: str, step: int) -> None:
        by = {"ticks": moments.by_ticks, "event": moments.by_event, "day": moments.by_day}[unit]
        self._stop()
        self.run_worker(self._seek_or_say(lambda journal, book: by(journal, book, step)))

    def action_play(self) -> None:
        if self._playing:
            self._stop()
        else:
            self._playing = True
            self.run_worker(self._play(), group="play", exclusive=True)

    def action_pace(self, step: int) -> None:
        self._pace = next_speed(TICKS_A_SECOND, self._pace, step)
        self.flash(f"Plays {count(self._pace, 'tick')} a second", ok=True)

    def action_go(self) -> None:
        async def go(text: str) -> str:
            return await self._seek(lambda journal, book: moments.named(journal, book, text))

        how = "A time in New York, a date, both, or a decision: 14:31, 2027-03-09 14:31, #212"
        self.app.push_screen(Ask(self.link.venue, "Go to", [how], "", go))

    async def _play(self) -> None:
        while self._playing:
            ticks = max(1, self._pace // FRAMES_A_SECOND)
            frame = sleep(ticks / self._pace)
            await gather(frame, self._seek_or_say(partial(moments.by_ticks, ticks=ticks)))

    def _stop(self) -> None:
        self._playing = False
        self._timeline.reload()

    async def _seek_or_say(self, find: Finder) -> None:
        if fault := await self._seek(find):
            self._stop()
            self.flash(fault)

    async def _seek(self, find: Finder) -> str:
        """One at a time, each from where the last one landed. Returns what went wrong, if anything."""

        async def read(journal: Journal) -> Moment | None:
            seq = await find(journal, self.scene.book)
            return await moments.moment_at(journal, seq) if seq else None

        async with self._seeking:
            try:
                moment = await self.link.ask(read)
            except BadInput as error:
                return str(error)
            if not moment:
                return "The journal goes no further"
            self._show(moment)
        return ""

    def _show(self, moment: Moment) -> None:
        self._moment, self.past = moment, Scene(moment.book, moment.book.at, self.link.priced)
        self._timeline.rewind()
        self._timeline.reload()
        super().follow()

    def _told(self) -> tuple[Moment | None, str]:
        return self._moment, f"playing {count(self._pace, 'tick')} a second" if self._playing else ""
