from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.pricing.chains import BULLISH, CHAIN, EXPIRY, PURSE, legs, lognormal_chain
from trdrbot.engine.pricing.distribution import fit_market
from trdrbot.engine.pricing.outlook import outlook_of
from trdrbot.engine.pricing.quotes import Board
from trdrbot.engine.risk.search import search_chain
from trdrbot.engine.risk.weighing import weigh
from trdrbot.engine.terms.candidates import Purse
from trdrbot.engine.terms.contracts import Leg
from trdrbot.engine.terms.thesis import Claim, View

VIEWS = [
    BULLISH,
    View(Claim("below", 97), 0.5),
    View(Claim("between", 95, 105), 0.6),
    View(Claim("outside", 94, 106), 0.7),
    View(Claim("between", 102, 112), 0.45, 0.03, 0.25),
]


def best_growth(chain, view, proposals, purse, search=False):
    weighing = weigh(chain, view, proposals, purse, search=search)
    return weighing.candidates[weighing.winner].sizing.growth


def every_structure(strikes):
    def built(*parts):
        return tuple(Leg(ratio, right, strike, EXPIRY) for ratio, right, strike in parts)

    for right in "CP":
        yield from (built((1, right, a)) for a in strikes)
    yield from (built((1, "P", a), (1, "C", b)) for a in strikes for b in strikes if a <= b)
    for s in (1, -1):
        for right in "CP":
            yield from (built((s, right, a), (-s, right, b)) for a, b in combinations(strikes, 2))
            yield from (
                built((s, right, a), (-2 * s, right, b), (s, right, c))
                for a, b, c in combinations(strikes, 3)
            )
        wings = [(a, b, b, c) for a, b, c in combinations(strikes, 3)] + list(combinations(strikes, 4))
        yield from (built((s, "P", a), (-s, "P", b), (-s, "C", c), (s, "C", d)) for a, b, c, d in wings)


@pytest.mark.parametrize("view", VIEWS, ids=lambda view: str(view.claim))
def test_the_search_matches_pricing_every_structure_exactly(view):
    strikes = np.arange(86.0, 119, 4).tolist()
    chain, purse = lognormal_chain(strikes, crash=0.05), Purse(2e6)
    exact = best_growth(chain, view, list(every_structure(strikes)), purse)
    assert best_growth(chain, view, [], purse, search=True) >= 0.97 * exact


@pytest.mark.parametrize("view", VIEWS[2:], ids=lambda view: str(view.claim))
def test_thinning_and_refining_loses_little_to_a_full_sweep(view):
    outlook, purse = outlook_of(Board(CHAIN), fit_market(CHAIN), view, 0.0005), Purse(2e6)
    (thinned, few), (full, many) = (search_chain(outlook, purse, swept_strikes=count) for count in (12, 99))
    assert few < many / 10
    assert best_growth(CHAIN, view, thinned, purse) >= 0.95 * best_growth(CHAIN, view, full, purse)


@given(st.floats(0, 0.2), st.floats(0, 0.06), st.floats(0, 0.08), st.integers(0, 99), st.sampled_from(VIEWS))
def test_no_view_finds_no_edge_however_noisy_the_quotes(crash, half_spread, rate, seed, view):
    chain = lognormal_chain(np.arange(80.0, 122, 2), crash=crash, half_spread=half_spread, rate=rate)
    noise = np.random.default_rng(seed).normal(0, half_spread, chain.bid.size)
    chain.bid[:], chain.ask[:] = chain.bid + noise, chain.ask + noise
    weighing = weigh(chain, View(view.claim, None), [], Purse(1e7, "mature", 1.0), search=True, fee_usd=0)
    assert weighing.winner is None
    assert weighing.refused.would_flip
    assert all(each.market.ev < 1e-6 for each in weighing.candidates)


def test_proposals_lead_in_order_and_the_search_adds_other_kinds():
    proposals = [legs("-1 C 105"), legs("+1 C 100, -1 C 105")]
    weighing = weigh(CHAIN, BULLISH, proposals, PURSE, search=True)
    assert [each.legs for each in weighing.candidates[:2]] == proposals
    assert [each.proposed_by for each in weighing.candidates] == ["model"] * 2 + ["search"] * 4
    assert len({each.name.partition(" ")[2] for each in weighing.candidates[2:]}) == 4
    growths = [each.sizing.growth for each in weighing.candidates if each.contracts]
    assert weighing.candidates[weighing.winner].sizing.growth == max(growths)
    assert weighing == weigh(CHAIN, BULLISH, proposals, PURSE, search=True)


def test_a_find_that_was_already_proposed_is_listed_once():
    found = weigh(CHAIN, BULLISH, [], PURSE, search=True).candidates
    again = weigh(CHAIN, BULLISH, [found[0].legs[::-1]], PURSE, search=True).candidates
    assert [each.name for each in again] == [each.name for each in found]


def test_held_contracts_are_skipped_by_the_search_and_refuse_a_proposal():
    first = weigh(CHAIN, BULLISH, [], PURSE, search=True)
    held = first.candidates[first.winner].legs
    avoid = {"XYZ", *(leg.contract("XYZ").symbol for leg in held)}
    proposed, *found = weigh(CHAIN, BULLISH, [held], PURSE, search=True, avoid=avoid).candidates
    assert proposed.refused.gate == "overlap"
    assert all(each.contracts for each in found)
    assert not avoid & {leg.contract("XYZ").symbol for each in found for leg in each.legs}


def test_a_search_with_nothing_to_use_says_so():
    everything = {
        Leg(1, right, strike, EXPIRY).contract("XYZ").symbol for right in "CP" for strike in CHAIN.strike
    }
    assert weigh(CHAIN, BULLISH, [], PURSE, search=True, avoid=everything).refused.gate == "faithful"
    assert weigh(CHAIN, BULLISH, [], PURSE, search=False).refused.gate == "candidates"
