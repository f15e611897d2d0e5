import itertools
from datetime import date

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trdrbot.engine.scoring.evidence import CEILING
from trdrbot.engine.scoring.ladder import Merits
from trdrbot.engine.scoring.record import MAX_AUTHORS, Forecast, Record
from trdrbot.engine.scoring.verdicts import verdict_of
from trdrbot.engine.terms.sessions import DAY_S
from trdrbot.engine.terms.tiers import LADDER, TIERS

quick = settings(max_examples=60, derandomize=True, deadline=None)
calls = st.lists(st.tuples(st.floats(0.01, 0.99), st.floats(0.05, 0.95), st.booleans()), max_size=60)


def forecast(id, p=0.7, q=0.5, author="seat", counts=True):
    return Forecast(id, author, "SPY", 0.0, date(2027, 1, 8), p, q, counts)


def scored(outcomes, record=None, **terms):
    record = record or Record()
    for held in outcomes:
        record.register(forecast(0, **terms))
        record.resolve(0, held, 0.0)
    return record


def proven():
    record = scored([True, True, False, True, True, True, False, True, False, True] * 20)
    for _ in range(5):
        record.judge("earned")
    record.note_peak()
    return record


@pytest.mark.parametrize(
    ("held", "pnl", "verdict"),
    [
        (True, 1.0, "earned"),
        (True, -1.0, "structure wrong"),
        (True, 0.0, "structure wrong"),
        (False, 1.0, "lucky"),
        (False, -1.0, "view wrong"),
        (None, 1.0, "unscoreable"),
        (True, None, "unscoreable"),
    ],
)
def test_verdicts(held, pnl, verdict):
    assert verdict_of(held, pnl) == verdict


def test_an_empty_record_knows_nothing():
    standing = Record().standing()
    assert (standing.tier, standing.attribution, standing.reliability) == ("explore", None, None)
    assert standing.evidence == pytest.approx(1)
    assert [str(need) for need in standing.needs] == ["evidence 1.00, needs 2.00", "resolved 0, needs 10"]
    assert Record().trust("anyone", 0.0) == 0.5


def test_one_bet_pays_the_markets_odds():
    # Kelly is 0.4, and the bankrolls stake 0.6 + 0.25 × 0.5 + 0.15 × 0.2 of that.
    assert scored([True]).evidence.value == pytest.approx(1 + 0.4 * 0.755)
    assert scored([False]).evidence.value == pytest.approx(1 - 0.4 * 0.755)


def test_evidence_is_a_fair_game_at_the_markets_odds():
    terms = [(0.9, 0.5), (0.3, 0.1), (0.99, 0.9), (0.7, 0.4), (0.6, 0.5), (0.8, 0.3)]
    expected = 0.0
    for outcomes in itertools.product([True, False], repeat=len(terms)):
        record = Record()
        for n in range(len(terms) + 2):
            if n < len(terms):
                record.register(forecast(n, *terms[n]))
            if n >= 2:
                record.resolve(n - 2, outcomes[n - 2], 0.0)
        chance = np.prod([q if held else 1 - q for (_, q), held in zip(terms, outcomes, strict=True)])
        expected += chance * record.evidence.value
    assert expected == pytest.approx(1)


def test_a_hundred_bets_on_one_event_win_no_more_than_one_dollar_could():
    record = Record()
    for id in range(100):
        record.register(forecast(id, p=0.99))
    for id in range(100):
        record.resolve(id, True, 0.0)
    assert 1.5 < record.evidence.value <= 2 + 1e-9


def test_voiding_and_resolving_twice_move_nothing():
    record = Record()
    record.register(forecast(1, counts=False))
    record.void(1)
    record.resolve(1, True, 0.0)
    assert record == Record()
    record.register(forecast(2))
    record.register(forecast(2))
    record.void(2)
    record.resolve(2, True, 0.0)
    assert record.evidence.cash == pytest.approx(Record().evidence.cash)
    assert record.standing().resolved == 0


@pytest.mark.parametrize("held", [True, False])
def test_a_restatement_moves_only_another_authors_trust_and_only_once(held):
    record, alone = Record(), scored([held])
    record.register(forecast(0))
    for id, author in enumerate(("seat", "trader", "trader"), 1):
        record.register(forecast(id, p=0.9, author=author, counts=False))
    for id in range(4):
        record.resolve(id, held, 0.0)
    assert record.authors.pop("trader") == scored([held], p=0.9).authors["seat"]
    assert record == alone


