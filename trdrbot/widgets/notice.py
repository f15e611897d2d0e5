"""The line above the keys, and the message that stands in for a screen with too little room."""

from collections.abc import Callable

from trdrbot.widgets.activity import told
from trdrbot.widgets.ink import ACCENT, ALARM, GOOD, WARN, Styled, line, wrap
from trdrbot.widgets.sheet import Sheet
from trdrbot.widgets.status import Status, venue_badge

LEAST_COLUMNS, LEAST_ROWS = 72, 22
_FLASH_ROWS = 3
_ROUTINE = ("inbox", "engine", "day")


class Notice(Sheet):
    """The answer to the last key; or else the newest alert, what the engine is busy with, or the latest news."""

    DEFAULT_CSS = "Notice { height: 1; }"

    def __init__(self, status: Callable[[], Status]) -> None:
        super().__init__()
        self._status = status
        self._flashed: list[Styled] = []

    def flash(self, text: str, ok: bool, seconds: float) -> None:
        lines = wrap(text, self.app.size.width - 1, GOOD if ok else WARN, " ")[:_FLASH_ROWS]
        self._show(lines)
        self.set_timer(seconds, lambda: self._show([]) if self._flashed is lines else None)

    def lines(self, width: int, height: int) -> list[Styled]:
        status = self._status()
        live, scene = status.live, status.past or status.live
        if self._flashed or not scene:
            return self._flashed
        if live and live.book.alerts and not status.starting:
            alert = max(live.book.alerts.values(), key=lambda each: each.at)
            return [line((f" ! {'live: ' if status.past else ''}{alert.text}", ALARM))]
        if status.doing:
            return [line((f" {status.doing[:1].upper()}{status.doing[1:]}", ACCENT))]
        news = (each for each in reversed(scene.book.activity) if each.topic not in _ROUTINE)
        return [told(latest, scene.now)] if (latest := next(news, None)) else []

    def _show(self, lines: list[Styled]) -> None:
        self._flashed = lines
        self.styles.height = len(lines) or 1
        self.redraw()


class TooSmall(Sheet):
    DEFAULT_CSS = "TooSmall { layer: cover; dock: top; width: 100%; height: 100vh; display: none; }"

    def __init__(self, status: Callable[[], Status]) -> None:
        super().__init__()
        self._status = status

    def lines(self, width: int, height: int) -> list[Styled]:
        text = f"This terminal is {width}x{height}, and trdrbot needs {LEAST_COLUMNS}x{LEAST_ROWS}. q quits."
        return [line(venue_badge(self._status().venue)), *wrap(text, width)]
