"""Why a decision went the way it did, with its neighbours a key away."""

from bisect import bisect_left
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from trdrbot.screens.link import Link
from trdrbot.screens.replay import ReplayScreen
from trdrbot.screens.steered import Steered
from trdrbot.store.journal import Journal
from trdrbot.store.stories import Story, decision_ids, why
from trdrbot.widgets.ink import MUTED, WARN, Styled, line
from trdrbot.widgets.pane import Page, Reader, nothing, roomy
from trdrbot.widgets.scene import Scene
from trdrbot.widgets.story import evidence_lines, gate_lines, verdict_lines
lazy from trdrbot.screens.what_if import WhatIfScreen

_VERDICT = (
    "Who decided and why, what would have flipped it, and what the market did afterwards. Declined is the "
    "trader's no, refused is a gate's, and failed is an error."
)
_GATES = "The structures that were weighed, then each check's figure against its limit, latest first."
_EVIDENCE = "The trader's reply and the brief that it was given, word for word. Nothing here is verified."


class WhyScreen(Steered):
    DEFAULT_CSS = """
    WhyScreen #evidence, WhyScreen.-narrow #working { display: none; }
    WhyScreen.-wide { #why { width: 4fr; } #working { width: 6fr; } }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left_square_bracket,left", "turn(-1)", "previous decision", show=False),
        Binding("right_square_bracket,right", "turn(1)", "decision", tooltip="the next", key_display="[ ]"),
        Binding("enter", "evidence", "evidence", tooltip="the brief and the reply"),
        Binding("i", "what_if", "what if", tooltip="reprice with another probability, vol or strikes"),
        Binding("r", "replay", "replay", tooltip="from this decision"),
    ]

    def __init__(self, link: Link, past: Scene | None, decision: int) -> None:
        super().__init__(link, past)
        self._decision = decision
        self._ids: list[int] = []
        self._story: Story | None = None
        self._verdict = Reader("Why", _VERDICT, self._verdict_page, 1)
        self._evidence = Reader("Evidence", _EVIDENCE, self._evidence_page, 3)

    def panes(self) -> ComposeResult:
        yield Horizontal(self._verdict, Reader("Working", _GATES, self._gates_page, 2), self._evidence)

    def on_mount(self) -> None:
        self._read()

    def minimize(self) -> None:
        super().minimize()
        self.set_focus(self._verdict, scroll_visible=False)

    def why_not_turn(self, step: int) -> str:
        return "" if self._story else "the decision has not been read"

    def why_not_replay(self) -> str:
        return "esc goes back to the replay" if self.past else self.why_not_turn(0)

    def why_not_what_if(self) -> str:
        weighed = self._story and self._story.weighed
        if not (weighed and weighed.purse):
            return self.why_not_turn(0) or "this decision priced nothing"
        return "" if self.link.priced else "the console is still starting"

    def action_turn(self, step: int) -> None:
        place = bisect_left(self._ids, self._decision) + step
        if 0 <= place < len(self._ids):
            self._decision = self._ids[place]
        else:
            self.flash("This is the first decision" if place < 0 else "This is the latest decision")
        self._read()

    def action_evidence(self) -> None:
        if self.maximized is self._evidence:
            self.minimize()
        else:
            self.show_pane(self._evidence, zoomed=True)

    def action_what_if(self) -> None:
        assert self._story
        self.app.push_screen(WhatIfScreen(self.link, self.past, self._story))

    def action_replay(self) -> None:
        assert self._story
        self.app.push_screen(ReplayScreen(self.link, self._story.seq))

    def _read(self) -> None:
        decision, until = self._decision, self.scene.book.seq

        async def read(journal: Journal) -> tuple[list[int], Story]:
            return await decision_ids(journal, until), await why(journal, decision, until)

        def show(found: tuple[list[int], Story]) -> None:
            self._ids, self._story = found
            for pane in self.query(Reader):
                pane.rewind()
            self.reload_panes()

        self.load("story", read, show)

    def _named(self, story: Story) -> Styled:
        place = f"  {bisect_left(self._ids, story.decision.id) + 1} of {len(self._ids)}"
        indicative = ", indicative quotes" if self.scene.book.feed == "indicative" else ""
        return line(f"#{story.decision.id} {story.decision.underlying}", (place, MUTED), (indicative, WARN))

    def _verdict_page(self, width: int, height: int) -> Page:
        if not (story := self._story):
            return Page()
        gates = [] if roomy(self.app.size) else gate_lines(story, width)
        return Page(verdict_lines(story, width, gates), note=self._named(story))

    def _gates_page(self, width: int, height: int) -> Page:
        lines = gate_lines(self._story, width)[1:] if self._story else []
        return Page(lines) if lines else nothing("No gate was reached.", width)

    def _evidence_page(self, width: int, height: int) -> Page:
        story = self._story
        return Page(evidence_lines(story, width), note=self._named(story)) if story else Page()