def test_the_ceiling_scales_open_bets_too():
    record = proven()
    record.register(forecast(99))
    scored([True] * 30, record)
    assert record.evidence.value == pytest.approx(CEILING)
    record.void(99)
    assert sum(record.evidence.cash) == pytest.approx(CEILING)


def test_after_the_ceiling_a_win_pays_less_until_the_winnings_are_gone():
    def gain(record):
        before = record.evidence.value
        return scored([True], record).evidence.value / before - 1

    def all_in_the_boldest(record, dollars):
        record.evidence.cash = [dollars, 0.0, 0.0]
        return record

    # Kelly is 0.4. A quarter of the way from 50% to 70% is 55%.
    assert gain(all_in_the_boldest(Record(), 10.0)) == pytest.approx(0.4)
    record = all_in_the_boldest(proven(), 10.0)
    assert gain(record) == pytest.approx(0.4 * (1 / 0.55 - 1))
    assert scored([False] * 6, record).evidence.value < 1
    assert gain(record) == pytest.approx(0.4)


def test_trust_is_personal_and_fades():
    record = scored([True, False] * 100, p=0.9, author="loud")
    scored([True] * 140 + [False] * 60, record, author="sound")
    assert record.trust("loud", 0.0) < 0.1 < 0.85 < record.trust("sound", 0.0)
    assert record.trust("loud", 3650 * DAY_S) == pytest.approx(0.5, abs=0.01)
    low, high = record.authors["sound"].interval(0.0)
    assert 0.5 < low < record.trust("sound", 0.0) < high <= 1


@pytest.mark.parametrize(("drawdown", "tier"), [(0.149, "mature"), (0.15, "scale"), (0.25, "explore")])
def test_drawdown_lowers_the_tier_in_force_only(drawdown, tier):
    standing = proven().standing(drawdown)
    assert (standing.tier, standing.earned, standing.needs) == (tier, "mature", ())


@pytest.mark.parametrize(
    ("short", "gate", "tier"),
    [
        ({"resolved": 49}, "resolved", "scale"),
        ({"evidence": 19.9}, "evidence", "scale"),
        ({"attribution": 0.69}, "attribution", "scale"),
        ({"reliability": 0.041}, "reliability", "scale"),
        ({"verdicts": 4}, "verdicts", "establish"),
    ],
)
def test_each_gate_holds_the_top_tier_back(short, gate, tier):
    enough = Merits(resolved=50, evidence=20, attribution=0.7, verdicts=5, reliability=0.04)
    merits = msgspec.structs.replace(enough, **short)
    assert LADDER[enough.rung()].name == "mature"
    assert LADDER[merits.rung()].name == tier
    assert [need.gate for need in merits.lacks(TIERS["mature"])] == [gate]


def test_the_peak_outlives_a_fall():
    standing = scored([False] * 40, proven()).standing()
    assert (standing.earned, standing.peak_tier) == ("explore", "mature")


@quick
@given(calls, st.integers(0, 59))
def test_a_lucky_profit_never_raises_anything(rows, which):
    def play(lucky):
        record = proven()
        for id, (p, q, held) in enumerate(rows):
            scored([held], record, p=p, q=q)
            record.judge(verdict_of(held, 50 if held or (lucky and id >= which) else -50))
            record.note_peak()
        return record.trust("seat", 0.0), record.evidence.value, record.merits().rung(), record.peak_rung

    assert all(after <= before for after, before in zip(play(True), play(False), strict=True))


@quick
@given(calls, st.sampled_from([msgspec.json, msgspec.msgpack]))
def test_a_record_carries_on_identically_from_a_checkpoint(rows, codec):
    straight, restored = Record(), Record()
    for id, (p, q, held) in enumerate(rows):
        for record in (straight, restored):
            record.register(forecast(id, p, q, f"seat{id % 4}", counts=id % 3 > 0))
            record.resolve(id - 3, held, id * 1e5)
            record.judge(verdict_of(held, p - q))
        restored = codec.decode(codec.encode(restored), type=Record)
    assert restored == straight
    assert min(straight.evidence.cash) >= 0


def test_size_is_bounded_whatever_the_length_or_the_number_of_authors():
    record, sizes = Record(), []
    for id in range(6000):
        record.register(forecast(id, author=f"mcp/{id:05}"))
        record.resolve(id - 15, id % 3 > 0, float(id))
        if id in (1000, 5999):
            sizes.append(len(msgspec.msgpack.encode(record)))
    assert len(record.authors) == MAX_AUTHORS
    assert sizes[1] < 1.01 * sizes[0]
