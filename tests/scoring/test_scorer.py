import asyncio
import math
from datetime import date, timedelta

import pytest

from tests.scoring.bench import FRIDAY, MONDAY, calls
from trdrbot.engine.book.decisions import Road
from trdrbot.engine.events.positions import HoldingChanged
from trdrbot.engine.events.scoring import PositionJudged, ThesisResolved, ThesisVoided
from trdrbot.engine.health import assess
from trdrbot.engine.scoring.outcomes import Baseline, RoadEnd
from trdrbot.engine.terms.contracts import Leg
from trdrbot.engine.terms.market import CorporateAction
from trdrbot.engine.terms.sessions import moment
from trdrbot.engine.terms.thesis import Claim
from trdrbot.engine.terms.tiers import LADDER

WEEK = [MONDAY + timedelta(n) for n in range(5)]
NEXT_MONDAY = date(2027, 3, 8)


def health(bench):
    return next(each for each in assess(bench.book, bench.book.at) if each.name == "scorer")


async def test_a_thesis_waits_for_its_close_and_uses_that_days_however_late(bench):
    bench.register()
    bench.data.closes = {FRIDAY: 104.0, NEXT_MONDAY: 90.0}
    await bench.score(FRIDAY, 5)
    await bench.score(FRIDAY, 15)
    assert bench.book.standing().resolved == 0
    await bench.score(NEXT_MONDAY)
    [resolved] = await bench.stored(ThesisResolved)
    assert (resolved.close, resolved.held, resolved.taken) == (104, True, None)
    assert (resolved.up, resolved.in_range) == (Baseline(0.49, True), Baseline(0.68, False))
    assert bench.book.standing().evidence > 1
    assert not bench.book.theses


async def test_overlapping_runs_score_once_and_the_journal_folds_to_the_same_book(bench):
    bench.sell(bench.open(bench.register(), calls((1, 100))), 103)
    bench.data.closes[FRIDAY] = 104.0
    read = bench.data.official_close

    async def slowly(*question):
        await asyncio.sleep(0)
        return await read(*question)

    bench.data.official_close = slowly
    await asyncio.gather(bench.score(), bench.score())
    standing = bench.book.standing()
    assert (standing.resolved, standing.verdicts) == (1, 1)
    assert await bench.journal.book() == bench.book


async def test_with_nothing_due_it_reads_and_records_once_a_day(bench):
    bench.register()
    await bench.score(MONDAY, 12)
    reads, seq = bench.data.reads, bench.book.seq
    await bench.score(MONDAY, 13)
    assert (bench.data.reads, bench.book.seq, health(bench).state) == (reads, seq, "quiet")


@pytest.mark.parametrize("close", [None, 0.0, math.nan])
async def test_a_missing_close_waits_and_shows_in_health(bench, close):
    bench.register()
    bench.data.closes[FRIDAY] = close
    for hour in (10, 11, 12):
        await bench.score(NEXT_MONDAY, hour)
    assert (health(bench).state, len(bench.book.theses)) == ("FAILED", 1)
    assert "XYZ on 2027-03-05" in health(bench).cause
    bench.data.closes[FRIDAY] = 99.0
    await bench.score(NEXT_MONDAY, 13)
    assert (health(bench).state, bench.book.standing().resolved) == ("ok", 1)


async def test_a_close_that_never_comes_frees_the_stake_at_last(bench):
    bench.register()
    await bench.score(FRIDAY + timedelta(60))
    assert bench.book.theses
    await bench.score(FRIDAY + timedelta(61))
    assert len(await bench.stored(ThesisVoided)) == 1
    assert sum(bench.book.record.evidence.cash) == pytest.approx(1)


@pytest.mark.parametrize(("broken", "resolved"), [("actions", 0), ("ABC", 1)])
async def test_a_failed_read_holds_back_only_what_depends_on_it(bench, broken, resolved):
    bench.register(name="ABC")
    bench.register()
    bench.data.closes[FRIDAY], bench.data.broken = 104.0, {broken}
    await bench.score()
    assert bench.book.standing().resolved == resolved
    assert f"{broken} timed out" in health(bench).cause


@pytest.mark.parametrize(
    ("kind", "name", "ex_date", "verdict"),
    [
        ("split", "XYZ", WEEK[2], "unscoreable"),
        ("merger", "XYZ", FRIDAY, "unscoreable"),
        ("split", "XYZ", MONDAY, "earned"),
        ("split", "XYZ", NEXT_MONDAY, "earned"),
        ("split", "ABC", WEEK[2], "earned"),
        ("dividend", "XYZ", WEEK[2], "earned"),
    ],
)
async def test_only_a_split_or_merger_inside_the_horizon_voids(bench, kind, name, ex_date, verdict):
    bench.sell(bench.open(bench.register(), calls((1, 100))), 103)
    bench.data.closes[FRIDAY], bench.data.actions = 104.0, [CorporateAction(kind, name, ex_date, 4)]
    await bench.score(NEXT_MONDAY)
    assert bench.book.record.verdicts == {verdict: 1}
    assert bench.book.standing().resolved == (verdict == "earned")
    assert not bench.book.record.open


