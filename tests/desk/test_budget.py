import pytest

from tests.desk.bench import Wire, cycle, hold, modelled, propose, quiet, room, stand_back
from tests.models.stand_in import StandIn
from tests.rig import rig
from trdrbot.engine.book.decisions import Answer
from trdrbot.engine.desk.settings import DeskSettings, SeatSettings
from trdrbot.engine.desk.usage import spend
from trdrbot.engine.events.desk import Consulted
from trdrbot.engine.terms.exits import ExitRules
from trdrbot.engine.terms.sessions import DAY_S
from trdrbot.settings import Settings


async def test_the_budget_survives_a_restart_and_never_stops_an_exit(tmp_path):
    market = Wire()
    with StandIn(stand_back) as api:
        async with quiet(tmp_path, market, settings=modelled(api, "keeper")) as desk:
            await hold(desk, answer=Answer(by="operator", take=True, rules=ExitRules(days_left=10)))
            await cycle(desk)
            spent_usd, worst_usd, sent = desk.book.desk.spend_today_usd, 0.17, len(api.requests)
            await desk.ledger.commit()
        # Enough for one worst case on a fresh day, and not on top of what has been spent.
        settings = modelled(api, "keeper", daily_budget_usd=worst_usd + spent_usd / 10)
        async with rig(tmp_path, market=market, exchange=desk.exchange, settings=settings) as again:
            assert again.book.desk.spend_today_usd == spent_usd > 0
            await cycle(again)
            assert len(api.requests) == sent and again.book.pulses["seat/keeper"].error.startswith("budget")
            await again.run(DAY_S)
            assert again.book.counts["closed"] == 1


async def until_broke(folder, endpoint, budget_usd, venue="practice"):
    seats = SeatSettings(trader=(endpoint,))
    settings = DeskSettings(
        models="rules", seats=seats, models_in_simulation=True, daily_budget_usd=budget_usd
    )
    async with quiet(folder, settings=Settings(desk=settings), venue=venue) as desk:
        for name in desk.market.underlyings[:6]:
            await propose(desk, name)
            await cycle(desk)
        return desk.book.desk, await desk.events(Consulted)


async def test_a_model_with_no_listed_price_runs_out_of_budget_too(tmp_path):
    with StandIn(stand_back) as api:
        state, asked = await until_broke(tmp_path, api.endpoint(model="house-model", max_tokens=100), 0.22)
    assert asked[0].reply and not asked[-1].calls and 0 < state.spend_today_usd <= 0.22
    [row] = spend(asked)
    assert (row.cost_usd, row.unpriced) == (0, len(api.requests))
    assert row.estimated_usd == pytest.approx(state.spend_usd)


async def test_a_rerun_costs_nothing_and_runs_out_of_budget_at_the_same_point(tmp_path):
    with StandIn(stand_back) as api:
        endpoint = api.endpoint(max_tokens=100)
        paid, first = await until_broke(room(tmp_path, 1), endpoint, 0.031, "backtest")
        sent = len(api.requests)
        free, again = await until_broke(room(tmp_path, 2), endpoint, 0.031, "backtest")
    assert first[0].reply and not first[-1].calls and len(api.requests) == sent
    assert [(each.brief, each.reply) for each in again] == [(each.brief, each.reply) for each in first]
    assert paid.spend_usd > free.spend_usd == 0
