import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from msgspec.structs import replace as changed

from tests.pricing.chains import BULLISH, CHAIN, NOW, PURSE, candidate, legs, lognormal_chain, requoted
from trdrbot.engine.pricing.distribution import fit_market, under_view
from trdrbot.engine.pricing.payoff import payoff
from trdrbot.engine.risk import sizing
from trdrbot.engine.risk.weighing import weigh
from trdrbot.engine.terms.candidates import Purse
from trdrbot.engine.terms.thesis import Claim, View
from trdrbot.engine.terms.tiers import TIERS

SPREAD = "+1 C 100, -1 C 105"
MARKET = fit_market(CHAIN)
NEAR_THE_MONEY = lognormal_chain(np.arange(95.0, 106))
RICH = Purse(1e8, "mature")

bets = st.sampled_from(
    [
        (SPREAD, Claim("above", 103)),
        ("+1 C 102", Claim("above", 104)),
        ("-1 P 100, +1 P 95", Claim("above", 99)),
        ("+1 P 97, -1 P 90", Claim("below", 96)),
        ("+1 P 90, -1 P 96, -1 C 104, +1 C 110", Claim("between", 94, 106)),
        ("+1 P 98, +1 C 102", Claim("outside", 93, 107)),
    ]
).flatmap(
    lambda bet: st.floats(0.05, 0.4).map(
        lambda edge: (bet[0], View(bet[1], min(0.99, MARKET.probability(bet[1]) + edge)))
    )
)
shapes = st.fixed_dictionaries(
    {"drift": st.none() | st.floats(-0.06, 0.06), "vol": st.none() | st.floats(0.15, 0.6)}
)
purses = st.builds(
    lambda equity, tier, trust, own, rest: Purse(equity, tier, trust, own * equity, (own + rest) * equity),
    st.floats(5e3, 5e6),
    st.sampled_from(list(TIERS)),
    st.floats(0.2, 1),
    st.floats(0, 0.03),
    st.floats(0, 0.05),
)


def test_kelly_and_the_caps_on_a_two_outcome_bet():
    assert sizing.kelly(0.6, 100, 100) == pytest.approx(0.2)
    assert sizing.kelly(0.25, 500, 100) == pytest.approx(0.1)
    assert sizing.kelly(0.4, 100, 100) == sizing.kelly(0.0, 0, 100) == 0
    assert sizing.stake_usd(0.05, PURSE) == (pytest.approx(500), "tier fraction")
    assert sizing.stake_usd(0.2, PURSE) == (1000, "position cap")
    assert sizing.stake_usd(0.2, Purse(1e5, underlying_risk_usd=1700, book_risk_usd=1700)) == (
        300,
        "underlying cap",
    )
    assert sizing.stake_usd(0.2, Purse(1e5, book_risk_usd=6000)) == (0, "book cap")


@given(bets, purses, st.booleans())
def test_no_cap_is_ever_exceeded(bet, purse, search):
    tier = TIERS[purse.tier]
    for each in weigh(CHAIN, bet[1], [legs(bet[0])], purse, search=search).candidates:
        assert bool(each.contracts) != bool(each.refused)
        if risk := each.contracts * each.facts.max_loss:
            assert risk <= tier.position_cap * purse.equity
            assert risk + purse.underlying_risk_usd <= tier.underlying_cap * purse.equity
            assert risk + purse.book_risk_usd <= tier.book_cap * purse.equity
            assert each.sizing.growth > 0
            assert each.sizing.bound_by in [step.name for step in each.sizing.steps]
        else:
            assert each.refused.would_flip


@given(bets, shapes, purses)
def test_more_trust_never_means_less_size(bet, shape, purse):
    view = changed(bet[1], **shape)
    sizes = [candidate(bet[0], view, purse=changed(purse, trust=t)).contracts for t in (0, 0.2, 0.5, 0.8, 1)]
    assert sizes == sorted(sizes)
    assert sizes[0] == 0


@given(bets, shapes, purses)
def test_a_stated_drift_or_vol_never_raises_size(bet, shape, purse):
    text, view = bet
    assert (
        candidate(text, changed(view, **shape), purse=purse).contracts
        <= candidate(text, view, purse=purse).contracts
    )


def test_a_stated_vol_can_cut_size():
    view = View(Claim("above", 104), 0.45)
    calm = candidate("+1 C 102", changed(view, vol=0.27), purse=RICH)
    assert 0 < calm.contracts < candidate("+1 C 102", view, purse=RICH).contracts


