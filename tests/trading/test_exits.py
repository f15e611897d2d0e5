"""The rules that close a position, and the quotes that must not."""

from datetime import date, timedelta

import pytest
from msgspec.structs import replace

from tests.trading.market import EXPIRY, MONDAY
from tests.trading.stage import C100, C105, CALL_CREDIT, CALL_DEBIT, P95, P100, PUT_CREDIT, Stage
from trdrbot.engine.commands import CancelOrder, EditRules
from trdrbot.engine.events.positions import ExitFired
from trdrbot.engine.terms.exits import ExitRules
from trdrbot.engine.terms.market import CorporateAction
from trdrbot.engine.terms.sessions import moment
from trdrbot.engine.terms.thesis import Invalidation

TUESDAY = MONDAY + timedelta(days=1)


def mark_at(stage, net, *stamp):
    """Quote the put spread so that buying it back costs `net` at mid."""
    stage.market.prices = {P100: (net + 0.28, net + 0.32, *stamp), P95: (0.28, 0.32, *stamp)}


async def test_a_stop_is_a_share_of_the_net_credit_and_needs_three_prints(stage):
    position = await stage.open(rules="stop 100%")
    mark_at(stage, -2 * position.entry - 0.01)
    await stage.ticks(5)
    mark_at(stage, -2 * position.entry)
    await stage.ticks(2)
    assert not position.closing
    await stage.ticks(1)
    assert position.closing == "stop" and stage.closes
    await stage.run(60)
    assert not stage.held


async def test_two_bad_prints_on_a_flat_underlying_are_held_through_and_forgotten(stage):
    position = await stage.open(rules="stop 100%")
    for _ in range(3):
        mark_at(stage, 3.0)
        await stage.ticks(2)
        stage.market.prices = {}
        await stage.ticks(1)
    assert not position.closing


@pytest.mark.parametrize(("spot", "fires"), [(97.0, True), (105.0, False)])
async def test_a_stop_fires_at_once_only_if_the_underlying_went_the_way_that_explains_it(stage, spot, fires):
    position = await stage.open(rules="stop 100%")
    mark_at(stage, 3.0)
    stage.market.spots["XYZ"] = spot
    await stage.ticks(1)
    assert bool(position.closing) == bool(stage.closes) == fires


async def test_a_frozen_quote_counts_once(stage):
    position = await stage.open(rules="stop 100%")
    mark_at(stage, 3.0, stage.clock.now() + 30)
    await stage.ticks(10)
    assert (position.mark.prints, position.closing) == (1, None)


async def test_prints_do_not_carry_over_the_night(stage):
    position = await stage.open(rules="stop 100%")
    await stage.skip_to(MONDAY, 15, 57)
    mark_at(stage, 3.0)
    await stage.run(moment(TUESDAY, 9, 30) - stage.clock.now())
    assert (position.mark.prints, position.closing) == (1, None)


async def test_a_market_gone_wide_is_no_mark_and_says_so_in_time(stage):
    position = await stage.open(rules="stop 100%")
    stage.market.prices = {P100: (1.0, 6.0)}
    await stage.ticks(17)
    assert not position.closing and "no usable quotes" in stage.book.alerts["quotes/1"].text
    stage.market.prices = {}
    await stage.ticks(1)
    assert not stage.book.alerts


@pytest.mark.parametrize("quote", [(3.4, 3.3), (float("nan"), 3.3), (3.3, 3.4, moment(MONDAY, 8)), None])
async def test_a_crossed_stale_or_missing_quote_fires_nothing(stage, quote):
    position = await stage.open(rules="stop 100%")
    before = position.mark.mid
    stage.market.prices = {P100: quote}
    await stage.ticks(5)
    assert (position.mark.mid, position.closing) == (before, None)


async def test_a_far_wing_that_has_not_been_requoted_for_hours_does_not_blind_the_stop(stage):
    position = await stage.open(rules="stop 100%")
    await stage.skip_to(MONDAY, 14)
    stage.market.prices = {P100: (2.9, 2.95), P95: (0.0, 0.05, moment(MONDAY, 9, 31))}
    await stage.ticks(3)
    assert position.closing == "stop"


