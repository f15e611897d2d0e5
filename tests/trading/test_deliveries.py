"""What was assigned or exercised, when the broker's activities are late and only the shares show it."""

import pytest

from tests.trading.market import EXPIRY, option
from tests.trading.stage import (
    C105,
    CALL_CREDIT,
    CALL_DEBIT,
    CONDOR,
    LONG_CALL,
    LOWER_PUT_CREDIT,
    P95,
    P100,
    PUT_CREDIT,
)
from tests.trading.test_assignment import either_account, report_late
from trdrbot.engine.broker.port import OrderRejected
from trdrbot.engine.broker.practice.settlement import deliver
from trdrbot.engine.events.positions import HoldingChanged, PositionClosed
from trdrbot.engine.terms.sessions import day_of, moment, session_after, session_before

AFTER_EXPIRY = session_after(EXPIRY).day


async def assert_flat_for_what_the_account_made(stage):
    await stage.ticks(12)
    assert not (stage.held or stage.book.positions or stage.book.foreign)
    made = sum(closed.pnl_usd for closed in await stage.events(PositionClosed))
    assert made == pytest.approx(stage.exchange.ledger().cash - 500_000)


@either_account
async def test_puts_and_calls_assigned_in_equal_numbers_are_booked_at_their_strikes(stage, paper):
    await stage.open(CONDOR)
    report_late(stage, paper)
    stage.exchange.assign(option("P", 98), 2)
    stage.exchange.assign(option("C", 104), 2)
    await stage.ticks(4)
    assert bool(stage.book.mismatch) == paper
    await assert_flat_for_what_the_account_made(stage)
    assert ("vanished" in stage.book.alerts) == paper


@pytest.mark.parametrize("exercised", [5, 3])
async def test_longs_exercised_to_meet_an_assignment_are_booked_at_their_strikes(stage, exercised):
    await stage.open()
    report_late(stage, paper=True)
    stage.market.spots["XYZ"] = 90.0
    await stage.ticks(1)
    deliver(stage.exchange.ledger(), stage.market, P95, exercised, stage.clock.now())
    stage.exchange.assign(P100, 5)
    await assert_flat_for_what_the_account_made(stage)


@pytest.mark.parametrize(("trade", "spot"), [(CONDOR, 101.0), (CALL_DEBIT, 101.0), (LONG_CALL, 110.0)])
async def test_a_structure_that_is_merely_lost_is_not_taken_for_exercised(stage, trade, spot):
    await stage.open(trade)
    stage.market.spots["XYZ"] = spot
    stage.show_holdings({})
    await stage.ticks(8)
    assert {change.cause for change in await stage.events(HoldingChanged)} == {"vanished"}


@either_account
async def test_assigned_shares_that_were_at_once_sold_by_hand_are_booked(stage, paper):
    await stage.open()
    report_late(stage, paper)
    stage.exchange.assign(P100, 5)
    stage.by_hand({"XYZ": -1}, 500, (97.0,))
    await assert_flat_for_what_the_account_made(stage)


async def test_one_sale_by_hand_covers_the_shares_of_two_positions_and_no_more(stage):
    await stage.open(), await stage.open(LOWER_PUT_CREDIT)
    stage.exchange.assign(P100, 5)
    stage.exchange.assign(option("P", 99), 5)
    stage.by_hand({"XYZ": -1}, 300, (96.0,))
    stage.by_hand({"XYZ": -1}, 700, (97.0,))
    await assert_flat_for_what_the_account_made(stage)


async def test_an_assignment_listed_after_it_was_inferred_is_not_booked_again(stage):
    await stage.open()
    await stage.skip_to(session_before(EXPIRY).day, 10)
    stage.line.fail("submit", OrderRejected("not now"))
    stage.line.distort("activities", lambda rows: [r for r in rows if r.day < day_of(stage.clock.now())])
    stage.exchange.assign(P100, 2)
    await stage.ticks(3)
    for hour in (17, 18, 19):
        stage.clock.at = moment(EXPIRY, hour)
        await stage.engine.tick()
    assert stage.book.positions[1].holdings == {"XYZ": 200} and "vanished" not in stage.book.alerts


@either_account
async def test_a_short_that_ends_just_out_of_the_money_can_still_be_assigned(stage, paper):
    await stage.open(LOWER_PUT_CREDIT), await stage.open()
    report_late(stage, paper)
    stage.clock.at, stage.market.spots["XYZ"] = moment(EXPIRY, 15, 59), 100.2
    stage.exchange.assign(P100, 3)
    await stage.skip_to(AFTER_EXPIRY, 10)
    await assert_flat_for_what_the_account_made(stage)


