"""Figures with their sample size and a 95% interval."""

from collections.abc import Iterable
from datetime import date
from math import sqrt

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from trdrbot.engine.terms.chain import Floats

Weeks = NDArray[np.int64]
MIN_WEEKS = 5
_Z = 1.959964


class Estimate(Struct, frozen=True):
    """`value` is None with no sample; `low` and `high` are None when the sample is too small for them."""

    value: float | None = None
    n: int = 0
    low: float | None = None
    high: float | None = None


def share(hits: int, n: int, independent: float | None = None) -> Estimate:
    """Wilson's interval. `independent` is how many independent trials the `n` are worth, if fewer."""
    if not n:
        return Estimate()
    rate, trials = hits / n, independent or n
    pull = _Z**2 / trials
    centre = (rate + pull / 2) / (1 + pull)
    reach = _Z * sqrt(rate * (1 - rate) / trials + pull / (4 * trials)) / (1 + pull)
    return Estimate(rate, n, max(0.0, min(rate, centre - reach)), min(1.0, max(rate, centre + reach)))


def weeks_of(days: Iterable[date]) -> Weeks:
    """Weeks begin on Monday."""
    return np.array([(day.toordinal() - 1) // 7 for day in days], dtype=np.int64)


def mean_by_week(values: Floats, weeks: Weeks) -> Estimate:
    return ratio_by_week(values, np.ones_like(values), weeks)


def share_by_week(held: Floats, weeks: Weeks) -> Estimate:
    """A share whose interval is widened by as much as a week's outcomes move together."""
    rate = mean_by_week(held, weeks)
    if rate.value is None:
        return rate
    if rate.high is None or rate.value in (0, 1):
        independent = float(len(np.unique(weeks)))
    else:
        independent = rate.value * (1 - rate.value) * (_Z / max(rate.high - rate.value, 1e-9)) ** 2
    return share(int(held.sum()), rate.n, min(rate.n, independent))


def ratio_by_week(tops: Floats, bottoms: Floats, weeks: Weeks) -> Estimate:
    """Σtops / Σbottoms. Forecasts that resolve in one week share their luck, so a week is one observation.

    Horizons overlap from one week into the next, so the variance includes neighbouring weeks' covariance.
    """
    if not len(tops):
        return Estimate()
    ratio = float(tops.sum() / bottoms.sum())
    _, slot = np.unique(weeks, return_inverse=True)
    misses = np.bincount(slot, tops - ratio * bottoms)
    if len(misses) < MIN_WEEKS:
        return Estimate(ratio, len(tops))
    freedom = len(misses) - 1
    variance = (misses @ misses + 2 * max(0.0, float(misses[1:] @ misses[:-1]))) * len(misses) / freedom
    # Student's t quantile by its Cornish-Fisher series, which spares a report the import of scipy.
    student = _Z + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3
    reach = student * sqrt(variance) / float(bottoms.sum())
    return Estimate(ratio, len(tops), ratio - reach, ratio + reach)
