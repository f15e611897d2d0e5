"""A hung model, a clock that jumps, a full disk, and a process that dies."""

import asyncio
import contextlib
import itertools
import sqlite3
from datetime import UTC, date, datetime

import pytest
from msgspec.structs import replace

from tests.trading.disk import disk_full
from tests.trading.simulation.faults import Crash
from tests.trading.stage import P95, P100, IdleDesk, Stage
from trdrbot.engine.book.state import Book
from trdrbot.engine.clock import SimulatedClock
from trdrbot.engine.commands import Close, Force, Halt
from trdrbot.engine.events.control import AlertRaised
from trdrbot.engine.events.ticks import ClockSteppedBack
from trdrbot.engine.ledger import JournalError, Ledger
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.timetable import ExchangeHours
from trdrbot.store import reserve
from trdrbot.store.verify import verify
from trdrbot.store.writer import JournalWriter, write_journal

FIVE = {P100: -5, P95: 5}


class HungDesk(IdleDesk):
    cycles = 0

    def due(self):
        return True

    async def cycle(self):
        self.cycles += 1
        await asyncio.Event().wait()


async def test_a_hung_model_delays_no_exit_and_no_second_cycle_starts(stage):
    await stage.open(rules="below 99")
    stage.desk, replies = HungDesk(), []
    await stage.start(lockstep=False)

    async def forcing(real, request):
        replies.append(await stage.obey(Force()))
        return await real(request)

    stage.line.instead["submit"] = forcing
    stage.desk.cycles, stage.market.spots["XYZ"] = 0, 97.0
    await stage.run(100)
    assert not stage.held and stage.desk.cycles == 1
    assert {reply.text for reply in replies} == {"A decide cycle is already running"}


async def test_a_clock_set_back_stops_neither_ticks_nor_a_walking_order(stage):
    await stage.start(lockstep=False)
    await stage.run(3600)
    first, second = await stage.open(), await stage.open(underlying="ABC", rules="below 99")
    await stage.obey(Close(first.id))
    await stage.run(0)
    stage.clock.at -= 1800
    await stage.run(40)
    assert first.closed_at
    stage.market.spots["ABC"] = 97.0
    await stage.run(120)
    assert second.closing == "level" and not stage.held
    assert await stage.events(ClockSteppedBack) == [ClockSteppedBack(1800)]


async def test_a_clock_that_leaps_forward_does_not_write_off_an_order_on_its_way(stage):
    stage.line.fail("submit")
    await stage.decide()
    await stage.run(0)
    stage.clock.at += 3600
    await stage.run(10)
    stage.exchange.place(stage.sent[0])
    stage.fill(5)
    await stage.run(10)
    assert stage.book.positions[1].holdings == FIVE


async def test_a_clock_behind_the_brokers_bars_entries_and_says_so(stage):
    await stage.start(venue="paper")
    await stage.open()
    stage.line.distort(
        "survey",
        lambda read: replace(read, spots={n: replace(s, at=s.at + 600) for n, s in read.spots.items()}),
    )
    await stage.ticks(2)
    assert "600 s behind" in stage.book.alerts["broker"].text
    assert (await stage.decide(underlying="ABC")).refusal.gate == "books"


async def test_no_commit_no_order_and_the_exit_goes_once_the_disk_is_mended(stage):
    position = await stage.open()
    await stage.start(lockstep=False)
    stage.line.calls.clear()
    stage.disk.full = True
    assert "will not survive a restart" in (await stage.obey(Close(position.id))).text
    await stage.run(120)
    assert not stage.sent and "disk is full" in stage.book.alerts["journal"].text
    assert (await stage.decide(underlying="ABC")).refusal.gate == "books"
    stage.disk.full = False
    await stage.run(60)
    assert not (stage.held or stage.book.alerts)


async def test_a_commit_that_fails_after_storing_is_not_stored_twice(stage):
    def fail_after(side):
        if side == "after":
            raise disk_full()

    stage.disk.around_commit = fail_after
    assert not (await stage.obey(Halt())).ok
    stage.disk.around_commit = lambda side: None
    await stage.run(60)
    assert not stage.book.alerts


