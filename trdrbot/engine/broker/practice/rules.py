"""The orders that Alpaca refuses, and why."""

import math
from collections import Counter
from collections.abc import Mapping

from trdrbot.engine.broker.port import BrokerError, OrderRejected
from trdrbot.engine.broker.practice.ledger import Ledger
from trdrbot.engine.broker.practice.margin import changes, order_cost_usd, tied_up_usd
from trdrbot.engine.terms.contracts import MAX_LEGS, contract_of
from trdrbot.engine.terms.increments import tick_cents
from trdrbot.engine.terms.orders import OrderRequest
from trdrbot.engine.terms.prices import MAX_PRICE
from trdrbot.engine.terms.sessions import MINUTE_S, last_session_by, open_session

MAX_CLIENT_ID = 128
MAX_QUANTITY = 1_000_000
EXPIRY_CUT_OFF_S = 45 * MINUTE_S


class DuplicateId(BrokerError):
    """An order with this client id exists, so this is no rejection: look the first one up."""


class Forbidden(OrderRejected):
    """A well-formed order that the account may not place: Alpaca's 403. Other rejections are its 422."""


def check_order(request: OrderRequest, ledger: Ledger, at: float, fees_usd: float) -> None:
    if request.client_id in ledger.orders:
        raise DuplicateId("client_order_id must be unique")
    _check_shape(request)
    _check_price(request)
    _check_time(request, at)
    held = ledger.quantities()
    if mismatch := intent_mismatch(request, request.quantity, held):
        raise OrderRejected(mismatch)
    _check_resting(request, ledger, held)
    _check_cover(request, ledger, held)
    if request.opening:
        needed = order_cost_usd(request, request.quantity, held) + fees_usd
        free = max(0.0, ledger.cash - tied_up_usd(ledger))
        if round(needed - free, 2) > 0:
            raise Forbidden(f"insufficient buying power: needs ${needed:,.2f}, has ${free:,.2f}")


def intent_mismatch(request: OrderRequest, lots: int, held: Mapping[str, int]) -> str | None:
    for symbol, change in changes(request, lots).items():
        holding = held.get(symbol, 0)
        if request.opening and holding * change < 0:
            return f"position intent mismatch: opening {change:+d} {symbol} against {holding:+d} held"
        if not request.opening and (holding * change >= 0 or abs(change) > abs(holding)):
            return f"position intent mismatch: closing {change:+d} {symbol} with {holding:+d} held"
    return None


def _check_shape(request: OrderRequest) -> None:
    legs = request.legs
    if not 0 < len(request.client_id) <= MAX_CLIENT_ID:
        raise OrderRejected(f"client_order_id must have 1 to {MAX_CLIENT_ID} characters")
    if not 0 < request.quantity <= MAX_QUANTITY:
        raise OrderRejected(f"quantity must be 1 to {MAX_QUANTITY:,}")
    if not 0 < len(legs) <= MAX_LEGS or len({leg.symbol for leg in legs}) < len(legs):
        raise OrderRejected(f"an order has 1 to {MAX_LEGS} legs, each a different symbol")
    if not all(leg.ratio for leg in legs) or math.gcd(*(leg.ratio for leg in legs)) != 1:
        raise OrderRejected("leg ratios must be non-zero and in lowest terms")
    roots = {contract.root if (contract := contract_of(leg.symbol)) else None for leg in legs}
    if len(legs) > 1 and (None in roots or len(roots) > 1):
        raise OrderRejected("the legs of one order must be options on one underlying")


def _check_price(request: OrderRequest) -> None:
    limit, tick = request.limit, tick_cents(request) / 100
    if not abs(limit) <= MAX_PRICE:
        raise OrderRejected(f"limit price {limit} is out of range")
    if len(request.legs) == 1 and limit * request.legs[0].ratio <= 0:
        raise OrderRejected("limit price must be positive to buy and negative to sell")
    if abs(math.remainder(limit, tick)) > 1e-7:
        raise OrderRejected(f"limit price {limit} is not a multiple of {tick}")


def _check_time(request: OrderRequest, at: float) -> None:
    if not open_session(at):
        raise OrderRejected("the market is closed")
    for leg in request.legs:
        if contract := contract_of(leg.symbol):
            left_s = last_session_by(contract.expiry).closes - at
            if left_s <= 0:
                raise OrderRejected(f"{leg.symbol} has expired")
            if request.opening and left_s <= EXPIRY_CUT_OFF_S:
                raise OrderRejected(f"{leg.symbol} expires too soon to open")


def _check_resting(request: OrderRequest, ledger: Ledger, held: Mapping[str, int]) -> None:
    resting: Counter[str] = Counter()
    for order in ledger.working():
        resting.update(changes(order.request, order.remaining))
    for symbol, change in changes(request, request.quantity).items():
        if resting[symbol] * change < 0:
            raise Forbidden(f"potential wash trade: an opposite order for {symbol} is open")
        if not request.opening and abs(resting[symbol] + change) > abs(held[symbol]):
            raise Forbidden(f"insufficient quantity available: {symbol} is held for an open order")


def _cover(quantities: Mapping[str, int]) -> Counter[object]:
    """Longs less shorts, for each kind of thing that can cover another. Below zero is uncovered."""
    net: Counter[object] = Counter()
    for symbol, quantity in quantities.items():
        contract = contract_of(symbol)
        net[(contract.root, contract.expiry, contract.right) if contract else symbol] += quantity
    return net


def _check_cover(request: OrderRequest, ledger: Ledger, held: Mapping[str, int]) -> None:
    # An entry brings its own cover; an exit may sell only cover that no short or resting sale needs.
    spare = _cover({} if request.opening else held)
    for order in ledger.working():
        spare -= -_cover(changes(order.request, order.remaining))
    if any(spare[kind] < sold for kind, sold in (-_cover(changes(request, request.quantity))).items()):
        raise Forbidden("account not eligible to hold uncovered shorts")
