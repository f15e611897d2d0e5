"""Finding a moment in the journal, and reading it back with what had just changed."""

import re
from datetime import date

from msgspec import json

from trdrbot.engine.book.state import Book, Line
from trdrbot.engine.events.base import fold
from trdrbot.engine.events.catalogue import KINDS
from trdrbot.engine.events.control import AlertRaised
from trdrbot.engine.events.deciding import Decided
from trdrbot.engine.events.positions import PositionClosed
from trdrbot.engine.events.scoring import PositionJudged
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.sessions import day_of, moment, session_after, session_before
from trdrbot.store.journal import Journal, placeholders
from trdrbot.widgets.timeline import Moment

# Kinds that would stop a step by event at every turn of the inbox or the clock.
_ROUTINE = ("", "inbox", "desk", "day", "tier")
_TICKS = ("Ticked",)
_EVENTS = tuple(name for name, kind in KINDS.items() if kind.topic not in _ROUTINE)
_SIGNS = {"traded": "O", "declined": "d", "refused": "r", "failed": "F"}
_MARKED = {PositionClosed: "X", PositionJudged: "v", AlertRaised: "!"}
_PLACE = re.compile(r"#([0-9]{1,9})|([0-9]{4}-[0-9]{2}-[0-9]{2})? ?(?:([0-9]{1,2}):([0-9]{2}))?")


async def by_ticks(journal: Journal, book: Book, ticks: int) -> int | None:
    """None at either end of the journal."""
    found = await _step(journal, book, _TICKS, ticks)
    if found is None and abs(ticks) > 1:
        return await by_ticks(journal, book, ticks // abs(ticks))
    return found


async def by_event(journal: Journal, book: Book, step: int) -> int | None:
    return await _step(journal, book, _EVENTS, step)


async def by_day(journal: Journal, book: Book, step: int) -> int | None:
    """The same time of day, on the next session or the one before."""
    today = day_of(book.at)
    session = session_after(today) if step > 0 else session_before(today)
    seq = await journal.seq_at(book.at - moment(today, 12) + moment(session.day, 12))
    if step > 0 and seq == book.seq:
        return await by_ticks(journal, book, 1)
    return seq or None


async def named(journal: Journal, book: Book, text: str) -> int:
    """`14:31`, `2027-03-09`, both together, or a decision such as `#212`."""
    if not text.strip() or not (match := _PLACE.fullmatch(text.strip())):
        raise BadInput("give a time, a date, both, or a decision: 14:31, 2027-03-09 14:31, #212")
    decision, on, hour, minute = match.groups()
    if decision:
        if not (decided := await journal.of_kind(Decided, ref=int(decision))):
            raise BadInput(f"there is no decision #{decision}")
        return decided[0].seq
    try:
        day = date.fromisoformat(on) if on else day_of(book.at)
        at = moment(day, int(hour), int(minute)) + 59 if hour else moment(day, 16)
    except ValueError, OverflowError:
        raise BadInput(f"there is no such time as {text.strip()}") from None
    if not (seq := await journal.seq_at(at)):
        raise BadInput("the journal begins after that")
    return seq


async def moment_at(journal: Journal, seq: int) -> Moment:
    """What changed is measured from the tick before."""
    [(at,)] = await journal.rows("SELECT at FROM events WHERE seq = ?", seq)
    since = await _step(journal, Book(seq=seq, at=at), _TICKS, -1)
    before = await journal.book(since or 0)
    book, lines = json.decode(json.encode(before), type=Book), list[Line]()
    async for stored in journal.events(before.seq, seq):
        if told := fold(book, *stored):
            lines.append(told)
    return Moment(book, before, lines, await _signs(journal, book))


async def _signs(journal: Journal, book: Book) -> list[tuple[float, str]]:
    """The whole day's, since a timeline is a map of where one can go."""
    today = day_of(book.at)
    first, last = [await journal.seq_at(at) for at in (moment(today), moment(today, 23, 59))]
    kinds = [kind.__name__ for kind in (Decided, *_MARKED)]
    found = await journal.select(
        f"seq > ? AND seq <= ? AND +kind IN ({placeholders(kinds)})", first, last, *kinds
    )
    return [
        (at, _SIGNS[event.decision.outcome] if isinstance(event, Decided) else _MARKED[type(event)])
        for _, at, event in found
    ]


async def _step(journal: Journal, book: Book, kinds: tuple[str, ...], count: int) -> int | None:
    """Everything stamped with one time is one moment, so a step lands on the last of it."""
    side, order = (">", "ASC") if count > 0 else ("<", "DESC")
    found = await journal.rows(
        f"SELECT at FROM events WHERE seq {side} ? AND at {side} ? AND +kind IN ({placeholders(kinds)}) "
        f"ORDER BY seq {order} LIMIT 1 OFFSET ?",
        *(book.seq, book.at, *kinds, abs(count) - 1),
    )
    return await journal.seq_at(found[0][0]) if found else None
