"""What a tool call may reach: the journal to read, the market to look at, and the engine's mailbox."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import aiosqlite

from trdrbot import places
from trdrbot.analyst.markets import Markets
from trdrbot.engine.book.state import Book, Venue
from trdrbot.engine.commands import Command, Reply
from trdrbot.engine.desk.library import Library
from trdrbot.engine.ledger import JournalError, Ledger, Row
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.hosting import mailbox
from trdrbot.settings import Settings
from trdrbot.store.journal import Journal, read_journal
from trdrbot.store.schema import MIGRATIONS

MAX_NAME = 40
# Listings read these as the house's rules and as the person at the console.
RESERVED = ("rules", "operator")


def author_of(client: str) -> str:
    """The client chooses its name, so no slash, space or look-alike letter survives."""
    name = re.sub(r"[^a-z0-9._]+", "-", client.lower())[:MAX_NAME].strip("-._") or "unnamed"
    return f"mcp/{name}{'-client' * (name in RESERVED)}"


class _Unwritten:
    async def append(self, rows: list[Row], book: Book) -> None:
        raise JournalError("only the engine writes the journal")


@dataclass(frozen=True)
class Visit:
    """`venue` is what the desk will be, should it not have a journal yet."""

    path: Path
    venue: Venue
    markets: Markets
    settings: Settings
    author: str

    @asynccontextmanager
    async def journal(self) -> AsyncIterator[Journal]:
        if self.venue != "practice" or self.path.exists():
            async with read_journal(self.path) as journal:
                yield journal
            return
        # A practice desk that has never run holds nothing. What a real account holds would be unknown.
        async with aiosqlite.connect(":memory:") as db:
            await db.executescript("".join(MIGRATIONS))
            yield Journal(self.path, db)

    async def book(self) -> Book:
        """A real account that has no journal yet has a book with everything unknown."""
        if not self.path.exists():
            return Book(venue=self.venue)
        async with self.journal() as journal:
            return await journal.book()

    async def library(self, book: Book) -> Library:
        """The desk's own reading of the market. What it notes goes into this copy of the book, and no further."""
        ledger = Ledger(book, await self.markets.clock(book), _Unwritten())
        return Library(ledger, await self.markets.data(book, self.settings), self.settings.desk, None)

    @property
    def engine_running(self) -> bool:
        return mailbox.running(self.path)

    async def require_engine(self) -> None:
        if self.engine_running:
            return
        venue = (await self.book()).venue
        if venue == "backtest":
            raise BadInput(
                "a backtest can only be read: serve a desk instead, with `trdrbot mcp --broker practice`"
            )
        usual = self.path == places.journal_of(venue)
        start = f"`trdrbot run --broker {venue}`" if usual else "`trdrbot run` with that desk's options"
        raise BadInput(f"no engine is running on {self.path}: ask the operator to start {start}")

    async def send(self, command: Command) -> Reply:
        await self.require_engine()
        return await mailbox.send_async(self.path, command)
