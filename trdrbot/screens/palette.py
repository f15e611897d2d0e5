"""Find a key by its name, and run it."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen, Screen

from trdrbot.screens.dialogs import Field
from trdrbot.widgets.ink import BOLD, KEY, MUTED, line
from trdrbot.widgets.keys import key_name
from trdrbot.widgets.pane import Page, Pane, nothing


class Matches(Pane, can_focus=False):
    title = "Commands"
    leads = True

    def __init__(self, keys: Sequence[Binding], why_not: Callable[[str], str]) -> None:
        super().__init__("commands")
        self._keys, self._why_not = keys, why_not
        self.wanted = ""

    def on_mount(self) -> None:
        # The field takes the typing, but this is where the cursor is.
        self.has_focus = True

    def found(self) -> list[Binding]:
        """Those that it names come before those that only mention it."""
        mentioned = (key for key in self._keys if self.wanted in f"{key.description} {key.tooltip}".lower())
        return sorted(mentioned, key=lambda key: not key.description.startswith(self.wanted))

    def page(self, width: int, height: int) -> Page:
        note, found = ("enter runs, esc closes", MUTED), self.found()
        rows = [
            line(
                (f"{key.description:<12}", MUTED if self._why_not(key.action) else BOLD),
                (f"{key_name(key).split()[0]:<7}", KEY),
                (key.tooltip, MUTED),
            )
            for key in found
        ]
        keys = [key.action for key in found]
        return Page(rows, keys=keys, note=note) if found else nothing("No command matches.", width, note)


class Palette(ModalScreen[None]):
    """Textual's own searches in the background, so it loses keys typed ahead, and paging no results crashes it."""

    DEFAULT_CSS = """
    Palette { align: center top; background: transparent; }
    Palette > Field, Palette > Matches { width: 84; max-width: 100%; }
    Palette > Field { margin-top: 2; padding: 0 2 !important; }
    Palette > Matches { height: 16; background: $background; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "run", "run", priority=True),
        Binding("escape", "dismiss", "close"),
        Binding("down,tab", "move(1)", "down"),
        Binding("up,shift+tab", "move(-1)", "up"),
        Binding("pagedown", "move(10)", "page down"),
        Binding("pageup", "move(-10)", "page up"),
    ]

    def __init__(self, owner: Screen[None], keys: Sequence[Binding], why_not: Callable[[str], str]) -> None:
        super().__init__()
        self._owner, self._field = owner, Field(placeholder="Type a command's name")
        self._matches = Matches(keys, why_not)

    def compose(self) -> ComposeResult:
        yield self._field
        yield self._matches

    def on_input_changed(self) -> None:
        self._search()

    def action_move(self, rows: int) -> None:
        self._search()
        self._matches.action_move(rows)

    async def action_run(self) -> None:
        self._search()
        if isinstance(action := self._matches.selected, str):
            self.dismiss()
            await self.app.run_action(action, self._owner)

    def _search(self) -> None:
        """Before each move too, since keys typed ahead come before the field's own word of them."""
        if (wanted := self._field.value.strip().lower()) != self._matches.wanted:
            self._matches.wanted = wanted
            self._matches.rewind()
        self._matches.reload()
