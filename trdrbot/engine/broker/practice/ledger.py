"""The practice account's own books. They are saved with every journal commit, so they stay small."""

from datetime import date, timedelta
from typing import Literal

from msgspec import Struct

from trdrbot.engine.terms.contracts import multiplier_of
from trdrbot.engine.terms.orders import Activity, BrokerOrder, OrderRequest, OrderState
from trdrbot.engine.terms.sessions import day_of

KEPT = timedelta(days=10)

EntryKind = Literal["fill", "assignment", "exercise", "expiry", "delivery"]


class Holding(Struct, array_like=True, gc=False):
    """`quantity` is signed. `average_price` and `mark`, the last known mid, are per share."""

    quantity: int
    multiplier: int
    average_price: float
    mark: float


class Fill(Struct, frozen=True, array_like=True):
    """`prices` has one positive price a leg, in the order's own order."""

    at: float
    lots: int
    prices: tuple[float, ...]


class Order(Struct, array_like=True):
    id: str
    request: OrderRequest
    placed_at: float
    state: OrderState = "working"
    reason: str = ""
    fills: list[Fill] = []

    @property
    def filled(self) -> int:
        return sum(fill.lots for fill in self.fills)

    @property
    def remaining(self) -> int:
        return self.request.quantity - self.filled

    def leg_prices(self) -> list[float]:
        """Each leg's average fill price; empty before any fill."""
        paid = ([price * fill.lots for price in fill.prices] for fill in self.fills)
        return [sum(leg) / self.filled for leg in zip(*paid, strict=True)]

    def report(self) -> BrokerOrder:
        request, net = self.request, None
        if self.fills:
            net = round(sum(leg.ratio * p for leg, p in zip(request.legs, self.leg_prices(), strict=True)), 6)
        return BrokerOrder(
            self.id,
            request.client_id,
            self.state,
            request.legs,
            request.quantity,
            self.filled,
            net,
            self.reason,
        )


class Entry(Struct, frozen=True, array_like=True):
    """One change to a holding, as `Activity` describes it, with its time."""

    number: int
    kind: EntryKind
    at: float
    symbol: str
    quantity: int
    price: float
    client_id: str

    def activity(self) -> Activity:
        return Activity(
            f"{self.number:012d}",
            self.kind,
            day_of(self.at),
            self.symbol,
            self.quantity,
            self.price,
            self.client_id,
        )


class Ledger(Struct):
    """`orders` is by client id; it and `entries` run oldest first. `night` is the next session to settle."""

    cash: float
    night: date
    holdings: dict[str, Holding] = {}
    orders: dict[str, Order] = {}
    entries: list[Entry] = []
    issued: int = 0
    # Number, time and dollars of each deposit or withdrawal.
    transfers: list[tuple[int, float, float]] = []

    def next_number(self) -> int:
        self.issued += 1
        return self.issued

    def quantities(self) -> dict[str, int]:
        return {symbol: holding.quantity for symbol, holding in self.holdings.items()}

    def working(self) -> list[Order]:
        return [order for order in self.orders.values() if order.state == "working"]

    def credit(self, usd: float) -> None:
        self.cash = round(self.cash + usd, 6)

    def book(
        self, kind: EntryKind, at: float, symbol: str, quantity: int, price: float, client_id: str = ""
    ) -> None:
        """Change a holding by `quantity`, and cash by what that costs at `price`."""
        holding = self.holdings.setdefault(symbol, Holding(0, multiplier_of(symbol), price, price))
        before, after = holding.quantity, holding.quantity + quantity
        if before * after < 0:
            holding.average_price = price
        elif abs(after) > abs(before):
            holding.average_price = (before * holding.average_price + quantity * price) / after
        holding.quantity = after
        if not after:
            del self.holdings[symbol]
        self.credit(-quantity * price * holding.multiplier)
        self.entries.append(Entry(self.next_number(), kind, at, symbol, quantity, price, client_id))

    def prune(self, today: date) -> None:
        oldest = today - KEPT
        self.orders = {key: order for key, order in self.orders.items() if day_of(order.placed_at) >= oldest}
        self.entries = [entry for entry in self.entries if day_of(entry.at) >= oldest]