@pytest.mark.parametrize(("days_adjusted", "resolved"), [(2, 0), (5, 1)])
async def test_a_split_that_has_left_the_brokers_list_shows_in_the_bars(bench, days_adjusted, resolved):
    bench.register()
    bench.data.closes = {day: 100.0 if n < days_adjusted else 25.0 for n, day in enumerate(WEEK)}
    bench.data.adjusted_by = dict.fromkeys(WEEK[:days_adjusted], 4)
    await bench.score(FRIDAY + timedelta(30))
    assert (bench.book.standing().resolved, bench.book.theses) == (resolved, {})


@pytest.mark.parametrize(
    ("sold_at", "close", "verdict"),
    [(103, 104, "earned"), (97, 104, "structure wrong"), (103, 96, "lucky"), (97, 96, "view wrong")],
)
async def test_an_early_exit_is_judged_at_the_horizon(bench, sold_at, close, verdict):
    bench.sell(bench.open(bench.register(), calls((1, 100))), sold_at)
    await bench.score(WEEK[1])
    assert not bench.book.record.verdicts
    bench.data.closes[FRIDAY] = close
    await bench.score()
    assert (bench.book.record.verdicts, bench.book.closed) == ({verdict: 1}, {})


@pytest.mark.parametrize(("price", "verdict"), [(0.0, "view wrong"), (None, "unscoreable")])
async def test_a_position_that_outlives_its_thesis_is_judged_when_it_closes(bench, price, verdict):
    position = bench.open(bench.register(), calls((1, 100)))
    bench.data.closes[FRIDAY] = 96.0
    await bench.score()
    assert (bench.book.standing().resolved, bench.book.record.verdicts) == (1, {})
    bench.ledger.record(HoldingChanged(position.id, position.legs[0].symbol, -2, price, "expired"))
    bench.flat(position)
    await bench.score(FRIDAY, 18)
    [judged] = await bench.stored(PositionJudged)
    assert (judged.verdict, judged.pnl_usd is None, bench.book.standing().resolved) == (
        verdict,
        price is None,
        1,
    )


@pytest.mark.parametrize("later_split", [1, 4])
async def test_a_vol_forecast_is_set_against_realised_and_implied(bench, later_split):
    bench.register(vol=0.2)
    bench.data.closes = {day: 100 * math.exp(0.01 * (n % 2 == 0)) for n, day in enumerate(WEEK)}
    bench.data.adjusted_by = dict.fromkeys(WEEK, later_split)
    await bench.score()
    [resolved] = await bench.stored(ThesisResolved)
    years = (moment(FRIDAY, 16) - moment(MONDAY, 11)) / 86_400 / 365
    assert resolved.vols.realised == pytest.approx(math.sqrt(5 * 0.01**2 / years))
    assert (resolved.vols.forecast, resolved.vols.implied) == (0.2, 0.3)


async def test_roads_are_paid_at_expiry_less_fees(bench):
    spread = (Leg(1, "C", 100, FRIDAY), Leg(-1, "C", 105, FRIDAY))
    roads = (Road(spread, 150.0, 3, "declined", True), Road(spread[:1], 450.0, 0, "no edge", False))
    bench.decide(bench.register(), "declined", roads)
    overturned = bench.register()
    bench.decide(overturned, "refused", roads)
    bench.decide(overturned, "traded")
    bench.data.closes[FRIDAY] = 104.0
    await bench.score()
    declined, traded = await bench.stored(ThesisResolved)
    assert declined.roads == (RoadEnd("declined", True, 3, 749.7), RoadEnd("no edge", False, 1, -50.05))
    assert (declined.taken, traded.taken, traded.roads) == (False, True, declined.roads[1:])


@pytest.mark.parametrize(("second", "peak"), [(90, "establish"), (110, "explore")])
async def test_the_peak_is_taken_once_the_whole_close_is_in(bench, second, peak):
    record = bench.book.record
    record.evidence.cash = [1.9 * cash for cash in record.evidence.cash]
    for _ in range(10):
        record.calibration.observe(0.6, True)
    bench.register(Claim("above", 90))
    bench.register(Claim("above", second), name="ABC")
    bench.data.closes[FRIDAY] = 100.0
    await bench.score()
    assert LADDER[record.peak_rung].name == peak
