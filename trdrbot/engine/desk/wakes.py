"""Who answers a wake, and when the timer next rings."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from trdrbot.engine.book.desk import Cause, Wake
from trdrbot.engine.book.state import Book
from trdrbot.engine.terms.sessions import MINUTE_S, day_of, next_session, session_after

CYCLE_S = 15 * MINUTE_S
BEFORE_OPEN_S = 30 * MINUTE_S

# The clerk makes the rounds: it calls on whoever's turn has come.
Owner = Literal["source", "trader", "keeper", "lookout", "clerk"]


class Rule(NamedTuple):
    cause: Cause
    when: str
    owner: Owner


# The first row that fits wins, and each cause ends with a row that always fits.
PRECEDENCE = (
    Rule("operator", "names a source", "source"),
    Rule("operator", "always", "trader"),
    Rule("alert", "held", "keeper"),
    Rule("alert", "has a zone", "source"),
    Rule("alert", "always", "lookout"),
    Rule("fill", "held", "keeper"),
    Rule("fill", "always", "trader"),
    Rule("timer", "always", "clerk"),
)

_WHEN: dict[str, Callable[[Book, str], bool]] = {
    "always": lambda book, subject: True,
    "names a source": lambda book, subject: bool(subject),
    "held": lambda book, subject: any(each.underlying == subject for each in book.positions.values()),
    "has a zone": lambda book, subject: any(
        each.proposal.zone and each.proposal.underlying == subject for each in book.desk.parked.values()
    ),
}


def owner_of(wake: Wake, book: Book) -> Owner:
    fitting = (r for r in PRECEDENCE if r.cause == wake.cause and _WHEN[r.when](book, wake.subject))
    return next(fitting).owner


def next_cycle(after: float) -> float:
    """Once before the open, and then each quarter of an hour until the close."""
    quarter = (after // CYCLE_S + 1) * CYCLE_S
    opens = next_session(quarter).opens
    if quarter >= opens:
        return quarter
    return opens - BEFORE_OPEN_S if after < opens - BEFORE_OPEN_S else opens


def next_morning(after: float) -> float:
    return session_after(day_of(after)).opens - BEFORE_OPEN_S
