import json
import os

import pytest
from pydantic import BaseModel, Field

from tests.models.loopback import HTML, Loopback, Raw
from tests.models.views import GOOD, ask
from trdrbot.engine.desk.models.client import ModelClient
from trdrbot.engine.desk.models.endpoint import Endpoint
from trdrbot.engine.desk.models.llama import grammar_schema
from trdrbot.engine.desk.replies import Answers, Outlook


def local(url):
    return Endpoint("local", url, "llama.cpp", max_tokens=300, timeout_s=300)


def completion(finish_reason):
    return {
        "choices": [{"message": {"content": json.dumps(GOOD)}, "finish_reason": finish_reason}],
        "usage": {
            "prompt_tokens": 97,
            "completion_tokens": 9,
            "prompt_tokens_details": {"cached_tokens": 90},
        },
    }


async def test_the_schema_goes_to_the_route_that_enforces_it():
    with Loopback(lambda _: completion("stop")) as server:
        answer = await ask(local(f"{server.url}/llama"))
    (request,), (call,) = server.requests, answer.calls
    assert request.path == "/llama/v1/chat/completions" and answer.value.p == 0.6
    assert [turn["content"] for turn in request.body["messages"]] == ["You form views.", "SPY is at 598."]
    assert request.body["response_format"]["json_schema"]["schema"]["properties"]["reason"]["maxLength"] == 50
    assert (call.input_tokens, call.cached_tokens, call.output_tokens, call.cost_usd) == (7, 90, 9, 0.0)


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        (completion("length"), "truncated"),
        (completion("stop") | {"choices": []}, "unavailable"),
        (HTML, "unavailable"),
        (Raw({"error": {"message": "Loading model"}}, 503), "unavailable"),
        (Raw({"error": {"message": "exceeds the available context size"}}, 400), "rejected"),
    ],
)
async def test_local_faults_have_the_same_names(reply, failure):
    with Loopback(lambda _: reply) as server:
        assert (await ask(local(server.url))).failure == failure


def test_only_bounds_beyond_a_grammar_are_dropped():
    class Chart(BaseModel):
        pattern: str = Field(pattern=r"\d+", max_length=5000, min_length=1)

    kept = grammar_schema(Chart.model_json_schema(), 16_000)["properties"]["pattern"]
    assert kept == {"type": "string", "title": "Pattern", "minLength": 1, "maxLength": 600}


def test_a_small_reply_gets_short_text_and_few_ideas_but_room_for_every_answer():
    outlook, answers = (grammar_schema(each.model_json_schema(), 480) for each in (Outlook, Answers))
    assert outlook["properties"]["theses"]["maxItems"] == 1
    assert outlook["properties"]["regime"]["maxLength"] == 80
    idea = outlook["$defs"]["Idea"]["properties"]
    assert idea["underlying"]["maxLength"] == 8 and "maxLength" not in idea["expiry"] | idea["claim"]
    assert answers["properties"]["answers"]["maxItems"] == 10
    structures = answers["$defs"]["Take"]["properties"]["structures"]
    assert (structures["maxItems"], structures["items"]["maxItems"]) == (2, 4)


@pytest.mark.slow
@pytest.mark.skipif("TRDRBOT_TEST_LLAMA" not in os.environ, reason="set TRDRBOT_TEST_LLAMA to a server's url")
async def test_a_real_server_is_held_to_the_schema():
    endpoint = local(os.environ["TRDRBOT_TEST_LLAMA"])
    [(_, ok, detail)] = await ModelClient([endpoint]).probe()
    assert ok, detail
    answer = await ask(endpoint, brief="SPY is at 598. Give a view for 2027-01-15, with p from 0 to 1.")
    assert answer.failure in (None, "invalid", "invented")
    assert all(json.loads(call.reply).keys() == GOOD.keys() for call in answer.calls)
