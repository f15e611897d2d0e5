"""The operator at work in the broker's own app, on our orders and beside our positions."""

import pytest
from msgspec.structs import replace

from tests.trading.market import EXPIRY, option
from tests.trading.stage import C100, C105, CALL_CREDIT, P95, P100
from trdrbot.engine.commands import Close, Flatten, Halt
from trdrbot.engine.events.positions import PositionClosed
from trdrbot.engine.terms.orders import OrderRequest


def replace_order(stage, lots, limit):
    """As the Alpaca adapter reports it: the successor, under our client id."""
    (ours,) = stage.exchange.ledger().working()
    stage.exchange.cancel_now(ours.id)
    request, opening = ours.request, ours.request.opening
    stage.exchange._match = lambda order, now: None
    stage.exchange.place(OrderRequest("successor", request.legs, lots, limit, opening))

    async def following(real, client_id):
        if client_id != request.client_id:
            return await real(client_id)
        return replace(await real("successor"), client_id=client_id, replaced_limit=limit)

    stage.line.instead["order"] = following


async def working_entry(stage):
    await stage.decide()
    await stage.run(0)


async def test_an_entry_replaced_at_a_higher_limit_is_booked_at_its_own_price_and_risk(stage):
    await working_entry(stage)
    replace_order(stage, 5, -0.50)
    stage.exchange.force_fill("successor", 5, (1.0, 0.5))
    await stage.ticks(3)
    position = stage.book.positions[1]
    assert position.cash_usd == pytest.approx(stage.exchange.ledger().cash - 500_000)
    assert position.risk_usd == pytest.approx(5 * 450, abs=2) and not stage.book.alerts


async def test_an_exit_replaced_at_a_higher_limit_is_booked_at_its_own_price(stage):
    await stage.obey(Close((await stage.open()).id))
    await stage.run(0)
    replace_order(stage, 5, 2.50)
    stage.exchange.force_fill("successor", 5, (3.0, 0.5))
    await stage.ticks(3)
    (closed,) = await stage.events(PositionClosed)
    assert closed.pnl_usd == pytest.approx(stage.exchange.ledger().cash - 500_000)


@pytest.mark.parametrize("filled", [8, 7])
async def test_lots_beyond_those_sized_are_the_operators(stage, filled):
    await working_entry(stage)
    replace_order(stage, 8, -1.00)
    stage.exchange.force_fill("successor", filled)
    await stage.ticks(4)
    theirs = {P100: 5 - filled, P95: filled - 5}
    assert stage.book.positions[1].holdings == {P100: -5, P95: 5} and stage.book.foreign == theirs
    assert not (stage.book.intents or stage.book.alerts or stage.working)
    del stage.exchange._match
    await stage.obey(Close(1))
    await stage.ticks(3)
    assert stage.held == stage.book.holdings == theirs


@pytest.mark.parametrize("already_cancelling", [False, True])
async def test_a_halt_cancels_the_successor_of_a_replaced_entry(stage, already_cancelling):
    await working_entry(stage)
    if already_cancelling:
        stage.line.fail("cancel")
        await stage.run(15)
        stage.line.mend()
    replace_order(stage, 5, -1.25)
    await stage.obey(Halt())
    await stage.ticks(1)
    assert not (stage.working or stage.book.intents)


async def test_only_as_many_longs_are_kept_as_a_foreign_short_needs(stage):
    await stage.open()
    stage.by_hand({P100: 1}, 5)
    stage.by_hand({option("P", 98): -1}, 2)
    await stage.ticks(6)
    assert stage.filled_closes() == [{P95: -3}] and "2 " + P95 in stage.book.alerts["cover/1"].text


async def test_a_call_that_the_operators_shares_cover_keeps_no_long_of_ours(stage):
    await stage.open(CALL_CREDIT)
    stage.by_hand({"XYZ": 1}, 500)
    stage.by_hand({option("C", 107): -1}, 5)
    stage.by_hand({C100: 1}, 5)
    await stage.ticks(6)
    # The practice exchange takes no shares as cover, so the sale is only asked for.
    assert (stage.closes[0].legs[0].symbol, stage.closes[0].quantity) == (C105, 5)
    assert "cover/1" not in stage.book.alerts


async def test_shares_that_cover_some_of_the_operators_calls_free_as_many_longs(stage):
    await stage.open(CALL_CREDIT)
    stage.by_hand({"XYZ": 1}, 300)
    stage.by_hand({C100: 1, option("C", 102): -1}, 5)
    await stage.ticks(6)
    assert stage.closes[0].quantity == 3 and "2 " + C105 in stage.book.alerts["cover/1"].text


async def test_a_kept_long_outlasts_a_flatten_and_the_expiry_sweep(stage):
    position = await stage.open()
    stage.by_hand({P100: 1, option("P", 98): -1}, 5)
    await stage.ticks(3)
    await stage.obey(Flatten())
    await stage.skip_to(EXPIRY, 15)
    await stage.ticks(3)
    assert position.holdings == {P95: 5} and not stage.closes and "cover/1" in stage.book.alerts


@pytest.mark.parametrize("ours_first", [0, 2], ids=["cut down", "the remainder, without the earlier fills"])
async def test_no_entry_order_follows_one_that_was_replaced(stage, ours_first):
    await working_entry(stage)
    if ours_first:
        stage.fill(ours_first)
    replace_order(stage, 3, -1.00)
    stage.exchange.force_fill("successor", 3)
    await stage.ticks(4)
    assert len(stage.sent) == 1 and stage.book.holdings == stage.held
