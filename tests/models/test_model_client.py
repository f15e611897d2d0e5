import asyncio
import json
import subprocess
import sys
from datetime import date, timedelta

import pytest
from genai_prices.data_snapshot import get_snapshot

from tests.models.loopback import Raw
from tests.models.stand_in import DRIP, HANG, HANG_UP, HTML, REFUSED, TRUNCATED, Said, StandIn, error
from tests.models.views import GOOD, ask
from trdrbot.engine.desk.models.client import ModelClient
from trdrbot.engine.desk.models.endpoint import Endpoint, knowledge_cutoff
from trdrbot.engine.desk.models.prices import worst_case
from trdrbot.engine.terms.refusal import BadInput


async def test_the_prefix_is_stable_cached_and_priced():
    with StandIn(GOOD) as api:
        first, second = await ask(api.endpoint()), await ask(api.endpoint(), brief="SPY is at 601.")
    assert (first.value.expiry, first.failure, first.model) == (date(2027, 1, 15), None, "claude-sonnet-5-6")
    one, two = api.bodies
    assert (one["system"], one["output_config"]) == (two["system"], two["output_config"])
    assert one["system"][0]["cache_control"] == {"type": "ephemeral", "ttl": "1h"}
    assert "maximum" not in one["output_config"]["format"]["schema"]["properties"]["p"]
    (cold,), (warm,) = first.calls, second.calls
    assert cold.cache_written_tokens == warm.cached_tokens > 0 == cold.cached_tokens
    assert cold.prompt_tokens == warm.prompt_tokens
    fresh = 2 * cold.input_tokens + 10 * cold.output_tokens
    assert cold.cost_usd == pytest.approx((fresh + 4 * cold.cache_written_tokens) / 1e6)
    assert warm.cost_usd == pytest.approx((fresh + 0.1 * warm.cached_tokens) / 1e6)


async def test_effort_can_be_left_to_the_model():
    with StandIn(GOOD) as api:
        await ask(api.endpoint(effort="high", max_tokens=64_000))
        await ask(api.endpoint(effort="default"))
    assert [body["output_config"].get("effort") for body in api.bodies] == ["high", None]


FAULTS = {
    "cut off": (TRUNCATED, "truncated", 2),
    "whole but cut off": (Said(json.dumps(GOOD), "max_tokens"), "truncated", 2),
    "refusal": (REFUSED, "refused", 2),
    "schema not enforced": (Said(json.dumps(GOOD), "schema_enforcement_failed"), "invalid", 2),
    "prose": ("I would buy calls.", "invalid", 2),
    "fenced": (f"```json\n{json.dumps(GOOD)}\n```", "invalid", 2),
    "out of range": (GOOD | {"p": 60}, "invalid", 2),
    "number as text": (GOOD | {"p": "0.6"}, "invalid", 2),
    "not a number": (GOOD | {"level": float("nan")}, "invalid", 2),
    "infinite": (json.dumps(GOOD).replace("600", "1e999"), "invalid", 2),
    "beyond its seat": (GOOD | {"contracts": 500}, "invalid", 2),
    "long": (json.dumps(GOOD) + " " * 70_000, "invalid", 2),
    "deep": ("[" * 30_000 + "]" * 30_000, "invalid", 2),
    "invented": (GOOD | {"ticker": "MOON"}, "invented", 2),
    "web page": (HTML, "unavailable", 2),
    "no usage": (Raw({"content": [], "stop_reason": "end_turn"}), "unavailable", 2),
    "deep envelope": (Raw(b'{"x":' + b"[" * 100_000), "unavailable", 2),
    "huge envelope": (Said(" " * 2_100_000), "unavailable", 2),
    "hung up": (HANG_UP, "unavailable", 2),
    "overloaded": (error(529), "unavailable", 2),
    "rate": (error(429), "rate_limited", 2),
    "rate, long wait": (error(429, retry_after=86_400), "rate_limited", 1),
    "spend cap": (error(429, "enforced_spend_limit_reached"), "unpaid", 1),
    "no credit": (error(402), "unpaid", 1),
    "bad key": (error(401), "unauthorised", 1),
    "bad request": (error(400), "rejected", 1),
}


@pytest.mark.parametrize(("reply", "failure", "attempts"), FAULTS.values(), ids=FAULTS)
async def test_each_fault_is_named_and_then_the_next_model_answers(reply, failure, attempts):
    with StandIn(reply) as bad, StandIn(GOOD) as spare:
        answer = await ask(bad.endpoint(), spare.endpoint(model="claude-haiku-5-5"))
    assert [call.failure for call in answer.calls] == [failure] * attempts + [None]
    assert len(bad.requests) == attempts and answer.calls[0].detail
    assert (answer.model, answer.value.p) == ("claude-haiku-5-5", 0.6)


async def test_the_retry_is_told_why_and_both_attempts_are_paid_for():
    with StandIn(GOOD | {"ticker": "MOON"}, TRUNCATED) as api:
        answer = await ask(api.endpoint())
    assert (answer.value, answer.failure) == (None, "truncated")
    assert "MOON is not in the brief" in api.bodies[1]["messages"][0]["content"]
    assert api.bodies[0]["system"] == api.bodies[1]["system"]
    assert [call.cost_usd > 0 for call in answer.calls] == [True, True]


@pytest.mark.parametrize("stall", [HANG, DRIP], ids=["hang", "drip"])
async def test_a_stalled_model_times_out_and_is_charged_its_worst_case(stall):
    with StandIn(stall) as api:
        answer = await ask(api.endpoint(timeout_s=0.15))
    assert [call.failure for call in answer.calls] == ["timeout", "timeout"]
    assert answer.calls[0].cost_usd > 16_000 * 10 / 1e6


