"""Holdings that trdrbot did not open: counted against the caps, and traded only once adopted."""

from collections import defaultdict
from datetime import date
from math import gcd, inf

from trdrbot.engine.book.positions import Position, structure_of
from trdrbot.engine.broker.port import BrokerError, MarketData
from trdrbot.engine.events.orders import first_mark
from trdrbot.engine.events.positions import ForeignSeen, PositionAdopted
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.pricing.legs import name_of
from trdrbot.engine.terms.contracts import MAX_LEGS, MULTIPLIER, contract_of, name_behind
from trdrbot.engine.terms.exits import ExitRules
from trdrbot.engine.terms.market import Quote
from trdrbot.engine.terms.orders import OrderLeg
from trdrbot.engine.terms.prices import mid_and_natural, usable, usable_spot
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.thesis import Invalidation
from trdrbot.engine.terms.worth import worth_bounds


async def count(ledger: Ledger, data: MarketData, holdings: dict[str, int]) -> None:
    """Record the foreign holdings with what each name could lose from here. Shares can lose all their value."""
    options = [symbol for symbol in holdings if contract_of(symbol)]
    stocks, before = holdings.keys() - options, dict(ledger.book.foreign)
    try:
        quotes = await data.quotes(options) if options else {}
        spots = await data.spots(stocks) if stocks else {}
    except BrokerError:
        quotes, spots = {}, {}
    if ledger.book.foreign != before:
        return  # adopted meanwhile, so these are no longer all foreign
    quotes |= {name: Quote(spot.price, spot.price, spot.at) for name, spot in spots.items()}
    by_name: dict[str, dict[str, int]] = defaultdict(dict)
    for symbol, quantity in holdings.items():
        by_name[name_behind(symbol)][symbol] = quantity
    risk_usd = {name: _risk_usd(name, held, quotes) for name, held in by_name.items()}
    if (holdings, risk_usd) != (ledger.book.foreign, ledger.book.foreign_risk_usd):
        ledger.record(ForeignSeen(holdings, risk_usd))
    unknown = ", ".join(name for name, usd in risk_usd.items() if usd is None)
    text = f"no entries: trdrbot did not open {unknown}, and its risk is unbounded or cannot be priced"
    ledger.alert("foreign", text if unknown else None)


def _risk_usd(name: str, held: dict[str, int], quotes: dict[str, Quote]) -> float | None:
    by_expiry: dict[date, list[OrderLeg]] = defaultdict(list)
    value = 0.0
    for symbol, quantity in held.items():
        contract = contract_of(symbol)
        if symbol not in quotes or not 0 <= quotes[symbol].mid < inf or (contract and contract.adjusted):
            return None
        value += quantity * quotes[symbol].mid * (MULTIPLIER if contract else 1)
        if contract:
            by_expiry[contract.expiry].append(OrderLeg(symbol, quantity))
    # Each expiry stands alone, and the shares cover the nearest: never less than the true worst case.
    groups = [structure_of(tuple(legs)) for _, legs in sorted(by_expiry.items())] or [()]
    shares = held.get(name, 0) / MULTIPLIER
    least = sum(worth_bounds(legs, 0.0 if index else shares)[0] for index, legs in enumerate(groups))
    return None if least == -inf else round(max(0.0, value - least * MULTIPLIER), 2)


async def adopt(ledger: Ledger, data: MarketData, name: str) -> int:
    """Take over a name's foreign options at today's mid. Only the locked exits apply until rules are set."""
    book = ledger.book
    standard = sorted(symbol for symbol in book.foreign if (c := contract_of(symbol)) and not c.adjusted)
    held = {symbol: book.foreign[symbol] for symbol in standard if name_behind(symbol) == name}
    if not held:
        raise BadInput(f"there are no standard foreign options on {name} to adopt")
    quoted, spots = await data.quotes(held), await data.spots([name])
    lots, now = gcd(*held.values()), ledger.now()
    legs = tuple(OrderLeg(symbol, quantity // lots) for symbol, quantity in held.items())
    structure = structure_of(legs)
    quotes = [quoted[symbol] for symbol in held if symbol in quoted and usable(quoted[symbol], now)]
    ours = {*position.holdings for position in book.positions.values()}
    if (
        len(legs) > MAX_LEGS
        or len({leg.expiry for leg in structure}) > 1
        or worth_bounds(structure)[0] == -inf
    ):
        raise BadInput(f"{name} is not one structure of one expiry, at most {MAX_LEGS} legs and bounded loss")
    if ours & held.keys() or any(book.foreign.get(symbol) != quantity for symbol, quantity in held.items()):
        raise BadInput(f"{name} shares a contract with an open position, or has just changed")
    if len(quotes) < len(legs) or not usable_spot(spots.get(name), now):
        raise BadInput(f"{name} has no usable quotes just now")
    number, (mid, natural) = book.last_decision + 1, mid_and_natural(legs, quotes)
    position = Position(
        id=number,
        thesis=None,
        underlying=name,
        expiry=structure[0].expiry,
        name=name_of(structure),
        legs=legs,
        rules=ExitRules(),
        invalidation=Invalidation(),
        decided_at=now,
        lot_risk_usd=(mid - worth_bounds(structure)[0]) * MULTIPLIER,
        mark=first_mark(number, legs, quotes, spots[name]),
        entry_spread=natural - mid,
        lots=lots,
        entry=mid,
    )
    ledger.record(PositionAdopted(position))
    await count(ledger, data, dict(book.foreign))
    return number
