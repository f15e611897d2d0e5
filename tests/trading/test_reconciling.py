"""The book against the broker: restarts, hands at the broker, splits and bad reads."""

from datetime import timedelta

import pytest

from tests.trading.disk import Disk
from tests.trading.market import EXPIRY, MONDAY, option
from tests.trading.stage import P95, P100
from trdrbot.engine.broker.port import OrderRejected
from trdrbot.engine.commands import Close, Resume
from trdrbot.engine.events.positions import HoldingChanged, PositionClosed
from trdrbot.engine.events.scoring import ThesisVoided
from trdrbot.engine.terms.market import CorporateAction
from trdrbot.engine.terms.sessions import moment

FIVE = {P100: -5, P95: 5}
TUESDAY = MONDAY + timedelta(days=1)


async def test_a_restart_with_a_full_journal_changes_nothing(stage):
    await stage.open()
    risk, sent = stage.book.risk_usd(), len(stage.sent)
    for _ in range(2):
        await stage.start()
        await stage.ticks(10)
    assert (stage.book.holdings, stage.book.risk_usd(), len(stage.sent)) == (FIVE, risk, sent)


async def test_a_restart_with_an_empty_journal_counts_the_holdings_and_does_not_buy_them_again(stage):
    await stage.open()
    stage.disk = Disk()
    await stage.start()
    assert (await stage.decide()).refusal.gate == "books"
    await stage.ticks(2)
    assert stage.book.foreign == FIVE and stage.book.risk_usd() > 1500
    assert (await stage.decide()).refusal.gate == "overlap"


async def test_a_fill_that_the_dead_process_never_heard_of_is_one_position(stage):
    await stage.decide()
    await stage.run(0)
    stage.fill(5)
    stage.clock.at += 600
    await stage.start()
    await stage.ticks(10)
    (position,) = stage.book.positions.values()
    assert (position.holdings, stage.book.foreign, stage.book.risk_usd()) == (FIVE, {}, position.risk_usd)


async def test_a_short_that_the_broker_bought_back_leaves_only_the_long_to_sell(stage):
    position = await stage.open()
    stage.by_hand({P100: 1}, 5)
    await stage.obey(Close(position.id))
    await stage.ticks(4)
    assert {request.legs[0].symbol for request in stage.closes} == {P95} and not stage.held


async def test_a_close_made_by_hand_is_booked_at_its_real_prices_and_ends_the_thesis(stage):
    position = await stage.open()
    stage.by_hand({P100: 1, P95: -1}, 5, (0.30, 0.10))
    await stage.ticks(2)
    (closed,) = await stage.events(PositionClosed)
    assert closed.pnl_usd == pytest.approx((-position.entry - 0.20) * 500 - 0.5)
    assert (stage.book.held, stage.book.theses[1].status, stage.closes) == ({}, "closed", [])


async def test_whole_lots_closed_by_hand_leave_the_rest_held_and_are_booked_once(stage):
    position = await stage.open()
    stage.by_hand({P100: 1, P95: -1}, 2)
    await stage.ticks(2)
    assert (position.whole_lots, position.closing, stage.book.held) == (3, None, {"XYZ": 1})
    stage.show_holdings({P100: -1, P95: 1})
    await stage.ticks(3)
    assert position.whole_lots == 3


async def test_a_long_is_kept_while_it_covers_a_short_that_was_rolled_by_hand(stage):
    await stage.open()
    stage.by_hand({P100: 1, option("P", 98): -1}, 5)
    await stage.ticks(6)
    assert not stage.closes and P95 in stage.book.alerts["cover/1"].text
    stage.by_hand({option("P", 98): 1}, 5)
    await stage.ticks(4)
    assert stage.filled_closes() == [{P95: -5}] and not stage.book.alerts


async def test_a_failed_read_is_not_flat(stage):
    position = await stage.open()
    stage.show_holdings(None)
    await stage.ticks(1)
    assert not stage.book.alerts
    await stage.ticks(20)
    assert (position.holdings, position.closing) == (FIVE, None) and "broker" in stage.book.alerts
    assert (await stage.decide(underlying="ABC")).refusal.gate == "books"


async def test_one_wrong_read_changes_nothing(stage):
    position = await stage.open()
    await stage.ticks(1)
    stage.show_holdings({P100: -3, P95: 5, "XYZ": 200})
    await stage.ticks(1)
    stage.line.mend()
    await stage.ticks(1)
    assert (position.holdings, position.closing, stage.book.mismatch) == (FIVE, None, None)


async def test_legs_gone_without_trace_are_written_off_only_after_five_minutes_and_go_unscored(stage):
    position = await stage.open()
    await stage.ticks(1)
    stage.show_holdings({})
    await stage.ticks(5)
    assert position.holdings == FIVE and "no activity explains" in stage.book.alerts["mismatch"].text
    await stage.ticks(1)
    assert await stage.events(PositionClosed) == [PositionClosed(1, None)] and list(stage.book.alerts) == [
        "vanished"
    ]
    await stage.obey(Resume())
    assert not stage.book.alerts


async def test_our_own_fills_never_explain_a_missing_leg(stage):
    position = await stage.open()
    await stage.obey(Close(position.id))
    await stage.run(0)
    stage.fill(2)
    await stage.run(10)
    stage.line.fail("submit", OrderRejected("not now"))
    await stage.ticks(2)
    stage.show_holdings({P100: -1, P95: 1})
    await stage.ticks(3)
    assert position.whole_lots == 3


async def test_a_position_that_runs_ahead_of_its_order_is_left_alone(stage):
    await stage.decide()
    await stage.run(0)
    stage.line.fail("order")
    stage.fill(3)
    await stage.ticks(5)
    assert not (stage.book.foreign or stage.book.mismatch)


