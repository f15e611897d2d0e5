"""What is held, and how it was last marked."""

from datetime import date

from msgspec import Struct

from trdrbot.engine.terms.contracts import MULTIPLIER, Leg, Legs, contract_of, multiplier_of
from trdrbot.engine.terms.exits import ExitReason, ExitRules
from trdrbot.engine.terms.market import Quote, Spot
from trdrbot.engine.terms.orders import OrderLeg
from trdrbot.engine.terms.thesis import Invalidation, Thesis


def shift(holdings: dict[str, int], symbol: str, quantity: int) -> None:
    if left := holdings.pop(symbol, 0) + quantity:
        holdings[symbol] = left


def structure_of(legs: tuple[OrderLeg, ...]) -> Legs:
    contracts = ((leg.ratio, contract_of(leg.symbol)) for leg in legs)
    return tuple(Leg(ratio, c.right, c.strike, c.expiry) for ratio, c in contracts if c)


class Fill(Struct, frozen=True, omit_defaults=True):
    """`quantity` lots of `legs` at the signed net `price`. `spot` and `quotes` are what the sender saw."""

    at: float
    legs: tuple[OrderLeg, ...]
    quantity: int
    price: float
    fee_usd: float = 0.0
    spot: float | None = None
    quotes: tuple[Quote, ...] = ()

    @property
    def cash_usd(self) -> float:
        return -self.price * self.quantity * multiplier_of(self.legs[0].symbol) - self.fee_usd


class Mark(Struct, frozen=True, array_like=True, gc=False):
    """A position at its last usable quotes, which are in the order of its legs.

    `mid` is per share of one lot, signed like `entry`; `peak` is the best confirmed `mid`. `calm_spot` is
    the underlying when no premium rule was last in breach. `prints` counts distinct quotes in `breach`.
    """

    position: int
    at: float
    spot: Spot
    quotes: list[Quote]
    mid: float
    value_usd: float
    peak: float
    calm_spot: float
    breach: ExitReason | None = None
    prints: int = 0


class Position(Struct, kw_only=True):
    """`id` is the decision that opened it. `thesis` is None for holdings that the operator adopted."""

    id: int
    thesis: Thesis | None
    underlying: str
    expiry: date
    name: str
    legs: tuple[OrderLeg, ...]
    rules: ExitRules
    invalidation: Invalidation
    decided_at: float
    lot_risk_usd: float
    mark: Mark
    entry_spread: float
    lots: int = 0
    entry: float = 0.0
    holdings: dict[str, int] = {}
    fills: list[Fill] = []
    cash_usd: float = 0.0
    # False once something left the account at a price that the broker never reported.
    pnl_known: bool = True
    suspended: str = ""
    adjusted_on: date | None = None
    closing: ExitReason | None = None
    closing_note: str = ""
    closing_since: float = 0.0
    exits_begun: int = 0
    leg_by_leg: bool = False
    closed_at: float | None = None

    @property
    def whole_lots(self) -> int:
        return max(0, min(self.holdings.get(leg.symbol, 0) // leg.ratio for leg in self.legs))

    @property
    def intact(self) -> bool:
        lots = self.whole_lots
        return self.holdings == {leg.symbol: leg.ratio * lots for leg in self.legs}

    @property
    def risk_usd(self) -> float:
        """A broken structure keeps its whole original risk while any short or share is left."""
        if self.intact:
            return self.lot_risk_usd * self.whole_lots
        if self.underlying in self.holdings or min(self.holdings.values(), default=0) < 0:
            return self.lot_risk_usd * self.lots
        return self.mark.value_usd

    @property
    def pnl_usd(self) -> float:
        return self.cash_usd + self.mark.value_usd

    def value_usd(self, quotes: list[Quote], spot: float) -> float:
        held = self.holdings
        options = sum(held.get(leg.symbol, 0) * q.mid for leg, q in zip(self.legs, quotes, strict=True))
        return options * MULTIPLIER + held.get(self.underlying, 0) * spot
