"""What the market shows. Prices are per share; `at` is when the source stamped the figure."""

from datetime import date
from typing import Literal

from msgspec import Struct

Feed = Literal["opra", "indicative", "practice", "recorded"]


class Quote(Struct, frozen=True, array_like=True, gc=False):
    """A bid of zero means no buyer, which is normal on a far wing."""

    bid: float
    ask: float
    at: float

    @property
    def mid(self) -> float:
        return (self.bid + self.ask) / 2


class Spot(Struct, frozen=True, array_like=True, gc=False):
    """An underlying's price. A broker reports one only when its quote agrees with a recent trade."""

    price: float
    at: float


class Bar(Struct, frozen=True, array_like=True):
    """One finished session. Open, high, low and volume are None where only closes are known."""

    day: date
    close: float
    open: float | None = None
    high: float | None = None
    low: float | None = None
    volume: float | None = None


class Headline(Struct, frozen=True):
    """`at` is when it could first have been read. The text has been through `one_line`."""

    at: float
    text: str
    symbols: tuple[str, ...] = ()
    source: str = ""


class Mover(Struct, frozen=True):
    symbol: str
    price: float
    change_pct: float


class CorporateAction(Struct, frozen=True):
    """`amount` is dollars a share for a dividend, and new shares per old share for a split."""

    kind: Literal["dividend", "split", "merger", "earnings"]
    underlying: str
    ex_date: date
    amount: float = 0.0
