"""A past decision repriced under another probability, vol or strikes. Nothing here reaches the engine."""

import asyncio
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal, Vertical
from textual.widgets import Label

from trdrbot.engine.book.state import Book
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.screens import repricing
from trdrbot.screens.dialogs import Field, Words
from trdrbot.screens.frame import Frame
from trdrbot.screens.link import Link
from trdrbot.store.stories import Story
from trdrbot.widgets.candidates import CandidatesPane
from trdrbot.widgets.figures import count
from trdrbot.widgets.ink import BOLD, GOOD, MUTED, WARN, Part, Styled, line
from trdrbot.widgets.pane import Page, Reader
from trdrbot.widgets.payoff import payoff_lines, payoff_name
from trdrbot.widgets.scene import Scene
from trdrbot.widgets.sizing import SizingPane
from trdrbot.widgets.workings import Bench, letter

_PAYOFF = "Dollars a lot at expiry, over where the thesis and the market expect the close."


class WhatIfScreen(Frame):
    DEFAULT_CSS = """
    WhatIfScreen {
        #fields { height: 1; padding: 0 1; }
        Label { margin-right: 1; }
        Field { width: 8; margin-right: 2; }
        #legs { width: 1fr; }
        #candidates { height: 6; }
        #sizing { height: 3; }
    }
    WhatIfScreen.-wide {
        #results { layout: horizontal; }
        #left { width: 13fr; }
        #payoff { width: 8fr; }
        #candidates { height: 2fr; }
        #sizing { height: 3fr; }
    }
    WhatIfScreen.-narrow #left { height: 9; }
    """
    AUTO_FOCUS = "#probability"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "up", "nudge(1)", "nudge", tooltip="a point, or every leg a strike, higher", key_display="↑ ↓"
        ),
        Binding("down", "nudge(-1)", "nudge lower", show=False),
        Binding("tab", "app.focus_next", "next field", tooltip="and on to the panes"),
        Binding("colon,ctrl+p", "commands", "commands", key_display="ctrl+p"),
        Binding("f1", "help", "help"),
        Binding("question_mark", "help", "help", show=False),
    ]

    def __init__(self, link: Link, past: Scene | None, story: Story) -> None:
        super().__init__(link, past)
        assert story.weighed and story.weighed.view and story.weighed.weighing
        self._story, self._seen = story, story.weighed
        self._book_then: Book | None = None
        view, weighing = story.weighed.view, story.weighed.weighing
        first = weighing.candidates[weighing.winner or 0].legs if weighing.candidates else ()
        self._fields = (
            Field(repricing.as_typed(view.probability), "probability", "market"),
            Field(repricing.as_typed(view.vol), "vol", "market"),
            Field(", ".join(map(str, first)), "legs", "+1 C 100, -1 C 105"),
        )
        self._bench = Bench(missing="Pricing…", indicative=self.scene.book.feed == "indicative")
        self._fault = ""
        self._candidates, self._heading = CandidatesPane(self._bench, 1), Words(self._headed)
        self._candidates.chosen = 0

    def panes(self) -> ComposeResult:
        yield self._heading
        with Horizontal(id="fields"):
            for label, field in zip(("Probability %", "Vol %", "Legs"), self._fields, strict=True):
                yield Label(label)
                yield field
        with Container(id="results"):
            yield Vertical(self._candidates, SizingPane(self._bench, 2), id="left")
            yield Reader("Payoff", _PAYOFF, self._payoff_page, 3)

    def on_input_changed(self) -> None:
        self.run_worker(self._reprice, group="reprice", exclusive=True)  # type: ignore[arg-type]

    def on_descendant_focus(self) -> None:
        self.redraw_bars()

    def on_pane_moved(self) -> None:
        self._candidates.reload()
        self._bench.place = place if isinstance(place := self._candidates.selected, int) else None
        self._heading.redraw()
        self.reload_panes()

    def action_nudge(self, step: int) -> None:
        probability, vol, legs = self._fields
        thesis = self._story.thesis
        try:
            if self.focused is legs:
                legs.value = repricing.next_strikes(legs.value, self._seen.sight, step)
            for field, market in ((probability, thesis.market_probability), (vol, thesis.implied_vol)):
                if self.focused is field:
                    field.value = str(round(float(field.value.rstrip("% ") or market * 100)) + step)
        except BadInput, ValueError, OverflowError:
            self.flash("Mend this field before nudging it")

    async def _reprice(self) -> None:
        story, typed = self._story, [field.value for field in self._fields]
        try:
            book = self._book_then or await self.link.ask(lambda journal: journal.book(story.seq - 1))
            self._book_then = book
            workings = await asyncio.to_thread(repricing.what_if, book, story.decision.at, self._seen, *typed)
            self._bench.workings, self._fault = workings, ""
        except BadInput as error:
            # Figures for some earlier input would pass for an answer to this one.
            self._bench.workings, self._bench.missing, self._fault = None, str(error), str(error)
        self.on_pane_moved()

    def _headed(self, width: int) -> list[Styled]:
        return [line((f" What if: #{self._story.decision.id} ", BOLD), self._verdict())]

    def _verdict(self) -> Part:
        candidate, place = self._bench.candidate, self._bench.place
        if not candidate or place is None:
            return self._fault, WARN
        if candidate.refused:
            verdict = f"the {candidate.refused.gate} gate would have refused {letter(place)}.", WARN
        else:
            verdict = (
                f"{letter(place)} would have passed every gate, for {count(candidate.contracts, 'lot')}.",
                GOOD,
            )
        return line(verdict, (" Nothing is traded.", MUTED))

    def _payoff_page(self, width: int, height: int) -> Page:
        return Page(payoff_lines(self._bench, width, height), note=payoff_name(self._bench))