@given(bets, st.floats(0.3, 1))
def test_full_kelly_never_exceeds_the_log_optimal_stake(bet, trust):
    text, view = bet
    sized = candidate(text, view, purse=changed(RICH, trust=trust), fee_usd=0)
    if sized.sizing:
        prices = np.arange(30.005, 250, 0.01)
        mass = trust * under_view(MARKET, view).density(prices) + (1 - trust) * MARKET.density(prices)
        returns = payoff(sized.legs, sized.facts.net_debit + len(sized.legs), prices) / sized.facts.max_loss
        assert mass @ (returns / (1 + sized.sizing.kelly * returns)) / mass.sum() > -1e-4
    else:
        assert sized.refused.gate in ("edge", "lucky win")


@given(st.floats(0.065, 0.12), st.floats(0, 1))
def test_a_long_shot_is_never_inflated(probability, trust):
    view = View(Claim("above", 114), probability)
    shot = candidate("+1 C 113, -1 C 115", view, purse=changed(RICH, trust=trust))
    odds = shot.facts.max_profit / shot.facts.max_loss
    assert (shot.sizing.kelly if shot.sizing else 0) <= max(0, probability - (1 - probability) / odds)


def test_a_long_call_can_be_sized():
    call = candidate("+1 C 102")
    assert call.facts.max_profit is None
    assert call.contracts > 0


def test_a_probability_under_the_markets_trades_the_opposite_claim():
    doubter = weigh(CHAIN, View(Claim("above", 100), 0.25), [], PURSE, search=True)
    bear = weigh(CHAIN, View(Claim("below", 100), 0.75), [], PURSE, search=True)
    assert doubter.thesis_prob == 0.25
    assert doubter.candidates[doubter.winner].legs == bear.candidates[bear.winner].legs


def test_one_lot_goes_to_the_smallest_and_only_when_nothing_sizes():
    view, wide, narrow = View(Claim("above", 103), 0.41), legs("+1 C 99, -1 C 107"), legs(SPREAD)
    small = weigh(CHAIN, view, [wide, narrow], Purse(40_000), search=False)
    assert [each.contracts for each in small.candidates] == [0, 1]
    assert (small.winner, small.candidates[1].sizing.bound_by) == (1, "one lot")
    larger = weigh(CHAIN, view, [wide, narrow], Purse(70_000), search=False)
    assert [each.contracts for each in larger.candidates] == [0, 1]
    assert larger.candidates[1].sizing.bound_by == "tier fraction"


def test_one_lot_must_fit_the_caps_and_half_of_kelly():
    assert "position cap" in candidate(SPREAD, purse=Purse(15_000)).refused.reason
    faint = candidate(SPREAD, View(Claim("above", 103), 0.372), purse=Purse(25_000))
    assert faint.refused.gate == "size"
    assert faint.sizing.kelly * 25_000 / 2 < faint.facts.max_loss < 250


@pytest.mark.parametrize(
    ("text", "gate"),
    [
        ("-1 C 105", "unbounded loss"),
        ("+1 C 100, -2 C 105", "unbounded loss"),
        ("-1 C 100, +1 C 100 2027-03-19", "calendar"),
        ("+1 C 100 2027-03-19", "listed"),
        ("+1 C 100.5", "listed"),
        ("-1 P 100", "one order"),
        ("+2 C 100, -2 C 105", "one order"),
        ("+1 C 100, +1 C 100", "one order"),
        ("+1 C 100, -1 C 101, +1 C 102, -1 C 103, +1 C 104", "one order"),
        ("+1 P 100", "edge"),
        ("+1 C 112", "faithful"),
        ("+1 C 85, -1 C 92", "selective"),
        ("+1 C 90, -1 C 99", "lucky win"),
    ],
)
def test_each_gate_trips(text, gate):
    refused = candidate(text, View(Claim("above", 103), 0.5))
    assert (refused.refused.gate, refused.contracts) == (gate, 0)
    assert refused.refused.would_flip
    assert [each.passed for each in refused.gates] == [True] * (len(refused.gates) - 1) + [False]
    assert (refused.facts is None) == (gate in ("calendar", "listed"))


