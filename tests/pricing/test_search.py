from dataclasses import replace
from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.pricing.chains import BULLISH, CHAIN, EXPIRY, PURSE, legs, lognormal_chain
from trdrbot.engine.pricing.distribution import fit_market
from trdrbot.engine.pricing.quotes import Board
from trdrbot.engine.risk import search, sieve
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
@pytest.mark.parametrize("purse", [PURSE, Purse(2e6, "mature", 0.9)], ids=["small", "large"])
def test_pruning_never_loses_the_leader(view, purse, monkeypatch):
    chain = lognormal_chain(np.arange(84.0, 118, 0.75), crash=0.05)
    pruned = weigh(chain, view, [], purse, search=True)
    monkeypatch.setattr(search, "sift", lambda first, last, *_: [sieve.pairs(first, last)])
    score = search.Estimator.score
    monkeypatch.setattr(search.Estimator, "score", lambda *given: score(*given[:-1], bar=-np.inf))
    assert pruned.candidates[0].legs == weigh(chain, view, [], purse, search=True).candidates[0].legs


@given(st.integers(0, 9999))
def test_the_sieve_keeps_exactly_the_pairs_that_pass(seed):
    random = np.random.default_rng(seed)
    lefts, rights = random.integers(0, 600, 2)
    first, last = np.sort(random.integers(0, rights + 1, lefts)), random.integers(0, rights + 1, lefts)
    sums = [(random.normal(size=lefts), random.normal(random.uniform(-3, 3), size=rights)) for _ in range(2)]
    product = random.normal(size=(4, lefts)), random.normal(size=(4, rights))
    places = np.arange(rights)
    wanted = (first[:, None] <= places) & (places < last[:, None]) & (product[0].T @ product[1] > 0)
    for x, y in sums:
        wanted &= x[:, None] + y > 0
    kept = np.zeros(wanted.shape, dtype=int)
    for batch in sieve.sift(first, last, sums, [product]):
        np.add.at(kept, batch, 1)
    assert np.array_equal(kept, wanted)


def test_every_structure_on_an_index_sized_chain_is_counted():
    strikes = np.arange(90.0, 110, 0.25)
    weighing = weigh(lognormal_chain(strikes), VIEWS[2], [], PURSE, search=True)
    one, two, three, four = (comb(strikes.size, taken) for taken in (1, 2, 3, 4))
    assert weighing.searched == 3 * one + 3 * two + 2 * three + 2 * four


def test_a_chain_of_20_000_contracts_is_searched_on_some_of_its_strikes():
    dense = lognormal_chain(np.arange(5000, 15_000) / 100)
    assert best_growth(dense, BULLISH, [], PURSE, True) >= 0.99 * best_growth(CHAIN, BULLISH, [], PURSE, True)


@given(st.sampled_from(["above", "below"]), st.floats(94, 106), st.floats(0.08, 0.2), st.floats(1e5, 5e6))
def test_a_directional_view_gets_no_idle_legs(kind, level, edge, equity):
    view = View(claim := Claim(kind, level), fit_market(CHAIN).probability(claim) + edge)
    found = weigh(CHAIN, view, [], Purse(equity), search=True).candidates
    board = Board(CHAIN)
    assert len(found) >= 2
    for each in found:
        assert not any(kind in each.name for kind in ("strangle", "straddle"))
        for leg in each.legs:
            assert board.bid[board.row(leg)] >= 0.05 or leg.ratio > 0


def test_a_search_that_overestimates_its_stake_tries_again(monkeypatch):
    view, purses = View(Claim("above", 108), 0.26), [Purse(equity) for equity in range(40_000, 90_000, 5000)]

    def total():
        return sum(best_growth(CHAIN, view, [], purse, search=True) for purse in purses)

    usual = total()
    monkeypatch.setattr(search, "_HAIRCUT", 1.3)
    retried = total()
    monkeypatch.setattr(search.Found, "fell_short", lambda *_: False)
    assert retried > total()
    assert retried >= 0.9 * usual


def test_more_legs_are_shown_only_where_they_earn_their_place():
    def kinds(view):
        found = weigh(CHAIN, view, [], Purse(2e6), search=True).candidates
        return {each.name.split()[-1] for each in found}

    assert kinds(BULLISH) == {"call", "spread"}
    assert kinds(VIEWS[2]) == {"butterfly", "condor"}
    assert {"straddle", "strangle"} <= kinds(VIEWS[3]) <= {"straddle", "strangle", "call", "put", "spread"}


def test_a_cent_saved_does_not_buy_a_leg_sold_in_the_money():
    chain = replace(CHAIN, bid=CHAIN.bid + 0.004 * ~CHAIN.is_call, ask=CHAIN.ask - 0.004 * ~CHAIN.is_call)
    for each in weigh(chain, BULLISH, [], PURSE, search=True).candidates:
        assert all(leg.strike <= 100 for leg in each.legs if leg.ratio < 0 and leg.right == "P")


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
    assert [each.proposed_by for each in weighing.candidates] == ["model"] * 2 + ["search"] * 3
    assert len({each.name.partition(" ")[2] for each in weighing.candidates[2:]}) == 3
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
