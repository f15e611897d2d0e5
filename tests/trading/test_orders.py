"""Orders that are lost, late, raced, stuck or refused."""

import pytest
from msgspec.structs import replace

from tests.trading.market import MONDAY
from tests.trading.stage import C100, C105, CALL_DEBIT, CONDOR, LONG_CALL, P95, P100, PUT_CREDIT
from trdrbot.engine.broker.port import BrokerError, OrderRejected
from trdrbot.engine.commands import Close, Flatten, Halt
from trdrbot.engine.events.orders import OrderSent
from trdrbot.engine.terms.orders import CLIENT_ID

FIVE = {P100: -5, P95: 5}


async def test_an_entry_walks_from_mid_to_the_price_that_was_sized(stage):
    stage.market.prices = {P100: (1.55, 1.70), P95: (0.25, 0.40)}
    stage.market.chain = quoted_like(stage.market)
    position = await stage.open()
    assert [request.limit for request in stage.sent] == [-1.30, -1.25, -1.20, -1.15]
    assert [at - stage.line.calls[0][0] for at, name, *_ in stage.line.calls if name == "submit"] == [
        0,
        10,
        20,
        30,
    ]
    assert all(CLIENT_ID.fullmatch(request.client_id) for request in stage.sent)
    assert len({request.client_id for request in stage.sent}) == 4
    assert (position.entry, stage.held) == (pytest.approx(-1.15), FIVE)


def quoted_like(market):
    plain = market.chain

    def chain(*which):
        made = plain(*which)
        for strike, symbol in ((100, P100), (95, P95)):
            row = (made.strike == strike) & ~made.is_call
            made.bid[row], made.ask[row] = market.prices[symbol]
        return made

    return chain


async def test_every_order_is_in_the_journal_before_the_broker_hears_of_it(stage):
    async def checking(real, request):
        stored = await stage.journal.of_kind(OrderSent)
        assert request in [each.event.request for each in stored]
        return await real(request)

    stage.line.instead["submit"] = checking
    await stage.obey(Close((await stage.open()).id))
    await stage.run(60)
    assert len(stage.closes) > 1 and not stage.held


async def test_a_lost_reply_is_looked_up_and_never_doubled(stage):
    stage.line.fail("submit", after=True)
    await stage.open()
    assert stage.held == stage.book.holdings == FIVE
    assert len({request.client_id for request in stage.sent}) == len(stage.sent)


async def test_an_unknown_order_keeps_its_risk_and_is_resent_only_as_it_was(stage):
    stage.line.fail("submit")
    await stage.decide()
    reserved = stage.book.risk_usd()
    await stage.run(150)
    assert len(stage.sent) > 3 and len(set(stage.sent)) == 1
    assert stage.book.risk_usd() == reserved > 1500
    assert "may still fill" in stage.book.alerts["order/1"].text
    stage.line.mend()
    await stage.run(60)
    assert stage.held == FIVE and not stage.book.alerts


async def test_an_order_is_not_resent_while_lookups_fail(stage):
    stage.line.fail("submit")
    stage.line.fail("order")
    await stage.decide()
    await stage.run(600)
    assert len(stage.sent) == 1 and stage.book.risk_usd() > 1500


async def test_one_not_found_is_not_final_so_a_late_arrival_is_still_ours(stage):
    stage.line.fail("submit")
    await stage.decide()
    await stage.run(0)
    await stage.obey(Halt())
    await stage.run(100)
    (late,) = stage.sent
    stage.exchange.place(late)
    stage.fill(5)
    await stage.run(20)
    assert stage.book.positions[1].holdings == FIVE


async def test_an_order_never_seen_is_given_up_after_three_minutes(stage):
    stage.line.fail("submit")
    await stage.decide()
    await stage.run(0)
    await stage.obey(Halt())
    await stage.run(200)
    assert (stage.book.risk_usd(), stage.book.decisions[1].outcome, stage.book.alerts) == (0, "refused", {})


async def test_a_refused_resend_says_nothing_about_the_first_copy(stage):
    stage.line.fail("submit")
    await stage.decide()
    await stage.run(0)
    stage.line.fail("submit", OrderRejected("insufficient buying power"))
    await stage.run(60)
    assert len(stage.sent) == 2 and len(set(stage.sent)) == 1 and stage.book.risk_usd() > 1500


