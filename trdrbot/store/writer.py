"""Writing a journal. Only the holder of its lock may."""

import sqlite3
import zlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import aiosqlite
import msgspec

from trdrbot.engine.book.state import Book
from trdrbot.engine.events.base import fold
from trdrbot.engine.ledger import JournalError, Row
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.store.journal import BOOK_SHAPE, Journal, connected
from trdrbot.store.reserve import Reserve
from trdrbot.store.schema import APPLICATION_ID, MIGRATIONS

CHECKPOINT_EVERY = 1500
_KEEP_NOTE = "INSERT OR REPLACE INTO notes VALUES (?, ?)"
_KEEP_CHECKPOINT = "INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?)"


def _packed(book: Book) -> bytes:
    return zlib.compress(msgspec.json.encode(book), 1)


class JournalWriter(Journal):
    def __init__(self, path: Path, db: aiosqlite.Connection) -> None:
        super().__init__(path, db)
        # Notes stored in the same transaction as each batch, so that they and the events never part.
        self.companions: dict[str, Callable[[], bytes]] = {}
        self.reserve: Reserve | None = None
        self._checkpointed = 0
        self._in_doubt = False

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

    async def resume(self) -> Book:
        """The present book. Checkpoints that an upgrade dropped are stored again on the way to it."""
        book = await self.checkpoint(await self.last_seq()) or Book()
        self._checkpointed = book.seq
        async for stored in self.events(book.seq):
            fold(book, *stored)
            if book.seq - self._checkpointed >= 2 * CHECKPOINT_EVERY:
                self._checkpointed = book.seq
                with suppress(sqlite3.Error):  # only a short cut, so a full disk must not stop the start
                    await self.db.execute(_KEEP_CHECKPOINT, (book.seq, BOOK_SHAPE, _packed(book)))
        return book

    async def keep_note(self, name: str, value: bytes) -> None:
        await self.db.execute(_KEEP_NOTE, (name, value))

    async def append(self, rows: list[Row], book: Book) -> str | None:
        seq, reserve = book.seq, self.reserve
        notes = [(name, save()) for name, save in self.companions.items()]
        due = seq - self._checkpointed >= CHECKPOINT_EVERY
        checkpoint = _packed(book) if due else None
        while error := await self._store(rows, notes, checkpoint):
            if not (reserve and reserve.release()):
                raise JournalError(f"cannot write the journal: {error}")
        if checkpoint:
            self._checkpointed = seq
        return reserve.warning() if reserve else None

    async def _store(
        self, rows: list[Row], notes: list[tuple[str, bytes]], checkpoint: bytes | None
    ) -> sqlite3.Error | None:
        seq, db = rows[-1][0], self.db
        try:
            await db.execute("BEGIN IMMEDIATE")
            if self._in_doubt:
                # A commit can report an error and yet have happened.
                [(stored,)] = await db.execute_fetchall("SELECT coalesce(max(seq), 0) FROM events")
                rows = [row for row in rows if row[0] > stored]
            await db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", rows)
            if notes:
                await db.executemany(_KEEP_NOTE, notes)
            if checkpoint:
                await db.execute(_KEEP_CHECKPOINT, (seq, BOOK_SHAPE, checkpoint))
            await db.commit()
        except sqlite3.Error as error:
            self._in_doubt = True
            with suppress(sqlite3.Error):
                await db.rollback()
            return error
        self._in_doubt = False
        return None


@asynccontextmanager
async def write_journal(path: Path, *, survive_power_loss: bool = True) -> AsyncIterator[JournalWriter]:
    """Creates or migrates the journal. A simulation needs no fsync or reserve: it can redo what it loses."""
    async with connected(path, "rwc") as db:
        journal = JournalWriter(path, db)
        spare = path.with_name(f"{path.name}.reserve")
        try:
            await journal.prepare(survive_power_loss)
        except BadInput:
            if not spare.exists():
                raise
            spare.unlink()  # on a full disk, even starting needs the room
            await journal.prepare(survive_power_loss)
        if survive_power_loss:
            journal.reserve = Reserve(spare)
        yield journal
