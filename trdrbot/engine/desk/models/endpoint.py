"""Where a model is served, and which key may go there."""

import os
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal
from urllib.parse import urlsplit

from annotated_types import Interval, Len
from pydantic import SecretStr

from trdrbot.engine.feeds.settings import require_url
from trdrbot.engine.terms.refusal import BadInput

ANTHROPIC_URL = "https://api.anthropic.com"
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")

_CUTOFFS = dict.fromkeys(
    ("claude-sonnet-5-5", "claude-opus-5-5", "claude-fable-5-1", "claude-fable-5-2"), date(2026, 6, 30)
)


def knowledge_cutoff(model: str) -> date | None:
    """The last day of the month its maker states. None is unknown: it may remember any past day."""
    return _CUTOFFS.get(model)


@dataclass(frozen=True)
class Endpoint:
    """With no `url` this is Anthropic. `max_tokens` includes thinking; `timeout_s` bounds one attempt."""

    __pydantic_config__ = {"extra": "forbid", "hide_input_in_errors": True}  # noqa: RUF012

    model: Annotated[str, Len(1, 200)] = "claude-sonnet-5-6"
    url: str | None = None
    kind: Literal["anthropic", "llama.cpp"] = "anthropic"
    effort: Literal["low", "medium", "high", "xhigh", "max", "default"] = "medium"
    max_tokens: Annotated[int, Interval(ge=1, le=64_000)] = 16_000
    timeout_s: Annotated[float, Interval(gt=0, le=3600)] = 180.0
    key: SecretStr | None = None

    def __post_init__(self) -> None:
        if self.url is None:
            if self.kind == "llama.cpp":
                raise BadInput("a llama.cpp model needs a url, such as http://127.0.0.1:8080")
            return
        require_url("a model's url", self.url)
        parts = urlsplit(self.url)
        if self.key and parts.scheme == "http" and parts.hostname not in _THIS_MACHINE:
            raise BadInput(f"the key for {parts.hostname} would travel unencrypted: use an https url")

    @property
    def address(self) -> str:
        return self.url or ANTHROPIC_URL

    @property
    def may_bill(self) -> bool:
        """A gateway on this machine may bill too, and its key is the only sign of that."""
        return bool(self.key) or urlsplit(self.address).hostname not in _THIS_MACHINE

    def secret(self) -> str:
        """Its own key, or empty. Only Anthropic itself falls back on ANTHROPIC_API_KEY."""
        if self.key:
            return self.key.get_secret_value().strip()
        return "" if self.url else os.environ.get("ANTHROPIC_API_KEY", "").strip()
