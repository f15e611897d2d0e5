"""Run the engine flat out on a simulated market, resuming where an earlier run stopped."""

import shutil
import time
from collections.abc import Callable
from datetime import date
from math import inf
from pathlib import Path

from msgspec import json

from trdrbot import places
from trdrbot.engine.events.control import Stopped
from trdrbot.engine.terms.sessions import Session, next_session, session_after
from trdrbot.engine.timetable import WRAP_UP_AFTER_S, Timetable
from trdrbot.reports.conditions import NOTE
from trdrbot.settings import Keys, Settings
from trdrbot.store.journal import read_journal
from trdrbot.store.writer import write_journal
from trdrbot.wiring.assembly import open_engine
from trdrbot.wiring.lock import locked
from trdrbot.wiring.plan import Plan, Recipe
from trdrbot.wiring.result import Result, result_of

# The session about to be played, how many are done, and how many there are.
OnSession = Callable[[date, int, int], None]


def end_of_sessions(starts: float, sessions: int) -> float:
    session = next_session(starts)
    for _ in range(sessions - 1):
        session = session_after(session.day)
    return session.closes + WRAP_UP_AFTER_S


def plan_for(recipe: Recipe, settings: Settings) -> Plan:
    name = recipe.fingerprint(json.encode((settings.limits, settings.desk), enc_hook=str))
    return Plan("backtest", str(places.journal_of(f"backtests/{name}")), recipe)


async def backtest(recipe: Recipe, settings: Settings, on_session: OnSession | None = None) -> Result:
    """`on_session` may raise to stop the run: between sessions, a resumed run repeats an unbroken one."""
    plan = plan_for(recipe, settings)
    with locked(plan.journal):
        await _clear_if_finished(plan.journal)
        return await play(plan, settings, on_session=on_session)


async def play(
    plan: Plan, settings: Settings, keys: Keys | None = None, on_session: OnSession | None = None
) -> Result:
    """The caller has the journal to itself."""
    async with open_engine(plan, settings, keys) as scheduler:
        ledger, market = scheduler.engine.ledger, scheduler.engine.timetable
        book, days = ledger.book, plan.recipe.days
        sessions = _sessions(market, book.began_at, end_of_sessions(book.began_at, days) if days else inf)
        ticks_before, began = book.ticks, time.perf_counter()
        for done, session in enumerate(sessions):
            if book.at < (ends := session.closes + WRAP_UP_AFTER_S):
                if on_session:
                    on_session(session.day, done, len(sessions))
                await scheduler.run(ends)
        ledger.record(Stopped())
        await ledger.commit()
        rate = (book.ticks - ticks_before) / (time.perf_counter() - began)
    async with write_journal(plan.journal, survive_power_loss=False) as journal:
        result = await result_of(
            journal, book, plan.recipe, market, sessions, ticks_per_second=rate, resumed=ticks_before > 0
        )
        await journal.keep_note(NOTE, json.encode(result))
    return result


def _sessions(market: Timetable, starts: float, until: float) -> list[Session]:
    """Those that the market has quotes for."""
    sessions = [next_session(starts)]
    while (tick := market.next_tick(sessions[-1].closes)) and tick <= until:
        sessions.append(next_session(tick))
    return sessions


async def _clear_if_finished(journal: Path) -> None:
    """The same recipe gives the same run, so doing a finished one again loses nothing."""
    if not journal.exists():
        return
    async with read_journal(journal, allow_empty=True) as opened:
        if not await opened.format() or not await opened.note(NOTE):
            return
    shutil.rmtree(journal.with_name("wiki"), ignore_errors=True)
    # The file itself goes last: a log left without it would be played into the next run's journal.
    for suffix in ("-wal", "-shm", ""):
        Path(f"{journal}{suffix}").unlink(missing_ok=True)
