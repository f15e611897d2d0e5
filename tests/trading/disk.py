"""The real journal on an SQLite database in memory, with no thread, whose commits a test can break."""

import sqlite3
from pathlib import Path

from trdrbot.store.writer import JournalWriter


def disk_full():
    return sqlite3.OperationalError("database or disk is full")


class Disk:
    """Stands where aiosqlite's connection does. `around_commit` is told "before" and "after", and may raise."""

    def __init__(self):
        self.sqlite = sqlite3.connect(":memory:", isolation_level=None)
        self.full = False
        self.around_commit = lambda side: None

    async def journal(self):
        """A fresh writer, as a new process would open: whatever was not committed is gone."""
        self.sqlite.rollback()
        journal = JournalWriter(Path("memory"), self)
        await journal.prepare(survive_power_loss=False)
        return journal

    async def execute(self, *statement):
        self.sqlite.execute(*statement)

    async def executemany(self, *statement):
        self.sqlite.executemany(*statement)

    async def executescript(self, script):
        self.sqlite.executescript(script)

    async def execute_fetchall(self, *statement):
        return self.sqlite.execute(*statement).fetchall()

    async def commit(self):
        self.around_commit("before")
        if self.full:
            raise disk_full()
        self.sqlite.commit()
        self.around_commit("after")

    async def rollback(self):
        self.sqlite.rollback()
