"""The steps that a limit price may move in. Net prices and shares move in cents; one option may not."""

from math import ceil

from trdrbot.engine.terms.contracts import contract_of
from trdrbot.engine.terms.orders import OrderRequest

ALWAYS_PENNY = frozenset({"SPY", "QQQ", "IWM"})
NICKELS_FROM = 3.0


def tick_cents(request: OrderRequest, penny: bool = True) -> int:
    """`penny` says that a single option is in the penny programme."""
    contract = contract_of(request.legs[0].symbol) if len(request.legs) == 1 else None
    if not contract or contract.root in ALWAYS_PENNY:
        return 1
    below, above = (1, 5) if penny else (5, 10)
    return below if abs(request.limit) < NICKELS_FROM else above


def limit_on_tick(request: OrderRequest, penny: bool = True) -> float:
    """On a signed price, up is always the marketable side: pay more, or ask less. One leg is never free."""
    tick = tick_cents(request, penny)
    cents = ceil(round(request.limit * 100 / tick, 6)) * tick
    if not cents and len(request.legs) == 1:
        cents = tick if request.legs[0].ratio > 0 else -tick
    return cents / 100
