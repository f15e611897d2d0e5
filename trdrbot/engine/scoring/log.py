"""Anyone's forecast log, played through a `Record` in the order that things became known."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from typing import Protocol

from msgspec.structs import asdict

from trdrbot.engine.scoring.admission import horizon_refusal, odds_refusal
from trdrbot.engine.scoring.forecasters import Forecaster, forecaster_of
from trdrbot.engine.scoring.ladder import Standing
from trdrbot.engine.scoring.record import Forecast, Record
from trdrbot.engine.scoring.skill import Scored
from trdrbot.engine.scoring.verdicts import Verdict, verdict_of
from trdrbot.engine.terms.sessions import moment
from trdrbot.engine.terms.thesis import clipped

_moment = lru_cache(maxsize=8192)(moment)


class Logged(Protocol):
    @property
    def forecaster(self) -> str: ...
    @property
    def underlying(self) -> str: ...
    @property
    def made(self) -> date: ...
    @property
    def resolves(self) -> date: ...
    @property
    def probability(self) -> float: ...
    @property
    def market_probability(self) -> float: ...
    @property
    def held(self) -> bool: ...
    @property
    def pnl(self) -> float | None: ...


class LoggedForecaster(Forecaster, frozen=True):
    """An account of its own. Each of `rows` was resolved, `repeated` an open forecast, or was `refused`."""

    rows: int
    repeated: int
    refused: dict[str, int]
    verdicts: dict[Verdict, int]
    standing: Standing


def score_log(rows: Iterable[Logged]) -> list[LoggedForecaster]:
    """Forecasters come in order of first appearance. Trust is as of each one's last outcome."""
    accounts: dict[str, list[Logged]] = defaultdict(list)
    for row in rows:
        accounts[row.forecaster].append(row)
    return [_Account(name).score(own) for name, own in accounts.items()]


class _Account:
    def __init__(self, name: str) -> None:
        self.name, self.record, self.at = name, Record(), 0.0
        self.scored: list[Scored] = []
        # A heap of what is open, soonest first, and the verdict of each one's first trade.
        self.waiting: list[tuple[date, int, str, Scored]] = []
        self.verdicts: dict[tuple[str, date], Verdict | None] = {}

    def score(self, rows: list[Logged]) -> LoggedForecaster:
        refused: Counter[str] = Counter()
        for id, row in enumerate(sorted(rows, key=lambda row: row.made)):
            # A log has only dates, so what resolves on a day is not yet known to that day's forecasts.
            self._resolve_before(row.made)
            if refusal := odds_refusal(row.market_probability) or horizon_refusal(row.made, row.resolves):
                refused[refusal.gate] += 1
            else:
                self._register(id, row)
        self._resolve_before(date.max)
        standing = self.record.standing()
        return LoggedForecaster(
            **asdict(forecaster_of(self.name, self.scored, self.record, standing, self.at)),
            rows=len(rows),
            repeated=len(rows) - len(self.scored) - refused.total(),
            refused=dict(refused),
            verdicts=self.record.verdicts,
            standing=standing,
        )

    def _register(self, id: int, row: Logged) -> None:
        p, q, held = clipped(row.probability), row.market_probability, row.held
        if p < q:
            p, q, held = 1 - p, 1 - q, not held
        close = row.underlying, row.resolves
        if close not in self.verdicts:
            self.verdicts[close] = None
            at = _moment(row.made)
            self.record.register(Forecast(id, self.name, row.underlying, at, row.resolves, p, q))
            heapq.heappush(self.waiting, (row.resolves, id, row.underlying, Scored(p, q, held, row.resolves)))
        if row.pnl is not None and self.verdicts[close] is None:
            self.verdicts[close] = verdict_of(held, row.pnl)

    def _resolve_before(self, day: date) -> None:
        while self.waiting and self.waiting[0][0] < day:
            resolves, id, underlying, scored = heapq.heappop(self.waiting)
            self.at = _moment(resolves, 16)
            self.record.resolve(id, scored.held, self.at)
            self.scored.append(scored)
            if verdict := self.verdicts.pop((underlying, resolves)):
                self.record.judge(verdict)
            if not self.waiting or self.waiting[0][0] > resolves:
                self.record.note_peak()
