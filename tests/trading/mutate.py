"""Disable each guard in turn, in a scratch copy, and check that a test then fails.

python -m tests.trading.mutate [WORD...] takes only the guards whose row has one of those words in it.
"""

import compileall
import importlib.util
import os
import re
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest
import scipy.optimize  # noqa: F401  (slow to import, so once for all the forks)

ROOT = Path(__file__).parents[2]
TIMEOUT_S = 120


def guards():
    """Rows of guards.txt: the source file, the test that should notice, the text, and what replaces it."""
    for line in Path(__file__).with_name("guards.txt").read_text().splitlines():
        if line.startswith("["):
            source = line.strip("[]")
        elif line and not line.startswith("#"):
            yield source, *(part.strip() for part in line.split(" :: "))


def outcome(scratch, *words):
    """pytest's exit status on the tests with those words in their names, from a fork that imports the copy."""
    selection = [
        f"{file}::{name}"
        for file in sorted(scratch.glob("tests/trading/test_*.py"))
        for name in re.findall(r"def (test_\w+)", file.read_text())
        if any(word in name for word in words)
    ]
    assert selection, f"no test is named for {words}"
    if not (child := os.fork()):
        os.chdir(scratch)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        os.dup2(1, 2)
        sys.path.insert(0, str(scratch))
        for name in [name for name in sys.modules if name.partition(".")[0] == "tests"]:
            del sys.modules[name]
        signal.alarm(TIMEOUT_S)
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        os._exit(pytest.main(["-x", "--assert=plain", "-p", "pytest_asyncio.plugin", *selection]))
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def main(*words):
    rows, survivors = [row for row in guards() if any(word in " ".join(row) for word in words or [""])], 0
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for name in ("trdrbot", "tests"):
            shutil.copytree(ROOT / name, scratch / name)
        shutil.copy(ROOT / "pyproject.toml", scratch)
        compileall.compile_dir(scratch / "trdrbot", quiet=2)
        unharmed = outcome(scratch, *{row[1] for row in rows})
        assert unharmed == pytest.ExitCode.OK, "the tests fail with every guard in place"
        for source, test, text, instead in rows:
            path = scratch / "trdrbot" / source
            whole = path.read_text()
            if whole.count(text) != 1:
                verdict = f"OUT OF DATE, with {whole.count(text)} matches"
            else:
                mutant = whole.replace(text, instead)
                compile(mutant, path, "exec")
                write(path, mutant)
                status = outcome(scratch, test)
                write(path, whole)
                verdict = "" if status == pytest.ExitCode.TESTS_FAILED else f"NOT NOTICED, status {status}"
            if verdict:
                survivors += 1
                print(f"{verdict}: {source}: {text}", flush=True)
    print(f"{len(rows) - survivors} of {len(rows)} guards made a test fail when removed")
    return bool(survivors)


def write(path, source):
    path.write_text(source)
    # Compiled files are matched by size and second, which two mutants can share.
    Path(importlib.util.cache_from_source(path)).unlink(missing_ok=True)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
