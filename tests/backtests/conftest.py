import asyncio
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.backtests.recordings import recording
from tests.command_line import Terminal
from trdrbot.settings import Keys, Settings
from trdrbot.wiring.backtest import play
from trdrbot.wiring.plan import Plan


@pytest.fixture
def trdrbot(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return Terminal(capsys, monkeypatch)


@pytest.fixture(scope="session")
def month(tmp_path_factory):
    """Twenty daily snapshots, as files."""
    return recording(20).write(tmp_path_factory.mktemp("recorded") / "month")


@pytest.fixture(scope="session")
def finished(month, tmp_path_factory):
    """The month's backtest. Tests only read its journal."""
    plan = Plan("backtest", str(tmp_path_factory.mktemp("finished") / "journal.db"), month)
    return asyncio.run(play(plan, Settings.model_construct(), Keys.model_construct()))


@pytest.fixture
def hostile(finished, tmp_path):
    """The month's journal, had every thesis come with a reason meant to be run."""
    path = shutil.copy(finished.journal, tmp_path / "hostile.db")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("DROP TRIGGER no_edits")
        db.execute(
            "UPDATE events SET body = CAST(json_set(CAST(body AS TEXT), '$.thesis.stated.reason', ?) AS BLOB) "
            "WHERE kind = 'ThesisRegistered'",
            ('\t=SUM(A1) \x1b[31m"</q><script>alert(1)</script><img src=x>',),
        )
    return path
