"""Every expiry of 2 to 45 days in the vendor data."""

import numpy as np
import pytest
from scipy.optimize import linprog

from tests.vendor.samples import chains_in
from trdrbot.engine.pricing.distribution import fit_market
from trdrbot.engine.pricing.mixture import Distribution
from trdrbot.engine.pricing.quotes import Board
from trdrbot.engine.risk.weighing import weigh
from trdrbot.engine.terms.candidates import Purse
from trdrbot.engine.terms.sessions import day_of
from trdrbot.engine.terms.thesis import Claim, View

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["spx_2019_cboe", "spxw_2018_volmageddon", "yum_2017_2018"])
def fits(request, vendor_data):
    chains = [
        chain
        for chain in chains_in(vendor_data / request.param)
        if 2 <= (chain.expiry - day_of(chain.at)).days <= 45
    ]
    fitted = [(chain, market) for chain in chains if isinstance(market := fit_market(chain), Distribution)]
    assert len(fitted) > 0.95 * len(chains) > 0
    return fitted


def can_all_be_repriced(board, rows, market):
    """Whether any distribution at all with this forward prices every row inside its quote."""
    closes = np.unique([0, *board.strike[rows], 3 * board.strike[rows].max()])
    beyond = (closes - board.strike[rows, None]) * np.where(board.is_call[rows, None], 1, -1)
    values = market.discount * np.maximum(beyond, 0)
    bounds = np.vstack((values, -values)), np.append(board.ask[rows], -board.bid[rows])
    return linprog(0 * closes, *bounds, [closes**0, closes], [1, market.forward]).success


def test_quotes_reprice_inside_bid_and_ask_unless_they_contradict_one_another(fits):
    short = 0
    for chain, market in fits:
        board = Board(chain)
        rows = np.flatnonzero(board.sound & (board.is_call == (board.strike >= market.forward)))
        value = market.discount * market.option_values(board.strike[rows], board.is_call[rows])
        if np.mean((board.bid[rows] - 1e-9 <= value) & (value <= board.ask[rows] + 1e-9)) < 0.98:
            short += 1
            assert not can_all_be_repriced(board, rows, market), (day_of(chain.at), chain.expiry)
    assert short <= 0.002 * len(fits)


def test_no_view_sizes_nothing(fits):
    for number, (chain, market) in enumerate(fits):
        band = market.quantile(0.25), market.quantile(0.75)
        claim = (
            Claim("above", band[1]),
            Claim("below", band[0]),
            Claim("between", *band),
            Claim("outside", *band),
        )[number % 4]
        weighing = weigh(chain, View(claim, None), [], Purse(1e7, "mature", 1.0), search=True, fee_usd=0)
        assert weighing.winner is None
        assert all(each.market.ev <= 0 for each in weighing.candidates)
