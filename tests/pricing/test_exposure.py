from datetime import date, timedelta

import numpy as np
import pytest

from tests.pricing.chains import EXPIRY, NOW, VOL, YEARS
from trdrbot.engine.pricing import black
from trdrbot.engine.pricing.exposure import (
    Exposure,
    Greeks,
    beta,
    book_greeks,
    pnl_before_expiry,
    position_greeks,
)
from trdrbot.engine.terms.market import Bar, Quote
from trdrbot.engine.terms.sessions import DAY_S, moment

LOW, HIGH = "XYZ270219C00100000", "XYZ270219C00105000"
MIDS = {
    LOW: float(black.price(True, 100, 100, YEARS, VOL)),
    HIGH: float(black.price(True, 100, 105, YEARS, 0.27)),
}
QUOTES = {symbol: Quote(mid - 0.02, mid + 0.02, NOW) for symbol, mid in MIDS.items()}
HELD = {LOW: 3, HIGH: -3, "XYZ": -50}
COST = 300 * (MIDS[LOW] - MIDS[HIGH]) - 5000


def pnl(prices, times):
    return pnl_before_expiry(HELD, QUOTES, 100.0, NOW, cost_usd=COST, prices=prices, times=times)


def test_greeks_are_the_slopes_of_the_pnl():
    greeks = position_greeks(HELD, QUOTES, 100.0, NOW)
    (down, flat, up), (_, later, _) = pnl([99.9, 100, 100.1], [NOW, NOW + DAY_S / 100])
    assert flat == pytest.approx(0, abs=1e-6)
    slopes = (up - down) / 0.2, (up + down) / 0.01, later * 100
    assert (greeks.delta, greeks.gamma, greeks.theta) == pytest.approx(slopes, rel=2e-3)


def test_pnl_reaches_the_payoff_at_expiry():
    expected = np.array([0 - 4500, 900 - 5150, 1500 - 5500]) - COST
    np.testing.assert_allclose(pnl([90, 103, 110], [moment(EXPIRY, 16)])[0], expected, atol=0.01)


def test_on_expiry_day_an_option_with_no_time_value_moves_as_stock():
    at = moment(EXPIRY, 15, 59)
    quotes = {LOW: Quote(3.9, 4.0, at), HIGH: Quote(0.0, 0.01, at)}
    assert position_greeks({LOW: 1, HIGH: -1}, quotes, 104.0, at).delta == pytest.approx(100, abs=3)
    assert position_greeks({"XYZ": 7}, {}, 104.0, at) == Greeks(7, 0, 0, 0, 0)


@pytest.mark.parametrize(
    "quote", [None, Quote(2, 1, NOW), Quote(0, 0, NOW), Quote(np.nan, 1, NOW), Quote(150, 151, NOW)]
)
def test_one_unpriceable_leg_makes_the_position_unknown(quote):
    assert position_greeks(HELD, {LOW: QUOTES[LOW]} | ({HIGH: quote} if quote else {}), 100.0, NOW) is None


def test_an_unknown_spot_or_an_adjusted_contract_has_no_greeks():
    assert position_greeks(HELD, QUOTES, np.nan, NOW) is None
    assert (
        position_greeks({"XYZ1270219C00100000": 1}, {"XYZ1270219C00100000": QUOTES[LOW]}, 100.0, NOW) is None
    )


def test_beta_aligns_by_date_and_not_by_position():
    logs = np.random.default_rng(3).normal(0, 0.01, 80).cumsum()
    index, stock = (
        [Bar(date(2026, 1, 1) + timedelta(n), float(np.exp(k * x))) for n, x in enumerate(logs)]
        for k in (1, 1.5)
    )
    assert beta(stock[5:30] + stock[33:], index[:-7]) == pytest.approx(1.5)
    assert beta(stock[:30], index[25:]) is None
    assert beta(stock, [Bar(bar.day, 1.0) for bar in index]) is None


def test_the_book_adds_dollars_and_never_hides_an_unknown():
    long, short = (
        Exposure(Greeks(50, 2, -3, 10, 1), 100.0, 1.5),
        Exposure(Greeks(-10, 0, 1, -4, 0), 200.0, 0.5),
    )
    book = book_greeks([long, short])
    assert (book.delta_usd, book.beta_delta_usd, book.gamma_usd, book.theta, book.vega) == (
        3000,
        6500,
        200,
        -2,
        6,
    )
    assert book_greeks([Exposure(short.greeks, 200.0, None), long]).beta_delta_usd is None
    assert book_greeks([long, Exposure(None, 200.0, 1.0)]) is None
