import asyncio
import copy
import json
import lzma
import sqlite3
from contextlib import asynccontextmanager, closing

import pytest

from tests.console.freeze import FROZEN
from tests.console.seat import Seat, StandIn
from trdrbot.app import Console
from trdrbot.engine.terms.sessions import day_of, moment
from trdrbot.screens.link import Link
from trdrbot.store.journal import read_journal
from trdrbot.store.writer import write_journal
from trdrbot.widgets.notice import Notice


def write(path, rows):
    async def create():
        async with write_journal(path, survive_power_loss=False):
            pass

    asyncio.run(create())
    with closing(sqlite3.connect(path)) as db, db:
        db.executemany("INSERT INTO events (at, kind, ref, body) VALUES (?, ?, ?, CAST(? AS BLOB))", rows)
    return path


@pytest.fixture(scope="session")
def rows():
    """The frozen backtest as a practice desk, cut off at one o'clock on its last day."""
    found = [json.loads(line) for line in lzma.decompress(FROZEN.read_bytes()).splitlines()]
    found[0][3] = found[0][3].replace('"backtest"', '"practice"')
    return [row for row in found if row[0] <= moment(day_of(found[-1][0]), 13)]


@pytest.fixture(scope="session")
def journal(rows, tmp_path_factory):
    return write(tmp_path_factory.mktemp("console") / "journal.db", rows)


@pytest.fixture(scope="session")
def _book(journal):
    async def read():
        async with read_journal(journal) as opened:
            return await opened.book()

    return asyncio.run(read())


@pytest.fixture
def book(_book):
    return copy.deepcopy(_book)


@pytest.fixture
def fades(monkeypatch):
    """The answer to a key stays until a test calls its fade, however slow the machine."""
    due = []
    monkeypatch.setattr(Notice, "set_timer", lambda _, seconds, fade: due.append(fade))
    return due


@pytest.fixture
def console(journal, book, fades, monkeypatch):
    """Open the console on the frozen journal, beside an engine that only notes what it is sent."""
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("COLORTERM", "truecolor")

    @asynccontextmanager
    async def sit(size=(80, 24), *, book=book, journal=journal, engine=True, ready=True):
        engine = StandIn(book) if engine is True else engine
        link = Link(journal, engine, book.venue)
        if not engine:
            await asyncio.to_thread(link.read_last_book)
        app = Console(link, start_in_replay=not engine)
        async with app.run_test(size=size) as pilot:
            seat = Seat(pilot, engine)
            await seat.until(lambda: link.scene.priced or not ready)
            yield seat
        if app.crash:
            raise app.crash

    return sit
