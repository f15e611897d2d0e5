"""What a call costs at Anthropic's list prices, which genai-prices bundles."""

from genai_prices import Usage, calc_price

from trdrbot.engine.desk.models.endpoint import Endpoint
from trdrbot.engine.desk.models.reply import Reply


def cost_usd(endpoint: Endpoint, reply: Reply) -> float | None:
    if endpoint.kind == "llama.cpp":
        return 0.0
    usage = Usage(
        input_tokens=reply.input_tokens + reply.cached_tokens + reply.cache_written_tokens,
        cache_read_tokens=reply.cached_tokens,
        cache_write_tokens=reply.cache_written_tokens,
        cache_write_1h_tokens=reply.cache_written_tokens,
        output_tokens=reply.output_tokens,
    )
    try:
        return float(calc_price(usage, endpoint.model, provider_id="anthropic").total_price)
    except LookupError:
        return None


def worst_case_usd(endpoint: Endpoint, prompt: str) -> float | None:
    """A token for every byte, all written to the cache, and a reply that runs to its limit."""
    return cost_usd(endpoint, Reply("", "max_tokens", 0, 0, len(prompt.encode()), endpoint.max_tokens))
