"""The console on a real pseudo-terminal at 160x48: first paint, idle cost, key presses, seeks and memory."""

import fcntl
import json
import os
import random
import select
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

import psutil

from benchmarks.harness import Figure, peer_python
from trdrbot.engine.terms.sessions import session_on

TRDRBOT = Path(sys.executable).with_name("trdrbot")
HARLEQUIN = "harlequin==2.17.0"
MB = 2**20


class Terminal:
    def __init__(self, master: int, process: psutil.Process, began: float) -> None:
        self.master, self.process, self.began = master, process, began

    def read(self, seconds: float) -> bytes:
        seen, ends = b"", time.perf_counter() + seconds
        while (left := ends - time.perf_counter()) > 0:
            if select.select([self.master], [], [], left)[0]:
                seen += os.read(self.master, 1 << 16)
        return seen

    def wait_for(self, marker: str, patience_s: float = 300) -> float:
        """When the marker arrived."""
        seen, ends = b"", time.perf_counter() + patience_s
        while marker.encode() not in seen:
            if not select.select([self.master], [], [], max(ends - time.perf_counter(), 0))[0]:
                raise TimeoutError(f"{marker!r} never appeared")
            seen = seen[-200:] + os.read(self.master, 1 << 16)
        return time.perf_counter()

    def type(self, keys: str, settle_s: float = 0.3) -> None:
        os.write(self.master, keys.encode())
        self.read(settle_s)

    def answer_ms(self, keys: str, marker: str) -> float:
        pressed = time.perf_counter()
        os.write(self.master, keys.encode())
        return (self.wait_for(marker, 10) - pressed) * 1000


@contextmanager
def terminal(home: Path, *command: object) -> Iterator[Terminal]:
    master, slave = os.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 48, 160, 0, 0))
    env = {"HOME": str(home), "TRDRBOT_HOME": str(home), "TERM": "xterm-256color", "COLORTERM": "truecolor"}
    began = time.perf_counter()
    child = subprocess.Popen(
        list(map(str, command)),
        stdin=slave,
        stdout=slave,
        stderr=slave,
        cwd=home,
        env=env | {"LANG": "C.UTF-8"},
    )
    os.close(slave)
    try:
        yield Terminal(master, psutil.Process(child.pid), began)
    finally:
        child.kill()
        child.wait()
        os.close(master)


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def first_paint_s(home: Path, marker: str, *command: object) -> float:
    times = []
    for _ in range(5):
        with terminal(home, *command) as screen:
            times.append(screen.wait_for(marker) - screen.began)
    return min(times)


def key_times_ms(screen: Terminal, presses: int) -> list[float]:
    """The inbox's cursor, down and up. Each press also reloads the candidates, the sizing and the payoff."""
    screen.type("2g")
    times = []
    for key in "jk" * (presses // 2):
        times.append(screen.answer_ms(key, "> "))
        screen.read(0.08)
    return times


def a_year(home: Path, quick: bool) -> list[Figure]:
    days = 10 if quick else 252
    command = [TRDRBOT, "backtest", f"--days={days}", "--json"]
    run = json.loads(subprocess.check_output(command, env=os.environ | {"TRDRBOT_HOME": str(home)}))
    (home / "practice").mkdir()
    shutil.copy(run["journal"], home / "practice")
    # Pane 4's title is drawn below the positions and the inbox, so they have been read by then.
    ours = first_paint_s(home, "4 Sizing", TRDRBOT)
    harlequin = peer_python("harlequin", HARLEQUIN).with_name("harlequin")
    theirs = first_paint_s(
        home, "Query Results", harlequin, "--adapter", "sqlite", "--read-only", run["journal"]
    )

    first, last = (date.fromisoformat(run[key]) for key in ("first_day", "last_day"))
    sessions = [day for n in range((last - first).days + 1) if session_on(day := first + timedelta(n))]
    draw, seeks = random.Random(1), []
    with terminal(home, TRDRBOT, "replay", "--journal", run["journal"]) as screen:
        screen.wait_for("FACTS")
        screen.read(3)
        for minute in range(10 if quick else 60):
            day, clock = draw.choice(sessions), f"{draw.randrange(10, 16)}:{minute:02}"
            screen.type("@")
            screen.type(f"{day} {clock}")
            seeks.append(screen.answer_ms("\r", f"{day:%b} {clock} ET"))
            screen.read(0.3)
    return [
        Figure(f"First paint with a journal of {days} days", ours, "s", "harlequin", theirs),
        Figure(f"Seek anywhere in {days} days of replay, p95", p95(seeks), "ms"),
    ]


def a_practice_desk(home: Path, quick: bool) -> list[Figure]:
    presses, idle_s = (20, 5) if quick else (100, 40)
    with terminal(home, TRDRBOT, "--speed", 1) as screen:
        screen.wait_for("session 3 of")
        busy = key_times_ms(screen, 20 if quick else 40)
        while screen.read(3):
            pass  # the screen falls still once the history is traded
        before = sum(screen.process.cpu_times()[:2])
        sent = len(screen.read(idle_s))
        cpu_pct = (sum(screen.process.cpu_times()[:2]) - before) / idle_s * 100
        calm = key_times_ms(screen, presses)
    return [
        Figure("CPU between ticks, engine included", cpu_pct, "%"),
        Figure("Output between ticks", sent / idle_s, "bytes/s"),
        Figure("Key press, p95", p95(calm), "ms"),
        Figure("Key press while the engine trades flat out, p95", p95(busy), "ms"),
    ]


def a_month(home: Path, quick: bool) -> list[Figure]:
    """The desk that `a_practice_desk` left, at about a session every three seconds."""
    sessions, sizes = 4 if quick else 22, []
    with terminal(home, TRDRBOT, "--speed", 10_000) as screen:
        screen.wait_for("10,000×")
        for _ in range(sessions):
            screen.wait_for("closes in 5h")
            screen.wait_for("closes in 2h")
            sizes.append(screen.process.memory_info().rss / MB)
    return [
        Figure(f"Memory after {sessions} simulated sessions", sizes[-1], "MB"),
        Figure("Memory gained over the second half of them", sizes[-1] - sizes[len(sizes) // 2], "MB"),
    ]


def measure(quick: bool = False) -> list[Figure]:
    with tempfile.TemporaryDirectory() as year, tempfile.TemporaryDirectory() as desk:
        return [*a_year(Path(year), quick), *a_practice_desk(Path(desk), quick), *a_month(Path(desk), quick)]
