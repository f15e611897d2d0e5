"""What a one-expiry structure pays at expiry. Exact: the payoff is straight between strikes."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from trdrbot.engine.terms.candidates import Facts
from trdrbot.engine.terms.chain import Floats
from trdrbot.engine.terms.contracts import MULTIPLIER, Legs
from trdrbot.engine.terms.market import Quote


def payoff(legs: Legs, net_debit_usd: float, prices: ArrayLike) -> Floats:
    """Dollars a lot made or lost at each closing price."""
    closes = np.asarray(prices, dtype=np.float64)
    total = np.full(closes.shape, -float(net_debit_usd))
    for leg in legs:
        beyond = closes - leg.strike if leg.right == "C" else leg.strike - closes
        total += leg.ratio * MULTIPLIER * np.maximum(beyond, 0.0)
    return total


def value_bounds(legs: Legs) -> tuple[float, float | None]:
    """The least and most a share that the structure can be worth. Unbounded is -inf below, None above."""
    corners, slope = _corners(legs)
    values = [value for _, value in corners]
    return -math.inf if slope < 0 else min(values), None if slope > 0 else max(values)


def breakevens(legs: Legs, net_debit_usd: float) -> tuple[float, ...]:
    """The prices at which a loss turns to none, or the reverse."""
    corners, slope = _corners(legs)
    points = [(price, round(value - net_debit_usd / MULTIPLIER, 9)) for price, value in corners]
    last_price, last_pnl = points[-1]
    if slope:
        beyond = abs(last_pnl) + 1
        points.append((last_price + beyond, last_pnl + slope * beyond))
    crossings = (
        round(left + (right - left) * before / (before - after), 8)
        for (left, before), (right, after) in pairwise(points)
        if before != after and before * after <= 0
    )
    return tuple(dict.fromkeys(price for price in crossings if price > 0))


def facts_of(legs: Legs, quotes: Sequence[Quote]) -> Facts:
    """Buying at the ask and selling at the bid. `quotes` holds one quote for each leg, in order."""
    pairs = list(zip(legs, quotes, strict=True))
    debit = _usd(sum(leg.ratio * (quote.ask if leg.ratio > 0 else quote.bid) for leg, quote in pairs))
    lowest, highest = value_bounds(legs)
    return Facts(
        net_debit=debit,
        net_mid=_usd(sum(leg.ratio * quote.mid for leg, quote in pairs)),
        max_loss=None if lowest == -math.inf else _usd(debit / MULTIPLIER - lowest),
        max_profit=None if highest is None else _usd(highest - debit / MULTIPLIER),
        breakevens=breakevens(legs, debit),
    )


def _usd(per_share: float) -> float:
    return round(per_share * MULTIPLIER, 6) + 0.0


def _corners(legs: Legs) -> tuple[list[tuple[float, float]], int]:
    """The value at zero and at each strike, and the slope beyond the last."""
    price, value = 0.0, sum((leg.ratio * leg.strike for leg in legs if leg.right == "P"), 0.0)
    slope = -sum(leg.ratio for leg in legs if leg.right == "P")
    corners = [(price, round(value, 9))]
    for strike, ratio in sorted((leg.strike, leg.ratio) for leg in legs):
        value += slope * (strike - price)
        price, slope = strike, slope + ratio
        corners.append((price, round(value, 9)))
    return corners, slope
