"""Orders that are lost, late, raced or misreported."""

import asyncio

import pytest
from msgspec.structs import replace

from tests.trading.stage import CALL_DEBIT, P95, P100
from trdrbot.engine.broker.port import BrokerError, OrderRejected
from trdrbot.engine.commands import Close, Halt
from trdrbot.engine.events.orders import OrderMoved, OrderSent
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


async def test_an_entry_accepted_and_then_rejected_is_tried_three_times_and_reported(stage):
    def rejected(order):
        stage.exchange.cancel_now(order.id)
        return replace(order, state="rejected", reason="risk check")

    stage.line.distort("order", rejected)
    await stage.decide()
    await stage.run(600)
    assert len(stage.sent) == 3 and "risk check" in stage.book.alerts["entries"].text
    assert stage.book.decisions[1].refusal.gate == "broker"


@pytest.mark.parametrize("wrong", [0.01, 100, -1, float("nan")])
async def test_a_fill_price_in_the_wrong_units_is_not_booked(stage, wrong):
    stage.line.distort("submit", lambda order: replace(order, price=order.price and order.price * wrong))
    position = await stage.open(CALL_DEBIT, "target 50%")
    await stage.ticks(5)
    assert position.entry == stage.sent[-1].limit and not position.closing and "price/1" in stage.book.alerts


async def test_a_cancel_that_fails_is_asked_for_again(stage):
    stage.line.fail("cancel", BrokerError("429"))
    await stage.decide()
    await stage.run(30)
    assert len(stage.sent) == 1
    stage.line.mend()
    await stage.run(60)
    assert stage.held == FIVE


async def test_a_read_that_shows_an_older_state_does_not_undo_a_cancel(stage):
    await stage.decide()
    stage.line.instead["cancel"] = lambda real, order_id: asyncio.sleep(0)
    await stage.run(30)
    assert [event.state for event in await stage.events(OrderMoved)] == ["working", "cancelling"]


async def test_a_report_of_more_than_was_ordered_is_not_booked(stage):
    stage.line.distort("order", lambda order: replace(order, filled=500, price=-1.3))
    await stage.decide()
    await stage.run(30)
    assert not stage.book.positions and len(stage.sent) == 1


async def test_a_resend_passes_the_gates_again(stage):
    stage.line.fail("submit")
    await stage.decide()
    await stage.run(0)
    stage.market.spots["XYZ"] = 97.0
    await stage.run(60)
    assert (
        len(stage.sent) == 1
        and "left the ticket's price" in next(iter(stage.book.intents.values())).withdrawn
    )
