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
    closing,
    exchange_at_ten,
    held,
    opening,
    option,
)
from trdrbot.engine.terms.market import CorporateAction
from trdrbot.engine.terms.sessions import moment

NEXT_WEEK = moment(date(2027, 1, 11), 10)


def holding(ratios, limit, quantity=1, **options):
    exchange = exchange_at_ten(fee_usd=0, **options)
    exchange.place(opening(ratios, limit, quantity))
    return exchange


@pytest.mark.parametrize(
    ("close", "shares", "cash", "kinds"),
    [
        (100.00, {}, 100_200, ["expiry", "expiry"]),
        (100.01, {"XYZ": -100}, 110_200, ["assignment", "delivery", "expiry"]),
        (110.00, {}, 99_700, ["assignment", "delivery", "exercise", "delivery"]),
    ],
)
async def test_expiry_turns_what_is_in_the_money_into_shares(close, shares, cash, kinds):
    exchange = holding(CALL_CREDIT, -2.00)
    exchange.market.closes["XYZ", FRIDAY] = close
    exchange.clock.at = moment(FRIDAY, 15, 59)
    assert held(exchange) == CALL_CREDIT
    exchange.clock.at = NEXT_WEEK
    assert (held(exchange), exchange.account().cash) == (shares, cash)
    assert [(a.kind, a.day) for a in await exchange.activities(FRIDAY)] == [(kind, FRIDAY) for kind in kinds]


async def test_an_index_settles_in_cash_and_waits_for_a_close_it_does_not_know():
    exchange, short, long = exchange_at_ten(fee_usd=0), option("P", 3000, "SPXW"), option("P", 2950, "SPXW")
    exchange.market.prices |= {short: (20.0, 21.0), long: (9.0, 10.0)}
    exchange.place(opening({short: -1, long: 1}, -10.0))
    exchange.clock.at = NEXT_WEEK
    assert held(exchange) == {short: -1, long: 1}
    exchange.market.closes["SPX", FRIDAY] = 2980.5
    assert (held(exchange), exchange.account().cash) == ({}, 100_000 + 1000 - 1950)
    rows = await exchange.activities(FRIDAY)
    assert [(a.kind, a.quantity, a.price) for a in rows] == [("assignment", 1, 19.5), ("expiry", -1, 0.0)]


@pytest.mark.parametrize(("dividend", "assigned"), [(0.90, True), (0.05, False)])
def test_a_short_call_is_assigned_when_the_dividend_beats_its_time_value(dividend, assigned):
    exchange = holding(CALL_CREDIT, -2.00, 3)
    exchange.market.spots["XYZ"] = 103.0
    exchange.market.actions = [CorporateAction("dividend", "XYZ", TUESDAY, dividend)]
    exchange.clock.at = moment(TUESDAY, 10)
    assert held(exchange) == ({C105: 3, "XYZ": -300} if assigned else {C100: -3, C105: 3})
    assert exchange.account().cash == 100_600 + assigned * (30_000 - 270)


@pytest.mark.parametrize(("quote", "least", "most"), [((9.95, 10.05), 8, 32), ((10.4, 10.6), 0, 0)])
def test_a_deep_short_with_no_time_value_is_assigned_on_some_nights(quote, least, most):
    assigned = 0
    for seed in range(100):
        exchange = holding(PUT_CREDIT, -1.20, seed=seed)
        exchange.market.spots["XYZ"], exchange.market.prices[P100] = 90.0, quote
        exchange.clock.at = moment(TUESDAY, 10)
        assigned += held(exchange) == {P95: 1, "XYZ": 100}
    assert least <= assigned <= most


def test_a_partly_assigned_spread_unwinds_in_the_safe_order():
    exchange = holding(PUT_CREDIT, -1.20, 5)
    with pytest.raises(ValueError, match="not short"):
        exchange.assign(P100, 6)
    exchange.assign(P100, 2)
    assert held(exchange) == {P100: -3, P95: 5, "XYZ": 200}
    exchange.place(closing(PUT_CREDIT, 1.40, 3))
    exchange.place(closing({"XYZ": 1}, -100.99, 200, "shares"))
    exchange.place(closing({P95: 1}, -0.70, 2, "rest"))
    assert (held(exchange), exchange.account().cash) == ({}, 100_000 + 600 - 420 + 200 + 140)


def test_short_shares_tie_up_their_proceeds_and_half_again():
    exchange = holding(CALL_CREDIT, -2.00)
    exchange.assign(C100, 1)
    assert exchange.account().buying_power == 110_200 - 15_000


def test_an_announced_split_renames_contracts_and_keeps_their_value():
    exchange = holding(CALL_CREDIT, -2.00)
    equity = exchange.account().equity
    exchange.market.actions = [CorporateAction("split", "XYZ", TUESDAY, 4)]
    exchange.clock.at = moment(TUESDAY, 10)
    assert held(exchange) == {option("C", 25): -4, option("C", 26.25): 4}
    assert exchange.account().equity == pytest.approx(equity)


def test_an_odd_split_leaves_adjusted_contracts_that_are_never_settled_by_guesswork():
    exchange = holding({C100: 1}, 3.20)
    exchange.place(opening({"XYZ": 1}, 101.0, 5, "shares"))
    cash = exchange.account().cash
    exchange.split("XYZ", 1.5)
    exchange.market.closes["XYZ1", FRIDAY] = 120.0
    exchange.clock.at = NEXT_WEEK
    assert held(exchange) == {option("C", 100, "XYZ1"): 1, "XYZ": 7}
    assert exchange.account().cash == pytest.approx(cash + 0.5 * 101 / 1.5)


async def test_old_orders_are_forgotten_but_not_before_they_could_be_read():
    exchange = holding(PUT_CREDIT, -1.20)
    exchange.market.closes["XYZ", FRIDAY] = 101.0
    exchange.clock.at = moment(date(2027, 3, 1), 10)
    assert len(await exchange.activities(MONDAY)) == 4
    exchange.clock.at = moment(date(2027, 3, 2), 10)
    assert await exchange.activities(MONDAY) == []
    assert await exchange.order("in") is None
