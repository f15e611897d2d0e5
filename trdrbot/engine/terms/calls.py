"""One attempt to get an answer from a model, as the journal keeps it."""

from typing import Literal

import msgspec

Failure = Literal[
    # The model answered, badly.
    "truncated",
    "refused",
    "invalid",
    "invented",
    # No answer came.
    "timeout",
    "unavailable",
    "rate_limited",
    "unauthorised",
    "unpaid",
    "rejected",
    # Nothing was sent.
    "budget",
]


class Call(msgspec.Struct, frozen=True):
    """The three input counts do not overlap. `cost_usd` is None when the price is unknown."""

    model: str
    reply: str = ""
    failure: Failure | None = None
    detail: str = ""
    input_tokens: int = 0
    cached_tokens: int = 0
    cache_written_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    # Read back from disk: nothing was sent, and the tokens are those of the first time.
    from_cache: bool = False

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens + self.cached_tokens + self.cache_written_tokens
