"""Exits that run on the calendar: the time rule, and the ones that no seat can override."""

from collections.abc import Iterable
from datetime import date
from functools import lru_cache

from trdrbot.engine.book.positions import Position
from trdrbot.engine.book.state import Book
from trdrbot.engine.terms.contracts import contract_of
from trdrbot.engine.terms.exits import ExitReason
from trdrbot.engine.terms.market import CorporateAction, Quote
from trdrbot.engine.terms.sessions import MINUTE_S, last_session_by, moment, session_after

# Alpaca may liquidate from an hour before the close. The other half hour is for walking the order.
SWEEP_LEAD_S = 90 * MINUTE_S


@lru_cache(maxsize=512)
def sweep_time(day: date, daily: bool) -> float:
    """When to start getting flat for an expiry or deadline. Daily snapshots must do it a snapshot early."""
    session = last_session_by(day)
    return moment(session.day) if daily else session.closes - SWEEP_LEAD_S


def dividend_at_risk(
    held: Iterable[tuple[str, int, Quote]], spot: float, actions: Iterable[CorporateAction]
) -> str:
    """Why a short call will be assigned for one of these dividends; empty if none will."""
    dividend = max((action.amount for action in actions if action.kind == "dividend"), default=0.0)
    for symbol, quantity, quote in held if dividend else ():
        call = contract_of(symbol)
        if call and call.right == "C" and quantity < 0 and call.intrinsic(spot) > 0:
            time_value = max(0.0, quote.mid - call.intrinsic(spot))
            if dividend > time_value:
                return f"a {dividend:.2f} dividend exceeds the short {call.strike:g} call's {time_value:.2f} time value"
    return ""


def due_by_calendar(
    book: Book, position: Position, today: date, next_look: float
) -> tuple[ExitReason, str] | None:
    """`next_look` is the next chance to act: a rule fires now if by then it would be late."""
    if next_look > sweep_time(position.expiry, book.daily):
        return "expiry", f"must be flat before it expires on {position.expiry:%d %b}"
    if (deadline := book.limits.deadline) and next_look > sweep_time(deadline, book.daily):
        return "deadline", f"everything closes by {deadline:%d %b}"
    dossier = book.dossiers.get(position.underlying)
    for action in dossier.actions if dossier else ():
        if action.kind == "dividend" and action.ex_date == _next_day(today):
            symbols, mark = [leg.symbol for leg in position.legs], position.mark
            held = zip(
                symbols, (position.holdings.get(symbol, 0) for symbol in symbols), mark.quotes, strict=True
            )
            if why := dividend_at_risk(held, mark.spot.price, [action]):
                return "dividend", why
    days_left = position.rules.days_left
    if days_left is not None and (position.expiry - today).days <= days_left:
        return "time", f"{(position.expiry - today).days} days to expiry"
    return None


@lru_cache(maxsize=8)
def _next_day(today: date) -> date:
    return session_after(today).day
