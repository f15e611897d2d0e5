"""Fold a journal from its first event, recomputing every decision and checking the books as it goes."""

import zlib
from collections import Counter
from collections.abc import Iterator
from math import isclose

import msgspec
from msgspec import Struct

from trdrbot.engine.book.state import Book
from trdrbot.engine.events.base import Event, fold
from trdrbot.engine.events.deciding import Decided, Weighed
from trdrbot.engine.events.orders import OrderFilled, OrderSent
from trdrbot.engine.events.positions import PositionClosed
from trdrbot.engine.events.ticks import ClockSteppedBack
from trdrbot.engine.trading import sight
from trdrbot.engine.trading.judgement import judge
from trdrbot.store.journal import Journal

MOST_PROBLEMS = 50
# What would flip a refusal is no part of the decision, and a release may word it better.
_ADVICE = "would_flip"


class Verification(Struct):
    ok: bool = True
    events: int = 0
    decisions_checked: int = 0
    orders_checked: int = 0
    problems: list[str] = []

    def fail(self, seq: int, problem: str) -> None:
        self.ok = False
        if len(self.problems) < MOST_PROBLEMS:
            self.problems.append(f"event {seq}: {problem}")


def difference(stored: object, again: object, where: str = "") -> str | None:
    """Where two plain values first part. Floats may differ in their last digits from machine to machine."""
    if isinstance(stored, dict) and isinstance(again, dict) and stored.keys() == again.keys():
        parts = [(stored[key], again[key], f"{where}.{key}") for key in stored if key != _ADVICE]
    elif isinstance(stored, list) and isinstance(again, list) and len(stored) == len(again):
        parts = [(a, b, f"{where}[{index}]") for index, (a, b) in enumerate(zip(stored, again, strict=True))]
    elif (
        isinstance(stored, float)
        and isinstance(again, float)
        and isclose(stored, again, rel_tol=1e-5, abs_tol=1e-6)
    ):
        return None
    else:
        return None if stored == again else f"{where.lstrip('.')} is {stored!r:.80}, recomputed {again!r:.80}"
    return next(filter(None, (difference(*part) for part in parts)), None)


def _differs(stored: object, again: object) -> str | None:
    left, right = msgspec.json.encode(stored), msgspec.json.encode(again)
    return None if left == right else difference(msgspec.json.decode(left), msgspec.json.decode(right))


def _recompute(book: Book, weighed: Weighed, decided: Decided) -> str | None:
    chain, closes = sight.unpack(weighed.sight)
    again = judge(book, decided.decision.at, book.theses[weighed.thesis], weighed.answer, chain, closes)
    return _differs(weighed.weighing, again[0].weighing) or _differs(decided, again[1])


def _faults(book: Book, event: Event, sent: dict[str, OrderSent]) -> Iterator[str]:
    """What is wrong with an event, given the book just before it."""
    if isinstance(event, OrderSent):
        request, intent = event.request, book.intents[event.intent]
        if sent.setdefault(request.client_id, event).request != request:
            yield f"order {request.client_id} was sent twice with different terms"
        if intent.order and intent.order.request != request:
            yield f"order {request.client_id} was sent while another was still out"
        if request.quantity > intent.remaining:
            yield f"order {request.client_id} is for more than its intent had left"
        if intent.ticket and request.limit > intent.ticket.worst + 1e-9:
            yield f"order {request.client_id} is priced beyond its ticket"
    elif isinstance(event, OrderFilled):
        order = book.intents[event.intent].order
        if not order or not order.filled < event.filled <= order.request.quantity:
            yield f"a fill of {event.intent} does not fit its order"
    elif isinstance(event, PositionClosed):
        position = book.positions[event.position]
        fills_usd = sum(fill.cash_usd for fill in position.fills)
        if position.holdings or (
            event.pnl_usd is not None and not isclose(event.pnl_usd, fills_usd, abs_tol=0.005)
        ):
            yield f"position #{position.id} closed with holdings left, or a P&L that is not its fills'"


def _unbalanced(book: Book) -> bool:
    held = Counter(book.foreign)
    for position in book.positions.values():
        held.update(position.holdings)
    return {symbol: quantity for symbol, quantity in held.items() if quantity} != book.holdings


async def verify(journal: Journal) -> Verification:
    """Calls no model and no broker."""
    result, book, until = Verification(), Book(), await journal.last_seq()
    weighed: Weighed | None = None
    sent: dict[str, OrderSent] = {}
    if (check := (await journal.rows("PRAGMA quick_check(1)"))[0][0]) != "ok":
        result.fail(0, f"SQLite finds the file damaged: {check}")
    async for seq, at, event in journal.events(until=until):
        if seq != book.seq + 1 or (at < book.at and not isinstance(event, ClockSteppedBack)):
            result.fail(seq, "events are missing or out of order here")
        try:
            if weighed and isinstance(event, Decided):
                result.decisions_checked += 1
                if problem := _recompute(book, weighed, event):
                    result.fail(seq, f"decision #{weighed.decision}: {problem}")
            for problem in _faults(book, event, sent):
                result.fail(seq, problem)
            fold(book, seq, at, event)
        except (LookupError, AssertionError, ValueError, ArithmeticError, zlib.error) as error:
            result.fail(seq, f"{type(event).__name__} does not follow from the events before it ({error!r})")
            return result
        weighed = event if isinstance(event, Weighed) else None
        result.events += 1
    result.orders_checked = len(sent)
    if _unbalanced(book):
        result.fail(until, "the positions do not add up to the account's holdings")
    if not await journal.checkpoint(until):
        result.fail(until, "the last checkpoint cannot be read, so every start folds the whole journal")
    elif problem := _differs(await journal.book(until), book):
        result.fail(until, f"the last checkpoint is not what the events give: {problem}")
    return result
