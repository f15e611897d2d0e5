"""What to close next, and what follows when a position opens or goes flat."""

from collections import Counter

from trdrbot.engine.book.positions import Position
from trdrbot.engine.events.orders import IntentFormed, IntentWithdrawn
from trdrbot.engine.events.positions import PositionClosed, ThesisHeld, ThesisReleased
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.terms.contracts import MULTIPLIER, contract_of
from trdrbot.engine.terms.orders import OrderLeg, intent_id

FLATTENED = "the operator flattened the book"


def next_close(position: Position, foreign: dict[str, int]) -> tuple[tuple[OrderLeg, ...], int] | None:
    """Whole structures first, then shorts, then shares, and last the longs that covered them."""
    held = position.holdings
    if (lots := position.whole_lots) and len(position.legs) > 1 and not position.leg_by_leg:
        return tuple(OrderLeg(leg.symbol, -leg.ratio) for leg in position.legs), lots
    shorts = [leg.symbol for leg in position.legs if held.get(leg.symbol, 0) < 0]
    shares = [position.underlying] if position.underlying in held else []
    # A long with no bid cannot be sold and cannot hurt: it waits for a bid, or expires.
    quoted = zip(position.legs, position.mark.quotes, strict=True)
    longs = [leg.symbol for leg, quote in quoted if held.get(leg.symbol, 0) > 0 and quote.bid > 0]
    kept = _covering(position, foreign)
    for symbol in (*shorts, *shares, *longs):
        if quantity := abs(held[symbol]) - kept.get(symbol, 0):
            return (OrderLeg(symbol, 1 if held[symbol] < 0 else -1),), quantity
    return None


def _covering(position: Position, foreign: dict[str, int]) -> dict[str, int]:
    """A short that is rolled by hand comes back as a foreign one, which still leans on the position's longs."""
    if position.closing != "broken":
        return {}
    roots = {contract.root for leg in position.legs if (contract := contract_of(leg.symbol))}
    needed, short_calls = Counter[str](), 0
    for symbol, quantity in foreign.items():
        if (contract := contract_of(symbol)) and contract.root in roots:
            short_calls -= min(quantity, 0) if contract.right == "C" else 0
            needed[contract.right] -= quantity if contract.expiry == position.expiry else 0
    needed["C"] = min(needed["C"], short_calls - foreign.get(position.underlying, 0) // MULTIPLIER)
    kept = {}
    for symbol, held in position.holdings.items():
        if (contract := contract_of(symbol)) and (quantity := min(held, needed[contract.right])) > 0:
            kept[symbol] = quantity
            needed[contract.right] -= quantity
    return kept


def begin_exits(ledger: Ledger) -> None:
    """Give each closing position one intent. A position never has two, so closes never exceed holdings."""
    book = ledger.book
    working = {intent.position: intent for intent in book.intents.values()}
    for position in book.positions.values():
        if not position.closing:
            continue
        kept = ", ".join(f"{n} {symbol}" for symbol, n in _covering(position, book.foreign).items())
        text = f"#{position.id} keeps {kept} to cover a short that trdrbot did not open"
        ledger.alert(f"cover/{position.id}", text if kept else None)
        if intent := working.get(position.id):
            if intent.ticket and not intent.withdrawn:
                ledger.record(IntentWithdrawn(position.id, intent.id, "the position is closing"))
        elif close := next_close(position, book.foreign):
            name = intent_id(position.decided_at, position.id, position.exits_begun + 1)
            ledger.record(IntentFormed(position.id, name, *close))
        else:
            ledger.alert(f"exit/{position.id}", None)  # only longs that cannot be sold are left


def withdraw_entries(ledger: Ledger, reason: str) -> None:
    """Whatever fills of an entry withdrawn as `FLATTENED` is closed too, so no other reason replaces that."""
    for intent in ledger.book.intents.values():
        if intent.ticket and intent.withdrawn != FLATTENED:
            ledger.record(IntentWithdrawn(intent.position, intent.id, reason))


def hold_thesis(ledger: Ledger, position: Position) -> None:
    """On a position's first fill. An earlier position keeps its own exits and its own verdict."""
    if position.thesis:
        if position.underlying in ledger.book.held:
            ledger.record(ThesisReleased(position.underlying, "superseded"))
        ledger.record(ThesisHeld(position.underlying, position.thesis.id))


def retire_flat(ledger: Ledger) -> None:
    book = ledger.book
    working = {intent.position for intent in book.intents.values()}
    for position in [p for p in book.positions.values() if not p.holdings and p.id not in working]:
        ledger.record(PositionClosed(position.id, position.cash_usd if position.pnl_known else None))
        if position.thesis and book.held.get(position.underlying) == position.thesis.id:
            ledger.record(ThesisReleased(position.underlying, "closed"))
        for key in [key for key in book.alerts if key.endswith(f"/{position.id}")]:
            ledger.alert(key, None)
