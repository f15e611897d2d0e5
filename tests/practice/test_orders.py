from datetime import date

import pytest

from tests.practice.fixed import (
    C100,
    C105,
    CALL_CREDIT,
    FRIDAY,
    MONDAY,
    P95,
    P100,
    PUT_CREDIT,
    TUESDAY,
    FixedMarket,
    closing,
    exchange_at_ten,
    held,
    legs_of,
    opening,
    option,
)
from trdrbot.engine.broker.port import BrokerError, OrderRejected
from trdrbot.engine.broker.practice.rules import DuplicateId, Forbidden
from trdrbot.engine.terms.sessions import moment

PUT_DEBIT = {P100: 1, P95: -1}


@pytest.mark.parametrize(("ratios", "entry", "exit_"), [(PUT_CREDIT, -1.20, 1.40), (PUT_DEBIT, 1.40, -1.20)])
async def test_a_round_trip_fills_at_the_touch_and_costs_the_spread_and_fees(ratios, entry, exit_):
    exchange = exchange_at_ten()
    opened = await exchange.submit(opening(ratios, entry + 0.30, 2))
    assert (opened.state, opened.filled, opened.price) == ("filled", 2, entry)
    assert (await exchange.submit(closing(ratios, exit_, 2))).price == exit_
    survey = await exchange.survey((), ())
    assert survey.holdings == {}
    assert survey.account.cash == pytest.approx(100_000 - 40 - 0.40)
    assert [(a.kind, a.client_id) for a in await exchange.activities(MONDAY)] == 2 * [("fill", "in")] + 2 * [
        ("fill", "out")
    ]
    assert await exchange.activities(TUESDAY) == []


async def test_a_limit_at_mid_rests_until_the_market_reaches_it():
    exchange = exchange_at_ten()
    assert (await exchange.submit(opening(PUT_CREDIT, -1.30))).state == "working"
    assert exchange.account().buying_power == pytest.approx(100_000 - 370)
    exchange.market.prices[P100] = (2.15, 2.25)
    assert (await exchange.order("in")).price == -1.35
    assert await exchange.order("other") is None


@pytest.mark.parametrize(
    "bad", [{"stamped": moment(MONDAY, 9)}, {"prices": {P100: (2.5, 2.4), P95: (0.7, 0.8)}}]
)
async def test_stale_and_crossed_quotes_fill_nothing(bad):
    exchange = exchange_at_ten()
    await exchange.submit(opening(PUT_CREDIT, -1.30))
    exchange.market.prices[P100] = (2.15, 2.25)
    vars(exchange.market).update(bad)
    assert (await exchange.order("in")).state == "working"


async def test_a_day_order_dies_at_a_half_days_close():
    exchange, far = exchange_at_ten(), option("P", 95, expiry=date(2027, 12, 3))
    exchange.market.prices[far] = (1.0, 1.1)
    exchange.clock.at = moment(date(2027, 11, 26), 12, 59)
    await exchange.submit(opening({far: 1}, 1.0))
    exchange.market.prices[far] = (0.5, 0.6)
    exchange.clock.at += 60
    order = await exchange.order("in")
    assert (order.state, order.reason, order.filled) == ("cancelled", "expired", 0)
    with pytest.raises(OrderRejected, match="closed"):
        await exchange.submit(opening({far: 1}, 1.0, client_id="late"))


async def test_a_cancel_frees_buying_power_but_can_lose_to_a_fill():
    exchange = exchange_at_ten()
    await exchange.cancel((await exchange.submit(opening(PUT_CREDIT, -1.30))).id)
    assert (await exchange.order("in")).state == "cancelled"
    assert exchange.account().buying_power == 100_000
    second = await exchange.submit(opening(PUT_CREDIT, -1.30, client_id="again"))
    exchange.market.prices[P100] = (2.15, 2.25)
    await exchange.cancel(second.id)
    assert (await exchange.order("again")).state == "filled"
    with pytest.raises(BrokerError, match="not found"):
        await exchange.cancel("nothing")


async def test_a_repeated_client_id_is_not_a_rejection():
    exchange = exchange_at_ten()
    await exchange.submit(opening(PUT_CREDIT, -1.20))
    with pytest.raises(DuplicateId) as caught:
        await exchange.submit(opening(PUT_CREDIT, -1.20))
    assert not isinstance(caught.value, OrderRejected)
    assert held(exchange) == PUT_CREDIT


