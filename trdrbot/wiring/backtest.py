"""Run the engine flat out on a simulated market, resuming where an earlier run stopped."""

import shutil
import time
from collections.abc import Callable
from datetime import date
from math import inf
from pathlib import Path

from msgspec import Struct, json

from trdrbot import places
from trdrbot.engine.book.state import Book
from trdrbot.engine.events.control import Stopped
from trdrbot.engine.terms.sessions import day_of, next_session, session_after
from trdrbot.engine.timetable import WRAP_UP_AFTER_S
from trdrbot.settings import Settings
from trdrbot.store.journal import read_journal
from trdrbot.wiring.assembly import open_engine
from trdrbot.wiring.lock import locked
from trdrbot.wiring.plan import Plan, Recipe


class Result(Struct, frozen=True, kw_only=True):
    journal: str
    first_day: date
    last_day: date
    ticks: int
    ticks_per_second: float
    resumed: bool
    decisions: int
    traded: int
    declined: int
    refused: int
    failed: int
    opened: int
    closed: int
    still_open: int
    orders: int
    equity_start: float
    equity_end: float | None
    resolved: int
    evidence: float
    tier: str
    peak_tier: str
    model_spend_usd: float


def end_of_sessions(starts: float, sessions: int) -> float:
    session = next_session(starts)
    for _ in range(sessions - 1):
        session = session_after(session.day)
    return session.closes + WRAP_UP_AFTER_S


def plan_for(recipe: Recipe, settings: Settings) -> Plan:
    name = recipe.fingerprint(json.encode((settings.limits, settings.desk), enc_hook=str))
    return Plan("backtest", str(places.journal_of(f"backtests/{name}")), recipe)


async def _clear_if_finished(journal: Path) -> None:
    """The same recipe gives the same run, so doing a finished one again loses nothing."""
    if not journal.exists() or not journal.stat().st_size:
        return
    async with read_journal(journal, allow_empty=True) as opened:
        if not await opened.format() or not await opened.of_kind(Stopped):
            return
    shutil.rmtree(journal.with_name("wiki"), ignore_errors=True)
    # The file itself goes last: a log left without it would be played into the next run's journal.
    for suffix in ("-wal", "-shm", ""):
        Path(f"{journal}{suffix}").unlink(missing_ok=True)


async def backtest(
    recipe: Recipe, settings: Settings, on_day: Callable[[date], None] = lambda _: None
) -> Result:
    plan = plan_for(recipe, settings)
    with locked(plan.journal):
        await _clear_if_finished(plan.journal)
        async with open_engine(plan, settings) as scheduler:
            ledger = scheduler.engine.ledger
            book, starts = ledger.book, ledger.book.began_at
            ticks_before, began = book.ticks, time.perf_counter()
            ledger.listeners.append(lambda line: on_day(day_of(line.at)) if line.topic == "day" else None)
            await scheduler.run(end_of_sessions(starts, recipe.days) if recipe.days else inf)
            ledger.record(Stopped())
            await ledger.commit()
            rate = (book.ticks - ticks_before) / (time.perf_counter() - began)
    return _result(plan, book, day_of(starts), rate, ticks_before > 0)


def _result(plan: Plan, book: Book, first_day: date, rate: float, resumed: bool) -> Result:
    standing = book.standing()
    counted = ("decisions", "traded", "declined", "refused", "failed", "opened", "closed", "orders")
    return Result(
        journal=plan.path,
        first_day=first_day,
        last_day=day_of(book.at),
        ticks=book.ticks,
        ticks_per_second=round(rate, 1),
        resumed=resumed,
        still_open=len(book.positions),
        equity_start=plan.recipe.cash,
        equity_end=round(book.account.equity, 2) if book.account else None,
        resolved=standing.resolved,
        evidence=standing.evidence,
        tier=standing.tier,
        peak_tier=standing.peak_tier,
        model_spend_usd=book.desk.spend_usd,
        **{name: book.counts.get(name, 0) for name in counted},
    )
