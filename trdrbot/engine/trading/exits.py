"""Run every position's exit rules against a tick's marks."""

from datetime import date

from trdrbot.engine.book.positions import Position
from trdrbot.engine.events.positions import ExitFired
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.terms.exits import LOCKED, ExitReason
from trdrbot.engine.terms.prices import STALE_AFTER_S, net_price, usable
from trdrbot.engine.terms.sessions import Session
from trdrbot.engine.trading.locked import SWEEP_LEAD_S, due_by_calendar, sweep_time
from trdrbot.engine.trading.marks import PRINTS

# From an hour before the close the broker may liquidate.
CUT_OFF_AFTER_SWEEP_S = SWEEP_LEAD_S - 3600


def run_exits(ledger: Ledger, session: Session, now: float, next_look: float) -> None:
    book, stale_at = ledger.book, now - STALE_AFTER_S
    for position in book.positions.values():
        if position.closing not in LOCKED and (due := _due(ledger, position, session.day, next_look)):
            reason, note = due
            # A locked rule takes over an ordinary exit, since it will pay more to get out.
            if not position.closing or reason in LOCKED:
                ledger.record(ExitFired(position.id, reason, note))
        mark = position.mark
        stale = mark.at < stale_at or mark.spot.at < stale_at
        blind = stale and session.opens < stale_at and not position.closing
        if blind and mark.spot.at >= stale_at:
            blind = not all(usable(quote, now) for quote in mark.quotes)
        if blind or book.alerts:
            text = (
                f"#{position.id} {position.underlying} has no usable quotes, so its price rules cannot fire"
            )
            ledger.alert(f"quotes/{position.id}", text if blind else None)
        if position.closing and min(position.holdings.values(), default=0) < 0:
            cut_off = sweep_time(position.expiry, book.daily) + CUT_OFF_AFTER_SWEEP_S
            if not book.daily and next_look >= cut_off:
                text = f"#{position.id} {position.underlying} is still short at the expiry cut-off: close it by hand"
                ledger.alert(f"expiry/{position.id}", text)
        elif position.closing:
            ledger.alert(f"expiry/{position.id}", None)


def _due(ledger: Ledger, position: Position, today: date, next_look: float) -> tuple[ExitReason, str] | None:
    book, mark = ledger.book, position.mark
    if due := due_by_calendar(book, position, today, next_look):
        return due
    if not mark.breach or mark.prints < PRINTS[mark.breach]:
        return None
    # Contracts that the broker no longer shows may have split, which makes the levels meaningless.
    if book.mismatch and not book.mismatch.differences.keys().isdisjoint(position.holdings):
        return None
    if mark.breach == "level":
        return "level", f"{position.underlying} at {mark.spot.price:.2f} is past its exit level"
    if mark.breach == "invalidation":
        return "invalidation", f"{position.underlying} at {mark.spot.price:.2f} is {position.invalidation}"
    return mark.breach, f"marked {net_price(mark.mid)} against an entry of {net_price(position.entry)}"
