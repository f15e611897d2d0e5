"""What prediction markets say of an event."""

from collections import Counter
from collections.abc import Iterable
from datetime import date

from msgspec import Struct

# The middle of a wide or one-sided book says nothing: an empty one would read as 50%.
MAX_SPREAD = 0.15
# One event can list dozens of thresholds, which would crowd out every other.
MAX_PER_EVENT = 3


class Odds(Struct, frozen=True):
    """`volume_24h` is in the venue's own units, and good only for ranking within it."""

    source: str
    event: str
    question: str
    probability: float
    closes: date | None
    volume_24h: float | None


def two_sided(bid: float | None, ask: float | None) -> float | None:
    """The midpoint, if it means anything."""
    if bid is None or ask is None or not 0 < bid <= ask < 1 or round(ask - bid, 4) > MAX_SPREAD:
        return None
    return round((bid + ask) / 2, 4)


def busiest(found: Iterable[Odds], limit: int) -> list[Odds]:
    ranked = sorted(dict.fromkeys(found), key=lambda odds: -(odds.volume_24h or 0.0))
    taken: Counter[str] = Counter()
    kept = []
    for odds in ranked:
        taken[odds.event] += 1
        if taken[odds.event] <= MAX_PER_EVENT:
            kept.append(odds)
    return kept[:limit]
