import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import JsonValue, RootModel

from tests.models.views import GOOD, View
from trdrbot.engine.desk.models.reply import MAX_NESTING, Fault, Reply, judge


def said(text):
    return Reply(text, "end_turn", 1, 0, 0, 1)


@given(
    st.sampled_from(sorted(GOOD)),
    st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=4),
)
def test_a_reply_is_taken_as_written_or_not_at_all(name, value):
    try:
        view = judge(said(json.dumps(GOOD | {name: value})), View, None)
    except Fault as fault:
        assert fault.failure == "invalid" and fault.detail.isprintable()
    else:
        assert view.model_dump(mode="json")[name] == (float(value) if name in ("level", "p") else value)


def test_nesting_is_bounded_exactly():
    deepest = "[" * MAX_NESTING + "]" * MAX_NESTING
    assert judge(said(deepest), RootModel[JsonValue], None).root == json.loads(deepest)
    with pytest.raises(Fault, match="nested"):
        judge(said(f'{{"a": {deepest}}}'), RootModel[JsonValue], None)
