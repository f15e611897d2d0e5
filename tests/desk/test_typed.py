from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trdrbot.engine.desk.typed import EXAMPLE, parse_thesis
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.sessions import moment
from trdrbot.engine.terms.thesis import Claim, Invalidation, Zone

NOW = moment(date(2027, 3, 22), 11)


def test_the_example():
    stated = parse_thesis(EXAMPLE, NOW)
    assert (stated.author, stated.underlying, stated.expiry) == ("operator", "SPY", date(2027, 2, 19))
    assert (stated.claim, stated.probability, stated.invalidation) == (
        Claim("above", 600),
        0.62,
        Invalidation(590),
    )
    assert stated.reason == "breadth is improving"


def test_every_part_in_any_order():
    stated = parse_thesis(
        "brk.b vol 14% 70%, wrong above 520 or below $470 between 480 and 510.5 zone 490-495 cancel 485 "
        "drift -1% through earnings on next Friday BECAUSE it is above 5% because I say so",
        NOW,
    )
    assert (stated.underlying, stated.claim, stated.expiry) == (
        "BRK.B",
        Claim("between", 480, 510.5),
        date(2027, 4, 2),
    )
    assert (stated.invalidation, stated.zone) == (Invalidation(470, 520), Zone(490, 495, 485))
    assert (stated.probability, stated.vol, stated.drift, stated.names_earnings) == (0.7, 0.14, -0.01, True)
    assert stated.reason == "it is above 5% because I say so"


def test_friday_moves_up_for_a_holiday():
    assert parse_thesis(EXAMPLE.replace("2027-02-19", "friday"), NOW).expiry == date(2027, 3, 25)


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("SPY", "600", "ticker"),
        ("above 600", "", "a claim"),
        ("by 2027-02-19", "", "an expiry"),
        ("02-19", "02-30", "no such date"),
        ("62%", "0.62", "a probability"),
        ("62%", "0.62%", "1% to 99%"),
        ("62%", "62% 70%", "cannot read '70%'"),
        ("wrong below 590", "", "at which it is wrong"),
        ("590", "590 or below 580", "twice"),
        ("because breadth is improving", "because ", "a reason"),
        ("improving", "x" * 1000, "limited"),
    ],
)
def test_a_fault_is_named(old, new, why):
    with pytest.raises(BadInput, match=why):
        parse_thesis(EXAMPLE.replace(old, new), NOW)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.integers(0, len(EXAMPLE)), st.text(max_size=8))
def test_any_slip_is_a_thesis_or_one_clean_line(at, slip):
    try:
        said = parse_thesis(EXAMPLE[:at] + slip + EXAMPLE[at:], NOW).reason
    except BadInput as error:
        said = str(error)
    assert said and "\n" not in said and "\x1b" not in said
