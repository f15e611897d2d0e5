"""When a resting order fills, and at what prices."""

import zlib

from trdrbot.engine.broker.market import Market
from trdrbot.engine.terms.contracts import contract_of
from trdrbot.engine.terms.market import Quote
from trdrbot.engine.terms.orders import OrderLeg, OrderRequest
from trdrbot.engine.terms.sessions import open_session


def draw(*key: object) -> float:
    """A number in [0, 1) that depends only on `key`, so a restart draws the same one."""
    return zlib.crc32(repr(key).encode()) * 2_654_435_761 % 2**32 / 2**32


def quote_of(market: Market, symbol: str, at: float) -> Quote | None:
    """A sane quote, or None. Shares trade at the spot, with no spread."""
    if contract_of(symbol):
        quote = market.quotes((symbol,), at).get(symbol)
    else:
        spot = market.spot(symbol, at)
        quote = Quote(spot.price, spot.price, spot.at) if spot else None
    return quote if quote and 0 <= quote.bid <= quote.ask > 0 else None


def touch_prices(market: Market, legs: tuple[OrderLeg, ...], at: float) -> tuple[float, ...] | None:
    """The ask of each leg bought and the bid of each sold. None unless all were quoted this session."""
    session, prices = open_session(at), []
    for leg in legs:
        quote = quote_of(market, leg.symbol, at)
        if not session or not quote or quote.at < session.opens:
            return None
        prices.append(quote.ask if leg.ratio > 0 else quote.bid)
    return tuple(prices)


def marketable(request: OrderRequest, prices: tuple[float, ...]) -> bool:
    return (
        sum(leg.ratio * price for leg, price in zip(request.legs, prices, strict=True))
        <= request.limit + 1e-9
    )


def first_fill(request: OrderRequest, seed: int, partial_share: float) -> int:
    """The lots that fill at once: all of them, except for `partial_share` of multi-lot orders."""
    chance = draw(seed, request.client_id)
    if chance >= partial_share:
        return request.quantity
    return 1 + int(chance / partial_share * (request.quantity - 1))
