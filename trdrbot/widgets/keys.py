"""The key bar and the key sheet, both generated from the bindings."""

from collections.abc import Callable, Iterable

from textual.binding import Binding
from textual.keys import format_key

from trdrbot.widgets.ink import KEY, MUTED, PLAIN, Styled, line, what_fits, wrap
from trdrbot.widgets.sheet import Sheet

_NAMES = {"escape": "esc", "enter": "enter", "space": "space", "pagedown": "pgdn", "pageup": "pgup"}


# These stay longest as the bar narrows.
_ESSENTIAL = (
    "inspect", "why", "approve", "cancel", "adopt", "close", "replay", "pause", "resume", "force",
    "tick", "event", "play", "go to", "decision", "what if", "evidence", "research", "discovery", "muse",
)  # fmt: skip


def key_name(binding: Binding) -> str:
    keys = binding.key.split(",")
    return binding.key_display or " ".join(_NAMES.get(key) or format_key(key) for key in keys)


def key_sheet(bindings: Iterable[Binding], width: int, why_not: Callable[[str], str]) -> list[Styled]:
    lines = []
    for binding in bindings:
        reason = why_not(binding.action)
        text = binding.description + (f": {binding.tooltip}" if binding.tooltip else "")
        lead = (f"{key_name(binding):>10}  ", MUTED if reason else KEY)
        lines += wrap(f"{text} (off: {reason})" if reason else text, width, MUTED if reason else PLAIN, lead)
    return lines


class KeyBar(Sheet):
    """The keys that work now. Help and the way out come last, and are never dropped for room."""

    DEFAULT_CSS = "KeyBar { height: 1; }"

    def __init__(self, offered: Callable[[], list[Binding]]) -> None:
        super().__init__()
        self._offered = offered

    def lines(self, width: int, height: int) -> list[Styled]:
        offered = self._offered()
        keys = [
            (
                0 if key in offered[-2:] else 1 if key.description in _ESSENTIAL else 2,
                line((key.key_display or key_name(key).split()[0], KEY), " ", key.description),
            )
            for key in offered
        ]
        return [line(" ", what_fits(keys, width - 2))]
