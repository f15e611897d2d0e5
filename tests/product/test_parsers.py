"""Whatever is typed or sent, a parser gives a value that it would write back the same, or one clean line."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trdrbot.engine.pricing.legs import parse_legs
from trdrbot.engine.terms.contracts import Contract, contract_of
from trdrbot.engine.terms.exits import ExitRules, edit_rules
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.text import one_line, plain

EXPIRY = date(2027, 2, 19)
many = settings(max_examples=300)


def slips_in(example):
    """The example with a stretch replaced, by its own characters or by any."""
    cut = st.tuples(st.integers(0, len(example)), st.integers(0, 4))
    typed = st.text(example + "-.%e09 ", max_size=6) | st.text(max_size=4)
    return st.builds(lambda cut, typed: example[: cut[0]] + typed + example[sum(cut) :], cut, typed)


@many
@given(slips_in("SPY270115C00600500"))
def test_a_symbol_names_exactly_one_contract_or_none(text):
    if contract := contract_of(text):
        assert contract.symbol == text.replace(" ", "")


@given(
    st.from_regex(r"[A-Z]{1,5}[0-9]?", fullmatch=True),
    st.dates(date(2000, 1, 1), date(2099, 12, 31)),
    st.sampled_from("CP"),
    st.integers(1, 99_999_999),
)
def test_every_contract_survives_its_symbol(root, expiry, right, thousandths):
    contract = Contract(root, expiry, right, thousandths / 1000)
    assert contract_of(contract.symbol) == contract


@many
@given(slips_in("+1 C 100, -2 C 105.5, +1 P 95"))
def test_legs_are_read_back_the_same_or_refused(text):
    try:
        legs = parse_legs(text, EXPIRY)
    except BadInput as error:
        assert str(error).isprintable()
    else:
        assert all(leg.ratio and 0 < leg.strike < 1e9 for leg in legs)
        assert parse_legs(", ".join(map(str, legs)), EXPIRY) == legs


@many
@given(slips_in("stop 50%, below 138.5, dte 2, trail off, target 80%"))
def test_exit_rules_are_read_back_the_same_or_refused(text):
    try:
        rules = edit_rules(ExitRules(), text)
    except BadInput as error:
        assert str(error).isprintable()
    else:
        assert rules == ExitRules() or edit_rules(ExitRules(), str(rules)) == rules


@pytest.mark.parametrize(
    "text", ["stop 0.5", "below 5%", "dte 1.5", "stop -50%", "stop nan%", "sotp 50%", ""]
)
def test_an_exit_rule_in_doubtful_units_is_never_armed(text):
    with pytest.raises(BadInput):
        edit_rules(ExitRules(), text)


@many
@given(st.text("\x1b[]0;m\x07\x9b\u202e\r\n a") | st.text())
def test_outside_text_keeps_no_control_character(text):
    assert not set(plain(text)) & set("\x1b\x07\x9b\u202e\r\x00")
    assert len(one_line(text, 20)) <= 20 and "\n" not in one_line(text)
