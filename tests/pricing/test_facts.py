import math
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.pricing.chains import EXPIRY, legs
from trdrbot.engine.pricing.legs import name_of
from trdrbot.engine.pricing.payoff import facts_of, payoff
from trdrbot.engine.terms.contracts import Leg
from trdrbot.engine.terms.market import Quote
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.worth import worth_bounds


def test_legs_are_read_whatever_the_case_and_spacing():
    assert legs(" 1c100 ,- 2  PUT 97.5 @ 2027-03-19") == (
        Leg(1, "C", 100.0, EXPIRY),
        Leg(-2, "P", 97.5, date(2027, 3, 19)),
    )


@pytest.mark.parametrize(
    "text",
    ["", "+1 C", "+1 X 100", "0 C 100", "+1 C 0", "+1 C nan", "+1 C 100,", "+1 C 9 2027-02-31", "1c1," * 200],
)
def test_unreadable_legs_are_bad_input(text):
    with pytest.raises(BadInput):
        legs(text)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("+1 C 140, -1 C 145", "140/145 call spread"),
        ("-1 P 100, +1 P 95", "95/100 put credit spread"),
        ("+1 P 100, -1 P 95", "95/100 put spread"),
        ("-1 P 97.5", "97.5 short put"),
        ("+1 C 100, +1 P 100", "100 straddle"),
        ("-1 C 105, -1 P 95", "95/105 short strangle"),
        ("+1 C 100, -2 C 105", "100/105 call ratio spread"),
        ("+1 P 90, -2 P 100, +1 P 105", "90/100/105 broken-wing put butterfly"),
        ("+1 P 95, -1 P 100, -1 C 100, +1 C 105", "95/100/105 iron butterfly"),
        ("-1 P 90, +1 P 95, +1 C 105, -1 C 110", "90/95/105/110 reverse iron condor"),
        ("-1 C 100, +1 C 100 2027-03-19", "100 calendar"),
        ("+1 C 100, -1 P 100", "+1 C 100, -1 P 100"),
    ],
)
def test_structures_have_their_traders_names(text, name):
    assert name_of(legs(text)) == name


@pytest.mark.parametrize(
    ("text", "quotes", "expected"),
    [
        ("+1 C 100, -1 C 105", [(3.0, 3.1), (1.2, 1.3)], (190, 190, 310, (101.9,))),
        ("-1 P 100, +1 P 95", [(2.0, 2.1), (0.7, 0.8)], (-120, 380, 120, (98.8,))),
        ("+1 C 100, +1 P 100", [(3.0, 3.1), (2.8, 2.9)], (600, 600, None, (94, 106))),
        ("+1 C 100, -2 C 105", [(3.0, 3.1), (1.2, 1.3)], (70, None, 430, (100.7, 109.3))),
        ("+1 P 90, -2 P 100, +1 P 105", [(0.4, 0.5), (3.0, 3.1), (5.0, 5.1)], (-40, 460, 540, (94.6,))),
    ],
)
def test_worked_facts(text, quotes, expected):
    facts = facts_of(legs(text), [Quote(bid, ask, 0) for bid, ask in quotes])
    assert (facts.net_debit, facts.max_loss, facts.max_profit, facts.breakevens) == expected


def test_worth_bounds():
    assert worth_bounds(legs("-1 P 100, +1 P 95")) == (-5, 0)
    assert worth_bounds(legs("+1 C 100")) == (0, math.inf)
    assert worth_bounds(legs("-1 C 100")) == (-math.inf, 0)


any_leg = st.builds(
    Leg,
    st.sampled_from([-3, -2, -1, 1, 2, 3]),
    st.sampled_from("CP"),
    st.integers(90, 110).map(float),
    st.just(EXPIRY),
)


@given(st.lists(st.tuples(any_leg, st.integers(1, 900)), min_size=1, max_size=4))
def test_facts_match_settling_each_leg_at_every_price(priced):
    structure = tuple(leg for leg, _ in priced)
    facts = facts_of(structure, [Quote(cents / 100, cents / 100, 0) for _, cents in priced])
    prices = np.arange(0, 400.0)
    pnl = np.array(
        [
            sum(leg.ratio * (100 * leg.contract("X").intrinsic(x) - cents) for leg, cents in priced)
            for x in prices
        ]
    )
    np.testing.assert_allclose(payoff(structure, facts.net_debit, prices), pnl, atol=1e-6)
    assert facts.max_loss == (None if pnl[-1] < pnl[-2] else -pnl.min())
    assert facts.max_profit == (None if pnl[-1] > pnl[-2] else pnl.max())
    np.testing.assert_allclose(payoff(structure, facts.net_debit, facts.breakevens), 0, atol=1e-4)
    for cell in np.flatnonzero(pnl[:-1] * pnl[1:] < 0):
        assert any(cell < price < cell + 1 for price in facts.breakevens)