@pytest.mark.parametrize(
    "fault",
    [
        {"bid": np.nan},
        {"ask": np.nan},
        {"ask": np.inf},
        {"bid": -1.0},
        {"bid": 1.6, "ask": 1.5},
        {"bid": 0.0},
        {"bid": 0.0, "ask": 0.0},
        {"bid": 0.2, "ask": 4.0},
        {"quoted_at": NOW - 7200},
        {"quoted_at": np.nan},
    ],
    ids=str,
)
@pytest.mark.parametrize("strike", [100, 105])
@pytest.mark.filterwarnings("error")
def test_a_bad_quote_never_yields_a_size(fault, strike):
    weighing = weigh(requoted(CHAIN, "C", strike, **fault), BULLISH, [legs(SPREAD)], PURSE, search=True)
    proposed, *found = weighing.candidates
    assert (proposed.refused.gate, proposed.contracts) == ("quote", 0)
    assert found
    assert not any((leg.right, leg.strike) == ("C", strike) for each in found for leg in each.legs)


def test_quotes_that_show_free_money_are_refused():
    assert candidate(SPREAD, chain=requoted(CHAIN, "C", 105, bid=4.0, ask=4.1)).refused.gate == "max loss"


@pytest.mark.parametrize(
    ("chain", "view", "purse", "gate"),
    [
        (replace(CHAIN, root="XYZ1"), BULLISH, PURSE, "adjusted"),
        (replace(CHAIN, at=NOW + 3600), BULLISH, PURSE, "fit"),
        (CHAIN, View(Claim("above", 119), 0.3), PURSE, "odds"),
        (CHAIN, View(Claim("above", 900), 0.3), PURSE, "odds"),
        (NEAR_THE_MONEY, View(Claim("above", 108), 0.4), PURSE, "odds"),
        (NEAR_THE_MONEY, View(Claim("between", 90, 104), 0.8), PURSE, "odds"),
        (CHAIN, changed(BULLISH, probability=np.nan), PURSE, "odds"),
        (CHAIN, changed(BULLISH, drift=-1.0), PURSE, "odds"),
        (CHAIN, changed(BULLISH, drift=-0.5, vol=0.05), PURSE, "odds"),
        (CHAIN, BULLISH, Purse(np.nan), "account"),
        (CHAIN, BULLISH, Purse(0.0), "account"),
        (CHAIN, BULLISH, Purse(1e5, book_risk_usd=np.nan), "account"),
        (CHAIN, BULLISH, Purse(1e5, book_risk_usd=5000), "size"),
    ],
)
def test_nothing_sizes_on_a_bad_chain_view_or_account(chain, view, purse, gate):
    weighing = weigh(chain, view, [legs(SPREAD)], purse, search=True)
    assert (weighing.winner, weighing.refused.gate) == (None, gate)
    assert not any(each.contracts for each in weighing.candidates)


def test_an_edge_past_the_strikes_is_allowed_where_the_market_leaves_it_no_chance():
    assert candidate(SPREAD, View(Claim("between", 103, 200), 0.6), NEAR_THE_MONEY).contracts


def test_the_probability_that_a_refusal_names_does_flip_it():
    refused = candidate(SPREAD, View(Claim("above", 103), 0.355), purse=RICH).refused
    needed = float(re.search(r"probability of ([\d.]+)%", refused.would_flip)[1]) / 100
    assert candidate(SPREAD, View(Claim("above", 103), needed), purse=RICH).contracts > 0
    assert candidate(SPREAD, View(Claim("above", 103), needed - 0.005), purse=RICH).contracts == 0


@given(bets, st.just({}) | shapes, purses, st.sampled_from([4e3, 2e4, 5e4]))
def test_each_way_out_of_a_size_refusal_does_give_a_lot(bet, shape, purse, equity):
    scale = equity / purse.equity
    own, book = purse.underlying_risk_usd * scale, purse.book_risk_usd * scale
    view, purse = changed(bet[1], **shape), Purse(equity, purse.tier, purse.trust, own, book)
    refused = candidate(bet[0], view, purse=purse).refused
    assume(refused and refused.gate == "size")

    def named(pattern):
        found = re.search(pattern.replace("N", r"([\d,.]+)"), refused.would_flip)
        return float(found[1].replace(",", "")) if found else 0

    def lots(view, purse):
        return candidate(bet[0], view, purse=purse).contracts

    assert lots(view, changed(purse, equity=named(r"equity of \$N")))
    if percent := named("probability of N%"):
        assert lots(changed(view, probability=percent / 100), purse)
    if "more room" in refused.would_flip:
        own, book = (
            own - named(r"N more room under the underlying"),
            book - named(r"N more room under the book"),
        )
        assert lots(view, changed(purse, underlying_risk_usd=own, book_risk_usd=book))
