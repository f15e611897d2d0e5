import numpy as np
import pytest
from scipy.stats import norm

from tests.pricing.chains import BULLISH, CHAIN, VOL, YEARS, candidate, legs, requoted
from trdrbot.engine.pricing.distribution import fit_market
from trdrbot.engine.pricing.payoff import payoff
from trdrbot.engine.pricing.tables import Side, figures, tabulate
from trdrbot.engine.terms.thesis import Claim, View

SCORES = norm.ppf((np.arange(200_000) + 0.5) / 200_000)
STRUCTURES = [
    "+1 C 102",
    "+1 C 100, -1 C 105",
    "-1 P 100, +1 P 95",
    "+1 C 100, +1 P 100",
    "-1 C 100, +2 C 105",
    "+1 P 90, -2 P 100, +1 P 105",
    "+1 P 88, -1 P 95, -1 C 105, +1 C 110",
]


def integrated(text, cost, view=None):
    """By equal-probability slices of the lognormal, with none of the product's distribution code."""
    width = ((view and view.vol) or VOL) * YEARS**0.5
    closes = 100 * (1 + ((view and view.drift) or 0)) * np.exp(width * SCORES - width**2 / 2)
    weight = np.ones(closes.size)
    if view:
        held = closes > view.claim.level
        weight = np.where(held, view.probability / held.mean(), (1 - view.probability) / (1 - held.mean()))
    pnl = payoff(legs(text), cost, closes)
    wins = pnl > 0
    parts = (wins, weight), (pnl, weight), (pnl[wins], weight[wins]), (-pnl[~wins], weight[~wins])
    return [np.average(values, weights=weights) for values, weights in parts]


@pytest.mark.parametrize("text", STRUCTURES)
@pytest.mark.parametrize(
    "view", [BULLISH, View(Claim("above", 103), 0.2), View(Claim("above", 98), 0.7, 0.02, 0.24)]
)
def test_models_agree_with_independent_integration(text, view):
    priced = candidate(text, view, fee_usd=0.65)
    contracts = sum(abs(leg.ratio) for leg in priced.legs)
    cost = priced.facts.net_debit + contracts * (1.00 + 2 * 0.65)
    for odds, expected in (
        (priced.thesis, integrated(text, cost, view)),
        (priced.market, integrated(text, cost)),
    ):
        assert odds.p_profit == pytest.approx(expected[0], abs=3e-4)
        assert (odds.ev, odds.mean_win, odds.mean_loss) == pytest.approx(expected[1:], rel=1e-3, abs=0.15)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("top", [1.7, 6.0])
def test_the_search_tables_agree_with_independent_integration(sign, top):
    text = f"{sign} P 88, {-sign} P 95, {-sign} C 105, {sign} C 110"
    left, right = Side(np.array([95.0]), np.array([7.0])), Side(np.array([-105.0]), np.array([5.0]))
    p, gain, loss = figures(tabulate(fit_market(CHAIN), 50, 160), left, right, np.array([top]), sign)
    expected = integrated(text, -sign * top * 100)
    assert p[0] == pytest.approx(expected[0], abs=1e-3)
    assert 100 * np.array([gain - loss, gain / p, loss / (1 - p)]).ravel() == pytest.approx(
        expected[1:], abs=1
    )


def test_a_leg_quoted_under_its_fitted_value_is_charged_the_fitted_value():
    cheap = candidate(
        "+1 C 104", View(Claim("above", 103), None), requoted(CHAIN, "C", 104, bid=1.0, ask=1.02)
    )
    assert cheap.facts.net_debit == 102
    assert cheap.market.ev < 0
    assert cheap.refused.gate == "edge"


def test_past_returns_give_a_second_opinion_only_when_there_are_enough():
    rising = 50 * 1.003 ** np.arange(200)
    spread = "+1 C 100, -1 C 105"
    assert candidate(spread, history=rising).history_p_profit == 1
    assert candidate(spread, history=rising[::-1]).history_p_profit == 0
    assert candidate(spread, history=[*rising, 0.0, np.nan]).history_p_profit == 1
    assert candidate(spread, history=rising[:70]).history_p_profit is None
