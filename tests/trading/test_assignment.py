"""Assignment, expiry, and the shares that they leave."""

import pytest
from msgspec.structs import replace

from tests.trading.market import EXPIRY, option
from tests.trading.stage import C100, CALL_CREDIT, LOWER_PUT_CREDIT, P95, P100
from trdrbot.engine.broker.port import OrderRejected
from trdrbot.engine.commands import Close
from trdrbot.engine.events.scoring import PositionJudged, ThesisResolved
from trdrbot.engine.terms.market import Spot
from trdrbot.engine.terms.sessions import session_after

FIVE = {P100: -5, P95: 5}
either_account = pytest.mark.parametrize("paper", [False, True], ids=["live", "activities a day late"])


def report_late(stage, paper):
    if paper:
        stage.line.distort("activities", lambda rows: [row for row in rows if row.kind == "fill"])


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
    stage.show_holdings(None)
    await stage.ticks(4)
    assert not stage.sent and "does not show" in stage.book.alerts["exit/1"].text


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


async def test_a_lost_close_is_not_resent_once_a_leg_has_gone(stage):
    position = await stage.open()
    stage.line.fail("submit")
    await stage.obey(Close(position.id))
    await stage.run(0)
    stage.exchange.assign(P100, 2)
    await stage.run(60)
    assert len(stage.closes) == 1


async def test_shares_are_not_priced_off_a_bad_spot(stage):
    await stage.open()
    stage.exchange.assign(P100, 5)
    stage.line.distort("survey", lambda read: replace(read, spots={"XYZ": Spot(0.0, stage.clock.now())}))
    await stage.ticks(2)
    assert stage.closes[0].limit == -101


async def test_shares_that_may_be_an_assignment_are_not_foreign(stage):
    await stage.open()
    await stage.ticks(1)
    stage.show_holdings({P100: -3, P95: 5, "XYZ": 100})
    await stage.ticks(3)
    assert not stage.book.foreign and "mismatch" in stage.book.alerts


async def test_shares_called_away_from_a_busy_position_are_not_booked_to_another(stage):
    puts, calls = await stage.open(), await stage.open(CALL_CREDIT)
    stage.line.fail("submit")
    stage.line.fail("order")
    await stage.obey(Close(calls.id))
    await stage.run(0)
    stage.exchange.assign(P100, 2)
    stage.exchange.assign(C100, 2)
    await stage.ticks(8)
    assert puts.holdings["XYZ"] == 200
    stage.line.mend()
    await stage.ticks(12)
    assert not stage.held
    assert stage.book.performance.realised_usd == pytest.approx(stage.exchange.ledger().cash - 500_000)


@pytest.mark.parametrize("puts_assigned", [[1], [3], [2, 1]], ids=str)
async def test_assignments_both_ways_are_told_apart_on_paper_while_one_has_an_order_out(stage, puts_assigned):
    puts, calls = await stage.open(), await stage.open(CALL_CREDIT)
    report_late(stage, paper=True)
    stage.line.fail("submit")
    stage.line.fail("order")
    await stage.obey(Close(puts.id))
    await stage.run(0)
    stage.exchange.assign(C100, 2)
    for lots in puts_assigned:
        stage.exchange.assign(P100, lots)
        await stage.ticks(8)
    assert calls.holdings["XYZ"] == -200
    stage.line.mend()
    report_late(stage, paper=True)
    await stage.ticks(15)
    assert not (stage.held or stage.book.foreign or stage.book.alerts)
    assert stage.book.performance.realised_usd == pytest.approx(stage.exchange.ledger().cash - 500_000)


@either_account
@pytest.mark.parametrize(("own", "bought", "left"), [(100, [400], {}), (700, [], {"XYZ": 200})])
async def test_an_assignment_that_takes_the_operators_own_shares_is_still_closed(
    stage, paper, own, bought, left
):
    await stage.open(CALL_CREDIT)
    report_late(stage, paper)
    stage.by_hand({"XYZ": 1}, own)
    await stage.ticks(3)
    stage.exchange.assign(C100, 5)
    await stage.ticks(8)
    assert [trade["XYZ"] for trade in stage.filled_closes() if "XYZ" in trade] == bought
    assert stage.held == stage.book.foreign == left and not stage.book.positions
    assert "of your own" in stage.book.alerts["vanished"].text