async def test_legs_that_all_stand_at_pennies_raise_no_alarm(stage):
    await stage.open()
    stage.market.prices = {symbol: (0.0, 0.05, stage.clock.now()) for symbol in (P100, P95)}
    await stage.ticks(30)
    assert not stage.book.alerts


async def test_one_stamp_from_the_future_does_not_disarm_the_stop(stage):
    position = await stage.open(rules="stop 100%")
    mark_at(stage, 1.3, stage.clock.now() + 86_400)
    await stage.ticks(1)
    mark_at(stage, 3.0)
    await stage.ticks(1)
    assert position.mark.prints == 1


async def test_a_target_sees_the_whole_structure_and_not_one_leg(stage):
    position = await stage.open(rules="target 30%")
    stage.market.prices = {P100: (2.0, 2.04), P95: (0.7, 0.74)}
    await stage.ticks(5)
    assert not position.closing
    mark_at(stage, 0.5)
    await stage.ticks(4)
    assert position.closing == "target" and stage.filled_closes() == [{P100: 5, P95: -5}]


async def test_a_trailing_stop_hangs_from_a_high_that_was_seen_twice(stage):
    position = await stage.open(rules="trail 20%")
    for net, ticks in ((0.3, 1), (1.3, 5), (0.6, 2), (0.8, 5)):
        mark_at(stage, net)
        await stage.ticks(ticks)
        assert not position.closing
    mark_at(stage, 0.9)
    await stage.ticks(3)
    assert position.closing == "trail"


@pytest.mark.parametrize(("spot", "ticks"), [(98.9, 2), (98.0, 1), (103.1, 2)])
async def test_a_level_fires_on_two_prints_or_on_one_that_is_clear_of_it(stage, spot, ticks):
    position = await stage.open(rules="below 99, above 103")
    stage.market.spots["XYZ"] = spot
    await stage.ticks(ticks - 1)
    assert not position.closing
    await stage.ticks(1)
    assert position.closing == "level"


async def test_the_invalidation_closes_a_position_with_no_rules(stage):
    position = await stage.open(invalidation=Invalidation(below=98))
    stage.market.spots["XYZ"] = 97.0
    await stage.ticks(2)
    assert position.closing == "invalidation" and not stage.held


@pytest.mark.parametrize(("spot", "ticks"), [(50.0, 1), (0.0, 5), (float("nan"), 5)])
async def test_a_bad_print_on_the_underlying_confirms_nothing(stage, spot, ticks):
    position = await stage.open(rules="below 99, stop 100%")
    stage.line.distort(
        "survey", lambda read: replace(read, spots={"XYZ": replace(read.spots["XYZ"], price=spot)})
    )
    await stage.ticks(ticks)
    stage.line.mend()
    await stage.ticks(3)
    assert not position.closing


async def test_a_time_rule_that_falls_due_overnight_goes_at_the_open(stage):
    position = await stage.open(rules="dte 10")
    await stage.run(moment(TUESDAY, 9, 29) - stage.clock.now())
    assert not stage.closes
    await stage.run(120)
    assert position.closing == "time" and not stage.held


async def test_a_stop_hit_while_the_entry_is_part_filled_cancels_the_rest_and_closes_what_filled(stage):
    await stage.run(55)
    await stage.decide(rules="below 99")
    await stage.run(0)
    stage.fill(2)
    stage.exchange._match, match = (lambda order, now: None), stage.exchange._match
    stage.market.spots["XYZ"] = 97.0
    await stage.run(5)
    assert [(request.opening, request.quantity) for request in stage.working] == [(False, 2)]
    stage.exchange._match = match
    await stage.run(60)
    assert not stage.held and stage.book.decisions[1].outcome == "traded"


@pytest.mark.parametrize(
    ("monday", "expiry", "closes_at"),
    [
        (MONDAY, EXPIRY, 16),
        (date(2027, 11, 15), date(2027, 11, 26), 13),
        (date(2027, 3, 8), date(2027, 3, 19), 16),
    ],
    ids=["an ordinary day", "a half day", "across the clock change"],
)
async def test_everything_is_flat_an_hour_before_the_close_on_expiry_day(monday, expiry, closes_at):
    stage = await Stage(monday).start()
    position = await stage.open(expiry=expiry)
    stage.market.spots["XYZ"] = 100.4
    await stage.skip_to(expiry, closes_at - 2, 29)
    assert not position.closing
    await stage.ticks(1)
    assert position.closing == "expiry"
    assert not (await stage.obey(CancelOrder(position.id))).ok
    await stage.ticks(2)
    assert not stage.held


