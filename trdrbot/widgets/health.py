"""Whether each subsystem ran, and whether it made anything."""

from collections.abc import Callable

from trdrbot.engine.health import Subsystem
from trdrbot.widgets.figures import span, stamp, state
from trdrbot.widgets.ink import BOLD, MUTED, WARN, Part, Styled, joined, labelled, line
from trdrbot.widgets.pane import Page, Pane, nothing
from trdrbot.widgets.scene import Scene
from trdrbot.widgets.table import Column, tabulate

COLUMNS = (
    Column("State"),
    Column("Subsystem", least=16),
    Column("Runs", True, 3),
    Column("In→out", True, 1),
    Column("Ran", True, 4),
    Column("Output", True, 2),
    Column("Cause", rank=5, least=12),
)


class HealthPane(Pane):
    title = "Health"
    leads = True
    about = (
        "Each source, feed, seat and gate, the reconciler, the exits and the scorer, worst first. EMPTY had "
        "work and made nothing; quiet had nothing to do; LATE missed its turn; FAILED keeps raising errors. "
        "Output is how long ago it last made something. Enter shows the cause and what to do."
    )

    def __init__(self, scene: Callable[[], Scene], number: int) -> None:
        super().__init__("health", number)
        self._scene = scene

    def page(self, width: int, height: int) -> Page:
        scene = self._scene()
        if not scene.health:
            return nothing("Nothing has run yet.", width)
        states = [each.state for each in scene.health]
        note = joined(
            ((f"{states.count(word)} {word}", state(word)[1]) for word in dict.fromkeys(states)), ", "
        )
        keys = [each.name for each in scene.health]
        if height < 4 and width >= 60:
            return Page([_sentence(each, scene.now) for each in scene.health], keys=keys, note=note)
        head, body = tabulate(COLUMNS, [_row(each, scene.now) for each in scene.health], width)
        return Page(body, head, keys, note)


def _ago(at: float | None, now: float) -> str:
    return "never" if at is None else span(now - at)


def _row(each: Subsystem, now: float) -> list[Part]:
    return [
        state(each.state),
        each.name,
        f"{each.runs:,}",
        f"{each.offered}→{each.produced}",
        _ago(each.last_run, now),
        _ago(each.last_output, now),
        (each.cause, WARN if each.advice else MUTED),
    ]


def _sentence(each: Subsystem, now: float) -> Styled:
    """For a pane too low to spare a row for headings."""
    output = (
        "no output yet" if each.last_output is None else f"last output {span(now - each.last_output)} ago"
    )
    told = each.cause if each.advice else f"{each.offered} in, {each.produced} out, {output}"
    return line((f"{each.state:<7}", state(each.state)[1]), f"{each.name:<18} ", (told, MUTED))


def subsystem_lines(each: Subsystem, width: int) -> list[Styled]:
    return [
        line(state(each.state), " ", (each.name, BOLD)),
        *(labelled("Cause", each.cause, width) if each.cause else ()),
        *(labelled("To do", each.advice, width, WARN) if each.advice else ()),
        *labelled("Runs", f"{each.runs:,}", width),
        *labelled("Last run", f"{_then(each.last_run)}: {each.offered} in, {each.produced} out", width),
        *labelled("Output", _then(each.last_output), width),
    ]


def _then(at: float | None) -> str:
    return "never" if at is None else stamp(at)
