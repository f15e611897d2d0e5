"""A schema outside the hosted API's subset would fail every call to that seat with a 400."""

import anthropic
import pytest
from pydantic import ValidationError

from trdrbot.engine.desk import keeper, reviewer, trader, zones
from trdrbot.engine.desk.sources import discovery, muse, research

JOBS = (
    research.RESEARCH,
    discovery.DISCOVERY,
    muse.MUSE,
    muse.SCEPTIC,
    zones.RESTATE,
    trader.TRADER,
    keeper.KEEPER,
    reviewer.REVIEWER,
)
STRUCTURE = {"$defs", "$ref", "anyOf", "properties", "required", "additionalProperties", "items", "minItems"}
VALUES = {"type", "enum", "const", "format", "title", "description"}


def parts(schema):
    yield schema
    named = (*schema.get("properties", {}).values(), *schema.get("$defs", {}).values())
    for inner in filter(None, (*named, *schema.get("anyOf", ()), schema.get("items"))):
        yield from parts(inner)


def test_a_bad_take_is_told_only_what_is_wrong_with_it():
    legs = [{"ratio": 1, "right": "C", "strike": 100}]
    take = {"thesis": 1, "reason": "so", "answer": "take", "structures": [legs, legs], "exits": {}}
    with pytest.raises(ValidationError, match="two different kinds") as raised:
        trader.TRADER.schema.model_validate({"answers": [take]})
    assert raised.value.error_count() == 1


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.schema.__name__)
def test_each_schema_is_within_the_hosted_subset(job):
    every = list(parts(anthropic.transform_schema(job.schema)))
    objects = [each for each in every if each.get("type") == "object"]
    assert {keyword for each in every for keyword in each} <= STRUCTURE | VALUES
    assert all(each["properties"] and each["additionalProperties"] is False for each in objects)
    assert all(each.get("minItems", 0) <= 1 for each in every)
    assert sum(len(each["properties"]) - len(each.get("required", ())) for each in objects) <= 24
    assert sum("anyOf" in each for each in every) <= 16
