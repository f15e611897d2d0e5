"""Macro odds from Kalshi's public market list."""

from datetime import datetime

from msgspec import Struct

from trdrbot.engine.feeds.odds import Odds, busiest, two_sided
from trdrbot.engine.feeds.settings import FeedSettings
from trdrbot.engine.feeds.web import MAX_PAGES, Pace, Service
from trdrbot.engine.terms.text import one_line


class _Market(Struct):
    event_ticker: str
    status: str
    close_time: datetime
    yes_sub_title: str
    yes_bid_dollars: float | None
    yes_ask_dollars: float | None
    title: str | None = None
    volume_24h_fp: float | None = None


class _Page(Struct):
    markets: list[_Market]
    cursor: str | None = None


class Kalshi:
    def __init__(self, settings: FeedSettings) -> None:
        self._settings = settings
        # Half of what a basic key is allowed, since the limit without one is not published.
        self._service = Service(Pace("Kalshi", 10, 1), "", settings.timeout_s)

    async def odds(self, limit: int = 12) -> list[Odds]:
        """The day's busiest open markets in the chosen series."""
        markets = [market for series in self._settings.kalshi_series for market in await self._list(series)]
        return busiest(filter(None, map(_odds, markets)), limit)

    async def _list(self, series: str) -> list[_Market]:
        query = {"series_ticker": series, "status": "open", "mve_filter": "exclude", "limit": "200"}
        markets = []
        for _ in range(MAX_PAGES):
            page = await self._service.get(self._settings.kalshi_url, "/markets", _Page, query)
            markets += page.markets
            if not page.cursor or page.cursor == query.get("cursor"):
                break
            query["cursor"] = page.cursor
        return markets


def _odds(market: _Market) -> Odds | None:
    probability = two_sided(market.yes_bid_dollars, market.yes_ask_dollars)
    # Asked for as "open", a market comes back as "active".
    if probability is None or market.status != "active":
        return None
    event = one_line(market.event_ticker, 60)
    # Titles carry Markdown emphasis, and the markets of one event may share a title.
    title = one_line((market.title or event).replace("**", ""), 200)
    question = f"{title} ({one_line(market.yes_sub_title, 60)})"
    return Odds("Kalshi", event, question, probability, market.close_time.date(), market.volume_24h_fp)