async def test_holdings_that_trail_a_fill_are_given_time(stage):
    await stage.decide()
    await stage.run(40)
    stage.show_holdings({})
    await stage.ticks(1)
    assert stage.book.positions and not stage.book.mismatch


async def test_a_fault_in_reconciling_does_not_stop_the_exits(stage):
    await stage.start(lockstep=False)
    position = await stage.open(rules="below 99")
    stage.by_hand({"ABC": 1}, 10)
    stage.line.fail("spots", RuntimeError("a bug"))
    await stage.ticks(3)
    assert "RuntimeError" in stage.book.alerts["tick"].text
    assert (await stage.decide(underlying="QRS")).refusal.gate == "books"
    stage.market.spots["XYZ"] = 97.0
    await stage.ticks(2)
    assert position.closing == "level" and stage.held == {"ABC": 10}


@pytest.mark.parametrize("announced", [True, False])
async def test_a_split_renames_the_legs_and_divides_the_levels_and_fires_nothing(stage, announced):
    position = await stage.open(rules="below 95, stop 100%")
    risk, split = stage.book.risk_usd(), CorporateAction("split", "XYZ", TUESDAY, 4.0)
    stage.market.actions = [split] * announced
    await stage.skip_to(MONDAY, 16, 30)
    await stage.skip_to(TUESDAY, 9, 30)
    stage.market.actions = [split]
    if not announced:
        stage.exchange.split("XYZ", 4)
    stage.market.spots["XYZ"] = 25.25
    stage.market.prices = {P100: None, P95: None}
    await stage.ticks(20)
    assert position.holdings == stage.held == {option("P", 25): -20, option("P", 23.75): 20}
    assert (position.rules.below, position.closing, stage.book.risk_usd()) == (
        23.75,
        None,
        pytest.approx(risk),
    )
    assert not await stage.events(HoldingChanged)


async def test_a_level_waits_while_the_legs_are_missing_and_the_calendar_cannot_be_read(stage):
    position = await stage.open(rules="below 95")
    stage.line.fail("corporate_actions")
    stage.exchange.split("XYZ", 4)
    stage.market.spots["XYZ"] = 25.25
    await stage.ticks(10)
    assert (position.holdings, position.closing) == (FIVE, None) and "mismatch" in stage.book.alerts


async def test_a_merger_that_the_broker_ignores_suspends_the_price_rules_and_the_scoring(stage):
    position = await stage.open(rules="below 95")
    stage.market.actions = [CorporateAction("merger", "XYZ", TUESDAY)]
    await stage.skip_to(TUESDAY, 10)
    stage.market.spots["XYZ"] = 90.0
    await stage.ticks(5)
    assert not position.closing and "merger" in stage.book.alerts["corporate/1"].text
    assert len(await stage.events(ThesisVoided)) == 1
    await stage.skip_to(EXPIRY, 14, 30)
    assert position.closing == "expiry"


async def test_a_resting_exit_is_pulled_when_its_position_changes_under_it(stage):
    position = await stage.open()
    stage.market.prices = {P100: (9.00, 12.00), P95: (4.00, 6.00)}
    await stage.obey(Close(position.id))
    await stage.ticks(3)
    stage.show_holdings({P100: -3, P95: 5})
    await stage.run(10)
    assert not stage.working


async def test_a_position_closed_by_hand_is_kept_while_its_entry_could_fill_again(stage):
    await stage.decide()
    await stage.run(0)
    stage.fill(2)
    await stage.run(10)
    stage.line.fail("cancel")
    await stage.obey(Close(1))
    position = stage.book.positions[1]
    for symbol, change in ((P100, 2), (P95, -2)):
        stage.ledger.record(HoldingChanged(1, symbol, change, 1.0, "traded elsewhere"))
    await stage.ticks(1)
    assert not position.holdings and not position.closed_at


async def test_an_earlier_trade_in_the_same_contracts_explains_nothing(stage):
    await stage.open(underlying="ABC")
    stage.by_hand({P100: 1}, 5)
    stage.by_hand({P100: -1}, 5)
    await stage.skip_to(TUESDAY, 10)
    position = await stage.open()
    stage.show_holdings({P95: 5})
    await stage.ticks(4)
    assert position.holdings == FIVE


async def test_a_close_by_hand_explains_one_position_and_not_the_next_in_the_same_contracts(stage):
    await stage.open()
    stage.by_hand({P100: 1, P95: -1}, 5)
    await stage.ticks(2)
    position = await stage.open()
    stage.show_holdings({})
    await stage.ticks(4)
    assert position.holdings == FIVE


async def test_reconciling_never_waits_behind_research_for_bars(stage):
    position = await stage.open()
    await stage.skip_to(MONDAY, 16, 30)
    stage.clock.at = moment(TUESDAY, 9, 30)
    stage.market.actions = [CorporateAction("split", "XYZ", TUESDAY, 4.0)]
    stage.exchange.split("XYZ", 4)
    stage.line.calls.clear()
    for _ in range(2):
        await stage.engine.tick()
    assert position.lots == 20 and "bars" not in [name for _, name, *_ in stage.line.calls]
    await stage.engine.analyse()
    assert stage.book.dossiers["XYZ"].day == TUESDAY


async def test_a_close_by_hand_is_found_however_long_the_engine_was_off(stage):
    position = await stage.open()
    stage.by_hand({P100: 1, P95: -1}, 5, (3.0, 1.0))
    await stage.skip_to(MONDAY + timedelta(days=21), 10)
    await stage.ticks(2)
    (closed,) = await stage.events(PositionClosed)
    assert closed.pnl_usd == pytest.approx((-position.entry - 2.0) * 500 - 0.5)
