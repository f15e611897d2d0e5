import asyncio
from datetime import date
from types import SimpleNamespace

import pytest
from msgspec import json

from tests.desk.bench import MONDAY, Wire, cycle, headline, hold, propose, quiet, room, spot
from tests.rig import rig
from trdrbot.engine.broker.practice import headlines
from trdrbot.engine.broker.practice.generated import GeneratedMarket
from trdrbot.engine.broker.recorded import RecordedMarket
from trdrbot.engine.desk.house.reading import tone
from trdrbot.engine.desk.library import Library
from trdrbot.engine.desk.settings import DeskSettings
from trdrbot.engine.events.deciding import Weighed
from trdrbot.engine.events.desk import Consulted, Reviewed
from trdrbot.engine.events.scoring import PositionJudged
from trdrbot.engine.health import BAD, assess
from trdrbot.engine.terms.sessions import DAY_S, HOUR_S, moment
from trdrbot.engine.terms.thesis import Claim, Invalidation


class HalfHourly(GeneratedMarket):
    """Fewer ticks, for runs of weeks."""

    def next_tick(self, after):
        return super().next_tick((after // 1800 + 1) * 1800 - 1)


@pytest.fixture(scope="module")
def month(tmp_path_factory):
    async def run(folder):
        async with rig(folder, market=HalfHourly(1, 0.5)) as desk:
            await desk.run(26 * DAY_S)
            events = {kind: await desk.events(kind) for kind in (Consulted, Reviewed, PositionJudged)}
            return desk.book, events, folder

    return asyncio.run(run(tmp_path_factory.mktemp("month")))


def test_the_word_list_reads_the_practice_wire():
    for wordings, expected in (
        (headlines.GOOD, 1),
        (headlines.BAD, -1),
        (headlines.NEUTRAL + headlines.MACRO, 0),
    ):
        assert {tone(headline(text)) for text in wordings} == {expected}


def test_the_house_keeps_the_practice_desk_alive_and_healthy(month):
    book, events, _ = month
    assert 30 <= book.desk.last_thesis <= 80
    assert min(book.counts[what] for what in ("opened", "closed", "declined")) >= 10
    seats = ("research", "discovery", "muse", "sceptic", "trader", "keeper", "reviewer")
    assert {each.by for each in events[Consulted]} == {f"{seat}/rules" for seat in seats}
    assert [each.name for each in assess(book, book.at) if each.state in BAD] == []
    assert len(json.encode(book.desk)) < 60_000


def test_each_verdict_gets_a_post_mortem_that_later_briefs_recall(month):
    _, events, folder = month
    verdicts = {each.position: each.verdict for each in events[PositionJudged]}
    lessons = {each.position: each.lesson for each in events[Reviewed]}
    assert len(lessons) == len(list((folder / "wiki" / "post-mortems").iterdir())) >= 5
    for position, lesson in lessons.items():
        assert lesson.verdict == verdicts[position] if lesson else verdicts[position] == "lucky"
    assert "## Lessons" in [each for each in events[Consulted] if each.seat == "trader"][-1].brief


async def test_luck_teaches_no_lesson(tmp_path):
    market = Wire()
    async with quiet(tmp_path, market) as desk:
        position = await hold(desk)
        desk.engine.floor.close(position.id, "operator", "")
        await desk.run(HOUR_S)
        position.cash_usd = 100.0
        close = market.official_close
        market.official_close = lambda *asked: close(*asked) and position.thesis.spot - 5
        desk.clock.at = moment(position.expiry, 17)
        await desk.run(3 * DAY_S)
        assert [each.verdict for each in await desk.events(PositionJudged)] == ["lucky"]
        assert "reviewer" not in {each.seat for each in await desk.events(Consulted)}
    [page] = (tmp_path / "wiki" / "post-mortems").iterdir()
    assert "Luck teaches no lesson" in page.read_text() and not desk.book.desk.lessons


async def test_a_trade_that_the_scorer_cannot_score_teaches_nothing(desk):
    position = await hold(desk)
    desk.engine.floor.close(position.id, "operator", "")
    await desk.run(HOUR_S)
    position.suspended = True
    desk.clock.at = moment(position.expiry, 17)
    await desk.run(3 * DAY_S)
    assert [each.verdict for each in await desk.events(PositionJudged)] == ["unscoreable"]
    assert not desk.book.desk.lessons and not desk.book.desk.unreviewed


async def test_near_daily_expiries_are_each_offered_and_far_ones_by_the_week(tmp_path):
    days = [date(2027, 1, day) for day in (5, 6, 8, 11, 13, 15, 20, 22, 25, 29)]

    async def expiries(underlying, until):
        return days

    async with quiet(tmp_path) as desk:
        library = Library(desk.ledger, SimpleNamespace(expiries=expiries), DeskSettings(), None)
        assert [each.expiry.day for each in await library.horizons("SPY")] == [6, 8, 11, 13, 15, 22, 29]


async def test_a_restart_changes_nothing(tmp_path):
    market = HalfHourly(2, 0.5)
    async with rig(room(tmp_path, "whole"), market=market) as whole:
        await whole.scheduler.run(market.starts + 4 * DAY_S)
        straight = await whole.events(Consulted)
    exchange = None
    for hours in (1, 26, 50, 96):
        async with rig(room(tmp_path, "broken"), market=market, exchange=exchange) as part:
            await part.scheduler.run(market.starts + hours * HOUR_S)
            exchange, resumed = part.exchange, await part.events(Consulted)
    assert resumed == straight and part.book.desk == whole.book.desk and len(straight) > 20


async def test_the_keeper_leaves_when_the_news_turns(tmp_path):
    async with quiet(tmp_path, Wire(headline("Broadacre warns", "BRDX", at=moment(MONDAY, 10, 20)))) as desk:
        position = await hold(desk)
        await desk.run(15 * 60)
        await cycle(desk)
    assert position.closing == "keeper" and "Broadacre warns" in position.closing_note


@pytest.mark.parametrize(("kind", "reach"), [("between", 12), ("between", 3), ("outside", 12)])
async def test_the_house_offers_two_structures_for_a_range(desk, kind, reach):
    price = spot(desk)
    claim, wrong = Claim(kind, price - reach, price + reach), Invalidation(price - 40, price + 40)
    await propose(desk, claim=claim, probability=0.9, invalidation=wrong)
    await cycle(desk)
    [weighed] = await desk.events(Weighed)
    offered = [each for each in weighed.weighing.candidates if each.proposed_by != "search"]
    assert len(offered) == 2 and all(each.thesis.p_profit > each.market.p_profit for each in offered)


@pytest.mark.parametrize(("name", "trades"), [("spx_2019_cboe", 2), ("spxw_2018_volmageddon", 1)])
async def test_one_cycle_a_day_sources_registers_and_decides(tmp_path, vendor_data, name, trades):
    async with rig(tmp_path, market=RecordedMarket.load([vendor_data / name])) as desk:
        await desk.run(HOUR_S)
        assert desk.book.counts["decisions"] == 1
        await desk.run(100 * DAY_S)
    assert desk.book.counts["decisions"] >= 2 and desk.book.counts.get("closed", 0) >= trades


@pytest.mark.slow
@pytest.mark.parametrize(("edge", "seeds", "least", "most"), [(0.0, 10, 0, 1), (1.0, 4, 3, 4)])
async def test_only_a_real_signal_climbs_the_ladder(tmp_path, edge, seeds, least, most):
    climbed = 0
    for seed in range(1, seeds + 1):
        async with rig(room(tmp_path, seed), market=HalfHourly(seed, edge)) as desk:
            await desk.run(180 * DAY_S)
            climbed += desk.book.standing().peak_tier in ("scale", "mature")
    assert least <= climbed <= most
