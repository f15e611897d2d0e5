"""Splits and mergers: stop trusting a position's price levels, and find its contracts under their new names."""

from msgspec import structs

from trdrbot.engine.book.positions import Position
from trdrbot.engine.events.positions import PositionRemapped, PositionSuspended
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.terms.contracts import contract_of
from trdrbot.engine.terms.market import CorporateAction
from trdrbot.engine.terms.sessions import day_of


def suspend_if_adjusted(ledger: Ledger, position: Position) -> CorporateAction | None:
    """The split or merger that has taken effect on a position and is not yet accounted for."""
    dossier, today = ledger.book.dossiers.get(position.underlying), day_of(ledger.now())
    since = position.adjusted_on or day_of(position.decided_at)
    for action in dossier.actions if dossier else ():
        if action.kind in ("split", "merger") and since < action.ex_date <= today:
            if not position.suspended:
                ledger.record(PositionSuspended(position.id, f"{action.kind} on {action.ex_date:%d %b}"))
            text = f"#{position.id} {position.underlying}: price rules are suspended after a {position.suspended}"
            ledger.alert(f"corporate/{position.id}", text)
            return action
    return None


def remap(ledger: Ledger, position: Position, holdings: dict[str, int]) -> None:
    """A whole split multiplies the contracts and divides the strikes. Anything else adds a digit to the root."""
    if not (action := suspend_if_adjusted(ledger, position)):
        return
    whole = action.kind == "split" and action.amount >= 2 and action.amount.is_integer()
    times = int(action.amount) if whole else 1
    symbols = {position.underlying: position.underlying}
    for leg in position.legs:
        old = contract_of(leg.symbol)
        assert old
        if whole:
            names = [
                structs.replace(old, strike=round(old.strike / times, places)).symbol for places in (2, 3)
            ]
        else:
            names = [structs.replace(old, root=f"{old.root}{digit}").symbol for digit in range(1, 10)]
        symbols[leg.symbol] = next((name for name in names if name in holdings), names[0])
    if all(
        holdings.get(symbols[symbol], 0) / (held * times) >= 1 for symbol, held in position.holdings.items()
    ):
        ledger.record(PositionRemapped(position.id, symbols, times, action.ex_date))
        if whole:
            ledger.alert(f"corporate/{position.id}", None)
