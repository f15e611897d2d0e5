"""What every benchmark shares: a figure, a timer, and an environment of its own for each peer."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(__file__).parent / ".peers"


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


def peer_python(name: str, *requirements: str) -> Path:
    """The interpreter of an environment that holds only this peer, installed on first use."""
    folder = PEERS / name
    python, installed = folder / "bin" / "python", folder / "requirements.txt"
    wanted = "\n".join(requirements)
    if not installed.exists() or installed.read_text() != wanted:
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        installed.write_text(wanted)
    return python


def run_peer(python: Path, script: Path, *arguments: object) -> dict:
    """Run a peer's script, whose last line of output is one JSON object."""
    done = subprocess.run(
        [python, script, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True
    )
    return json.loads(done.stdout.splitlines()[-1])