@pytest.mark.parametrize(("daily", "least", "most"), [(False, 25, 55), (True, 0, 0)])
def test_a_tenth_of_multi_lot_orders_fill_in_part_first(daily, least, most):
    market = FixedMarket()
    market.daily = daily
    exchange = exchange_at_ten(market, cash=1e7, partial_share=0.1)
    orders = [exchange.place(opening(PUT_CREDIT, -1.20, 5, f"tb-{n}")) for n in range(400)]
    assert least <= sum(0 < order.filled < 5 for order in orders) <= most
    exchange.clock.at += 60
    assert held(exchange) == {P100: -2000, P95: 2000}


async def test_the_price_of_a_partly_filled_order_is_the_average():
    exchange = exchange_at_ten()
    await exchange.submit(opening(PUT_CREDIT, -1.50, 4))
    exchange.force_fill("in", 1)
    exchange.market.prices[P100] = (2.40, 2.50)
    exchange.clock.at += 60
    assert (await exchange.order("in")).price == pytest.approx(-1.50)
    assert exchange.ledger().holdings[P100].average_price == pytest.approx(2.30)
    with pytest.raises(ValueError, match="resting"):
        exchange.force_fill("in", 1)


@pytest.mark.parametrize(
    ("request_", "why"),
    [
        (opening(PUT_CREDIT, -1.2, client_id=""), "client_order_id"),
        (opening(PUT_CREDIT, -1.2, 0), "quantity"),
        (opening({}, 1.0), "legs"),
        (opening({option("C", k): 1 for k in range(100, 105)}, 1.0), "legs"),
        (opening({P100: -2, P95: 2}, -2.4), "lowest terms"),
        (opening({P100: 0, P95: 1}, 1.0), "non-zero"),
        (opening({P100: 1, "XYZ": 1}, 1.0), "one underlying"),
        (opening({P100: 1, option("P", 95, "ABC"): 1}, 1.0), "one underlying"),
        (opening(PUT_CREDIT, float("nan")), "out of range"),
        (opening(PUT_CREDIT, -1.205), "multiple of 0.01"),
        (opening({C100: 1}, 3.21), "multiple of 0.05"),
        (opening({C100: 1}, -3.20), "positive to buy"),
        (opening({option("P", 95, expiry=date(2026, 12, 31)): 1}, 1.0), "expired"),
        (opening({option("P", 96): 1}, 1.0), "not tradable"),
        (closing(PUT_CREDIT, 1.4), "intent mismatch"),
        (opening({C100: -1}, -3.0), "uncovered"),
        (opening({P100: -2, P95: 1}, -3.0), "uncovered"),
        (opening({P100: -1, C105: 1}, -1.0), "uncovered"),
        (opening({"XYZ": -1}, -101.0), "uncovered"),
        (opening({"XYZ": 1}, 101.0, 1000), "buying power"),
    ],
)
def test_a_bad_order_is_rejected_and_leaves_no_trace(request_, why):
    exchange = exchange_at_ten()
    before = exchange.save()
    with pytest.raises(OrderRejected, match=why):
        exchange.place(request_)
    assert exchange.save() == before


@pytest.mark.parametrize(
    ("request_", "why"),
    [
        (opening({P95: -1, P100: 1}, 1.4, client_id="x"), "intent mismatch"),
        (closing(PUT_CREDIT, 1.4, 3), "intent mismatch"),
        (closing(PUT_DEBIT, -1.2), "intent mismatch"),
        (closing({P95: 1}, -0.7), "uncovered"),
    ],
)
def test_no_order_reverses_a_holding_or_uncovers_a_short(request_, why):
    exchange = exchange_at_ten()
    exchange.place(opening(PUT_CREDIT, -1.20, 2))
    with pytest.raises(OrderRejected, match=why):
        exchange.place(request_)


def test_a_resting_close_reserves_the_position():
    exchange = exchange_at_ten()
    exchange.place(opening(PUT_CREDIT, -1.20, 2))
    first = exchange.place(closing(PUT_CREDIT, 1.10, 2))
    with pytest.raises(Forbidden, match="held for an open order"):
        exchange.place(closing(PUT_CREDIT, 1.40, 1, "second"))
    with pytest.raises(Forbidden, match="wash"):
        exchange.place(opening(PUT_CREDIT, -1.20, 1, "more"))
    exchange.cancel_now(first.id)
    assert exchange.place(closing(PUT_CREDIT, 1.40, 2, "second")).state == "filled"


