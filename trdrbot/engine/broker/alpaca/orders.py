"""Our signed orders in Alpaca's terms, and back.

Alpaca signs a multi-leg order's net price as we do. Any other order has a positive price and a side.
"""

import math
from typing import Any

from msgspec.structs import replace

from trdrbot.engine.broker.alpaca import wire
from trdrbot.engine.broker.port import BrokerError, OrderRejected
from trdrbot.engine.terms.contracts import MAX_LEGS, TICKER, Contract, contract_of
from trdrbot.engine.terms.increments import limit_on_tick
from trdrbot.engine.terms.orders import NEXT_STATES, BrokerOrder, OrderLeg, OrderRequest, OrderState
from trdrbot.engine.terms.prices import MAX_PRICE
from trdrbot.engine.terms.text import one_line

# Across two wide markets, being rid of a worthless spread can cost a few cents.
DISPOSAL_COST = 0.10

# Any other status, including one that Alpaca adds later, may still fill.
_STATES: dict[str, OrderState] = {
    "filled": "filled",
    "canceled": "cancelled",
    "expired": "cancelled",
    "rejected": "rejected",
    "pending_cancel": "cancelling",
}


def order_call(request: OrderRequest, penny: bool) -> tuple[str, dict[str, Any]]:
    """The tool and its arguments. `penny` says that a single option is in the penny programme."""
    if not 1 <= len(request.legs) <= MAX_LEGS:
        raise OrderRejected(f"an order has one to {MAX_LEGS} legs, not {len(request.legs)}")
    if not abs(request.limit) < MAX_PRICE:
        raise OrderRejected(f"{request.limit} is not a price")
    ratios = [leg.ratio for leg in request.legs]
    if 0 in ratios or math.gcd(*ratios) != 1:
        raise OrderRejected(f"leg ratios {ratios} are not in lowest terms")
    order = {
        "qty": str(request.quantity),
        "type": "limit",
        "time_in_force": "day",
        "client_order_id": request.client_id,
    }
    if len(request.legs) > 1:
        _check_sign(request, _contracts(request))
        legs = [_leg(leg, request.opening) | {"ratio_qty": str(abs(leg.ratio))} for leg in request.legs]
        net = f"{limit_on_tick(request):.2f}"
        return "place_option_order", {**order, "order_class": "mleg", "legs": legs, "limit_price": net}
    (leg,) = request.legs
    if request.limit * leg.ratio < 0:
        raise OrderRejected(f"a {_side(leg)} order cannot have the net price {request.limit:+.2f}")
    price = f"{abs(limit_on_tick(request, penny)):.2f}"
    if TICKER.fullmatch(leg.symbol):
        if request.opening:
            raise OrderRejected("shares are only ever traded to close a holding")
        shares = {"symbol": leg.symbol, "side": _side(leg), "limit_price": price}
        return "place_stock_order", order | shares
    _contracts(request)
    return "place_option_order", order | _leg(leg, request.opening) | {"limit_price": price}


def broker_order(order: wire.Order) -> BrokerOrder:
    if order.symbol:
        legs: tuple[OrderLeg, ...] = (OrderLeg(order.symbol, _sign(order)),)
    else:
        legs = tuple(
            OrderLeg(leg.symbol or "", _sign(leg) * (leg.ratio_qty or 1)) for leg in order.legs or ()
        )
    price = None
    if order.filled_qty:
        if order.filled_avg_price is None:
            raise BrokerError("an order is reported filled, but at no price")
        price = order.filled_avg_price * (legs[0].ratio if order.symbol else 1)
    state = _STATES.get(order.status, "working")
    reason = one_line(order.status) if order.status in ("expired", "rejected") else ""
    quantity, filled = int(order.qty), int(order.filled_qty)
    return BrokerOrder(order.id, order.client_order_id, state, legs, quantity, filled, price, reason)


def succeeded(earlier: BrokerOrder, latest: BrokerOrder, limit: float | None) -> BrokerOrder:
    """An order and its replacement as one. Whether Alpaca carries the earlier fills over is not known."""
    if limit is None:
        raise BrokerError("a replacement order is reported with no limit")
    limit *= latest.legs[0].ratio if len(latest.legs) == 1 else 1
    if earlier.replaced_limit is not None:
        limit = max(limit, earlier.replaced_limit)
    latest = replace(latest, replaced_limit=limit)
    if latest.filled >= earlier.filled:
        return latest
    if NEXT_STATES[latest.state]:
        return replace(latest, filled=earlier.filled, price=earlier.price)
    # It ended with fewer fills than the order before it, so they are its own.
    filled = earlier.filled + latest.filled
    net = sum(each.filled * (each.price or 0.0) for each in (earlier, latest))
    return replace(latest, quantity=earlier.filled + latest.quantity, filled=filled, price=net / filled)


def _contracts(request: OrderRequest) -> list[Contract]:
    contracts = [contract for leg in request.legs if (contract := contract_of(leg.symbol))]
    if len(set(contracts)) != len(request.legs):
        raise OrderRejected("each leg must be a different option contract")
    if len({contract.root for contract in contracts}) > 1:
        raise OrderRejected("the legs of an order must share one underlying")
    if request.opening and contracts[0].adjusted:
        raise OrderRejected("adjusted contracts are never opened")
    return contracts


def _check_sign(request: OrderRequest, contracts: list[Contract]) -> None:
    """A credit sent as a positive price is, to Alpaca, a valid offer to pay."""
    if len({contract.expiry for contract in contracts}) > 1:
        return
    sized = [(leg.ratio, contract) for leg, contract in zip(request.legs, contracts, strict=True)]
    kinks = [0.0, *(contract.strike for contract in contracts), 1e9]
    best = max(sum(ratio * contract.intrinsic(spot) for ratio, contract in sized) for spot in kinks)
    if best < 0.005 and request.limit > (0 if request.opening else DISPOSAL_COST):
        raise OrderRejected(f"these legs can only be worth a credit, but {request.limit:+.2f} offers to pay")


def _leg(leg: OrderLeg, opening: bool) -> dict[str, str]:
    intent = f"{_side(leg)}_to_{'open' if opening else 'close'}"
    return {"symbol": leg.symbol, "side": _side(leg), "position_intent": intent}


def _side(leg: OrderLeg) -> str:
    return "buy" if leg.ratio > 0 else "sell"


def _sign(order: wire.Order) -> int:
    if not order.side:
        raise BrokerError("an order is reported with no side")
    return 1 if order.side == "buy" else -1
