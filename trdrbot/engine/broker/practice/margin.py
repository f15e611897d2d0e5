"""Spread margin as Alpaca counts it: the worst loss at expiry, premiums ignored."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from trdrbot.engine.broker.practice.ledger import Ledger
from trdrbot.engine.terms.contracts import MULTIPLIER, Contract, contract_of, multiplier_of
from trdrbot.engine.terms.orders import OrderRequest

# Regulation T: a short sale's proceeds, and half as much again.
SHORT_STOCK_MARGIN = 1.5


def changes(request: OrderRequest, lots: int) -> dict[str, int]:
    return {leg.symbol: leg.ratio * lots for leg in request.legs}


def spread_margin_usd(quantities: Mapping[str, int]) -> float:
    groups: dict[object, list[tuple[Contract, int]]] = defaultdict(list)
    for symbol, quantity in quantities.items():
        if contract := contract_of(symbol):
            groups[contract.root, contract.expiry].append((contract, quantity))
    return sum(map(_worst_loss_usd, groups.values()))


def _worst_loss_usd(legs: list[tuple[Contract, int]]) -> float:
    strikes = [contract.strike for contract, _ in legs]
    # Only a staged trade can leave a call uncovered; it is margined as if the price doubled.
    payoffs = (sum(n * c.intrinsic(spot) for c, n in legs) for spot in (0.0, *strikes, 2 * max(strikes)))
    return max(0.0, -min(payoffs)) * MULTIPLIER


def order_cost_usd(request: OrderRequest, lots: int, held: Mapping[str, int]) -> float:
    """The buying power that opening these lots takes: added margin plus the net price."""
    after = Counter(held)
    after.update(changes(request, lots))
    premium = request.limit * lots * multiplier_of(request.legs[0].symbol)
    return max(0.0, spread_margin_usd(after) - spread_margin_usd(held) + premium)


def tied_up_usd(ledger: Ledger) -> float:
    """Cash that stands behind spreads, short shares and resting entries."""
    held = ledger.quantities()
    short_stock = sum(
        -holding.quantity * holding.average_price
        for holding in ledger.holdings.values()
        if holding.multiplier == 1 and holding.quantity < 0
    )
    resting = sum(order_cost_usd(o.request, o.remaining, held) for o in ledger.working() if o.request.opening)
    return spread_margin_usd(held) + SHORT_STOCK_MARGIN * short_stock + resting
