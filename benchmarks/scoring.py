"""Scoring a long forecast log, one update of a young and an old record, and a scorecard of ten years."""

import asyncio
import random
import subprocess
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

from benchmarks.harness import Figure, best_seconds
from trdrbot.engine.book.state import Book
from trdrbot.engine.clock import SimulatedClock
from trdrbot.engine.events.desk import ThesisRegistered
from trdrbot.engine.events.scoring import StandingNoted, ThesisResolved
from trdrbot.engine.events.ticks import DayEnded
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.scoring.outcomes import Baseline, RoadEnd, Vols
from trdrbot.engine.scoring.record import Forecast, Record
from trdrbot.engine.terms.sessions import session_after
from trdrbot.engine.terms.thesis import Claim, Invalidation, Proposal, Thesis
from trdrbot.store.writer import write_journal

START = date(2017, 1, 2)
THESES_A_DAY = 10


def measure(quick: bool = False) -> list[Figure]:
    forecasts, years = (5_000, 1) if quick else (100_000, 10)
    with tempfile.TemporaryDirectory() as folder:
        log, journal = Path(folder, "log.csv"), Path(folder, "journal.db")
        _write_log(log, forecasts)
        asyncio.run(_write_journal(journal, 252 * years))
        return [
            Figure(f"`scorecard --forecasts`, {forecasts:,} rows", _command_s("--forecasts", log), "s"),
            Figure(
                f"`scorecard`, {years} years at {THESES_A_DAY} theses a day",
                _command_s("--journal", journal),
                "s",
            ),
            *(
                Figure(f"Register and resolve a thesis, after {age:,}", _update_us(age), "µs")
                for age in (100, forecasts)
            ),
        ]


def _command_s(option: str, path: Path) -> float:
    command = [sys.executable, "-c", "from trdrbot.cli import main; main()", "scorecard", option, path]
    return best_seconds(lambda: subprocess.run(command, check=True, capture_output=True), 3)


def _update_us(age: int) -> float:
    record, ids = Record(), iter(range(10**9))

    def update(times: int) -> None:
        for _, id in zip(range(times), ids, strict=False):
            record.register(Forecast(id, "seat", "SPY", id * 3e4, START, 0.6, 0.5))
            record.resolve(id - 15, id % 5 < 3, id * 3e4)

    update(age)
    return best_seconds(lambda: update(100)) / 100 * 1e6


def _write_log(path: Path, rows: int) -> None:
    rng = random.Random(0)
    lines = ["forecaster,underlying,made,resolves,probability,market_probability,held,pnl"]
    for n in range(rows):
        made, q = START + timedelta(n // 40), rng.uniform(0.2, 0.8)
        pnl = "" if n % 4 else round(rng.gauss(0, 100))
        held = int(rng.random() < q + 0.05)
        lines.append(f"f{n % 5},N{n % 40},{made},{made + timedelta(7)},{q + 0.05:.3f},{q:.3f},{held},{pnl}")
    path.write_text("\n".join(lines))


async def _write_journal(path: Path, days: int) -> None:
    """Only the events that a scorecard reads: the index takes it past ticks and everything else."""
    rng, session, claim = random.Random(0), session_after(START), Claim("above", 100)
    async with write_journal(path, survive_power_loss=False) as journal:
        ledger = Ledger(Book(), clock := SimulatedClock(0.0), journal)
        for n in range(days):
            session = session_after(session.day)
            day, clock.at = session.day, session.closes
            for id in range(n * THESES_A_DAY + 1, (n + 1) * THESES_A_DAY + 1):
                author, p, held = f"source{id % 3}/model{id % 2}", rng.uniform(0.5, 0.7), rng.random() < 0.6
                stated = Proposal(
                    author=author,
                    underlying="SPY",
                    expiry=day,
                    claim=claim,
                    probability=p,
                    reason="",
                    invalidation=Invalidation(),
                )
                thesis = Thesis(
                    id=id,
                    at=clock.at,
                    stated=stated,
                    market_probability=0.5,
                    spot=100,
                    implied_vol=0.2,
                    market_up=0.5,
                    market_range=(claim, 0.5),
                )
                naive, vols = Baseline(0.5, held), Vols(0.2, 0.22, rng.uniform(0.1, 0.3))
                roads = tuple(RoadEnd(f"gate {k}", k == 0, 1, rng.gauss(0, 100)) for k in range(4))
                ledger.record(ThesisRegistered(thesis))
                ledger.record(
                    ThesisResolved(
                        id, author, "SPY", day, p, 0.5, 100, held, naive, naive, True, p > 0.6, vols, roads
                    )
                )
            ledger.record(StandingNoted(ledger.book.record.evidence.value, "explore", "explore", n))
            ledger.record(DayEnded(day, 100_000, 0, 1, 100))
            await ledger.commit()
