"""What a one-expiry structure is worth at expiry, per share."""

from math import inf

from trdrbot.engine.terms.contracts import Legs


def worth_at(legs: Legs, price: float) -> float:
    return sum(leg.ratio * max(0.0, (price - leg.strike) * (1 if leg.right == "C" else -1)) for leg in legs)


def worth_bounds(legs: Legs, shares: float = 0.0) -> tuple[float, float]:
    """The least and the most, infinite where unbounded. `shares` is stock held with it, in hundreds."""
    corners = [worth_at(legs, price) + shares * price for price in (0.0, *(leg.strike for leg in legs))]
    slope = shares + sum(leg.ratio for leg in legs if leg.right == "C")
    return -inf if slope < 0 else min(corners), inf if slope > 0 else max(corners)