async def test_a_question_can_be_cancelled():
    with StandIn(HANG) as api:
        task = asyncio.create_task(ask(api.endpoint()))
        while not api.requests:
            await asyncio.sleep(0.01)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task


async def test_a_number_that_overflows_the_check_is_the_models_fault():
    with StandIn(GOOD | {"level": 1e15}) as api:
        answer = await ask(api.endpoint(), check=lambda view: str(timedelta(days=view.level)))
    assert answer.failure == "invalid"


async def test_escape_codes_reach_neither_the_record_nor_the_model():
    with StandIn("\x1b[2Jbuy\u202e", GOOD | {"\x1b[31mx": 1}) as api:
        answer = await ask(api.endpoint(), brief="news \x1b[2J\ud800here")
    assert answer.calls[0].reply == "buy" and "\x1b" not in answer.detail
    assert api.bodies[0]["messages"][0]["content"] == "news here"


async def test_the_budget_is_asked_before_each_attempt_with_the_running_total():
    asked = []
    with StandIn(TRUNCATED) as api:
        answer = await ask(api.endpoint(), afford=lambda usd: asked.append(usd) or len(asked) == 1)
    assert (answer.failure, len(api.requests), len(answer.calls)) == ("budget", 1, 1)
    assert answer.calls[0].cost_usd < asked[0] <= asked[1] - answer.calls[0].cost_usd


async def test_a_cheaper_model_answers_when_the_first_is_too_dear():
    with StandIn(GOOD) as api:
        chain = api.endpoint(), api.endpoint(model="claude-haiku-5-5")
        await ask(*chain, afford=lambda usd: usd < 0.05)
    assert [body["model"] for body in api.bodies] == ["claude-haiku-5-5"]


async def test_an_unknown_price_is_not_zero():
    with StandIn(GOOD) as api:
        answer = await ask(api.endpoint(model="house-model"))
        listed = await ask(api.endpoint(model="claude-fable-5"))
        barred = await ask(api.endpoint(model="house-model"), afford=lambda usd: usd < 0.5)
        keyless = await ask(api.endpoint(model="house-model", key=None), afford=lambda usd: not usd)
    assert answer.value and answer.calls[0].cost_usd is None
    assert answer.tab.estimates_usd["house-model"] > listed.calls[0].cost_usd and not listed.tab.estimates_usd
    assert barred.failure == "budget" and len(api.requests) == 3
    assert keyless.value and keyless.calls[0].cost_usd is None and not keyless.tab.total_usd


def test_an_unlisted_model_elsewhere_is_charged_the_dearest_price_even_without_a_key():
    [anthropic] = [each for each in get_snapshot().providers if each.id == "anthropic"]
    dearest = max(worst_case(Endpoint(each.id), "brief").usd for each in anthropic.models)
    assert worst_case(Endpoint("house-model", "https://models.invalid"), "brief") == (dearest, False)


async def test_a_rerun_is_free_and_identical_bad_replies_included(tmp_path):
    with StandIn(TRUNCATED, GOOD) as api:
        first = await ask(api.endpoint(), cache=tmp_path)
        again = await ask(api.endpoint(), cache=tmp_path)
        broke = await ask(api.endpoint(), cache=tmp_path, afford=lambda _: False)
    assert len(api.requests) == 2 and again.value == first.value and broke.failure == "budget"
    assert again.tab.recalled_usd == sum(call.cost_usd for call in first.calls) > first.tab.recalled_usd == 0
    assert [(c.reply, c.failure) for c in again.calls] == [(c.reply, c.failure) for c in first.calls]
    assert [(c.from_cache, c.cost_usd) for c in again.calls] == [(True, 0.0)] * 2


async def test_the_cache_misses_on_outages_changes_and_damage(tmp_path):
    with StandIn(error(529), error(529), GOOD) as api:
        assert (await ask(api.endpoint(), cache=tmp_path)).failure == "unavailable"
        assert (await ask(api.endpoint(), cache=tmp_path)).value
        await ask(api.endpoint(), cache=tmp_path, brief="SPY is at 1.")
        await ask(api.endpoint(model="claude-opus-5-6"), cache=tmp_path)
        for path in tmp_path.glob("*.json"):
            path.write_bytes(b"{\xff")
        assert (await ask(api.endpoint(), cache=tmp_path)).value
    assert len(api.requests) == 6


async def test_an_unwritable_cache_loses_no_answer(tmp_path):
    (tmp_path / "file").touch()
    with StandIn(GOOD) as api:
        assert (await ask(api.endpoint(), cache=tmp_path / "file")).value


async def test_the_probe_reports_every_endpoint():
    with StandIn({"ready": True}, {"ready": True}, error(401), "Yes, I am.") as api:
        chain = [api.endpoint(), api.endpoint(model="house-model"), api.endpoint(), api.endpoint()]
        checks = await ModelClient(chain).probe()
    assert [ok for _, ok, _ in checks] == [True, True, False, False]
    for (_, _, detail), words in zip(checks, ["$0.0", "unpriced", "check the key", "llama.cpp"], strict=True):
        assert words in detail


def test_an_empty_chain_is_refused():
    with pytest.raises(BadInput, match="at least one"):
        ModelClient([])


def test_an_unstated_cutoff_is_unknown():
    assert knowledge_cutoff("claude-sonnet-5-5") == date(2026, 6, 30)
    assert knowledge_cutoff("house-model") is None


def test_slow_libraries_wait_until_they_are_needed():
    code = (
        "import sys, trdrbot.engine.desk.models.client;"
        "print({'anthropic', 'genai_prices', 'httpx2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
