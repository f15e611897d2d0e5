"""One day of a replay from open to close, and what changed at the moment shown."""

from collections.abc import Callable
from dataclasses import dataclass

from trdrbot.engine.book.state import Book, Line
from trdrbot.engine.health import assess
from trdrbot.engine.terms.sessions import day_of, moment, session_on
from trdrbot.widgets.activity import told_in_full
from trdrbot.widgets.figures import clock, gain, state
from trdrbot.widgets.ink import (
    ALARM,
    FACT,
    GOOD,
    KEY,
    MODEL,
    MUTED,
    PLAIN,
    WARN,
    Part,
    Styled,
    joined,
    line,
    what_fits,
)
from trdrbot.widgets.pane import Page, Pane

# Where two fall in one cell, the earlier in this table shows.
SIGNS = {
    "!": ("alert", ALARM),
    "F": ("failed", ALARM),
    "O": ("opened", GOOD),
    "X": ("closed", FACT),
    "v": ("verdict", MODEL),
    "r": ("refused", WARN),
    "d": ("declined", PLAIN),
}


@dataclass(frozen=True)
class Moment:
    """`before` is the book a tick earlier, and `lines` what happened between the two."""

    book: Book
    before: Book
    lines: list[Line]
    signs: list[tuple[float, str]]


class TimelinePane(Pane):
    title = "Replay"
    about = (
        "The day from open to close, and under it what changed since the tick before. Grey signs after the "
        "cursor are still to come. All else shows only what was known at this moment. "
        + ", ".join(f"{sign} {name}" for sign, (name, _) in SIGNS.items())
        + "."
    )

    def __init__(self, shown: Callable[[], tuple[Moment | None, str]], number: int) -> None:
        super().__init__("timeline", number)
        self._shown_moment = shown

    def page(self, width: int, height: int) -> Page:
        now, playing = self._shown_moment()
        if not now:
            return Page()
        present = {sign for _, sign in now.signs}
        legend = [
            line((sign, ink), (f" {name}", MUTED)) for sign, (name, ink) in SIGNS.items() if sign in present
        ]
        note = what_fits([(0, (playing, KEY)), *((1, each) for each in legend)], width - 20)
        return Page(
            _changes(now, width) or [line(("Nothing changed.", MUTED))], [_track(now, width)], note=note
        )


def _track(now: Moment, width: int) -> Styled:
    day = day_of(now.book.at)
    session = session_on(day)
    opens, closes = (session.opens, session.closes) if session else (moment(day, 9, 30), moment(day, 16))
    length = max(width - 13, 2)

    def cell(at: float) -> int:
        return max(0, min(int((at - opens) / (closes - opens) * length), length - 1))

    here = cell(now.book.at)
    cells: list[Part] = [("━", KEY) if n < here else ("·", MUTED) for n in range(length)]
    for at, sign in sorted(now.signs, key=lambda each: -list(SIGNS).index(each[1])):
        cells[cell(at)] = sign, SIGNS[sign][1] if at <= now.book.at else MUTED
    cells.insert(here + 1, ("▮", KEY))
    return line((f"{clock(opens)} ", MUTED), *cells, (f" {clock(closes)}", MUTED))


def _changes(now: Moment, width: int) -> list[Styled]:
    book, before = now.book, now.before
    was = {each.name: each.state for each in assess(before, before.at) if each.advice}
    turned = [
        line((f"{'health':>13} ", MUTED), f"{each.name} is now ", state(each.state))
        for each in assess(book, book.at)
        if was.get(each.name) != (each.state if each.advice else None)
    ]
    moves = [
        line(f"{position.underlying} ", gain(usd))
        for n, position in book.positions.items()
        if n in before.positions and round(usd := position.pnl_usd - before.positions[n].pnl_usd)
    ]
    marks = [line((f"{clock(book.at):>6} marks  ", MUTED), joined(moves))] if moves else []
    return [*(row for each in now.lines for row in told_in_full(each, book.at, width)), *turned, *marks]
