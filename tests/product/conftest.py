import shutil
from pathlib import Path

import pytest

from tests.backtests.running import run
from tests.command_line import Terminal
from trdrbot.wiring.plan import Recipe


@pytest.fixture
def trdrbot(capsys, monkeypatch):
    return Terminal(capsys, monkeypatch)


@pytest.fixture(scope="session")
def fortnight(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRDRBOT_HOME", str(tmp_path_factory.mktemp("fortnight")))
        return Path(run(Recipe(days=12)).journal)


@pytest.fixture
def journal(fortnight, tmp_path):
    """A real backtest's journal, free to be damaged."""
    (tmp_path / "desk").mkdir()
    return Path(shutil.copy(fortnight, tmp_path / "desk"))