async def test_a_short_that_cannot_be_closed_by_the_cut_off_raises_its_own_alert(stage):
    await stage.open()
    stage.line.fail("submit")
    await stage.skip_to(EXPIRY, 14, 50)
    assert "expiry/1" not in stage.book.alerts
    await stage.ticks(10)
    assert stage.closes and "by hand" in stage.book.alerts["expiry/1"].text


async def test_a_locked_rule_takes_over_an_ordinary_exit_and_pays_to_go_leg_by_leg(stage):
    position = await stage.open(rules="dte 1")
    stage.market.prices = {P100: (9.00, 12.00), P95: (4.00, 6.00)}
    await stage.skip_to(EXPIRY, 14, 20)
    await stage.ticks(5)
    assert position.closing == "time" and stage.held
    await stage.ticks(10)
    assert position.closing == "expiry" and stage.filled_closes() == [{P100: 5}, {P95: -5}]


async def test_a_deadline_on_a_weekend_sweeps_the_book_on_the_friday(stage):
    await stage.start(deadline=date(2027, 1, 9))
    position = await stage.open()
    await stage.skip_to(date(2027, 1, 8), 14, 29)
    assert not position.closing
    await stage.ticks(3)
    assert position.closing == "deadline" and not stage.held


@pytest.mark.parametrize(("dividend", "closing"), [(0.9, "dividend"), (0.05, None)])
async def test_a_short_call_is_closed_before_a_dividend_above_its_time_value(stage, dividend, closing):
    position = await stage.open(CALL_CREDIT)
    stage.market.actions = [CorporateAction("dividend", "XYZ", date(2027, 1, 7), dividend)]
    stage.market.spots["XYZ"] = 103.0
    stage.market.prices = {C100: (3.05, 3.15), C105: (0.2, 0.22)}
    for day, expected in ((5, None), (6, closing)):
        await stage.skip_to(date(2027, 1, day), 10)
        await stage.ticks(2)
        assert position.closing == expected


@pytest.mark.parametrize(
    ("trade", "rules"),
    [
        (CALL_DEBIT, "stop 150%"),
        (CALL_DEBIT, "target 400%"),
        (PUT_CREDIT, "target 100%"),
        (PUT_CREDIT, "stop 0.5%"),
        (PUT_CREDIT, "below 102"),
        (PUT_CREDIT, "above 8"),
        (PUT_CREDIT, "dte 11"),
    ],
)
async def test_a_rule_that_fires_at_once_or_never_is_refused_by_name(stage, trade, rules):
    decision = await stage.decide(trade, rules)
    assert decision.refusal.gate == "exit rules" and rules.rstrip("%") in decision.reason
    assert not stage.book.intents


async def test_a_seat_may_only_tighten_and_the_operator_may_do_anything_sensible(stage):
    position = await stage.open(rules="stop 100%, below 95, target 50%")
    tighten = stage.engine.floor.tighten
    for looser in (ExitRules(below=95, stop_pct=120), ExitRules(below=94, stop_pct=100), ExitRules(below=95)):
        assert tighten(position.id, looser, "keeper").gate == "tighten only"
    assert tighten(position.id, ExitRules(below=97, stop_pct=60, target_pct=10), "keeper") is None
    assert position.rules == ExitRules(below=97, stop_pct=60, target_pct=50)
    for text, ok in (("stop lots", False), ("stop 900%", False), ("stop 150%, below off", True)):
        assert (await stage.obey(EditRules(position.id, text))).ok == ok == (position.rules.stop_pct != 60)
    await stage.start()
    assert stage.book.positions[1].rules == ExitRules(stop_pct=150, target_pct=50)


async def test_a_rule_fires_once_however_long_the_exit_takes(stage):
    await stage.open(rules="dte 10")
    stage.line.fail("submit")
    await stage.skip_to(TUESDAY, 10)
    await stage.ticks(5)
    assert len(await stage.events(ExitFired)) == 1
