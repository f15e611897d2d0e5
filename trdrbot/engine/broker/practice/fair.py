"""Option values under the very process that draws the paths, so that no bet has an edge.

The characteristic function of the log return follows night by night from the regime chain. One inverse FFT
turns it into a distribution, and two running sums turn that into the put's value at every strike.
"""

from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from trdrbot.engine.broker.practice import process
from trdrbot.engine.pricing import black
from trdrbot.engine.terms.chain import Floats

_POINTS = 1024
_STEP_SIGMAS = 0.125

Complexes = NDArray[np.complex128]


def _frequencies(row: int) -> Floats:
    return np.linspace(0, np.pi / (_STEP_SIGMAS * float(process.DAILY_SIGMA[row])), _POINTS // 2 + 1)


def _diffusion(row: int, variance: Floats) -> Complexes:
    """E[exp(-iuX)] of a martingale's normal log return, by variance and frequency."""
    u = _frequencies(row)
    return np.asarray(np.exp(np.outer(variance, 1j * u - u * u) / 2))


@cache
def _night_and_day(row: int) -> tuple[Complexes, Complexes]:
    """The transforms of a night's gap, by outcome, and of a session's diffusion, by regime."""
    gaps = process.CHANCE[:, None] * np.exp(-1j * np.outer(process.GAP[row], _frequencies(row)))
    return gaps, _diffusion(row, process.VARIANCE[row])


@cache
def _sessions_ahead(row: int, nights: int) -> Complexes:
    """The transform of the return from one close to one `nights` later, by regime and frequency."""
    gaps, session = _night_and_day(row)
    if not nights:
        return np.ones_like(session)
    return np.asarray((gaps * (session * _sessions_ahead(row, nights - 1))[process.NEXT_REGIME]).sum(axis=1))


def _stages(nights: int) -> int:
    """How many moments of a session are tabulated. Far from expiry, a day's decay is a straight line."""
    return 6 if nights < 6 else 2


@cache
def _rest_of_today(row: int, regime: int, earnings: bool, stages: int) -> Complexes:
    daytime = process.VARIANCE[row, regime] * (1 - process.NIGHT_SHARE)
    return _diffusion(row, np.linspace(0, daytime, stages) + earnings * process.EARNINGS_VARIANCE[row])


@lru_cache(maxsize=128)
def _put_table(row: int, regime: int, nights: int, earnings: bool) -> Floats:
    """Put over forward, by share of today left and log of strike over forward."""
    transform = _sessions_ahead(row, nights)[regime] * _rest_of_today(row, regime, earnings, _stages(nights))
    mass = np.fft.fftshift(np.fft.irfft(transform), axes=1)
    growth = np.exp((np.arange(_POINTS) - _POINTS // 2) * _STEP_SIGMAS * process.DAILY_SIGMA[row])
    return np.asarray(growth * mass.cumsum(axis=1) - (mass * growth).cumsum(axis=1))


def put_value(row: int, regime: int, nights: int, earnings: bool, moneyness: Floats, left: Floats) -> Floats:
    """Put over forward. `moneyness` is strike over forward, and `left` the share of today still to trade."""
    if nights == 0:
        sigma = np.sqrt(process.VARIANCE[row, regime] * (1 - process.NIGHT_SHARE) * left) + 1e-12
        return black.price(False, 1.0, moneyness, 1.0, sigma)
    table = _put_table(row, regime, nights, earnings).ravel()
    across = np.log(moneyness) / (_STEP_SIGMAS * process.DAILY_SIGMA[row]) + _POINTS // 2
    across = np.minimum(np.maximum(across, 0), _POINTS - 2)
    down = left * (_stages(nights) - 1 - 1e-9)
    column, stage = across.astype(int), down.astype(int)
    cell, right = stage * _POINTS + column, across - column
    later, earlier = (table[at] + right * (table[at + 1] - table[at]) for at in (cell, cell + _POINTS))
    return np.asarray(np.maximum(later + (down - stage) * (earlier - later), moneyness - 1))
