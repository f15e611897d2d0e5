"""Ways to run a command: alone, through `trdrbot` in this process, or in a process of its own."""

import json
import os
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from trdrbot import cli


def run(command, *arguments):
    """A command's standard output on an 80-column terminal."""
    app = typer.Typer()
    app.command()(command)
    result = CliRunner().invoke(app, list(map(str, arguments)), env={"COLUMNS": "80"}, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def spawn(*arguments, env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    command = [sys.executable, "-m", "trdrbot", *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | (env or {}), **options)


class Terminal:
    """`trdrbot` in this process."""

    def __init__(self, capsys, monkeypatch):
        self._capsys, self._monkeypatch = capsys, monkeypatch

    def __call__(self, *arguments):
        self._monkeypatch.setattr(sys, "argv", ["trdrbot", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        self.out, self.err = self._capsys.readouterr()
        return ended.value.code or 0

    def json(self, *arguments):
        assert self(*arguments, "--json") == 0, self.err
        return json.loads(self.out)

    def refusal(self, *arguments):
        assert self(*arguments) == 2
        assert not self.out
        assert self.err.count("\n") == 1
        return self.err
