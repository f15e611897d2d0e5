from datetime import date, timedelta

import numpy as np
import pytest
from scipy.stats import binomtest, sem, t

from trdrbot.engine.scoring.estimates import Estimate, ratio_by_week, share
from trdrbot.engine.scoring.skill import Scored, Skill, skill_of

MONDAY = date(2027, 1, 4)


def weekly(rows):
    return [Scored(p, q, bool(held), MONDAY + timedelta(weeks=n)) for n, (p, q, held) in enumerate(rows)]


def test_a_worked_brier_score_and_its_parts():
    skill = skill_of(weekly([(0.8, 0.5, held) for held in (1, 1, 1, 0)] + [(0.4, 0.25, 0)] * 4))
    assert skill.brier.value == pytest.approx((3 * 0.04 + 0.64 + 4 * 0.16) / 8)
    assert skill.reliability == pytest.approx((0.05**2 + 0.4**2) / 2)
    assert skill.resolution == pytest.approx(0.375**2)
    assert skill.uncertainty == pytest.approx(0.375 * 0.625)
    assert skill.within_bins == pytest.approx(0)
    assert skill.skill.value == pytest.approx(1 - 0.175 / 0.15625)
    assert [(bin.observed.value, bin.observed.n) for bin in skill.bins] == [(0, 4), (0.75, 4)]


def test_no_sample_is_unknown_and_a_short_one_has_no_interval():
    assert skill_of([]) == Skill()
    assert Skill().brier == Estimate(None, 0)
    assert skill_of(weekly([(0.6, 0.5, 1)] * 4)).skill.low is None


def test_repeating_the_market_has_no_skill():
    assert skill_of(weekly([(0.9, 0.9, 1)] * 20)).skill.value == 0


@pytest.mark.parametrize(("hits", "n"), [(0, 5), (8, 14), (30, 30)])
def test_shares_match_scipys_wilson_interval(hits, n):
    ours = share(hits, n)
    assert (ours.low, ours.high) == pytest.approx(binomtest(hits, n).proportion_ci(method="wilson"), abs=1e-6)


def test_one_observation_a_week_gives_students_interval():
    values = np.array([1.0, 4, 2, 5, 1, 6])
    ours = ratio_by_week(values, np.ones(6), np.arange(6))
    assert (ours.low, ours.high) == pytest.approx(t.interval(0.95, 5, values.mean(), sem(values)), abs=0.01)


def test_copies_of_one_weeks_luck_do_not_narrow_the_interval():
    once = weekly([(0.6, 0.5, held) for held in np.random.default_rng(1).random(40) < 0.6])
    single, padded = skill_of(once), skill_of(once * 15)
    assert padded.edge.low == pytest.approx(single.edge.low)
    assert padded.hit_rate.low <= single.hit_rate.low
