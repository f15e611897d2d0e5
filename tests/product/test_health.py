"""Break each subsystem without raising anything, and see health say so."""

import asyncio
import time

import pytest
from msgspec.structs import replace

from tests.desk.bench import modelled, stand_back
from tests.models.stand_in import HANG, StandIn
from tests.rig import rig
from tests.trading import stage
from trdrbot.engine.commands import Stop
from trdrbot.engine.desk.settings import DeskSettings
from trdrbot.engine.desk.sources import turns
from trdrbot.engine.desk.sources.ideas import Yield
from trdrbot.engine.feeds.settings import FeedSettings
from trdrbot.engine.health import BAD, assess
from trdrbot.engine.terms.sessions import DAY_S, HOUR_S, MINUTE_S
from trdrbot.engine.timetable import ExchangeHours
from trdrbot.settings import Settings

NO_FEEDS = FeedSettings(polymarket=False, kalshi=False, edgar=False)
PAPER = Settings(desk=DeskSettings(models="rules"), feeds=NO_FEEDS)


class Line(stage.Line):
    feed = "practice"


def flagged(desk, later_s=0):
    found = assess(desk.book, desk.clock.now() + later_s)
    assert all(each.cause and each.advice for each in found if each.state in BAD)
    return {each.name: each.state for each in found if each.state in BAD}


async def holding(desk):
    while not desk.book.positions or desk.book.intents:
        await desk.run(15 * MINUTE_S)
    assert not flagged(desk)
    return desk.engine.broker


async def test_a_healthy_week_and_a_quiet_weekend_flag_nothing(tmp_path):
    async with rig(tmp_path, settings=PAPER, venue="paper") as desk:
        desk.engine.timetable = ExchangeHours()
        for _ in range(8 * 24):
            await desk.run(HOUR_S)
            assert not flagged(desk), desk.clock.now()
        assert desk.book.counts["closed"]


async def test_exits_that_get_no_quotes_are_empty(tmp_path):
    async with rig(tmp_path, broker=Line) as desk:
        (await holding(desk)).distort("survey", lambda survey: replace(survey, quotes={}, spots={}))
        await desk.run(4 * MINUTE_S)
        assert flagged(desk) == {"exits": "EMPTY"}
        desk.engine.broker.mend()
        await desk.run(2 * MINUTE_S)
        assert not flagged(desk)


async def test_a_reconciler_that_cannot_read_or_cannot_agree_is_flagged(tmp_path):
    async with rig(tmp_path, broker=Line) as desk:
        line = await holding(desk)
        line.distort("survey", lambda survey: replace(survey, holdings=None))
        await desk.run(4 * MINUTE_S)
        assert flagged(desk)["reconciler"] == "FAILED"
        line.distort("survey", lambda survey: replace(survey, holdings={}))
        await desk.run(4 * MINUTE_S)
        assert flagged(desk)["reconciler"] == "EMPTY"


async def test_a_scorer_that_never_gets_a_close_is_flagged(tmp_path):
    async with rig(tmp_path, broker=Line) as desk:
        desk.engine.broker.distort("official_close", lambda _: None)
        await desk.run(15 * DAY_S)
        assert "scorer" in flagged(desk)


@pytest.mark.parametrize("source", turns.SOURCES)
async def test_a_source_that_made_theses_and_then_only_runs_is_empty(tmp_path, monkeypatch, source):
    async def silent(office):
        return Yield(5, 0)

    async with rig(tmp_path) as desk:
        await holding(desk)
        monkeypatch.setitem(turns.SOURCES, source, silent)
        await desk.run(8 * DAY_S)
        assert flagged(desk) == {f"source/{source}": "EMPTY"}


async def test_a_wire_that_goes_silent_or_a_feed_that_is_down_is_flagged(tmp_path):
    async with rig(tmp_path, settings=PAPER, venue="paper", broker=Line) as desk:
        desk.engine.broker.distort("news", lambda _: [])
        desk.engine.broker.fail("movers")
        await desk.run(4 * DAY_S + HOUR_S)
        assert flagged(desk).items() >= {"feed/news": "EMPTY", "feed/movers": "FAILED"}.items()


async def test_a_seat_whose_model_answers_nonsense_has_failed(tmp_path):
    with StandIn("no idea") as api:
        async with rig(tmp_path, settings=modelled(api, "trader")) as desk:
            await desk.run(2 * HOUR_S)
            assert flagged(desk) == {"seat/trader": "FAILED"}


async def test_a_prompt_cache_that_never_hits_is_empty(tmp_path):
    class Forgetful(set):
        def add(self, prefix):
            pass

    with StandIn(stand_back) as api:
        api._prefixes = Forgetful()
        async with rig(tmp_path, settings=modelled(api, "trader", "discovery")) as desk:
            await desk.run(4 * DAY_S + 3 * HOUR_S)
            assert flagged(desk).get("prompt cache") == "EMPTY"


async def test_a_gate_that_refuses_everything_is_empty(tmp_path):
    async with rig(tmp_path, broker=Line) as desk:
        desk.exchange.deposit(-99_900)
        await desk.run(21 * DAY_S)
        assert flagged(desk) == {"gate/size": "EMPTY"}


async def test_a_cycle_that_hangs_is_late_while_exits_stay_ok(tmp_path):
    with StandIn(HANG) as api:
        async with rig(tmp_path, settings=modelled(api, "research"), lockstep=False) as desk:
            await desk.run(HOUR_S)
            assert flagged(desk) == {"decide timer": "LATE"}


async def test_an_engine_that_is_gone_is_late_unless_it_was_stopped_flat(tmp_path):
    async with rig(tmp_path) as desk:
        await desk.run(MINUTE_S)
        assert flagged(desk, 10 * MINUTE_S) == {"exits": "LATE", "reconciler": "LATE"}
        await desk.obey(Stop())
        assert not flagged(desk, 30 * DAY_S)


def test_the_command_exits_1_for_a_cron_job_when_something_is_wrong(tmp_path, trdrbot, monkeypatch):
    async def die_holding():
        async with rig(tmp_path, settings=PAPER, venue="paper") as desk:
            await holding(desk)
            return desk.clock.now()

    died_at = asyncio.run(die_holding())
    monkeypatch.setattr(time, "time", lambda: died_at + MINUTE_S)
    assert trdrbot.json("health", "--journal", tmp_path)["ok"]
    monkeypatch.setattr(time, "time", lambda: died_at + 10 * MINUTE_S)
    assert trdrbot("health", "--journal", tmp_path) == 1
    assert "exits is LATE" in trdrbot.out and "Start `trdrbot`" in trdrbot.out
