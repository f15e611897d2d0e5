"""What happens to holdings overnight: expiry, assignment, dividends and splits."""

from msgspec.structs import replace

from trdrbot.engine.broker.market import Market
from trdrbot.engine.broker.practice.ledger import EntryKind, Ledger
from trdrbot.engine.broker.practice.matching import draw, quote_of
from trdrbot.engine.terms.contracts import INDEX_ROOTS, MULTIPLIER, Contract, contract_of
from trdrbot.engine.terms.sessions import Session, last_session_by, session_after

EXERCISED_FROM = 0.01
# A short this far in the money, with less time value than this, is assigned on some nights.
DEEP_SHARE = 0.05
DEEP_TIME_VALUE = 0.05
DEEP_NIGHTLY_CHANCE = 0.2


def _options(ledger: Ledger) -> list[tuple[Contract, str, int]]:
    held = ledger.quantities().items()
    return [(contract, symbol, quantity) for symbol, quantity in held if (contract := contract_of(symbol))]


def deliver(ledger: Ledger, market: Market, symbol: str, contracts: int, at: float) -> None:
    """Turn that many held contracts, negative for shorts, into shares at the strike."""
    contract = contract_of(symbol)
    assert contract
    underlying = market.underlying_of(contract.root)
    ledger.book(_taken_up(contracts), at, symbol, -contracts, 0.0)
    shares = contracts * MULTIPLIER * (1 if contract.right == "C" else -1)
    ledger.book("delivery", at, underlying, shares, contract.strike)


def _taken_up(contracts: int) -> EntryKind:
    return "exercise" if contracts > 0 else "assignment"


def settle_expired(ledger: Ledger, market: Market, through: float, now: float) -> bool:
    """Settle what had expired by `through`. False while some must wait, since a close is never invented."""
    settled = True
    for contract, symbol, quantity in _options(ledger):
        last = last_session_by(contract.expiry)
        if last.closes > through:
            continue
        close = market.official_close(market.underlying_of(contract.root), last.day, now)
        if close is None or contract.adjusted:
            settled = False
        elif (worth := round(contract.intrinsic(close), 6)) < EXERCISED_FROM:
            ledger.book("expiry", through, symbol, -quantity, 0.0)
        elif contract.root in INDEX_ROOTS:
            ledger.book(_taken_up(quantity), through, symbol, -quantity, worth)
        else:
            deliver(ledger, market, symbol, quantity, through)
    return settled


def settle_night(ledger: Ledger, market: Market, session: Session, seed: int, now: float) -> None:
    settle_expired(ledger, market, session.closes, now)
    tomorrow = session_after(session.day).day
    underlyings = {_underlying(market, symbol) for symbol in ledger.holdings}
    for underlying in sorted(underlyings):
        announced = market.corporate_actions(underlying, session.closes)
        actions = [action for action in announced if session.day < action.ex_date <= tomorrow]
        dividend = sum(action.amount for action in actions if action.kind == "dividend")
        _assign_early(ledger, market, underlying, dividend, session, seed)
        if shares := ledger.holdings.get(underlying):
            ledger.credit(shares.quantity * dividend)
        for action in actions:
            if action.kind == "split":
                split(ledger, market, underlying, action.amount)


def _underlying(market: Market, symbol: str) -> str:
    return market.underlying_of(contract.root) if (contract := contract_of(symbol)) else symbol


def _assign_early(
    ledger: Ledger, market: Market, underlying: str, dividend: float, session: Session, seed: int
) -> None:
    last_look = session.closes - 1
    spot = market.spot(underlying, last_look)
    for contract, symbol, quantity in _options(ledger):
        american = contract.root not in INDEX_ROOTS and contract.expiry > session.day
        if not (spot and american and quantity < 0 and _underlying(market, symbol) == underlying):
            continue
        intrinsic = contract.intrinsic(spot.price)
        if not intrinsic or not (quote := quote_of(market, symbol, last_look)):
            continue
        time_value = max(0.0, quote.mid - intrinsic)
        deep = intrinsic >= DEEP_SHARE * spot.price and time_value < DEEP_TIME_VALUE
        for_dividend = contract.right == "C" and dividend > time_value
        if for_dividend or (deep and draw(seed, symbol, session.closes) < DEEP_NIGHTLY_CHANCE):
            deliver(ledger, market, symbol, quantity, session.closes)


def split(ledger: Ledger, market: Market, underlying: str, ratio: float) -> None:
    """A whole ratio multiplies contracts and divides strikes. Any other leaves an adjusted root."""
    moved = {s: ledger.holdings.pop(s) for s in list(ledger.holdings) if _underlying(market, s) == underlying}
    for symbol, holding in moved.items():
        contract = contract_of(symbol)
        if contract and ratio != int(ratio):
            ledger.holdings[replace(contract, root=f"{contract.root}1").symbol] = holding
            continue
        exact = holding.quantity * ratio
        holding.quantity = int(exact)
        holding.average_price /= ratio
        holding.mark /= ratio
        ledger.credit((exact - holding.quantity) * holding.mark)  # cash in lieu of a fraction of a share
        renamed = replace(contract, strike=round(contract.strike / ratio, 2)).symbol if contract else symbol
        if holding.quantity:
            ledger.holdings[renamed] = holding
