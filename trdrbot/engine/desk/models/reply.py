"""Judging what a model said. A reply is accepted whole or not at all."""

from collections.abc import Callable

import msgspec
from pydantic import BaseModel, ValidationError

from trdrbot.engine.terms.calls import Failure
from trdrbot.engine.terms.text import one_line

MAX_REPLY_CHARS = 64_000
MAX_NESTING = 16


class Fault(Exception):
    """Why an attempt gave no answer. `wait_s` is the pause that the server asked for."""

    def __init__(self, failure: Failure, detail: str, wait_s: float = 0.0) -> None:
        self.failure = failure
        self.detail = one_line(detail, 400)
        self.wait_s = wait_s
        super().__init__(self.detail)


class Reply(msgspec.Struct, frozen=True):
    text: str
    stop_reason: str
    input_tokens: int
    cached_tokens: int
    cache_written_tokens: int
    output_tokens: int


def judge[T: BaseModel](reply: Reply, schema: type[T], check: Callable[[T], str | None] | None) -> T:
    if reply.stop_reason in ("max_tokens", "model_context_window_exceeded"):
        raise Fault("truncated", f"the reply was cut off after {reply.output_tokens:,} tokens")
    if reply.stop_reason == "refusal":
        raise Fault("refused", "the model refused to answer")
    if reply.stop_reason != "end_turn":
        raise Fault("invalid", f"the reply stopped with {reply.stop_reason}")
    if len(reply.text) > MAX_REPLY_CHARS:
        raise Fault("invalid", f"the reply is over {MAX_REPLY_CHARS:,} characters")
    _require_shallow_json(reply.text)
    try:
        value = schema.model_validate_json(reply.text, strict=True, extra="forbid")
        complaint = check(value) if check else None
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc'])) or 'reply'}: {e['msg']}" for e in error.errors()[:4])
        raise Fault("invalid", "; ".join(faults)) from None
    except ArithmeticError as error:
        # A horizon of 10^15 days is well-formed, and overflows the first sum that uses it.
        raise Fault("invalid", f"a number is out of range: {error}") from None
    if complaint is not None:
        raise Fault("invented", complaint)
    return value


def _require_shallow_json(text: str) -> None:
    too_deep = Fault("invalid", f"the reply is nested more than {MAX_NESTING} deep")
    try:
        # Unlike pydantic's parser, this one refuses NaN and infinities.
        level = [msgspec.json.decode(text)]
    except msgspec.DecodeError as error:
        raise Fault("invalid", f"the reply is not JSON: {error}") from None
    except RecursionError:
        raise too_deep from None
    for _ in range(MAX_NESTING):
        nests = (item.values() if isinstance(item, dict) else item for item in level if _nests(item))
        level = [*nest for nest in nests]
    if any(map(_nests, level)):
        raise too_deep


def _nests(item: object) -> bool:
    return isinstance(item, dict | list)
