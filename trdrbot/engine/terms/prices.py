"""Net prices of a set of legs: a debit is positive, a credit negative."""

from collections.abc import Sequence

from trdrbot.engine.terms.contracts import Leg
from trdrbot.engine.terms.market import Quote, Spot
from trdrbot.engine.terms.orders import OrderLeg

# Dollars a share. Anything dearer is a fault in the data, or a slip of the hand.
MAX_PRICE = 1e6
STALE_AFTER_S = 900
# A feed restamps a quote only when it changes, and one this cheap may not change all day.
WING_ASK = 0.15
WING_STALE_AFTER_S = 7 * 3600


def mid_and_natural(legs: Sequence[OrderLeg | Leg], quotes: Sequence[Quote]) -> tuple[float, float]:
    """The net at mid, and the net from buying at the ask and selling at the bid."""
    mid = natural = 0.0
    for leg, quote in zip(legs, quotes, strict=True):
        mid += leg.ratio * quote.mid
        natural += leg.ratio * (quote.ask if leg.ratio > 0 else quote.bid)
    return mid, natural


def net_price(price: float) -> str:
    return f"{abs(price):.2f}{'cr' if price < 0 else 'db'}"


def usable(quote: Quote, now: float) -> bool:
    """Sane and recent. A far wing may have no bid. NaN fails."""
    ask = quote.ask
    return (
        0.0 <= quote.bid <= ask < MAX_PRICE
        and ask > 0.0
        and (now - quote.at <= (WING_STALE_AFTER_S if ask <= WING_ASK else STALE_AFTER_S))
    )


def usable_spot(spot: Spot | None, now: float) -> Spot | None:
    return (
        spot if spot is not None and 0.0 < spot.price < MAX_PRICE and now - spot.at <= STALE_AFTER_S else None
    )
