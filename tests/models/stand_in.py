"""A Messages API on loopback, for the real SDK to talk to.

    with StandIn({"p": 0.6}, TRUNCATED, error(529)) as api:   # in order; the last one repeats
        client = ModelClient([api.endpoint()])
    with StandIn(lambda body: {"p": 0.6}) as api: ...         # or worked out from the request

A reply is a dict or pydantic model (sent as JSON text), a str, a Said, or anything that Loopback takes.
Tokens are counted as four characters each, so they are estimates.
"""

import json
from dataclasses import dataclass

from pydantic import BaseModel, SecretStr

from tests.models.loopback import DRIP, HANG, HANG_UP, HTML, Loopback, Raw
from trdrbot.engine.desk.models.endpoint import Endpoint

__all__ = ["DRIP", "HANG", "HANG_UP", "HTML", "KEY", "REFUSED", "TRUNCATED", "Said", "StandIn", "error"]

KEY = "dummy-key-for-loopback"


@dataclass
class Said:
    text: str
    stop_reason: str = "end_turn"


TRUNCATED = Said('{"reason": "The trend is', "max_tokens")
REFUSED = Said("", "refusal")


def error(status, message="no", retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": retry_after}
    return Raw({"type": "error", "error": {"type": "api_error", "message": message}}, status, headers)


def _tokens(value):
    return len(json.dumps(value, separators=(",", ":"), ensure_ascii=False)) // 4


class StandIn(Loopback):
    def __init__(self, *script):
        super().__init__(self._answer)
        self.script = list(script)
        self._prefixes = set()

    @property
    def bodies(self):
        return [request.body for request in self.requests]

    def endpoint(self, **changes):
        return Endpoint(**{"url": self.url, "key": SecretStr(KEY), **changes})

    def _answer(self, request):
        if request.path != "/v1/messages":
            return error(404)
        reply = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        if callable(reply):
            reply = reply(request.body)
        if isinstance(reply, BaseModel):
            reply = reply.model_dump_json()
        if isinstance(reply, dict):
            reply = json.dumps(reply)
        if isinstance(reply, str):
            reply = Said(reply)
        return self._message(request.body, reply) if isinstance(reply, Said) else reply

    def _message(self, body, said):
        prefix = [body["output_config"]["format"], body["system"]]
        identity = json.dumps([body["model"], prefix])
        seen = identity in self._prefixes
        self._prefixes.add(identity)
        return {
            "id": f"msg_{len(self.requests)}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [
                {"type": "thinking", "thinking": "", "signature": "opaque"},
                {"type": "text", "text": said.text},
            ],
            "stop_reason": said.stop_reason,
            "usage": {
                "input_tokens": _tokens(body["messages"]),
                "cache_read_input_tokens": _tokens(prefix) if seen else 0,
                "cache_creation_input_tokens": 0 if seen else _tokens(prefix),
                "output_tokens": _tokens(said.text),
            },
        }
