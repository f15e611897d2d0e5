"""Questions and help, over the screen that raised them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.geometry import Size
from textual.screen import ModalScreen
from textual.widgets import Input

from trdrbot.engine.book.state import Venue
from trdrbot.widgets.ink import BLANK, BOLD, KEY, MUTED, WARN, Styled, line, wrap
from trdrbot.widgets.pane import Page, Reader
from trdrbot.widgets.sheet import Sheet
from trdrbot.widgets.status import venue_badge

MAX_TYPED = 1000
HOLD_KEYS_S = 0.5


class Field(Input):
    """A blinking cursor would keep an idle link busy."""

    def __init__(self, value: str = "", id: str | None = None, placeholder: str = "") -> None:
        super().__init__(value, placeholder, id=id, max_length=MAX_TYPED, compact=True, select_on_focus=False)
        self.cursor_blink = False


class Words(Sheet):
    """As tall as what it has to say."""

    DEFAULT_CSS = "Words { height: auto; }"

    def __init__(self, write: Callable[[int], list[Styled]]) -> None:
        super().__init__()
        self._write = write

    def lines(self, width: int, height: int) -> list[Styled]:
        return self._write(width)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._write(width))

    def rewrite(self) -> None:
        self.redraw()
        self.refresh(layout=True)


class Dialog(ModalScreen[bool]):
    DEFAULT_CSS = """
    Dialog { align: center middle; background: transparent; overflow: hidden; }
    Dialog > Vertical {
        width: 84; max-width: 100%; height: auto; max-height: 100%;
        padding: 0 1; border: round $warning; background: $background;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(False)", "cancel")]

    def __init__(self, venue: Venue, question: str, details: Sequence[str]) -> None:
        super().__init__()
        self._venue, self._question, self._details = venue, question, details

    def asked(self, width: int) -> list[Styled]:
        # A long list is cut short, so that the keys below it stay on the screen.
        details = [row for detail in self._details for row in wrap(detail, width)]
        if len(details) > (room := max(self.app.size.height - 12, 2)):
            details[room - 1 :] = [line((f"and {len(details) - room + 1} more lines", MUTED))]
        return [
            *wrap(self._question, width, BOLD, line(venue_badge(self._venue), " ")),
            BLANK,
            *details,
            BLANK,
        ]


class Confirm(Dialog):
    """Only `y` agrees, so a stray Enter trades nothing."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", "yes"),
        Binding("n,enter,q", "dismiss(False)", "no"),
    ]

    def compose(self) -> ComposeResult:
        keys = line(("y", KEY), " yes   ", ("n enter esc", KEY), " no")
        yield Vertical(Words(lambda width: [*self.asked(width), keys]))


class Ask(Dialog):
    """`submit` answers with what was wrong, if anything. The dialog then stays open, with the text kept."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "send", "go ahead", priority=True)]

    def __init__(
        self,
        venue: Venue,
        question: str,
        details: Sequence[str],
        text: str,
        submit: Callable[[str], Awaitable[str]],
    ) -> None:
        super().__init__(venue, question, details)
        self._submit, self._fault = submit, ""
        self._field, self._foot = Field(text), Words(self._footing)
        self._awaited: asyncio.Event | None = None

    def compose(self) -> ComposeResult:
        yield Vertical(Words(self.asked), self._field, self._foot)

    async def action_send(self) -> None:
        """The next key waits a moment for the answer, which decides whether it is for this field or a screen."""
        if self._awaited:
            return
        answered = self._awaited = asyncio.Event()
        self.run_worker(self._send(self._field.value, answered))
        try:
            await asyncio.wait_for(answered.wait(), HOLD_KEYS_S)
        except TimeoutError:
            self._foot.rewrite()

    async def _send(self, text: str, answered: asyncio.Event) -> None:
        self._fault, self._awaited = await self._submit(text), None
        answered.set()
        if self._fault:
            self._foot.rewrite()
        elif self.is_active:
            self.dismiss(True)

    def _footing(self, width: int) -> list[Styled]:
        if self._awaited:
            return [line("Waiting for the answer.   ", ("esc", KEY), " closes this, and takes nothing back")]
        return [
            *wrap(self._fault, width, WARN),
            line(("enter", KEY), " go ahead   ", ("esc", KEY), " cancel"),
        ]


class Filter(ModalScreen[None]):
    """Narrows a pane at each keystroke."""

    DEFAULT_CSS = """
    Filter { background: transparent; align-vertical: bottom; }
    Filter > Field { width: 100%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "keep", "keep", priority=True),
        Binding("escape", "clear", "clear"),
    ]

    def __init__(self, text: str, narrow: Callable[[str], None]) -> None:
        super().__init__()
        self._field = Field(text, placeholder="Type to filter. Enter keeps it, and esc clears it.")
        self._narrow = narrow

    def compose(self) -> ComposeResult:
        yield self._field

    def on_input_changed(self) -> None:
        if self.is_active:
            self._narrow(self._field.value)

    def action_keep(self) -> None:
        self._narrow(self._field.value)
        self.dismiss()

    def action_clear(self) -> None:
        self._narrow("")
        self.dismiss()


class Help(ModalScreen[None]):
    DEFAULT_CSS = """
    Help { align: center top; background: transparent; }
    Help > Reader { width: 110; max-width: 100%; margin-top: 2; background: $background; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,question_mark", "dismiss", "close")]

    def __init__(self, write: Callable[[int], list[Styled]]) -> None:
        super().__init__()
        self._write = write

    def compose(self) -> ComposeResult:
        note = ("j k scroll, esc closes", MUTED)
        yield Reader("Help", "", lambda width, _: Page(self._write(width), note=note))
