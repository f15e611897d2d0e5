"""What a one-expiry structure makes or loses at expiry, in dollars a lot."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from trdrbot.engine.terms.candidates import Facts
from trdrbot.engine.terms.chain import Floats
from trdrbot.engine.terms.contracts import MULTIPLIER, Legs
from trdrbot.engine.terms.market import Quote
from trdrbot.engine.terms.prices import mid_and_natural
from trdrbot.engine.terms.worth import corners, worth_bounds


def payoff(legs: Legs, net_debit_usd: float, prices: ArrayLike) -> Floats:
    """Dollars a lot made or lost at each closing price."""
    closes = np.asarray(prices, dtype=np.float64)
    strikes, worths, slope = corners(legs)
    worth = np.interp(closes, strikes, worths) + slope * np.maximum(closes - strikes[-1], 0.0)
    return np.asarray(MULTIPLIER * worth - net_debit_usd)


def breakevens(legs: Legs, net_debit_usd: float) -> tuple[float, ...]:
    """The prices at which a loss turns to none, or the reverse."""
    prices, worths, slope = corners(legs)
    debit = net_debit_usd / MULTIPLIER
    points = [(price, round(worth - debit, 9)) for price, worth in zip(prices, worths, strict=True)]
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
    mid, debit = map(_usd, mid_and_natural(legs, quotes))
    lowest, highest = worth_bounds(legs)
    return Facts(
        net_debit=debit,
        net_mid=mid,
        max_loss=None if lowest == -math.inf else _usd(debit / MULTIPLIER - lowest),
        max_profit=None if highest == math.inf else _usd(highest - debit / MULTIPLIER),
        breakevens=breakevens(legs, debit),
    )


def _usd(per_share: float) -> float:
    return round(per_share * MULTIPLIER, 6) + 0.0
