"""What a call costs at Anthropic's list prices, which genai-prices bundles."""

from typing import NamedTuple

from genai_prices import Usage, calc_price

from trdrbot.engine.desk.models.endpoint import Endpoint
from trdrbot.engine.desk.models.reply import Reply

# No Claude model on the list costs more, so a model that is not on it cannot slip past the budget as cheap.
DEAREST = "claude-opus-4-1"


class Charge(NamedTuple):
    """What the budget counts. Unless it is `listed`, the true cost is unknown."""

    usd: float
    listed: bool = True


def charge(endpoint: Endpoint, reply: Reply) -> Charge:
    if endpoint.kind == "llama.cpp":
        return Charge(0.0)
    try:
        return Charge(_list_price_usd(endpoint.model, reply))
    except LookupError:
        return Charge(_list_price_usd(DEAREST, reply) if endpoint.may_bill else 0.0, listed=False)


def worst_case(endpoint: Endpoint, prompt: str) -> Charge:
    """A token for every byte, all written to the cache, and a reply that runs to its limit."""
    return charge(endpoint, Reply("", "max_tokens", 0, 0, len(prompt.encode()), endpoint.max_tokens))


def _list_price_usd(model: str, reply: Reply) -> float:
    usage = Usage(
        input_tokens=reply.input_tokens + reply.cached_tokens + reply.cache_written_tokens,
        cache_read_tokens=reply.cached_tokens,
        cache_write_tokens=reply.cache_written_tokens,
        cache_write_1h_tokens=reply.cache_written_tokens,
        output_tokens=reply.output_tokens,
    )
    return float(calc_price(usage, model, provider_id="anthropic").total_price)