async def test_an_order_that_never_fills_makes_no_position_and_bounces_three_times_at_most(stage):
    thesis = stage.thesis()
    stage.exchange._match = lambda order, now: None
    for status in ("waiting", "waiting", "refused"):
        decision = await stage.decide(thesis=thesis)
        await stage.run(60)
        assert stage.book.decisions[decision.id].refusal.gate == "fill"
        assert stage.book.theses[thesis].status == status
    assert len(stage.sent) == 12
    assert not (stage.book.positions or stage.book.held or stage.book.risk_usd() or stage.working)


@pytest.mark.parametrize("raced", [2, 5])
async def test_a_fill_that_beats_the_cancel_leaves_only_the_remainder_to_send(stage, raced):
    async def racing(real, order_id):
        stage.fill(raced)
        stage.line.mend()
        await real(order_id)

    stage.line.instead["cancel"] = racing
    await stage.open()
    assert {request.quantity for request in stage.sent[1:]} == {5 - raced} - {0}
    assert stage.held == stage.book.holdings == FIVE


async def test_a_final_state_that_comes_before_its_fills_is_not_believed(stage):
    await stage.decide()
    await stage.run(0)
    stage.fill(5)
    stage.line.distort("order", lambda order: replace(order, filled=0, price=None))
    await stage.run(30)
    assert len(stage.sent) == 1
    stage.line.mend()
    await stage.run(10)
    assert stage.book.holdings == FIVE


async def test_a_partly_filled_exit_is_repriced_until_the_rest_has_gone(stage):
    position = await stage.open()
    await stage.obey(Close(position.id))
    await stage.run(0)
    stage.fill(2)
    stage.market.spots["XYZ"] = 99.0
    await stage.run(10)
    assert stage.book.risk_usd() == pytest.approx(3 * position.lot_risk_usd)
    assert stage.book.held == {"XYZ": 1} and [request.quantity for request in stage.working] == [3]
    await stage.run(60)
    assert not stage.held and stage.book.counts["closed"] == 1


async def test_a_close_stuck_pending_cancel_is_not_doubled_and_the_rest_are_still_managed(stage):
    stuck, other = await stage.open(), await stage.open(underlying="ABC")
    await stage.obey(Close(stuck.id))
    await stage.run(0)
    stuck_id = stage.exchange.ledger().working()[0].id

    async def pending(real, order_id):
        if order_id != stuck_id:
            await real(order_id)

    stage.line.instead["cancel"] = pending
    await stage.run(140)
    assert "cancelling" in stage.book.alerts[f"order/{stuck.id}"].text and len(stage.closes) == 1
    await stage.obey(Close(other.id))
    await stage.run(60)
    assert stage.held == FIVE


async def test_an_order_seen_once_and_then_not_found_is_waited_for_until_the_close(stage):
    position = await stage.open()
    await stage.obey(Close(position.id))
    await stage.run(0)
    stage.line.distort("order", lambda order: None)
    await stage.run(1800)
    assert len(stage.closes) == 1 and f"order/{position.id}" in stage.book.alerts
    await stage.skip_to(MONDAY, 16, 20)
    assert not stage.book.intents
    stage.line.mend()
    await stage.run(18 * 3600)
    assert not stage.held


async def test_an_entry_accepted_and_then_rejected_is_tried_three_times_and_reported(stage):
    def rejected(order):
        stage.exchange.cancel_now(order.id)
        return replace(order, state="rejected", reason="risk check")

    stage.line.distort("order", rejected)
    await stage.decide()
    await stage.run(600)
    assert len(stage.sent) == 3 and "risk check" in stage.book.alerts["entries"].text
    assert stage.book.decisions[1].refusal.gate == "broker"


