import asyncio
import json
from datetime import date, timedelta

import pytest
from msgspec.structs import astuple

from tests.command_line import run
from tests.scoring.bench import FRIDAY, MONDAY, calls
from trdrbot.commands.scorecard import scorecard as command
from trdrbot.engine.book.decisions import Road
from trdrbot.engine.events.desk import Consulted
from trdrbot.engine.events.ticks import DayEnded
from trdrbot.engine.scoring.equity import Day, equity_curve
from trdrbot.engine.scoring.regret import threshold_of
from trdrbot.engine.terms.calls import Call
from trdrbot.engine.terms.contracts import Leg
from trdrbot.engine.terms.sessions import moment
from trdrbot.store.scorecard import scorecard

CLOSES = (104, 104, 96, 104, 101, 96)
HOSTILE = "mcp/[bold]\x1b[31mred"


@pytest.fixture
async def weeks(bench):
    """Each week one winning trade, one decline and one restatement. Four closes in six are up."""
    for n, close in enumerate(CLOSES):
        monday, friday = (day + timedelta(weeks=5 + n) for day in (MONDAY, FRIDAY))
        bench.clock.at = moment(monday, 11)
        traded = bench.register(p=0.7, expiry=friday, author="research/claude-sonnet-5-6", vol=0.25)
        bench.register(p=0.9, expiry=friday, restates=traded.id)
        bench.sell(bench.open(traded, calls((1, 100), expiry=friday)), 103)
        road = Road((Leg(1, "C", 100, friday),), 200.0, 1, "declined", True)
        bench.decide(bench.register(p=0.52, expiry=friday, name="ABC", author=HOSTILE), "declined", (road,))
        bench.data.closes |= {monday: 100.0, friday: close}
        await bench.score(friday)
        bench.ledger.record(DayEnded(friday, 100_500 + 500 * n, 500, 1.005 + 0.005 * n, close))
    await bench.ledger.commit()
    return bench


async def test_the_scorecard_sums_what_the_scorer_recorded(weeks):
    card = await scorecard(weeks.journal)
    assert (card.standing.resolved, card.skill.n, card.restated, card.open) == (12, 12, 6, 0)
    assert card.skill.reliability == pytest.approx(card.standing.reliability)
    assert {name: skill.n for name, skill in card.sources.items()} == {"mcp": 6, "research": 6}
    assert card.models["claude-sonnet-5-6"].brier.value == pytest.approx((4 * 0.09 + 2 * 0.49) / 6)
    assert card.baselines["always up"].edge.value == pytest.approx(4 / 6 - 0.49)
    assert card.baselines["always in range"].hit_rate.value == pytest.approx(1 / 6)
    assert [cell.n for cell in card.verdicts.values()] == [4, 0, 2, 0, 0]
    assert (card.attribution.value, card.attribution.n) == (4 / 6, 6)
    assert sum(astuple(card.split)) == pytest.approx(weeks.book.performance.realised_usd)
    [declined] = card.regret
    assert (declined.pnl_usd, declined.profitable.value) == (pytest.approx(1300 - 6 * 200.05), 0.5)
    assert (card.threshold.reproduced.value, card.threshold.agreement.value) == (1, 1)
    assert card.vol.saved.value == pytest.approx(card.vol.implied_error.value - card.vol.error.value)
    assert (len(card.evidence), card.evidence[-1].evidence) == (6, card.standing.evidence)
    assert card.returns.buy_and_hold == pytest.approx(96 / 104 - 1)


async def test_an_author_who_only_restates_has_a_trust_and_no_count(weeks):
    card = await scorecard(weeks.journal)
    assert [(each.resolved, each.restated) for each in card.forecasters] == [(6, 0), (6, 0), (0, 6)]
    # Four in six is better than the market's half, and far short of the 90% that it said.
    assert 0.4 < card.forecasters[-1].trust < 0.49
    assert card.forecasters[-1].skill.n == 0


async def test_a_scorecard_as_of_an_event_knows_nothing_later(weeks):
    card = await scorecard(weeks.journal, await weeks.journal.seq_at(moment(date(2027, 4, 10))))
    assert (card.skill.n, card.attribution.n, len(card.equity)) == (2, 1, 1)


async def test_model_spend_is_charged_to_its_own_day(bench):
    days = [MONDAY + timedelta(n) for n in range(3)]
    for day, cost_usd in zip(days, (0, 0, 10), strict=True):
        await bench.score(day, 11)
        call = Call("model", cost_usd=cost_usd)
        bench.ledger.record(Consulted(1, "trader", "trader/model", "", "", "", (call,)))
        await bench.score(day, 17)
        bench.ledger.record(DayEnded(day, 1000, 0, 1, None))
    await bench.ledger.commit()
    card = await scorecard(bench.journal)
    assert [point.net for point in card.equity] == [1000, 1000, 990]
    assert (card.returns.trading, card.returns.buy_and_hold) == (0, None)


def test_a_deposit_is_not_a_return():
    days = [
        Day(MONDAY, 1100, 100, 1.1, 50, 0),
        Day(MONDAY + timedelta(1), 4000, -1000, 0.88, None, 0),
        Day(MONDAY + timedelta(2), 4000, 0, 0.88, 55, 0),
    ]
    points, returns = equity_curve(days)
    assert [point.net for point in points] == pytest.approx([1100, 880, 880])
    assert [point.buy_and_hold for point in points] == [1000, None, 1100]
    assert returns.max_drawdown == pytest.approx(0.2)


def test_the_threshold_is_the_cut_that_copies_most_answers():
    rule = threshold_of(
        [(0.01, False), (0.02, False), (0.05, True), (0.06, True), (0.07, False), (0.08, True)]
    )
    assert (rule.edge, rule.reproduced.value, rule.agreement.value) == (0.05, 2 / 3, 5 / 6)
    assert threshold_of([(0.1, True)]) is None


async def test_the_command_fits_80_columns_and_keeps_outside_text_as_text(weeks):
    text = await asyncio.to_thread(run, command, "--journal", weeks.journal.path)
    assert max(map(len, text.splitlines())) <= 80
    assert "mcp/[bold]red" in text
    assert "lucky 2" in text
    assert "\x1b" not in text
    assert "…" not in text
    card = json.loads(await asyncio.to_thread(run, command, "--journal", weeks.journal.path, "--json"))
    assert card["forecasters"][0].keys() >= {"name", "resolved", "trust", "evidence", "tier", "peak_tier"}


async def test_an_empty_record_is_unknown_and_not_zero(bench):
    bench.register()
    await bench.ledger.commit()
    card = await scorecard(bench.journal)
    assert (card.skill.brier.value, card.attribution.value, card.returns.net) == (None, None, None)
    assert [(each.name, each.resolved, each.trust) for each in card.forecasters] == [
        ("research/rules", 0, 0.5)
    ]
    assert "For establish" in await asyncio.to_thread(run, command, "--journal", bench.journal.path)