def test_two_resting_sales_cannot_share_one_spare_long():
    exchange = exchange_at_ten()
    exchange.place(opening({P100: -1, P95: 2}, 0.0))
    exchange.place(closing({P95: 1}, -0.90))
    with pytest.raises(Forbidden, match="uncovered"):
        exchange.place(closing({P95: 1}, -0.90, client_id="second"))


def test_a_condor_is_margined_on_its_worse_side_and_exits_need_no_buying_power():
    exchange = exchange_at_ten(cash=380.10)
    with pytest.raises(Forbidden, match="buying power"):
        exchange.place(opening(PUT_CREDIT, -1.19))
    exchange.place(opening(PUT_CREDIT, -1.20))
    assert exchange.account().buying_power == 0
    exchange.deposit(0.10)
    exchange.place(opening(CALL_CREDIT, -2.00, client_id="calls"))
    assert exchange.account().buying_power == pytest.approx(200)
    exchange.deposit(-700)
    assert exchange.place(closing(PUT_CREDIT | CALL_CREDIT, 3.70)).state == "filled"


def test_late_on_expiry_day_only_exits_pass():
    exchange = exchange_at_ten()
    exchange.place(opening(PUT_CREDIT, -1.20))
    exchange.clock.at = moment(FRIDAY, 15, 15)
    with pytest.raises(OrderRejected, match="too soon"):
        exchange.place(opening(CALL_CREDIT, -2.0, client_id="late"))
    exchange.market.prices[P95] = (0.0, 0.01)
    assert exchange.place(closing(PUT_CREDIT, 2.10)).state == "filled"


async def test_equity_is_at_mid_and_keeps_the_last_mark_without_a_sane_quote():
    exchange = exchange_at_ten(fee_usd=0)
    exchange.place(opening(CALL_CREDIT, -2.00))
    assert (await exchange.survey((), ())).account.equity == pytest.approx(99_985)
    del exchange.market.prices[C100]
    exchange.market.prices[C105] = (0.0, 0.0)
    survey = await exchange.survey([C100, C105], ["XYZ", "ABC"])
    assert survey.account.equity == pytest.approx(99_985)
    assert (list(survey.quotes), list(survey.spots)) == ([C105], ["XYZ"])


async def test_a_close_by_hand_is_booked_and_cancels_the_resting_close():
    exchange = exchange_at_ten()
    exchange.place(opening(PUT_CREDIT, -1.20))
    exchange.place(closing(PUT_CREDIT, 1.10))
    by_hand = exchange.trade_by_hand(legs_of(PUT_DEBIT), 1, (0.50, 0.10))
    exchange.market.prices[P100] = (1.0, 1.1)
    assert held(exchange) == {}
    assert (await exchange.order("out")).state == "cancelled"
    assert (await exchange.order(by_hand.request.client_id)).price == 0.40
    with pytest.raises(ValueError, match="no live quote"):
        exchange.trade_by_hand(legs_of({option("P", 1): 1}), 1)


@pytest.mark.parametrize(("ratio", "limit", "sent"), [(1, 3.01, 3.05), (1, 2.91, 2.91), (-1, -3.29, -3.25)])
async def test_submit_rounds_one_option_to_its_tick_on_the_marketable_side(ratio, limit, sent):
    exchange = exchange_at_ten()
    exchange.trade_by_hand(legs_of({C100: 1}), 1)
    await exchange.submit(
        opening({C100: 1}, limit) if ratio > 0 else closing({C100: 1}, limit, client_id="in")
    )
    assert exchange.ledger().orders["in"].request.limit == sent


async def test_transfers_are_signed_and_dated():
    exchange = exchange_at_ten()
    exchange.deposit(5000)
    exchange.clock.at += 86_400
    exchange.deposit(-1200)
    assert [usd for _, usd in await exchange.transfers(MONDAY)] == [5000, -1200]
    assert [usd for _, usd in await exchange.transfers(TUESDAY)] == [-1200]
