import numpy as np
import pytest
import QuantLib as ql
from hypothesis import given
from hypothesis import strategies as st

from trdrbot.engine.pricing import black

SPOT, RATE, YIELD = 100.0, 0.04, 0.015


def calculator(is_call, strike, years, vol):
    kind = ql.Option.Call if is_call else ql.Option.Put
    forward = SPOT * np.exp((RATE - YIELD) * years)
    return ql.BlackCalculator(
        ql.PlainVanillaPayoff(kind, strike), forward, vol * years**0.5, np.exp(-RATE * years)
    )


@pytest.mark.parametrize("years", [5 / 525_600, 1 / 365, 30 / 365, 2.0])
@pytest.mark.parametrize("vol", [0.05, 0.3, 1.5])
def test_prices_vols_and_greeks_agree_with_quantlib(years, vol):
    strike = np.tile(SPOT * np.exp(np.linspace(-3, 3, 13) * vol * years**0.5), 2)
    is_call = np.repeat([True, False], 13)
    theirs = np.array(
        [
            (
                c.value(),
                c.delta(SPOT),
                c.gamma(SPOT),
                c.thetaPerDay(SPOT, years),
                c.vega(years) / 100,
                c.rho(years) / 100,
            )
            for c in (calculator(*each, years, vol) for each in zip(is_call.tolist(), strike, strict=True))
        ]
    ).T
    terms = (is_call, SPOT, strike, years)
    ours = (black.price(*terms, vol, RATE, YIELD), *black.greeks(*terms, vol, RATE, YIELD))
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-9)
    np.testing.assert_allclose(black.implied_vol(*terms, theirs[0], RATE, YIELD), vol, rtol=1e-7)


@given(st.floats(1e-4, 6), st.floats(-12, 12))
def test_implied_vol_inverts_the_price_far_into_the_wings(width, score):
    strike = SPOT * np.exp(score * width)
    premium = black.price(strike >= SPOT, SPOT, strike, 1.0, width)
    assert black.implied_vol(strike >= SPOT, SPOT, strike, 1.0, premium) == pytest.approx(width, rel=1e-7)


@pytest.mark.parametrize("premium", [np.nan, -1.0, 0.0, 9.0, 10.0, 100.0, np.inf])
def test_a_premium_that_no_vol_gives_is_unknown(premium):
    vols = black.implied_vol(True, SPOT, 90.0, 0.1, np.array([premium, 11.0]))
    assert np.isnan(vols[0])
    assert vols[1] > 0
