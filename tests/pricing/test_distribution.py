from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import lognorm

from tests.pricing.chains import CHAIN, NOW, VOL, YEARS, lognormal_chain, requoted
from trdrbot.engine.pricing.distribution import fit_market, under_view
from trdrbot.engine.terms.thesis import Claim, View

TRUTH = lognorm(VOL * YEARS**0.5, scale=100 * np.exp(-(VOL**2) * YEARS / 2))
MARKET = fit_market(CHAIN)
PRICES = np.linspace(1, 300, 60_000)
CLAIMS = [Claim("above", 103), Claim("below", 96), Claim("between", 95, 104), Claim("outside", 92, 109)]


def moments(distribution):
    mass = distribution.density(PRICES) * (PRICES[1] - PRICES[0])
    logs = np.log(PRICES)
    return mass.sum(), mass @ PRICES, (mass @ (logs - mass @ logs) ** 2 / YEARS) ** 0.5


def test_a_lognormal_chain_gives_back_its_distribution():
    assert (MARKET.forward, MARKET.implied_vol) == pytest.approx((100, VOL), rel=1e-4)
    assert MARKET.probability(Claim("between", 95, 104)) == pytest.approx(
        TRUTH.cdf(104) - TRUTH.cdf(95), abs=1e-4
    )
    for share in (0.02, 0.16, 0.5, 0.84, 0.98):
        assert MARKET.quantile(share) == pytest.approx(TRUTH.ppf(share), abs=0.02)
    np.testing.assert_allclose(MARKET.density(PRICES), TRUTH.pdf(PRICES), atol=3e-4)


def test_the_forward_and_discount_come_from_parity_and_not_the_spot():
    market = fit_market(replace(lognormal_chain(rate=0.05), spot=101.0))
    assert market.forward == pytest.approx(100 * np.exp(0.05 * YEARS), abs=0.005)
    assert market.discount == pytest.approx(np.exp(-0.05 * YEARS), abs=1e-4)


def test_skew_is_kept():
    chain = lognormal_chain(np.arange(60.0, 131), crash=0.1)
    market = fit_market(chain)
    fitted = market.option_values(chain.strike, chain.is_call)
    assert ((chain.bid <= fitted) & (fitted <= chain.ask)).all()
    assert 100 - market.quantile(0.01) > market.quantile(0.99) - 100


@pytest.mark.parametrize(
    "chain",
    [
        lognormal_chain([90, 95, 100, 105, 110], half_spread=0.08),
        lognormal_chain(np.arange(97, 103.5, 0.5), days=0),
        requoted(CHAIN, "C", 104, bid=4.0, ask=4.02),
        replace(CHAIN, ask=np.where(CHAIN.is_call, CHAIN.ask, np.nan)),
        lognormal_chain(np.linspace(20, 400, 10_000)),
    ],
    ids=["thin", "expiry day", "one bad quote", "calls only", "20,000 contracts"],
)
def test_awkward_chains_still_fit(chain):
    market = fit_market(chain)
    assert market.implied_vol == pytest.approx(VOL, abs=0.01)
    assert market.probability(Claim("above", 100)) == pytest.approx(0.49, abs=0.02)


JUMBLED = np.abs(CHAIN.bid + 1.5 * (CHAIN.strike % 2))


@pytest.mark.parametrize(
    ("chain", "reason"),
    [
        (lognormal_chain([95, 100, 105]), "too thin"),
        (lognormal_chain([]), "too thin"),
        (lognormal_chain(np.arange(104.0, 115)), "too thin"),
        (replace(CHAIN, at=NOW + 3600), "stale"),
        (replace(CHAIN, spot=50.0), "disagree with the spot"),
        (replace(CHAIN, spot=np.nan), "spot is unknown"),
        (replace(CHAIN, root="XYZ1"), "adjusted"),
        (replace(CHAIN, at=NOW + 40 * 86_400), "expired"),
        (replace(CHAIN, bid=JUMBLED, ask=JUMBLED + 0.02), "contradict"),
        (lognormal_chain(np.linspace(50, 150, 25_001)), "too large"),
    ],
)
def test_a_chain_that_cannot_be_fitted_is_refused(chain, reason):
    refusal = fit_market(chain)
    assert reason in refusal.reason
    assert refusal.would_flip


def test_row_order_and_stale_repeats_change_nothing():
    stale = replace(CHAIN, bid=CHAIN.bid + 1, ask=CHAIN.ask + 1, quoted_at=CHAIN.quoted_at - 60)
    order = np.random.default_rng(1).permutation(2 * CHAIN.strike.size)
    fields = ("strike", "is_call", "bid", "ask", "quoted_at")
    both = replace(CHAIN, **{f: np.append(getattr(stale, f), getattr(CHAIN, f))[order] for f in fields})
    assert np.array_equal(fit_market(both).weights, MARKET.weights)


@pytest.mark.parametrize("claim", CLAIMS, ids=str)
@pytest.mark.parametrize(("drift", "vol"), [(None, None), (0.03, 0.2)])
def test_a_view_gives_its_claim_its_probability(claim, drift, vol):
    thesis = under_view(MARKET, View(claim, 0.7, drift, vol))
    assert thesis.probability(claim) == pytest.approx(0.7)
    assert thesis.probability(claim.opposite()) == pytest.approx(0.3)
    assert moments(thesis)[0] == pytest.approx(1, abs=1e-3)
    assert thesis.probability(Claim("below", thesis.quantile(0.4))) == pytest.approx(0.4, abs=1e-4)


def test_drift_moves_the_mean_and_vol_the_width():
    assert moments(MARKET.moved(0.04, 0.45)) == pytest.approx((1, 104, 0.45), rel=2e-3)
