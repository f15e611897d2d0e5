"""One request through the Anthropic SDK, which takes a second or more to import."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

import anthropic
import msgspec
from anthropic.types import OutputConfigParam
from pydantic import BaseModel

from trdrbot.engine.desk.models.endpoint import Endpoint
from trdrbot.engine.desk.models.llama import LlamaClient, grammar_schema
from trdrbot.engine.desk.models.reply import MAX_REPLY_CHARS, Fault, Reply
from trdrbot.engine.feeds.bounded import BoundedClient
from trdrbot.engine.terms.calls import Failure

MAX_BODY_BYTES = 2_000_000

_Count = Annotated[int, msgspec.Meta(ge=0, le=10_000_000)]


class _Block(msgspec.Struct):
    type: str
    text: str = ""


class _Usage(msgspec.Struct):
    input_tokens: _Count
    output_tokens: _Count
    cache_read_input_tokens: _Count | None = None
    cache_creation_input_tokens: _Count | None = None


class _Message(msgspec.Struct):
    """The SDK does not check what it parses, and hands back even a web page as a success."""

    content: list[_Block]
    stop_reason: str
    usage: _Usage


async def send(endpoint: Endpoint, system: str, brief: str, schema: type[BaseModel]) -> Reply:
    if endpoint.kind == "llama.cpp":
        shape = grammar_schema(schema.model_json_schema(), endpoint.max_tokens)
    else:
        shape = anthropic.transform_schema(schema)
    output: OutputConfigParam = {"format": {"type": "json_schema", "schema": shape}}
    if endpoint.effort != "default":
        output["effort"] = endpoint.effort
    async with _connect(endpoint) as sdk:
        response = await sdk.messages.with_raw_response.create(
            model=endpoint.model,
            max_tokens=endpoint.max_tokens,
            # The default five minutes would lapse between decide cycles.
            system=[{"type": "text", "text": system, "cache_control": {"type": "ephemeral", "ttl": "1h"}}],
            messages=[{"role": "user", "content": brief}],
            output_config=output,
        )
    try:
        message = msgspec.json.decode(response.http_response.content, type=_Message)
    except ValueError, RecursionError:
        raise Fault("unavailable", f"{endpoint.address} did not send a message: check the url") from None
    text = "".join(block.text for block in message.content if block.type == "text")
    return Reply(
        text[: MAX_REPLY_CHARS + 1],
        message.stop_reason,
        message.usage.input_tokens,
        message.usage.cache_read_input_tokens or 0,
        message.usage.cache_creation_input_tokens or 0,
        message.usage.output_tokens,
    )


@asynccontextmanager
async def _connect(endpoint: Endpoint) -> AsyncIterator[anthropic.AsyncAnthropic]:
    key = endpoint.secret()
    if not key and endpoint.url is None:
        raise Fault("unauthorised", "no key: set ANTHROPIC_API_KEY")
    if not (key.isascii() and key.isprintable()):
        raise Fault("unauthorised", "the key holds a character that no key has: paste it again")
    client = LlamaClient if endpoint.kind == "llama.cpp" else BoundedClient
    # A proxy could read a key sent over plain http.
    http = client(MAX_BODY_BYTES, trust_env=endpoint.address.startswith("https:"))
    # With no key or address given, the SDK would look for its own in the environment and on disk.
    sdk = anthropic.AsyncAnthropic(
        api_key=key or "none", base_url=endpoint.address, http_client=http, max_retries=0, timeout=None
    )
    # ANTHROPIC_CUSTOM_HEADERS has no switch, and may carry a key or a Host meant for somewhere else.
    sdk._custom_headers = {}
    try:
        async with sdk, asyncio.timeout(endpoint.timeout_s):
            yield sdk
    except TimeoutError:
        raise Fault("timeout", f"no reply in {endpoint.timeout_s:g} s") from None
    except anthropic.APIConnectionError as error:
        cause = _without(key, str(error.__cause__ or error))
        raise Fault("unavailable", f"no answer from {endpoint.address}: {cause}") from None
    except anthropic.APIStatusError as error:
        raise _refusal(error, key) from None


def _refusal(error: anthropic.APIStatusError, key: str) -> Fault:
    status, body = error.status_code, error.response.text
    failure: Failure
    if status in (401, 403):
        failure, advice = "unauthorised", "check the key"
    elif status == 402 or "enforced_spend_limit_reached" in body:
        failure, advice = "unpaid", "check the account's credit and spend limit"
    elif status == 429:
        failure, advice = "rate_limited", "too many requests"
    elif status in (408, 409) or status >= 500:
        failure, advice = "unavailable", "the service is down or busy"
    else:
        failure, advice = "rejected", "check the model's name, url and limits"
    wait = error.response.headers.get("retry-after", "")
    wait_s = float(wait) if wait.isdecimal() else 0.0
    return Fault(failure, f"HTTP {status}, {advice}: {_without(key, body)}", wait_s)


def _without(key: str, text: str) -> str:
    """Some gateways quote the key that they turned down."""
    return text.replace(key, "[key]") if key else text
