"""The market and broker behind each kind of desk."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

from trdrbot import places
from trdrbot.engine.broker.market import Market
from trdrbot.engine.broker.port import MarketData
from trdrbot.engine.clock import SimulatedClock, WallClock
from trdrbot.engine.terms.sessions import MINUTE_S, next_session, open_session, session_before
from trdrbot.settings import Keys, Settings, load_keys, load_settings, require_live_allowed
from trdrbot.store.journal import read_journal
from trdrbot.wiring.plan import Recipe
lazy from trdrbot.engine.broker.alpaca.broker import AlpacaBroker, connect
lazy from trdrbot.engine.broker.practice.generated import GeneratedMarket
lazy from trdrbot.engine.broker.practice.reads import MarketReads
lazy from trdrbot.engine.broker.recorded import RecordedMarket


def market_of(recipe: Recipe) -> Market:
    if not recipe.data:
        return GeneratedMarket(recipe.seed, recipe.edge)
    data, bars, headlines = ([*map(Path, names)] for names in (recipe.data, recipe.bars, recipe.headlines))
    return RecordedMarket.load(data, hints=recipe.hints, bars=bars, headlines=headlines)


def alpaca(
    venue: str, settings: Settings, folder: Path, keys: Keys | None = None
) -> AbstractAsyncContextManager[AlpacaBroker]:
    if live := venue == "live":
        require_live_allowed(settings)
    key, secret = (keys or load_keys()).alpaca(live)
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    url, feed = settings.alpaca.url, settings.alpaca.feed
    return connect(
        key=key, secret=secret, live=live, clock=WallClock(), log=folder / "alpaca.log", url=url, feed=feed
    )


def _last_minute(at: float) -> float:
    """Of the session before `at`. The next one's quotes are the practice desk's future."""
    return session_before(next_session(at).day).closes - MINUTE_S


@asynccontextmanager
async def market_data(venue: str) -> AsyncIterator[MarketData]:
    """Quotes without an engine. The practice market is shown at the moment that its desk has reached."""
    journal = places.journal_of(venue)
    if venue != "practice":
        async with alpaca(venue, load_settings(), journal.parent) as broker:
            yield broker
        return
    market = market_of(Recipe())
    at = market.starts
    if journal.exists():
        async with read_journal(journal) as opened:
            at = max(at, (await opened.book()).at)
    yield MarketReads(market, SimulatedClock(at if open_session(at) else _last_minute(at)))
