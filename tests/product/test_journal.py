import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from trdrbot.engine.terms.refusal import BadInput
from trdrbot.store import journal as reading
from trdrbot.store import writer
from trdrbot.store.journal import read_journal
from trdrbot.store.schema import MIGRATIONS
from trdrbot.store.writer import write_journal
from trdrbot.wiring.lock import locked

READERS = [["health"], ["positions"], ["decisions"], ["why", "1"], ["scorecard"], ["replay", "--verify"]]


def sql(journal, statement):
    with closing(sqlite3.connect(journal, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


async def refused_by_the_writer(journal):
    before = journal.read_bytes()
    with pytest.raises(BadInput) as refusal:
        async with write_journal(journal) as opened:
            await opened.resume()
    assert journal.read_bytes() == before
    return str(refusal.value)


def truncate(journal):
    os.truncate(journal, journal.stat().st_size // 2)


def from_the_future(journal):
    sql(journal, f"PRAGMA user_version = {len(MIGRATIONS) + 1}")


def someone_elses(journal):
    journal.unlink()
    sql(journal, "CREATE TABLE recipes (name)")


def not_a_database(journal):
    journal.write_text("time,underlying,spot\n" * 100)


DAMAGE = [
    (truncate, "restore a backup"),
    (from_the_future, "upgrade trdrbot"),
    (someone_elses, "not a trdrbot journal"),
    (not_a_database, "not a database"),
]


@pytest.mark.parametrize(("damage", "advice"), DAMAGE)
def test_every_reader_names_an_unusable_journal_in_one_line(journal, trdrbot, damage, advice):
    damage(journal)
    for command in READERS:
        said = trdrbot.refusal(*command, "--journal", journal)
        assert str(journal) in said and advice in said


@pytest.mark.parametrize(("damage", "advice"), DAMAGE)
async def test_the_engine_leaves_an_unusable_journal_untouched(journal, damage, advice):
    damage(journal)
    assert advice in await refused_by_the_writer(journal)


@pytest.mark.parametrize("change", ["UPDATE events SET at = 0", "DELETE FROM events"])
def test_events_cannot_be_rewritten(journal, change):
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        sql(journal, change)


async def test_a_later_format_migrates_the_journal_and_keeps_its_book(journal, monkeypatch):
    async with read_journal(journal) as opened:
        before = await opened.book()
    later = (*MIGRATIONS, "CREATE TABLE added (name)")
    for module in (reading, writer):
        monkeypatch.setattr(module, "MIGRATIONS", later)
    async with write_journal(journal) as opened:
        assert await opened.format() == len(later)
        assert await opened.resume() == before
    assert sql(journal, "SELECT * FROM added") == []


async def test_a_migration_that_fails_changes_nothing(journal, monkeypatch):
    for module in (reading, writer):
        monkeypatch.setattr(module, "MIGRATIONS", (*MIGRATIONS, "CREATE TABLE added (name); NONSENSE"))
    assert "cannot write" in await refused_by_the_writer(journal)


async def test_checkpoints_of_another_shape_are_rebuilt_from_the_events(journal):
    async with read_journal(journal) as opened:
        before = await opened.book()
    sql(journal, "UPDATE checkpoints SET shape = 'older', book = x'00'")
    async with write_journal(journal) as opened:
        assert await opened.resume() == before
        assert (await opened.checkpoint(before.seq)).seq > 0
        assert await opened.book() == before


def test_a_second_engine_on_one_journal_is_refused(trdrbot):
    done = trdrbot.json("backtest", "--days", 1)["journal"]
    with locked(Path(done)):
        assert "already running" in trdrbot.refusal("backtest", "--days", 1)
    assert trdrbot.json("replay", "--verify", "--journal", done)["ok"]


def without_privilege(*arguments):
    """Root ignores permissions unless it gives up the right to."""
    drop = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
    if drop and not shutil.which("setpriv"):
        pytest.skip("running as root, with no setpriv to drop its rights")
    command = [*drop, sys.executable, "-m", "trdrbot", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_read_only_folder_can_be_read_and_says_that_it_cannot_be_written(journal, monkeypatch):
    monkeypatch.setenv("TRDRBOT_HOME", str(journal.parent))
    journal.parent.chmod(0o555)
    try:
        read, written = without_privilege("positions", "--journal", journal), without_privilege("backtest")
    finally:
        journal.parent.chmod(0o755)
    assert read.returncode == 0 and "Equity" in read.stdout
    assert written.returncode == 2
    assert written.stderr.count("\n") == 1 and f"cannot write in {journal.parent}" in written.stderr
