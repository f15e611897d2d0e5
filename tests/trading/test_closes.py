"""Closing orders that fill in part, stick, or are refused."""

import pytest
from msgspec.structs import replace

from tests.trading.market import EXPIRY, MONDAY
from tests.trading.stage import C100, C105, CALL_DEBIT, CONDOR, LONG_CALL, P95, P100, PUT_CREDIT
from trdrbot.engine.broker.port import OrderRejected
from trdrbot.engine.commands import CancelOrder, Close, Flatten
from trdrbot.engine.terms.market import Quote

FIVE = {P100: -5, P95: 5}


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


@pytest.mark.parametrize("ending", ["called off", "no bid"])
async def test_a_stuck_exit_that_ends_overnight_stops_barring_entries(stage, ending):
    position = await stage.open(LONG_CALL)
    stage.line.fail("submit", OrderRejected("not now"))
    await stage.obey(Close(position.id))
    await stage.ticks(2)
    await stage.skip_to(MONDAY, 16, 30)
    assert "exit/1" in stage.book.alerts
    if ending == "called off":
        await stage.obey(CancelOrder(position.id))
    stage.market.prices = {C100: (0.0, 0.05)}
    await stage.run(17.1 * 3600)
    assert "exit/1" not in stage.book.alerts


async def test_the_cut_off_alert_goes_with_the_last_short(stage):
    await stage.open()
    stage.line.fail("submit", OrderRejected("not now"))
    await stage.skip_to(EXPIRY, 15, 1)
    await stage.ticks(1)
    assert "expiry/1" in stage.book.alerts
    stage.line.mend()
    await stage.ticks(4)
    assert stage.held == {P95: 5} and not stage.book.alerts


@pytest.mark.parametrize("ask", [0.01, 0.03])
async def test_a_close_priced_off_a_bad_quote_that_fills_far_better_is_believed(stage, ask):
    position = await stage.open()
    stage.market.prices = {P100: (0.0, ask), P95: (0.0, 0.01)}
    stage.line.distort(
        "survey", lambda read: replace(read, quotes=read.quotes | {P100: Quote(1.0, 1.02, stage.clock.now())})
    )
    await stage.obey(Close(position.id))
    await stage.run(0)
    assert position.fills[-1].price == ask


@pytest.mark.parametrize(
    "prices",
    [{P100: (9.00, 12.00), P95: (4.00, 6.00)}, {P100: (2.00, 2.01), P95: (1.00, 1.00)}],
    ids=["at the ceiling", "a market one cent wide"],
)
async def test_an_order_is_never_cancelled_for_its_twin_and_the_walk_still_goes_on(stage, prices):
    position = await stage.open()
    stage.market.prices = prices
    stage.exchange._match = lambda order, now: None
    await stage.obey(Close(position.id))
    await stage.run(120)
    limits = [request.limit for request in stage.closes if len(request.legs) == 2]
    assert limits == sorted(set(limits)) and limits[-1] in (5.0, 1.27)


async def test_the_close_of_a_one_leg_position_goes_by_its_name(stage):
    position = await stage.open(LONG_CALL)
    await stage.obey(Close(position.id))
    await stage.ticks(3)
    assert not stage.held
    assert any(f"closed {position.lots} XYZ {position.name}" in line.text for line in stage.book.activity)
