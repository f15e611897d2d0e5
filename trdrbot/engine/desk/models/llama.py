"""Structured output from llama-server.

Its Messages route ignores the schema, while its chat route samples under a grammar made from it. So the
SDK's request is sent to the second, and the reply is dressed as the first's.
"""

from typing import Any

import httpx2
import msgspec

from trdrbot.engine.feeds.bounded import BoundedClient

# A grammar spells out every allowed repetition, and the server refuses one that grows too big.
_MAX_REPEATS = 600
# A small model writes until it is stopped. This much of `max_tokens` earns it one more character in each
# text, and one more item in each list of ideas.
_TOKENS_A_CHARACTER, _TOKENS_AN_ITEM = 6, 400
_STOP_REASONS = {"stop": "end_turn", "length": "max_tokens"}


class _Said(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Said
    finish_reason: str


class _Reuse(msgspec.Struct):
    cached_tokens: int = 0


class _Usage(msgspec.Struct):
    prompt_tokens: int
    completion_tokens: int
    prompt_tokens_details: _Reuse = msgspec.field(default_factory=_Reuse)


class _Completion(msgspec.Struct):
    choices: tuple[_Choice]
    usage: _Usage


def grammar_schema(schema: Any, max_tokens: int) -> Any:
    """Keep the bounds that a grammar can hold, and add those that let a reply end within `max_tokens`."""
    if isinstance(schema, list):
        return [grammar_schema(item, max_tokens) for item in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {k: grammar_schema(v, max_tokens) for k, v in schema.items() if not _beyond_grammar(k, v)}
    if kept.get("type") == "string" and not kept.keys() & {"enum", "const", "format"}:
        most = max(max_tokens // _TOKENS_A_CHARACTER, kept.get("minLength", 1))
        kept["maxLength"] = min(most, kept.get("maxLength", _MAX_REPEATS))
    # A list of one or more holds an answer to each question, or each leg of a trade, and cannot be cut.
    elif kept.get("type") == "array" and kept.get("minItems") != 1:
        most = max(max_tokens // _TOKENS_AN_ITEM, kept.get("minItems", 0), 1)
        kept["maxItems"] = min(most, kept.get("maxItems", _MAX_REPEATS))
    return kept


def _beyond_grammar(keyword: str, value: object) -> bool:
    if keyword in ("maxLength", "maxItems"):
        return isinstance(value, int) and value > _MAX_REPEATS
    # The server understands only some regular expressions, and fails the request on the rest.
    return keyword == "pattern" and isinstance(value, str)


class LlamaClient(BoundedClient):
    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        asked = msgspec.json.decode(await request.aread())
        chat = self.build_request(
            "POST",
            request.url.join("chat/completions"),
            headers={"authorization": request.headers["authorization"]},
            json={
                "model": asked["model"],
                "max_tokens": asked["max_tokens"],
                "messages": [{"role": "system", "content": asked["system"][0]["text"]}, *asked["messages"]],
                "response_format": {
                    "type": "json_schema",
                    "json_schema": {"schema": asked["output_config"]["format"]["schema"]},
                },
            },
        )
        response = await super().send(chat, **options)
        if not response.is_success:
            return response
        try:
            completion = msgspec.json.decode(response.content, type=_Completion)
        except ValueError, RecursionError:
            raise httpx2.DecodingError("the reply is not a llama.cpp chat completion") from None
        return httpx2.Response(200, json=_as_message(completion), request=request)


def _as_message(completion: _Completion) -> dict[str, object]:
    (choice,), usage = completion.choices, completion.usage
    reused = usage.prompt_tokens_details.cached_tokens
    return {
        "content": [{"type": "text", "text": choice.message.content or ""}],
        "stop_reason": _STOP_REASONS.get(choice.finish_reason, choice.finish_reason),
        "usage": {
            "input_tokens": usage.prompt_tokens - reused,
            "cache_read_input_tokens": reused,
            "output_tokens": usage.completion_tokens,
        },
    }
