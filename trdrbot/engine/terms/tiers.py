"""The ladder: what each tier asks of the record, and what it may stake. Caps are shares of equity."""

from msgspec import Struct


class Tier(Struct, frozen=True):
    name: str
    resolved: int
    attribution: float | None
    reliability: float | None
    evidence: float | None
    kelly: float
    position_cap: float
    underlying_cap: float
    book_cap: float


LADDER = (
    Tier("explore", 0, None, None, None, 0.10, 0.01, 0.02, 0.05),
    Tier("establish", 10, None, None, 2, 0.15, 0.02, 0.04, 0.10),
    Tier("scale", 25, 0.60, None, 10, 0.25, 0.04, 0.06, 0.15),
    Tier("mature", 50, 0.70, 0.04, 20, 0.35, 0.05, 0.08, 0.20),
)
TIERS = {tier.name: tier for tier in LADDER}
