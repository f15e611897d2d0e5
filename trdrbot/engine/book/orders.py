"""From permission to trade, to the order at the broker."""

from datetime import date
from typing import Literal

from msgspec import Struct

from trdrbot.engine.terms.exits import ExitRules
from trdrbot.engine.terms.market import Quote, Spot
from trdrbot.engine.terms.orders import OrderLeg, OrderRequest, OrderState
from trdrbot.engine.terms.thesis import Thesis

TICKET_LIFE_S = 300


class Ticket(Struct, frozen=True, kw_only=True):
    """The only way to open a position. `id` is its decision; `worst` is the bid-and-ask net that was sized."""

    id: int
    at: float
    thesis: Thesis
    name: str
    legs: tuple[OrderLeg, ...]
    quantity: int
    worst: float
    lot_risk_usd: float
    rules: ExitRules
    held_for: Literal["operator", "client"] | None = None

    @property
    def underlying(self) -> str:
        return self.thesis.stated.underlying

    @property
    def expiry(self) -> date:
        return self.thesis.stated.expiry


class Order(Struct, kw_only=True):
    """One attempt at an intent, with the market as it was when the attempt was priced."""

    request: OrderRequest
    spot: Spot
    quotes: list[Quote]
    sent_at: float
    changed_at: float
    state: OrderState = "unknown"
    broker_id: str = ""
    filled: int = 0
    price: float = 0.0
    resend_refused: bool = False


class Intent(Struct, kw_only=True):
    """A quantity to trade, walked through as many orders as it takes. Entries carry their ticket."""

    id: str
    position: int
    underlying: str
    name: str
    legs: tuple[OrderLeg, ...]
    quantity: int
    ticket: Ticket | None = None
    filled: int = 0
    attempts: int = 0
    steps_kept: int = 0
    rejections: int = 0
    rejected_at: float = 0.0
    rejection: str = ""
    withdrawn: str = ""
    order: Order | None = None

    @property
    def steps(self) -> int:
        """How far the walk has gone, with a new order or with the last one kept."""
        return self.attempts + self.steps_kept

    @property
    def remaining(self) -> int:
        return self.quantity - self.filled

    @property
    def risk_usd(self) -> float:
        return self.remaining * self.ticket.lot_risk_usd if self.ticket else 0.0
