from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import asdict, astuple

from tests.scoring.bench import FRIDAY, MONDAY, Bench, calls
from trdrbot.engine.events.positions import HoldingChanged
from trdrbot.engine.scorer.split import split_pnl
from trdrbot.engine.terms.sessions import moment


def holding(*legs):
    bench = Bench(None)
    return bench, bench.open(bench.register(), calls(*legs))


@pytest.mark.parametrize(
    ("cause", "spot", "vol", "days", "sign"),
    [("direction", 102, 0.3, 0, 1), ("vol", 100, 0.4, 0, 1), ("time", 100, 0.3, 2, -1)],
)
def test_one_cause_alone_takes_all_but_the_costs(cause, spot, vol, days, sign):
    bench, position = holding((1, 100))
    bench.clock.at = moment(MONDAY + timedelta(days), 11)
    bench.sell(position, spot, vol)
    # Two lots, in and out, at a cent from mid and five cents of fee.
    costs = -4 * 1.05
    expected = dict.fromkeys(("direction", "vol", "time", "remainder"), 0.0)
    expected |= {"costs": costs, cause: position.cash_usd - costs}
    assert asdict(split_pnl(position, 104, 0.9)) == pytest.approx(expected, abs=0.02)
    assert expected[cause] * sign > 50


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.tuples(st.floats(96, 106), st.floats(96, 106)), st.floats(0.2, 0.8), st.integers(0, 3))
def test_the_parts_add_up_to_the_fills_with_nothing_unexplained(spots, vol, days):
    bench, position = holding((1, 99), (-2, 101), (1, 104))
    for n, spot in enumerate(spots):
        bench.clock.at = moment(MONDAY + timedelta(days), 12 + n)
        bench.sell(position, spot, vol, lots=1)
    split = split_pnl(position, 104, 0.3)
    assert sum(astuple(split)) == pytest.approx(sum(fill.cash_usd for fill in position.fills), abs=1e-5)
    assert abs(split.remainder) < 0.05


@pytest.mark.parametrize("early", [False, True])
def test_exercise_is_explained_at_expiry_and_left_as_remainder_before_it(early):
    bench, position = holding((1, 98), (-1, 102))
    bench.clock.at = moment(FRIDAY, 10 if early else 18)
    for leg, strike in zip(position.legs, (98, 102), strict=True):
        bench.ledger.record(HoldingChanged(position.id, leg.symbol, -2 * leg.ratio, 0.0, "exercised"))
        bench.ledger.record(HoldingChanged(position.id, "XYZ", 200 * leg.ratio, strike, "delivered"))
    split = split_pnl(position, 104, 0.3)
    explained, left = (0, position.cash_usd - split.costs)[:: 1 if early else -1]
    assert (split.direction + split.time, split.vol, split.remainder) == pytest.approx(
        (explained, 0, left), abs=0.02
    )
