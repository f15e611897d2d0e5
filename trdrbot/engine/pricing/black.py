"""Black-Scholes-Merton for whole chains. Arguments broadcast, and NaN in gives NaN out.

Exercise is European. `rate` and `dividend_yield` are continuous; `years` and `vol` must be positive.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfcx, ndtr

from trdrbot.engine.terms.chain import Floats

Numbers = Floats | float
Flags = NDArray[np.bool_] | bool

ROOT_2PI = math.sqrt(2 * math.pi)
_GUESS_CELLS = 4096
_GUESS_REACH = 26.0
_MAX_STEPS = 40
# Halley's method cubes the error, so a relative step this small leaves about 1e-11.
_SETTLED = 1e-4


class OptionGreeks(NamedTuple):
    """Per share. Theta is for a calendar day; vega and rho are for one percentage point."""

    delta: Floats
    gamma: Floats
    theta: Floats
    vega: Floats
    rho: Floats


def price(
    is_call: Flags,
    spot: Numbers,
    strike: Numbers,
    years: Numbers,
    vol: Numbers,
    rate: float = 0.0,
    dividend_yield: float = 0.0,
) -> Floats:
    side = 2.0 * is_call - 1.0
    stock, cash = spot * np.exp(-dividend_yield * years), strike * np.exp(-rate * years)
    width = vol * np.sqrt(years)
    d1 = np.log(stock / cash) / width + width / 2
    return np.asarray(side * (stock * ndtr(side * d1) - cash * ndtr(side * (d1 - width))))


def greeks(
    is_call: Flags,
    spot: Numbers,
    strike: Numbers,
    years: Numbers,
    vol: Numbers,
    rate: float = 0.0,
    dividend_yield: float = 0.0,
) -> OptionGreeks:
    side = 2.0 * is_call - 1.0
    carry, cash = np.exp(-dividend_yield * years), strike * np.exp(-rate * years)
    stock, root_years = spot * carry, np.sqrt(years)
    width = vol * root_years
    d1 = np.log(stock / cash) / width + width / 2
    bell = np.asarray(stock * np.exp(-0.5 * d1 * d1) / ROOT_2PI)
    delta = side * carry * ndtr(side * d1)
    borrowed = side * cash * ndtr(side * (d1 - width))
    theta = dividend_yield * spot * delta - rate * borrowed - bell * vol / (2 * root_years)
    return OptionGreeks(
        delta, bell / (spot * spot * width), theta / 365, bell * root_years / 100, borrowed * years / 100
    )


def implied_vol(
    is_call: Flags,
    spot: Numbers,
    strike: Numbers,
    years: Numbers,
    premium: Numbers,
    rate: float = 0.0,
    dividend_yield: float = 0.0,
) -> Floats:
    """NaN where no vol gives the premium: it holds no time value, or exceeds what the option can pay."""
    stock, cash = spot * np.exp(-dividend_yield * years), strike * np.exp(-rate * years)
    with np.errstate(all="ignore"):
        time_value = premium - np.maximum((2.0 * is_call - 1.0) * (stock - cash), 0.0)
        # Below this, an in-the-money premium's time value is rounding error.
        solvable = (time_value > 1e-13 * np.abs(premium)) & (time_value < np.minimum(stock, cash))
        value = np.where(solvable, time_value / np.sqrt(stock * cash), np.nan)
        distance = np.broadcast_to(np.abs(np.log(stock / cash)), value.shape)
        width = _solve(distance.ravel(), value.ravel()).reshape(value.shape)
        return np.asarray(width / np.sqrt(years))


def _solve(distance: Floats, value: Floats) -> Floats:
    """Total vol from |log(F/K)| and time value over √(FK). Most quotes settle in one step."""
    width, moved = _step(distance, value, _guess(distance, value))
    (unsettled,) = np.nonzero(moved)
    for _ in range(_MAX_STEPS):
        if not unsettled.size:
            break
        width[unsettled], moved = _step(distance[unsettled], value[unsettled], width[unsettled])
        unsettled = unsettled[moved]
    width[unsettled] = np.nan
    return width


def _step(distance: Floats, value: Floats, width: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    d, half, lean = distance / width, width / 2, np.exp(distance / 2)
    d_squared, half_squared = d * d, half * half
    error = ndtr(half - d) / lean - ndtr(-half - d) * lean - value
    newton = error * ROOT_2PI * np.exp(0.5 * (d_squared + half_squared)) / width
    share = np.clip(newton / np.maximum(1 - 0.5 * newton * (d_squared - half_squared), 0.5), -1.0, 0.5)
    return width * (1 - share), np.abs(share) > _SETTLED


def _guess(distance: Floats, value: Floats) -> Floats:
    """The normal model's vol, which depends on one ratio and so is tabled, corrected toward Black's."""
    level, slope, correction = _guess_table()
    place = np.fmin(np.sqrt(np.log1p(distance / value)) * (_GUESS_CELLS / _GUESS_REACH), _GUESS_CELLS - 1)
    cell = place.astype(np.intp)
    width = (distance + value) * (level[cell] + slope[cell] * (place - cell))
    bend = correction[cell] * width * width
    return np.asarray(width * (1 + bend * (1 + 2.1 * bend)))


@cache
def _guess_table() -> tuple[Floats, Floats, Floats]:
    d = np.concatenate(([0.0], np.geomspace(1e-6, 37.0, 8000)))
    tail = 1 - d * math.sqrt(math.pi / 2) * erfcx(d / math.sqrt(2))
    unit_value = tail * np.exp(-0.5 * d * d) / ROOT_2PI
    known, wanted = np.sqrt(np.log1p(d / unit_value)), np.linspace(0, _GUESS_REACH, _GUESS_CELLS + 1)
    level = np.interp(wanted, known, 1 / (d + unit_value))
    return level, np.diff(level), np.interp(wanted, known, (1 - d * d * tail) / 24)
