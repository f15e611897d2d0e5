"""A copy of a journal as of one commit, made while its engine runs."""

import sqlite3
from pathlib import Path

from msgspec import Struct

from trdrbot.engine.ledger import JournalError
from trdrbot.store.drafts import drafted
from trdrbot.store.journal import Journal, connected


class Backup(Struct, frozen=True):
    journal: str
    backup: str
    events: int
    bytes: int


async def back_up(journal: Journal, destination: Path) -> Backup:
    with drafted(destination, overwrite=False) as draft:
        async with connected(draft, "rw") as db:
            try:
                # In one step it reads one snapshot, which the engine's writes neither wait for nor restart.
                await journal.db.backup(db, pages=-1)
                # With no write-ahead log, the copy is one file that can be read from a read-only disk.
                await db.execute_fetchall("PRAGMA journal_mode = DELETE")
                [(verdict,)] = await db.execute_fetchall("PRAGMA integrity_check(1)")
            except sqlite3.Error as error:
                verdict = error
            if verdict != "ok":
                raise JournalError(
                    f"no backup was made of {journal.path}, as the copy is not sound: {verdict}"
                )
            events = await Journal(draft, db).last_seq()
    return Backup(str(journal.path), str(destination), events, destination.stat().st_size)
