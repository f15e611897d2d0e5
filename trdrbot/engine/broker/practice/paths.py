"""Share prices drawn from the process. Sessions are numbered from the first day of history."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from trdrbot.engine.broker.practice import process
from trdrbot.engine.broker.practice.names import NAMES
from trdrbot.engine.broker.practice.process import QUARTER
from trdrbot.engine.terms.chain import Floats
from trdrbot.engine.terms.market import Bar
from trdrbot.engine.terms.sessions import MINUTE_S, ONE_DAY, Session, session_after

_ROWS = np.arange(len(NAMES))
_LOADING = np.array([name.correlation for name in NAMES])
_OUTCOME_EDGES = ndtri(np.cumsum(process.CHANCE)[:-1])
_REPORTS = np.array([[day == name.earnings for name in NAMES] for day in range(QUARTER)])
_PAYOUT = np.log1p([[-name.dividend * (day == name.ex_dividend) for name in NAMES] for day in range(QUARTER)])


@dataclass(frozen=True, slots=True, eq=False)
class Quarter:
    """By session and name. Prices are logs."""

    regime: NDArray[np.int64]
    opens: Floats
    closes: Floats


def _correlated(rng: np.random.Generator, count: int) -> Floats:
    """Standard normals by draw and name, tied together by one market factor."""
    market, own = rng.standard_normal((count, 1)), rng.standard_normal((count, len(NAMES)))
    return np.asarray(market * _LOADING + own * np.sqrt(1 - _LOADING**2))


def in_cents(log_price: Floats) -> Floats:
    return np.maximum(np.exp(log_price).round(2), 0.01)


class Paths:
    """Keeps only where each quarter starts, and redraws the rest on demand, so memory stays flat."""

    def __init__(self, seed: int, first: date) -> None:
        self._seed = seed % 2**64
        self._first_days = [session_after(first - ONE_DAY).day]
        self._starts = [(np.log([name.price for name in NAMES]), np.full(len(NAMES), process.ORDINARY))]
        self._sessions = lru_cache(16)(self._list_sessions)
        self._quarter = lru_cache(16)(self._draw_quarter)
        self.minutes = lru_cache(8)(self._draw_minutes)
        self.bars = lru_cache(8)(self._summarise)

    def rng(self, stream: str, number: int) -> np.random.Generator:
        return np.random.default_rng([*stream.encode(), number, self._seed])

    def session(self, number: int) -> Session:
        return self._sessions(number // QUARTER)[number % QUARTER]

    def number_by(self, day: date) -> int:
        """The last session on or before `day`; -1 before history begins."""
        while self._first_days[-1] <= day:
            self._extend_calendar()
        quarter = bisect_right(self._first_days, day) - 1
        if quarter < 0:
            return -1
        return quarter * QUARTER + bisect_right(self._sessions(quarter), day, key=lambda s: s.day) - 1

    def regime(self, row: int, number: int) -> int:
        return int(self._quarter(number // QUARTER).regime[number % QUARTER, row])

    def close(self, row: int, number: int) -> float:
        return float(in_cents(self._quarter(number // QUARTER).closes[number % QUARTER])[row])

    def opens(self, row: int, first: int, last: int) -> Floats:
        quarters = range(first // QUARTER, last // QUARTER + 1)
        logs = np.concatenate([self._quarter(quarter).opens[:, row] for quarter in quarters])
        return in_cents(logs[first % QUARTER :][: last - first + 1])

    def _extend_calendar(self) -> None:
        self._first_days.append(session_after(self._sessions(len(self._first_days) - 1)[-1].day).day)

    def _list_sessions(self, quarter: int) -> list[Session]:
        while len(self._first_days) <= quarter:
            self._extend_calendar()
        sessions = [session_after(self._first_days[quarter] - ONE_DAY)]
        while len(sessions) < QUARTER:
            sessions.append(session_after(sessions[-1].day))
        return sessions

    def _draw_quarter(self, quarter: int) -> Quarter:
        while len(self._starts) <= quarter:
            earlier = self._quarter(len(self._starts) - 1)
            self._starts.append((earlier.closes[-1].copy(), earlier.regime[-1].copy()))
        start, regime = self._starts[quarter]
        rng = self.rng("quarter", quarter)
        outcomes = np.searchsorted(_OUTCOME_EDGES, _correlated(rng, QUARTER))
        regimes = np.empty_like(outcomes)
        for day, outcome in enumerate(outcomes):
            regimes[day] = regime = process.NEXT_REGIME[regime, outcome]

        def move(variance: Floats, shock: Floats) -> Floats:
            return np.sqrt(variance) * shock - variance / 2

        variance = process.VARIANCE[_ROWS, regimes]
        night = process.GAP[_ROWS, outcomes] + _PAYOUT
        night += move(variance * process.NIGHT_SHARE, _correlated(rng, QUARTER))
        night += move(_REPORTS * process.EARNINGS_VARIANCE, rng.standard_normal(variance.shape))
        daytime = move(variance * (1 - process.NIGHT_SHARE), _correlated(rng, QUARTER))
        closes = start + np.cumsum(night + daytime, axis=0)
        return Quarter(regimes, closes - daytime, closes)

    def _draw_minutes(self, number: int) -> Floats:
        """Prices by minute and name, from the open to the close inclusive: a Brownian bridge between them."""
        session, quarter, day = self.session(number), self._quarter(number // QUARTER), number % QUARTER
        count = int(session.closes - session.opens) // MINUTE_S
        variance = process.VARIANCE[_ROWS, quarter.regime[day]] * (1 - process.NIGHT_SHARE) / count
        walk = np.zeros((count + 1, len(NAMES)))
        np.cumsum(_correlated(self.rng("minutes", number), count) * np.sqrt(variance), axis=0, out=walk[1:])
        elapsed = np.arange(count + 1)[:, None] / count
        return in_cents(
            quarter.opens[day] * (1 - elapsed) + (quarter.closes[day] - walk[-1]) * elapsed + walk
        )

    def _summarise(self, quarter: int) -> list[tuple[Bar, ...]]:
        """A quarter's bars, by name and session."""
        usual = np.array([400 * name.activity + 100_000 for name in NAMES])
        busyness = process.REGIME_VOL[self._quarter(quarter).regime] * (1 + 2 * _REPORTS)
        volumes = (usual * busyness * self.rng("volume", quarter).lognormal(0, 0.25, busyness.shape)).round()
        days = []
        for day, session in enumerate(self._sessions(quarter)):
            prices = self._draw_minutes(quarter * QUARTER + day)
            figures = np.stack([prices[-1], prices[0], prices.max(0), prices.min(0), volumes[day]], axis=1)
            days.append([Bar(session.day, *figure) for figure in figures.tolist()])
        return list(zip(*days, strict=True))