async def test_shares_bought_by_hand_after_an_expiry_are_not_an_assignment(stage):
    await stage.open()
    report_late(stage, paper=True)
    stage.clock.at = moment(AFTER_EXPIRY, 10)
    stage.by_hand({"XYZ": 1}, 500)
    await stage.ticks(6)
    assert stage.held == stage.book.foreign == {"XYZ": 500} and not stage.closes


async def test_shares_from_a_long_that_expired_in_the_money_are_not_put_down_to_a_short(stage):
    await stage.open(PUT_CREDIT), await stage.open(LONG_CALL)
    report_late(stage, paper=True)
    await stage.skip_to(AFTER_EXPIRY, 10)
    await assert_flat_for_what_the_account_made(stage)


async def test_shares_traded_by_hand_earlier_do_not_make_a_lagging_read_an_assignment(stage):
    position = await stage.open(CALL_CREDIT)
    stage.by_hand({"XYZ": 1}, 500)
    await stage.ticks(3)
    stage.show_holdings({C105: 5, "XYZ": 500})
    await stage.ticks(3)
    assert position.whole_lots == 5 and not stage.closes


async def test_an_assignment_does_not_make_another_spread_closed_by_hand_look_exercised(stage):
    await stage.open(), await stage.open(LOWER_PUT_CREDIT)
    stage.line.distort("activities", lambda rows: [])
    stage.by_hand({P100: 1, P95: -1}, 5, (3.0, 1.0))
    stage.exchange.assign(option("P", 99), 3)
    await stage.ticks(2)
    stage.line.mend()
    await stage.ticks(8)
    causes = {change.cause for change in await stage.events(HoldingChanged) if change.position == 1}
    assert causes == {"traded elsewhere"}


@pytest.mark.parametrize("seen", [True, False], ids=["already foreign", "while the engine was off"])
@pytest.mark.parametrize(("symbol", "quantity"), [("XYZ", 500), (option("C", 95), 5)])
async def test_the_operators_own_shares_are_not_put_down_to_a_short_that_lapsed(
    stage, symbol, quantity, seen
):
    await stage.open()
    stage.by_hand({symbol: 1}, quantity)
    await stage.ticks(3 if seen else 0)
    stage.line.distort("activities", lambda rows: [r for r in rows if r.kind == "fill" and not seen])
    await stage.skip_to(AFTER_EXPIRY, 10)
    await stage.ticks(6)
    assert stage.held == stage.book.foreign == {"XYZ": 500} and not stage.closes


async def test_two_closes_by_hand_are_both_booked_when_the_holdings_trail_the_second(stage):
    position = await stage.open()
    stage.by_hand({P100: 1, P95: -1}, 3, (3.0, 1.0))
    stage.show_holdings(stage.held)
    stage.by_hand({P100: 1, P95: -1}, 2, (2.5, 1.0))
    await stage.ticks(2)
    stage.line.mend()
    await stage.ticks(8)
    (closed,) = await stage.events(PositionClosed)
    assert closed.pnl_usd == pytest.approx(-position.entry * 500 - 600 - 300 - 0.5)


async def test_an_assignment_that_may_be_the_operators_shares_is_not_left_unsaid(stage):
    await stage.open()
    stage.engine.ledger.alert("vanished", "an earlier warning, still showing")
    report_late(stage, paper=True)
    stage.by_hand({option("C", 110, expiry=session_after(AFTER_EXPIRY).day): 1}, 1)
    await stage.ticks(3)
    stage.clock.at, stage.market.spots["XYZ"] = moment(EXPIRY, 15, 59), 100.2
    stage.exchange.assign(P100, 3)
    await stage.skip_to(AFTER_EXPIRY, 10)
    await stage.ticks(6)
    assert stage.book.foreign["XYZ"] == 300 and not stage.closes
    assert "+300 XYZ shares" in stage.book.alerts["vanished"].text


async def test_a_short_swapped_for_shares_by_hand_is_no_assignment_while_its_row_trails(stage):
    await stage.open()
    stage.line.distort("activities", lambda rows: [row for row in rows if row.symbol == "XYZ"])
    stage.by_hand({"XYZ": 1}, 500)
    stage.by_hand({P100: 1}, 5)
    await stage.ticks(3)
    stage.line.mend()
    await stage.ticks(6)
    assert stage.held == stage.book.foreign == {"XYZ": 500}


async def test_an_assignment_that_rests_on_shares_traded_by_hand_is_told_as_a_guess(stage):
    await stage.open(CALL_CREDIT)
    stage.by_hand({"XYZ": 1}, 500)
    await stage.ticks(3)
    stage.show_holdings({C105: 5, "XYZ": 500})
    await stage.ticks(8)
    assert "booked as assigned" in stage.book.alerts["vanished"].text