async def test_a_full_disk_spends_the_reserve_on_exits_and_bars_entries_until_there_is_room(
    stage, tmp_path, monkeypatch
):
    position, spare = await stage.open(), tmp_path / "reserve"
    stage.journal.reserve = reserve.Reserve(spare)
    assert spare.stat().st_size == reserve.RESERVE_BYTES

    def full_but_for_the_reserve(side):
        if spare.exists():
            raise disk_full()

    stage.disk.around_commit, usage = full_but_for_the_reserve, reserve.shutil.disk_usage(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(reserve.shutil, "disk_usage", lambda path: usage._replace(free=reserve.RESERVE_BYTES))
        assert (await stage.obey(Close(position.id))).ok
        await stage.run(60)
        assert not stage.held and "nearly full" in (await stage.decide()).reason
    stage.disk.around_commit = lambda side: None
    await stage.ticks(1)
    assert spare.exists() and not stage.book.alerts


async def test_a_real_journal_keeps_a_reserve_and_recovers_from_a_lock(tmp_path):
    async with write_journal(tmp_path / "journal.db") as journal:
        assert (tmp_path / "journal.db.reserve").exists()
        await journal.db.execute("PRAGMA busy_timeout = 1")
        ledger = Ledger(Book(), SimulatedClock(1.8e9), journal)
        ledger.record(AlertRaised("test", "kept"))
        with contextlib.closing(sqlite3.connect(journal.path, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            with pytest.raises(JournalError, match="locked"):
                await ledger.commit()
        await ledger.commit()
        assert "test" in (await journal.book()).alerts


async def trade_crashing_at(point):
    """An entry, an assignment and its exits, dying once. True unless there was no such point to die at."""
    stage, points, dead = await Stage().start(venue="paper"), itertools.count(), []

    def maybe_die(*_):
        if dead or next(points) == point:
            dead.append(True)
            raise Crash

    async def mortal(real, *values):
        maybe_die()
        answer = await real(*values)
        maybe_die()
        return answer

    async def run(seconds):
        try:
            await stage.run(seconds)
        except asyncio.CancelledError:
            await asyncio.sleep(0)
            dead.clear()
            await stage.start(venue="paper")
            await stage.run(seconds)

    await stage.decide()
    await stage.ledger.commit()
    stage.disk.around_commit = maybe_die
    stage.line.instead = dict.fromkeys(("survey", "submit", "order", "cancel", "activities"), mortal)
    await run(60)
    assert stage.held == stage.book.holdings == FIVE, point
    stage.exchange.assign(P100, 2)
    await run(240)
    assert stage.filled_closes() == [{P100: 3, P95: -3}, {"XYZ": -200}, {P95: -2}], point
    assert stage.book.performance.realised_usd == pytest.approx(stage.exchange.ledger().cash - 500_000), point
    assert (await verify(stage.journal)).problems == [], point
    return next(points) > point


async def test_a_crash_before_or_after_any_commit_or_broker_call_loses_and_doubles_nothing():
    point = 0
    while await trade_crashing_at(point):
        point += 1
    assert point > 100


@pytest.mark.parametrize(("day", "utc_hour"), [(date(2027, 3, 12), 14), (date(2027, 3, 15), 13)])
def test_ticks_come_each_minute_from_the_open_on_both_sides_of_the_clock_change(day, utc_hour):
    opens = datetime(day.year, day.month, day.day, utc_hour, 30, tzinfo=UTC).timestamp()
    assert [ExchangeHours().next_tick(opens + after) - opens for after in (-900, 0)] == [0, 60]


async def test_a_tick_that_keeps_failing_bars_entries(stage):
    await stage.start(lockstep=False)
    stage.line.fail("survey", RuntimeError("a bug"))
    await stage.ticks(1)
    assert "the tick failed" in (await stage.decide()).reason


async def test_a_start_on_a_full_disk_spends_the_reserve(tmp_path, monkeypatch):
    spare, prepare = tmp_path / "journal.db.reserve", JournalWriter.prepare
    spare.touch()

    async def needing_room(journal, durable):
        if spare.exists():
            raise BadInput("database or disk is full")
        await prepare(journal, durable)

    monkeypatch.setattr(JournalWriter, "prepare", needing_room)
    async with write_journal(tmp_path / "journal.db") as journal:
        assert await journal.format()
