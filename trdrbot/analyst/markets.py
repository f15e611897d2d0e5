"""The market behind a journal: Alpaca's, for reading only, or the simulated one at the journal's moment."""

from contextlib import AsyncExitStack
from pathlib import Path

from msgspec import json

from trdrbot.engine.book.state import Book
from trdrbot.engine.broker.market import Market
from trdrbot.engine.broker.port import MarketData
from trdrbot.engine.broker.practice.reads import MarketReads
from trdrbot.engine.clock import Clock, SimulatedClock, WallClock
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.settings import Settings
from trdrbot.store.journal import read_journal
from trdrbot.wiring.markets import market_of
from trdrbot.wiring.plan import Recipe
lazy from trdrbot.analyst.alpaca import read_only
lazy from trdrbot.engine.broker.alpaca.market import AlpacaData


class Markets:
    """Nothing is loaded or started until a tool needs it. `stack` outlives every call."""

    def __init__(self, journal: Path, stack: AsyncExitStack) -> None:
        self._journal = journal
        self._stack = stack
        self._loaded: tuple[str, Market] | None = None
        self._alpaca: AlpacaData | None = None

    async def clock(self, book: Book) -> Clock:
        if not book.simulated:
            return WallClock()
        # Never the next tick: overnight, that would show the open before the engine has seen it.
        return SimulatedClock(book.at or (await self._simulated()).starts)

    async def underlyings(self, book: Book, settings: Settings) -> tuple[str, ...]:
        return (await self._simulated()).underlyings if book.simulated else settings.desk.watchlist

    async def data(self, book: Book, settings: Settings) -> MarketData:
        if book.simulated:
            return MarketReads(await self._simulated(), await self.clock(book))
        if not self._alpaca:
            log = self._journal.with_name("mcp-alpaca.log")
            self._alpaca = await self._stack.enter_async_context(
                read_only(book.venue == "live", settings, log)
            )
        return self._alpaca

    async def _simulated(self) -> Market:
        stored = claimed = None
        if self._journal.exists():
            async with read_journal(self._journal) as journal:
                stored, claimed = await journal.note("recipe"), await journal.note("market")
        recipe = json.decode(stored, type=Recipe) if stored else Recipe()
        fingerprint = claimed.decode() if claimed else recipe.fingerprint()
        if not self._loaded or self._loaded[0] != fingerprint:
            if recipe.fingerprint() != fingerprint:
                cause = "its data files have changed" if stored else "it does not say which market it ran on"
                raise BadInput(f"there are no quotes for {self._journal}: {cause}")
            self._loaded = fingerprint, market_of(recipe)
        return self._loaded[1]
