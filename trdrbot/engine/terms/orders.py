"""Orders and holdings as a broker sees them. Net prices are signed: a debit is positive, a credit negative."""

import re
from datetime import date
from typing import Literal

from msgspec import Struct

from trdrbot.engine.terms.market import Quote, Spot
from trdrbot.engine.terms.sessions import exchange_time

CLIENT_ID = re.compile(r"tb-[0-9]{8}T[0-9]{6}-d[0-9]+-(open|x[0-9]+)-a[0-9]+")

OrderState = Literal["unknown", "working", "cancelling", "filled", "cancelled", "rejected"]

# `unknown` is an order committed to the journal that the broker has not yet been heard about.
NEXT_STATES: dict[OrderState, frozenset[OrderState]] = {
    "unknown": frozenset({"working", "cancelling", "filled", "cancelled", "rejected"}),
    "working": frozenset({"working", "cancelling", "filled", "cancelled", "rejected"}),
    "cancelling": frozenset({"cancelling", "filled", "cancelled", "rejected"}),
    "filled": frozenset(),
    "cancelled": frozenset(),
    "rejected": frozenset(),
}


def intent_id(decided_at: float, decision: int, exit_number: int = 0) -> str:
    """The time keeps ids apart when a new journal trades an old account."""
    purpose = f"x{exit_number}" if exit_number else "open"
    return f"tb-{exchange_time(decided_at):%Y%m%dT%H%M%S}-d{decision}-{purpose}"


def client_order_id(intent: str, attempt: int) -> str:
    return f"{intent}-a{attempt}"


class OrderLeg(Struct, frozen=True, array_like=True):
    """`ratio` units a lot: positive buys, negative sells. `symbol` is an OCC symbol, or a stock's ticker."""

    symbol: str
    ratio: int


class OrderRequest(Struct, frozen=True):
    """Always a day limit order. One leg of ratio ±1 is a simple order; two to four are one multi-leg order.

    `limit` is signed even for one leg or for shares: selling at 1.20 is -1.20.
    """

    client_id: str
    legs: tuple[OrderLeg, ...]
    quantity: int
    limit: float
    opening: bool


class BrokerOrder(Struct, frozen=True):
    """`filled` counts lots. `price` is the signed average net of those lots, None before any fill.

    An order that the operator replaced at the broker is reported as its successor, under our `client_id`.
    Only that has a `replaced_limit`: the highest signed limit that it has been given.
    """

    id: str
    client_id: str
    state: OrderState
    legs: tuple[OrderLeg, ...]
    quantity: int
    filled: int
    price: float | None
    reason: str = ""
    replaced_limit: float | None = None


class Activity(Struct, frozen=True):
    """One change to a holding. `quantity` is signed; `price` is per share, and zero unless cash moved.

    An exercise or assignment comes with a `delivery` row for the shares, at the strike. An index option settles
    in cash instead: it has no `delivery`, and its own row's `price` is what it settled for. `id` is unique.
    `client_id` names the order behind a fill, where there is one.
    """

    id: str
    kind: Literal["fill", "assignment", "exercise", "expiry", "delivery"]
    day: date
    symbol: str
    quantity: int
    price: float
    client_id: str = ""


class Account(Struct, frozen=True, gc=False):
    equity: float
    cash: float
    buying_power: float
    options_level: int
    blocked: bool = False


class Survey(Struct, frozen=True):
    """Everything a tick reads. None, or a missing quote, means unknown: never flat, empty or zero.

    `holdings` is signed quantity by symbol, shares included. `failures` says which reads failed, and why.
    """

    account: Account | None
    holdings: dict[str, int] | None
    quotes: dict[str, Quote]
    spots: dict[str, Spot]
    failures: tuple[str, ...] = ()
