"""Reading a journal: its events, and the book as of any of them."""

import asyncio
import os
import sqlite3
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, NamedTuple, cast

import aiosqlite
import msgspec

from trdrbot.engine.book.state import Book
from trdrbot.engine.events.base import Event, fold
from trdrbot.engine.events.catalogue import decoder
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.store.schema import APPLICATION_ID, MIGRATIONS

# Raise this when the book's fields or any event's `apply` change: older checkpoints are then refolded.
BOOK_SHAPE = "4"
PAGE = 2000


class Stored[E: Event](NamedTuple):
    seq: int
    at: float
    event: E


class Journal:
    def __init__(self, path: Path, db: aiosqlite.Connection) -> None:
        self.path = path
        self.db = db

    async def rows(self, sql: str, *values: object) -> list[Any]:
        try:
            return list(await self.db.execute_fetchall(sql, values))
        except sqlite3.Error as error:
            raise self.damaged(error) from None

    def damaged(self, cause: object) -> BadInput:
        return BadInput(f"cannot read the journal {self.path}: {cause}. It is untouched; restore a backup")

    async def format(self) -> int:
        """The journal's format, 0 for an empty file. Anything we must not touch is refused."""
        [(version, application, tables)] = await self.rows(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
        )
        if tables and application != APPLICATION_ID:
            raise BadInput(f"{self.path} is not a trdrbot journal")
        if version > len(MIGRATIONS):
            raise BadInput(
                f"{self.path} has journal format {version}, and this trdrbot knows up to "
                f"{len(MIGRATIONS)}. It is untouched; upgrade trdrbot"
            )
        return int(version)

    async def note(self, name: str) -> bytes | None:
        found = await self.rows("SELECT value FROM notes WHERE name = ?", name)
        return found[0][0] if found else None

    async def last_seq(self) -> int:
        return int((await self.rows("SELECT coalesce(max(seq), 0) FROM events"))[0][0])

    async def select(self, where: str, *values: object) -> list[Stored[Event]]:
        found = await self.rows(f"SELECT seq, at, kind, body FROM events WHERE {where}", *values)
        try:
            return [Stored(seq, at, decoder(kind).decode(body)) for seq, at, kind, body in found]
        except (msgspec.MsgspecError, KeyError) as error:
            raise self.damaged(f"an event is unreadable ({error})") from None

    async def events(self, after: int = 0, until: int | None = None) -> AsyncIterator[Stored[Event]]:
        """Every event in order, a page at a time."""
        until = await self.last_seq() if until is None else until
        for start in range(after, until, PAGE):
            for stored in await self.select("seq > ? AND seq <= ?", start, min(start + PAGE, until)):
                yield stored

    async def of_kind[E: Event](self, *kinds: type[E], ref: int | None = None) -> list[Stored[E]]:
        """Indexed events, oldest first: all but ticks and heartbeats."""
        names = [kind.__name__ for kind in kinds]
        which, refs = ("ref IS NOT NULL", []) if ref is None else ("ref = ?", [ref])
        found = await self.select(f"kind IN ({placeholders(names)}) AND {which} ORDER BY +seq", *names, *refs)
        return cast("list[Stored[E]]", found)

    async def latest[E: Event](self, kind: type[E], ref: int) -> E | None:
        found = await self.of_kind(kind, ref=ref)
        return found[-1].event if found else None

    async def seq_at(self, at: float) -> int:
        """The last event at or before a moment. Times fall only if the clock was set back, so this bisects."""
        low, high = 0, await self.last_seq()
        while low < high:
            middle = (low + high + 1) // 2
            [(then,)] = await self.rows("SELECT at FROM events WHERE seq >= ? LIMIT 1", middle)
            low, high = (middle, high) if then <= at else (low, middle - 1)
        return low

    async def checkpoint(self, seq: int) -> Book | None:
        """The last stored book up to an event, or an empty one. None when it cannot be read."""
        found = await self.rows(
            "SELECT book FROM checkpoints WHERE seq <= ? AND shape = ? ORDER BY seq DESC LIMIT 1",
            seq,
            BOOK_SHAPE,
        )
        try:
            return msgspec.json.decode(zlib.decompress(found[0][0]), type=Book) if found else Book()
        except msgspec.MsgspecError, zlib.error:
            return None

    async def book(self, seq: int | None = None) -> Book:
        """The book as of an event, or of the last one."""
        seq = await self.last_seq() if seq is None else seq
        book = await self.checkpoint(seq) or Book()  # a checkpoint is only a short cut
        async for stored in self.events(book.seq, seq):
            fold(book, *stored)
        return book


def placeholders(values: Iterable[object]) -> str:
    return ", ".join("?" for _ in values)


@asynccontextmanager
async def connected(path: Path, mode: str) -> AsyncIterator[aiosqlite.Connection]:
    address = f"{path.resolve().as_uri()}?mode={mode}"
    try:
        # Opened here: when aiosqlite fails to, its thread outlives the loop and prints a traceback.
        opened = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
    except sqlite3.Error as error:
        raise BadInput(f"cannot open the journal {path}: {error}; check its permissions") from None
    db = await aiosqlite.Connection(lambda: opened, PAGE)
    try:
        yield db
    finally:
        await db.close()


@asynccontextmanager
async def read_journal(path: Path, *, allow_empty: bool = False) -> AsyncIterator[Journal]:
    """Safe beside a running engine."""
    if not path.is_file():
        raise BadInput(f"no journal at {path}: run trdrbot or a backtest first")
    # SQLite cannot read a WAL file without making an index beside it, unless told that nobody is writing.
    frozen = not os.access(path.parent, os.W_OK) and not path.with_name(f"{path.name}-wal").exists()
    async with connected(path, "ro&immutable=1" if frozen else "ro") as db:
        journal = Journal(path, db)
        if not await journal.format() and not allow_empty:
            raise BadInput(f"{path} is an empty journal")
        yield journal


def ask[T](path: Path, question: Callable[[Journal], Awaitable[T]]) -> T:
    """For a caller with no event loop of its own."""

    async def answer() -> T:
        async with read_journal(path) as journal:
            return await question(journal)

    return asyncio.run(answer())