async def test_a_refused_close_stays_open_alerts_bars_entries_and_is_tried_once_a_minute(stage):
    position = await stage.open()
    stage.line.fail("submit", OrderRejected("insufficient buying power"))
    await stage.obey(Close(position.id))
    await stage.run(600)
    assert position.holdings == FIVE and "buying power" in stage.book.alerts["exit/1"].text
    assert 10 < len(stage.closes) < 20
    assert (await stage.decide(underlying="ABC")).refusal.gate == "books"
    stage.line.mend()
    await stage.run(180)
    assert not (stage.held or stage.book.alerts)


async def test_a_condor_goes_in_as_one_order_and_leg_by_leg_comes_out_shorts_first(stage):
    position = await stage.open(CONDOR)
    assert {len(request.legs) for request in stage.sent} == {4}

    async def singles_only(real, request):
        if len(request.legs) > 1:
            raise OrderRejected("no multi-leg orders")
        return await real(request)

    stage.line.instead["submit"] = singles_only
    await stage.obey(Close(position.id))
    await stage.run(300)
    assert [sum(trade.values()) for trade in stage.filled_closes()] == [5, 5, -5, -5]


@pytest.mark.parametrize(("trade", "sign"), [(PUT_CREDIT, -1), (CALL_DEBIT, 1), (LONG_CALL, 1)])
async def test_prices_keep_their_sign_and_a_close_mirrors_the_holding(stage, trade, sign):
    position = await stage.open(trade)
    await stage.obey(Close(position.id))
    await stage.run(60)
    assert all(request.limit * sign * (1 if request.opening else -1) > 1 for request in stage.sent)
    assert [leg.ratio for leg in stage.closes[0].legs] == [-leg.ratio for leg in position.legs]
    assert not stage.held and position.cash_usd == pytest.approx(stage.exchange.ledger().cash - 500_000)


@pytest.mark.parametrize("wrong", [0.01, 100, -1, float("nan")])
async def test_a_fill_price_in_the_wrong_units_is_not_booked(stage, wrong):
    stage.line.distort("submit", lambda order: replace(order, price=order.price and order.price * wrong))
    position = await stage.open(CALL_DEBIT, "target 50%")
    await stage.ticks(5)
    assert position.entry == stage.sent[-1].limit and not position.closing and "price/1" in stage.book.alerts


async def test_an_exit_never_offers_more_than_the_structure_can_be_worth(stage):
    position = await stage.open()
    stage.market.prices = {P100: (9.00, 12.00), P95: (4.00, 6.00)}
    await stage.obey(Close(position.id))
    await stage.run(600)
    assert max(request.limit for request in stage.closes) == 5.0
    assert stage.held == FIVE and "exit/1" in stage.book.alerts and len(stage.closes) < 10


async def test_a_wing_with_no_bid_does_not_keep_the_short_open_or_bar_entries(stage):
    position = await stage.open(CALL_DEBIT)
    stage.market.prices = {C100: (0.0, 0.03), C105: (0.0, 0.02)}
    await stage.obey(Close(position.id))
    await stage.run(900)
    assert stage.held == {C100: 5} and not (stage.book.alerts or stage.working)


async def test_an_exit_goes_out_with_no_quotes_and_no_holdings_read(stage):
    position = await stage.open()
    stage.line.distort("survey", lambda read: replace(read, account=None, holdings=None, quotes={}, spots={}))
    await stage.obey(Close(position.id))
    await stage.run(120)
    assert not stage.held


async def test_a_cancel_that_fails_is_asked_for_again(stage):
    stage.line.fail("cancel", BrokerError("429"))
    await stage.decide()
    await stage.run(30)
    assert len(stage.sent) == 1
    stage.line.mend()
    await stage.run(60)
    assert stage.held == FIVE


async def test_flattening_ten_positions_stays_inside_the_rate_limit(stage):
    for letter in "ABCDEFGHIJ":
        await stage.open(underlying=letter * 3, lots=2)
    stage.exchange._match = lambda order, now: None
    stage.line.calls.clear()
    await stage.obey(Flatten())
    await stage.run(300)
    # A survey reads the account and the positions from the trading API.
    times = [at for at, name, *_ in stage.line.calls for _ in range(1 + (name == "survey"))]
    assert len({request.client_id.split("-")[2] for request in stage.closes[:10]}) == 10
    assert max(sum(start <= at < start + 60 for at in times) for start in set(times)) <= 160
