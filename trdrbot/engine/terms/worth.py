"""What a one-expiry structure is worth at expiry, per share. Exact: it is straight between strikes."""

from math import inf

from trdrbot.engine.terms.contracts import Legs


def worth_at(legs: Legs, price: float) -> float:
    return sum(leg.ratio * max(0.0, (price - leg.strike) * (1 if leg.right == "C" else -1)) for leg in legs)


def corners(legs: Legs, shares: float = 0.0) -> tuple[list[float], list[float], float]:
    """Zero and each strike, the worth at each, and the slope beyond the last.

    `shares` is stock held with it, in hundreds.
    """
    prices = sorted({0.0, *(leg.strike for leg in legs)})
    slope = shares + sum(leg.ratio for leg in legs if leg.right == "C")
    return prices, [round(worth_at(legs, price) + shares * price, 9) for price in prices], slope


def worth_bounds(legs: Legs, shares: float = 0.0) -> tuple[float, float]:
    """The least and the most, infinite where unbounded."""
    _, worths, slope = corners(legs, shares)
    return -inf if slope < 0 else min(worths), inf if slope > 0 else max(worths)
