"""The book against the broker: restarts, assignment, hands at the broker, splits and bad reads."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from tests.trading.disk import Disk
from tests.trading.market import EXPIRY, MONDAY, option
from tests.trading.stage import C100, CALL_CREDIT, LOWER_PUT_CREDIT, P95, P100
from trdrbot.engine.broker.port import OrderRejected
from trdrbot.engine.commands import Close, Resume
from trdrbot.engine.events.positions import HoldingChanged, PositionClosed
from trdrbot.engine.events.scoring import PositionJudged, ThesisResolved, ThesisVoided
from trdrbot.engine.terms.market import CorporateAction
from trdrbot.engine.terms.sessions import session_after

FIVE = {P100: -5, P95: 5}
TUESDAY = MONDAY + timedelta(days=1)
either_account = pytest.mark.parametrize("paper", [False, True], ids=["live", "activities a day late"])


def report_late(stage, paper):
    if paper:
        stage.line.distort("activities", lambda rows: [row for row in rows if row.kind == "fill"])


def show_holdings(stage, holdings):
    stage.line.distort("survey", lambda read: replace(read, holdings=holdings))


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


@either_account
async def test_an_early_assignment_is_closed_as_spreads_then_shares_then_the_longs_left(stage, paper):
    position = await stage.open()
    report_late(stage, paper)
    stage.exchange.assign(P100, 2)
    await stage.ticks(2)
    assert position.closing == "broken" and stage.book.risk_usd() == 5 * position.lot_risk_usd
    await stage.ticks(3)
    assert stage.filled_closes() == [{P100: 3, P95: -3}, {"XYZ": -200}, {P95: -2}]
    assert position.cash_usd == pytest.approx(stage.exchange.ledger().cash - 500_000)


async def test_an_assignment_during_an_exit_walk_stops_the_walk_until_it_is_understood(stage):
    position = await stage.open()
    await stage.obey(Close(position.id))
    await stage.run(0)
    stage.exchange.assign(P100, 2)
    await stage.ticks(6)
    assert [request.quantity for request in stage.closes].count(5) == 1
    assert stage.filled_closes() == [{P100: 3, P95: -3}, {"XYZ": -200}, {P95: -2}]


async def test_a_resting_exit_does_not_hide_an_assignment_in_another_position_on_the_name(stage):
    resting, other = await stage.open(), await stage.open(LOWER_PUT_CREDIT)
    stage.market.prices = {P100: (9.00, 12.00), P95: (4.00, 6.00)}
    await stage.obey(Close(resting.id))
    await stage.ticks(3)
    stage.exchange.assign(option("P", 99), 5)
    await stage.ticks(5)
    assert other.closing == "broken" and stage.held == FIVE and not stage.book.foreign


@either_account
async def test_shares_assigned_both_ways_on_one_name_net_out(stage, paper):
    await stage.open(), await stage.open(CALL_CREDIT)
    report_late(stage, paper)
    stage.exchange.assign(P100, 3)
    stage.exchange.assign(C100, 2)
    await stage.ticks(8)
    assert not (stage.held or stage.book.positions or stage.book.alerts)
    assert [trade["XYZ"] for trade in stage.filled_closes() if "XYZ" in trade] == [-100]
    assert stage.book.performance.realised_usd == pytest.approx(stage.exchange.ledger().cash - 500_000)


async def test_two_positions_never_sell_the_same_shares(stage):
    await stage.open(), await stage.open(LOWER_PUT_CREDIT)
    stage.exchange.assign(P100, 5)
    stage.exchange.assign(option("P", 99), 5)
    stage.line.fail("submit", OrderRejected("not now"))
    await stage.ticks(2)
    stage.by_hand({"XYZ": -1}, 500)
    stage.line.mend()
    stage.line.calls.clear()
    await stage.ticks(6)
    assert sum(request.quantity for request in stage.closes if request.legs[0].symbol == "XYZ") == 500
    assert not stage.held


async def test_shares_are_not_sold_on_a_failed_read_and_the_wait_is_reported(stage):
    await stage.open()
    stage.exchange.assign(P100, 5)
    stage.line.fail("submit", OrderRejected("not now"))
    await stage.ticks(2)
    stage.line.mend()
    stage.line.calls.clear()
    show_holdings(stage, None)
    await stage.ticks(4)
    assert not stage.sent and "does not show" in stage.book.alerts["exit/1"].text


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
    show_holdings(stage, {P100: -1, P95: 1})
    await stage.ticks(3)
    assert position.whole_lots == 3


@either_account
@pytest.mark.parametrize(("close", "shares"), [(101.0, 0), (99.0, 500), (90.0, 0)])
async def test_an_expiry_while_the_engine_was_off_is_settled_and_scored_once(stage, paper, close, shares):
    position = await stage.open()
    report_late(stage, paper)
    stage.market.spots["XYZ"] = close
    await stage.skip_to(session_after(EXPIRY).day, 10)
    await stage.ticks(40)
    assert stage.filled_closes() == ([{"XYZ": -shares}] if shares else []) and not stage.held
    assert position.cash_usd == pytest.approx(stage.exchange.ledger().cash - 500_000)
    assert [type(event) for event in await stage.events(ThesisResolved, PositionJudged)] == [
        ThesisResolved,
        PositionJudged,
    ]


async def test_a_failed_read_is_not_flat(stage):
    position = await stage.open()
    show_holdings(stage, None)
    await stage.ticks(1)
    assert not stage.book.alerts
    await stage.ticks(20)
    assert (position.holdings, position.closing) == (FIVE, None) and "broker" in stage.book.alerts
    assert (await stage.decide(underlying="ABC")).refusal.gate == "books"


async def test_one_wrong_read_changes_nothing(stage):
    position = await stage.open()
    await stage.ticks(1)
    show_holdings(stage, {P100: -3, P95: 5, "XYZ": 200})
    await stage.ticks(1)
    stage.line.mend()
    await stage.ticks(1)
    assert (position.holdings, position.closing, stage.book.mismatch) == (FIVE, None, None)


async def test_legs_gone_without_trace_are_written_off_only_after_five_minutes_and_go_unscored(stage):
    position = await stage.open()
    await stage.ticks(1)
    show_holdings(stage, {})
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
    show_holdings(stage, {P100: -1, P95: 1})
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
    show_holdings(stage, {})
    await stage.ticks(1)
    assert stage.book.positions and not stage.book.mismatch


async def test_a_fault_in_reconciling_does_not_stop_the_exits(stage):
    await stage.start(lockstep=False)
    position = await stage.open(rules="below 99")
    stage.by_hand({"ABC": 1}, 10)
    stage.line.fail("spots", RuntimeError("a bug"))
    await stage.ticks(3)
    assert "RuntimeError" in stage.book.alerts["tick"].text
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
