"""What every benchmark shares: a figure, a timer, and an environment of its own for each peer."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(__file__).parent / ".peers"
# NautilusTrader has no build for Python 3.15, nor have the numpy and pandas that the other two require.
ON_PYTHON_3_14 = ("nautilus_trader", "lumibot", "optionlab")


@dataclass(frozen=True)
class Figure:
    work: str
    ours: float
    unit: str
    peer: str = ""
    theirs: float | None = None
    higher_is_better: bool = False

    @property
    def ratio(self) -> float | None:
        """How many times better than the peer we are."""
        if self.theirs is None:
            return None
        return self.ours / self.theirs if self.higher_is_better else self.theirs / self.ours


def best_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def peer_python(name: str, version: str) -> Path:
    """The interpreter of an environment that holds only this peer, installed on first use."""
    folder = PEERS / name
    python, installed = folder / "bin" / "python", folder / "requirements.txt"
    wanted = f"{name}=={version}"
    if not (python.exists() and installed.exists() and installed.read_text() == wanted):
        base = shutil.which("python3.14") if name in ON_PYTHON_3_14 else sys.executable
        if not base:
            sys.exit(f"{name} {version} does not install on Python 3.15: put python3.14 on the PATH")
        subprocess.run([base, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", wanted], check=True)
        installed.write_text(wanted)
    return python


def run_peer(python: Path, script: Path, *arguments: object) -> dict:
    """Run a peer's script, whose last line of output is one JSON object."""
    done = subprocess.run(
        [python, script, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True
    )
    return json.loads(done.stdout.splitlines()[-1])
