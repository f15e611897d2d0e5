"""Writing a journal. Only the holder of its lock may."""

import sqlite3
import zlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import aiosqlite
import msgspec

from trdrbot.engine.book.state import Book
from trdrbot.engine.ledger import JournalError, Row
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.store.journal import BOOK_SHAPE, Journal, connected
from trdrbot.store.schema import APPLICATION_ID, MIGRATIONS

CHECKPOINT_EVERY = 1500
_KEEP_NOTE = "INSERT OR REPLACE INTO notes VALUES (?, ?)"


class JournalWriter(Journal):
    def __init__(self, path: Path, db: aiosqlite.Connection) -> None:
        super().__init__(path, db)
        # Notes stored in the same transaction as each batch, so that they and the events never part.
        self.companions: dict[str, Callable[[], bytes]] = {}
        self._checkpointed = 0

    async def prepare(self, survive_power_loss: bool) -> None:
        version = await self.format()
        try:
            await self.db.execute("PRAGMA journal_mode = WAL")
            await self.db.execute(f"PRAGMA synchronous = {'FULL' if survive_power_loss else 'NORMAL'}")
            for number, script in enumerate(MIGRATIONS[version:], version + 1):
                await self.db.executescript(
                    f"BEGIN; {script}; PRAGMA application_id = {APPLICATION_ID};"
                    f"PRAGMA user_version = {number}; COMMIT"
                )
            # Also proves that the file can be written, before anything depends on it.
            await self.db.execute("DELETE FROM checkpoints WHERE shape <> ?", (BOOK_SHAPE,))
        except sqlite3.Error as error:
            raise BadInput(f"cannot write the journal {self.path}: {error}") from None
        [(self._checkpointed,)] = await self.rows("SELECT coalesce(max(seq), 0) FROM checkpoints")

    async def keep_note(self, name: str, value: bytes) -> None:
        await self.db.execute(_KEEP_NOTE, (name, value))

    async def append(self, rows: list[Row], book: Book) -> None:
        seq, db = book.seq, self.db
        notes = [(name, save()) for name, save in self.companions.items()]
        due = seq - self._checkpointed >= CHECKPOINT_EVERY
        checkpoint = zlib.compress(msgspec.json.encode(book), 1) if due else None
        try:
            await db.execute("BEGIN IMMEDIATE")
            await db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", rows)
            if notes:
                await db.executemany(_KEEP_NOTE, notes)
            if checkpoint:
                await db.execute("INSERT INTO checkpoints VALUES (?, ?, ?)", (seq, BOOK_SHAPE, checkpoint))
            await db.commit()
        except sqlite3.Error as error:
            with suppress(sqlite3.Error):
                await db.rollback()
            raise JournalError(f"cannot write the journal: {error}") from None
        if checkpoint:
            self._checkpointed = seq


@asynccontextmanager
async def write_journal(path: Path, *, survive_power_loss: bool = True) -> AsyncIterator[JournalWriter]:
    """Creates or migrates the journal. A simulation can skip the fsync: it loses only work it can redo."""
    async with connected(path, "rwc") as db:
        journal = JournalWriter(path, db)
        await journal.prepare(survive_power_loss)
        yield journal
