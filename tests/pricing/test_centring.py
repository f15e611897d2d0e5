from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.pricing.chains import CHAIN, NOW, lognormal_chain
from trdrbot.engine.pricing.centring import centred, odds_to_beat
from trdrbot.engine.pricing.distribution import fit_market
from trdrbot.engine.pricing.quotes import Board
from trdrbot.engine.terms.market import Spot
from trdrbot.engine.terms.thesis import Claim

CLAIM = Claim("above", 101)
MARKET = fit_market(CHAIN)


def true_odds(spot):
    return fit_market(lognormal_chain(spot=spot)).probability(CLAIM)


def held_to(probability, chain, spot):
    return odds_to_beat(CLAIM, probability, MARKET, centred(Board(chain), MARKET, Spot(spot, NOW)))


@given(st.floats(98, 102), st.sampled_from([{"feed": "indicative"}, {"quoted_at": CHAIN.quoted_at - 600}]))
def test_seeing_the_spot_before_the_quotes_is_no_edge(spot, lag):
    truth = true_odds(spot)
    assert held_to(truth, replace(CHAIN, **lag), spot) == pytest.approx(truth, abs=5e-4)


@given(st.floats(98, 102), st.sampled_from(["indicative", "recorded"]))
def test_repeating_the_quotes_is_no_edge_when_the_spot_is_wrong(spot, feed):
    truth = MARKET.probability(CLAIM)
    assert held_to(truth, replace(CHAIN, feed=feed), spot) == truth


def test_fresh_quotes_are_moved_only_by_what_carry_cannot_explain():
    assert held_to(0.7, CHAIN, 100.3) == MARKET.probability(CLAIM)
    assert true_odds(101) < held_to(0.7, CHAIN, 102) < true_odds(102)


def test_interest_and_a_known_dividend_are_not_lag():
    board = Board(chain := replace(lognormal_chain(rate=0.05), feed="indicative"))
    market = fit_market(chain)
    assert centred(board, market, Spot(101, NOW), 1.0).forward == pytest.approx(market.forward, abs=0.02)
