"""Net prices of a set of legs: a debit is positive, a credit negative."""

from collections.abc import Sequence

from trdrbot.engine.terms.market import Quote
from trdrbot.engine.terms.orders import OrderLeg

STALE_AFTER_S = 900


def mid_and_natural(legs: Sequence[OrderLeg], quotes: Sequence[Quote]) -> tuple[float, float]:
    """The net at mid, and the net from buying at the ask and selling at the bid."""
    mid = natural = 0.0
    for leg, quote in zip(legs, quotes, strict=True):
        mid += leg.ratio * quote.mid
        natural += leg.ratio * (quote.ask if leg.ratio > 0 else quote.bid)
    return mid, natural


def net_price(price: float) -> str:
    return f"{abs(price):.2f}{'cr' if price < 0 else 'db'}"


def usable(quote: Quote, now: float) -> bool:
    """Sane and recent. A far wing's quote can stand for minutes, and may have no bid. NaN fails."""
    return 0 <= quote.bid <= quote.ask < 1e6 and quote.ask > 0 and now - quote.at <= STALE_AFTER_S
