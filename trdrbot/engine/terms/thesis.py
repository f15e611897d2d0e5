"""A falsifiable view about one close."""

from datetime import date
from typing import Literal

from msgspec import Struct

ClaimKind = Literal["above", "below", "between", "outside"]

_OPPOSITE: dict[ClaimKind, ClaimKind] = {
    "above": "below",
    "below": "above",
    "between": "outside",
    "outside": "between",
}

# An author's probability is clipped, so that one miss is never ruin.
MIN_P, MAX_P = 0.01, 0.99
# The market's odds are too poorly known outside these to hold anyone to.
MIN_Q, MAX_Q = 0.05, 0.95
# The shortest horizon, not counting the day on which the thesis is stated.
MIN_SESSIONS = 2
# As fractions. A drift must be strictly inside its limit, since -100% leaves no price.
MAX_DRIFT = 1
MIN_VOL, MAX_VOL = 0.01, 5


def clipped(p: float) -> float:
    return min(max(p, MIN_P), MAX_P)


class Claim(Struct, frozen=True, omit_defaults=True):
    """`level` is the only edge of a one-sided claim, and the lower edge of a range up to `upper`.

    A close exactly on an edge belongs to `below` and `between`, so a claim and its opposite never agree.
    """

    kind: ClaimKind
    level: float
    upper: float | None = None

    def holds(self, close: float) -> bool:
        if self.upper is None:
            return (close > self.level) == (self.kind == "above")
        return (self.level <= close <= self.upper) == (self.kind == "between")

    def opposite(self) -> Claim:
        return Claim(_OPPOSITE[self.kind], self.level, self.upper)

    def __str__(self) -> str:
        return f"{self.kind} {self.level:.10g}" + ("" if self.upper is None else f"-{self.upper:.10g}")


class View(Struct, frozen=True, omit_defaults=True):
    """What pricing needs of a thesis. A `probability` of None is no view: the market's own odds.

    `drift` is the expected move to expiry beyond the market's, and `vol` is annualised; both are fractions.
    """

    claim: Claim
    probability: float | None
    drift: float | None = None
    vol: float | None = None


class Invalidation(Struct, frozen=True, omit_defaults=True):
    """The thesis is wrong once the underlying trades below `below` or above `above`."""

    below: float | None = None
    above: float | None = None

    def breached(self, spot: float) -> bool:
        return (self.below is not None and spot < self.below) or (
            self.above is not None and spot > self.above
        )

    def __str__(self) -> str:
        sides = (("under", self.below), ("over", self.above))
        return " or ".join(f"{side} {level:.10g}" for side, level in sides if level is not None) or "none"


class Zone(Struct, frozen=True):
    """Wait for the price to enter `low` to `high`; give up on a 15-minute close beyond `cancel`."""

    low: float
    high: float
    cancel: float


class Proposal(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A thesis as its author stated it, before the market's odds are attached.

    `author` owns the trust that it earns: `research/claude-sonnet-5-6`, `muse/rules`, `operator`, `mcp/NAME`.
    """

    author: str
    underlying: str
    expiry: date
    claim: Claim
    probability: float
    reason: str
    invalidation: Invalidation
    drift: float | None = None
    vol: float | None = None
    names_earnings: bool = False
    zone: Zone | None = None
    prompt: str = ""


class Thesis(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A registered proposal, never edited: `stated.probability` is p, and `market_probability` is q.

    `restates` names the open thesis that this one repeats, in which case it adds no evidence.
    `market_up` and `market_range` are the odds and band of the two naive baselines at registration.
    """

    id: int
    at: float
    stated: Proposal
    market_probability: float
    spot: float
    implied_vol: float
    market_up: float
    market_range: tuple[Claim, float]
    restates: int | None = None

    @property
    def odds_ratio(self) -> float:
        p, q = self.stated.probability, self.market_probability
        return p * (1 - q) / (q * (1 - p))

    @property
    def source(self) -> str:
        return self.stated.author.partition("/")[0]
