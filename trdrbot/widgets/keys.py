"""The key bar and the key sheet, both generated from the bindings."""

from collections.abc import Callable, Iterable

from textual.binding import Binding
from textual.keys import format_key
from textual.strip import Strip

from trdrbot.widgets.ink import KEY, MUTED, PLAIN, line, what_fits, wrap
from trdrbot.widgets.sheet import Sheet

_NAMES = {"escape": "esc", "enter": "enter", "space": "space", "pagedown": "pgdn", "pageup": "pgup"}


def key_name(binding: Binding) -> str:
    keys = binding.key.split(",")
    return binding.key_display or " ".join(_NAMES.get(key) or format_key(key) for key in keys)


def key_sheet(bindings: Iterable[Binding], width: int, why_not: Callable[[str], str]) -> list[Strip]:
    lines = []
    for binding in bindings:
        reason = why_not(binding.action)
        text = binding.description + (f": {binding.tooltip}" if binding.tooltip else "")
        lead = (f"{key_name(binding):>10}  ", MUTED if reason else KEY)
        lines += wrap(f"{text} (off: {reason})" if reason else text, width, MUTED if reason else PLAIN, lead)
    return lines


class KeyBar(Sheet):
    """The keys that work now. The last two, help and the way out, are never dropped for room."""

    DEFAULT_CSS = "KeyBar { height: 1; }"

    def __init__(self, offered: Callable[[], list[Binding]]) -> None:
        super().__init__()
        self._offered = offered

    def lines(self, width: int, height: int) -> list[Strip]:
        keys = [
            line((binding.key_display or key_name(binding).split()[0], KEY), " ", binding.description)
            for binding in self._offered()
        ]
        return [
            line(" ", what_fits(((int(n < len(keys) - 2), key) for n, key in enumerate(keys)), width - 2))
        ]
