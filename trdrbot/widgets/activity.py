"""Standing alerts, then what happened, newest first."""

from collections.abc import Callable

from trdrbot.engine.book.state import Line
from trdrbot.widgets.figures import when
from trdrbot.widgets.ink import ACCENT, ALARM, FACT, GOOD, MODEL, MUTED, PLAIN, WARN, Styled, line, wrap
from trdrbot.widgets.pane import Page, Pane, nothing
from trdrbot.widgets.scene import Scene

_TOPICS = {
    "fill": GOOD,
    "exit": FACT,
    "decide": ACCENT,
    "score": MODEL,
    "tier": MODEL,
    "alert": ALARM,
    "halt": WARN,
}
_SHORTER = {"reconcile": "broker", "horizon": "due"}
_TOPIC_FROM = 52


class ActivityPane(Pane):
    title = "Activity"
    about = "Alerts that still stand, then the latest events, newest first. Replay goes further back."

    def __init__(self, scene: Callable[[], Scene], number: int) -> None:
        super().__init__("activity", number)
        self._scene = scene

    def page(self, width: int, height: int) -> Page:
        book, now = self._scene().book, self._scene().now
        lines = [
            row for alert in book.alerts.values() for row in wrap(alert.text, width, ALARM, ("! ", ALARM))
        ]
        whole = self.has_focus or self.filter
        for event in reversed(book.activity if whole else book.activity[-height:]):
            lines += [told(event, now)] if self.filter else told_in_full(event, now, width)
        return (
            Page(lines if whole else lines[:height]) if lines else nothing("Nothing has happened yet.", width)
        )

    def watch_has_focus(self, _has_focus: bool) -> None:
        """Only a pane that can be scrolled needs the whole log."""
        self.reload()


def told(event: Line, now: float) -> Styled:
    return line(_lead(event, now, True), event.text)


def told_in_full(event: Line, now: float, width: int) -> list[Styled]:
    return wrap(event.text, width, PLAIN, _lead(event, now, width >= _TOPIC_FROM))


def _lead(event: Line, now: float, with_topic: bool) -> Styled:
    then, ink = f"{when(event.at, now):>6} ", _TOPICS.get(event.topic, MUTED)
    topic = _SHORTER.get(event.topic, event.topic[:6])
    return line((then, MUTED), (f"{topic:<6} ", ink)) if with_topic else line((then, ink))
