"""Which Python `scripts/setup` takes, among shell scripts that stand in for old and new ones."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
OLD = "exit 1"
NEW = """[ "$2" != venv ] || {
    rm -rf .venv; mkdir -p .venv/bin; cp "$0" .venv/bin/python; cp "$0" .venv/bin/pip; echo "${0##*/}"
}"""


@pytest.mark.parametrize(
    ("programs", "maker", "status"),
    [
        ({"bin/python3": NEW, ".venv/bin/python": OLD}, "python3", 0),
        ({"bin/python3": OLD, "bin/python3.15": NEW}, "python3.15", 0),
        ({"bin/python3": OLD, "bin/python3.15": OLD, ".venv/bin/python": NEW, ".venv/bin/pip": NEW}, "", 0),
        ({"bin/python3": OLD, "bin/python3.15": OLD, ".venv/bin/python": OLD}, "", 2),
    ],
)
def test_it_keeps_a_recent_venv_or_makes_one_or_says_why_not(tmp_path, programs, maker, status):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    for name, text in (programs | {"pyproject.toml": "", "constraints.txt": ""}).items():
        (file := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"#!/bin/sh\n{text}\n")
        file.chmod(0o755)
    path = {"PATH": f"{tmp_path / 'bin'}:{os.defpath}"}
    done = subprocess.run([tmp_path / "scripts/setup"], env=path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout.strip(), done.stderr.count("\n")) == (status, maker, 1)
    assert ("needs Python 3.15" in done.stderr) == bool(status)
    assert (tmp_path / ".venv/installed").exists() != bool(status)
