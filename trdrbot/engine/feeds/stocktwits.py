"""What is trending on StockTwits, and how its posters tag themselves. The API is open but unsupported."""

import re

from msgspec import Struct

from trdrbot.engine.feeds.settings import FeedSettings
from trdrbot.engine.feeds.web import Missing, Pace, Service

KEEP_S = 900.0
# Leaves out coins (BTC.X) and futures (ES_F), which trend on the same list.
_STOCK = re.compile(r"[A-Z]{1,5}(\.[A-C])?")


class Sentiment(Struct, frozen=True):
    """Counts over the latest page of posts. Most posts carry neither tag."""

    symbol: str
    posts: int
    bullish: int
    bearish: int


class _Symbol(Struct):
    symbol: str


class _Trending(Struct):
    symbols: list[_Symbol]


class _Tag(Struct):
    basic: str | None = None


class _Entities(Struct):
    sentiment: _Tag | None = None


class _Post(Struct):
    entities: _Entities | None = None


class _Stream(Struct):
    messages: list[_Post]


class StockTwits:
    def __init__(self, settings: FeedSettings) -> None:
        self._url = settings.stocktwits_url
        self._service = Service(Pace("StockTwits", 180, 3600), "", settings.timeout_s)

    async def trending(self, limit: int = 30) -> list[str]:
        listed = await self._service.get(self._url, "/trending/symbols.json", _Trending, keep_s=KEEP_S)
        return [item.symbol for item in listed.symbols if _STOCK.fullmatch(item.symbol)][:limit]

    async def sentiment(self, symbol: str) -> Sentiment | None:
        """None for a symbol that it does not know."""
        if not _STOCK.fullmatch(symbol):
            return None
        try:
            path = f"/streams/symbol/{symbol}.json"
            posts = (await self._service.get(self._url, path, _Stream, keep_s=KEEP_S)).messages
        except Missing:
            return None
        if posts and not any(post.entities for post in posts):
            raise self._service.changed("no post has a place for sentiment")
        tags = [post.entities.sentiment.basic for post in posts if post.entities and post.entities.sentiment]
        return Sentiment(symbol, len(posts), tags.count("Bullish"), tags.count("Bearish"))
