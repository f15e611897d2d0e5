"""Installed as a user would install it: outside the checkout, with no pinned versions."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.hosting.processes import Terminal

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.slow


def output(*command, cwd=ROOT):
    return subprocess.check_output([*map(str, command)], cwd=cwd, text=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_is_whole_and_opens_the_console(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    output(sys.executable, "-m", "venv", tmp_path / "venv")
    pip, program = (tmp_path / "venv/bin" / name for name in ("pip", "trdrbot"))
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        output(pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        [package] = tmp_path.glob("*.whl")
        with zipfile.ZipFile(package) as wheel:
            assert {*output("git", "ls-files", "trdrbot").split()} <= {*wheel.namelist()}
    output(pip, "install", "--no-compile", package)

    assert json.loads(output(program, "backtest", "--days", 3, "--json", cwd=tmp_path))["opened"]
    assert json.loads(output(program, "report", "--json", cwd=tmp_path))["trades"]
    assert json.loads(output(program, "init", "--json", cwd=tmp_path))["ok"]
    console = Terminal(program=[str(program)])
    try:
        console.shows("PRACTICE")
        console.shows("rule-based")
        console.type("q")
        assert console.status() == 0
    finally:
        console.process.kill()
        console.hang_up()
