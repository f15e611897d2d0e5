"""The outside feeds together. Each raises FeedError, and none depends on another."""

import asyncio
import time
from collections.abc import Awaitable

from trdrbot.engine.feeds.edgar import Edgar
from trdrbot.engine.feeds.kalshi import Kalshi
from trdrbot.engine.feeds.polymarket import Polymarket
from trdrbot.engine.feeds.settings import FeedSettings
from trdrbot.engine.feeds.stocktwits import StockTwits
from trdrbot.engine.feeds.web import FeedError
from trdrbot.engine.feeds.wikipedia import Wikipedia
from trdrbot.engine.terms.sessions import day_of

_Finding = tuple[bool, str]


class Feeds:
    """A feed that is off is None. Keep one of these: it holds the caches and the rate limits."""

    def __init__(self, settings: FeedSettings) -> None:
        self._settings = settings
        self.polymarket = Polymarket(settings) if settings.polymarket else None
        self.kalshi = Kalshi(settings) if settings.kalshi else None
        self.edgar = Edgar(settings) if settings.edgar and settings.contact else None
        self.stocktwits = StockTwits(settings) if settings.stocktwits else None
        self.wikipedia = Wikipedia(settings) if settings.wikipedia else None

    async def probe(self) -> list[tuple[str, bool, str]]:
        """(name, ok, detail) for every feed. Being off is not a fault, but answering with nothing is."""
        edgar_off = "off: it needs your name and e-mail as the contact" if self._settings.edgar else "off"
        return list(
            await asyncio.gather(
                _check("Polymarket", _odds(self.polymarket, "polymarket_tags") if self.polymarket else None),
                _check("Kalshi", _odds(self.kalshi, "kalshi_series") if self.kalshi else None),
                _check("EDGAR", _filings(self.edgar) if self.edgar else None, edgar_off),
                _check("StockTwits", _trending(self.stocktwits) if self.stocktwits else None),
                _check("Wikipedia", _article(self.wikipedia) if self.wikipedia else None),
            )
        )


async def _check(name: str, trial: Awaitable[_Finding] | None, off: str = "off") -> tuple[str, bool, str]:
    try:
        return (name, *await trial) if trial else (name, True, off)
    except FeedError as error:
        return name, False, str(error).removeprefix(f"{name}: ")


async def _odds(venue: Polymarket | Kalshi, setting: str) -> _Finding:
    odds = await venue.odds()
    return bool(odds), f"{len(odds)} quoted markets" if odds else f"no quoted markets: check {setting}"


async def _filings(edgar: Edgar) -> _Finding:
    today = day_of(time.time())
    company, earnings = await edgar.fundamentals("AAPL", today), await edgar.next_earnings("AAPL", today)
    if company and company.revenue_usd and earnings:
        return True, f"AAPL's revenue to {company.as_of}; earnings {earnings.label}"
    return False, "no recent revenue or results for AAPL: check edgar_url, or update trdrbot"


async def _trending(stocktwits: StockTwits) -> _Finding:
    symbols = await stocktwits.trending()
    return bool(symbols), f"{len(symbols)} stocks trending"


async def _article(wikipedia: Wikipedia) -> _Finding:
    return True, f"drew {(await wikipedia.random()).title}"
