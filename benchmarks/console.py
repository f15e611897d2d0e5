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
from itertools import product
from pathlib import Path
from threading import Thread
from unittest.mock import patch

import psutil

from benchmarks.harness import Figure, peer_python
from tests.alpaca.face import KEY, SECRET, Face
from tests.hosting.paper import MORNING, NAME, Paper, ShiftedClock, one_bullish_view
from tests.models.stand_in import StandIn
from trdrbot.engine.broker.practice.exchange import PracticeExchange
from trdrbot.engine.broker.practice.generated import GeneratedMarket
from trdrbot.engine.broker.practice.names import NAMES
from trdrbot.engine.commands import Propose
from trdrbot.engine.desk.typed import parse_thesis
from trdrbot.engine.terms.sessions import session_on
from trdrbot.engine.terms.text import plain
from trdrbot.hosting import standby

TRDRBOT = Path(sys.executable).with_name("trdrbot")
HARLEQUIN_VERSION = "2.18.0"
MB = 2**20


class Terminal:
    def __init__(self, master: int, process: psutil.Process, began: float) -> None:
        self.master, self.process, self.began = master, process, began
        self._last = b""

    def read(self, seconds: float) -> bytes:
        seen, ends = b"", time.perf_counter() + seconds
        while (left := ends - time.perf_counter()) > 0:
            if select.select([self.master], [], [], left)[0]:
                seen += self._receive()
        return seen

    def wait_for(self, marker: str, patience_s: float = 60) -> float:
        """When the marker arrived."""
        seen, ends = b"", time.perf_counter() + patience_s
        while marker.encode() not in seen:
            if not select.select([self.master], [], [], max(ends - time.perf_counter(), 0))[0]:
                raise TimeoutError(f"{marker!r} never appeared")
            seen = seen[-200:] + self._receive()
        return time.perf_counter()

    def settle(self, still_s: float = 0.3) -> None:
        while self.read(still_s):
            pass

    def type(self, keys: str) -> None:
        os.write(self.master, keys.encode())
        self.read(0.5)

    def answer_ms(self, keys: str, marker: str) -> float:
        pressed = time.perf_counter()
        os.write(self.master, keys.encode())
        return (self.wait_for(marker, 10) - pressed) * 1000

    def _receive(self) -> bytes:
        try:
            received = os.read(self.master, 1 << 16)
        except OSError:
            raise RuntimeError(f"it ended, after: {plain(self._last.decode(errors='replace'))}") from None
        self._last = (self._last + received)[-2000:]
        return received


@contextmanager
def terminal(home: Path, *command: object, **env: str) -> Iterator[Terminal]:
    master, slave = os.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 48, 160, 0, 0))
    env |= {"HOME": str(home), "TRDRBOT_HOME": str(home), "TERM": "xterm-256color", "COLORTERM": "truecolor"}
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


def first_paints_s(home: Path, *starts: tuple[object, ...]) -> list[float]:
    """Each start is a marker and a command. They take turns, so that a slow spell falls on all alike."""

    def once(marker: object, *command: object) -> float:
        with terminal(home, *command) as screen:
            return screen.wait_for(str(marker)) - screen.began

    rounds = [[once(*start) for start in starts] for _ in range(9)]
    return [min(times) for times in zip(*rounds, strict=True)]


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
    harlequin = peer_python("harlequin", HARLEQUIN_VERSION).with_name("harlequin")
    # Pane 4's title is drawn below the positions and the inbox, so they have been read by then.
    ours, with_options, theirs = first_paints_s(
        home,
        ("4 Sizing", TRDRBOT),
        ("4 Sizing", TRDRBOT, "--broker", "practice"),
        ("Query Results", harlequin, "--adapter", "sqlite", "--read-only", run["journal"]),
    )

    first, last = (date.fromisoformat(run[key]) for key in ("first_day", "last_day"))
    sessions = [day for n in range((last - first).days + 1) if session_on(day := first + timedelta(n))]
    draw, seeks = random.Random(1), []
    with terminal(home, TRDRBOT, "replay", "--journal", run["journal"]) as screen:
        screen.wait_for("FACTS")
        screen.read(3)
        for minute in range(10 if quick else 40):
            day, clock = draw.choice(sessions), f"{draw.randrange(10, 16)}:{minute:02}"
            screen.answer_ms("@", "go ahead")
            screen.answer_ms(f"{day} {clock}", f"{day} {clock}")
            screen.settle()
            seeks.append(screen.answer_ms("\r", f"{day:%b} {clock} ET"))
            screen.settle()
    return [
        Figure(f"First paint with a journal of {days} days", ours, "s", "harlequin", theirs),
        Figure("The same, with options to parse", with_options, "s", "harlequin", theirs),
        Figure(f"Seek anywhere in {days} days of replay, p95", p95(seeks), "ms"),
    ]


def a_practice_desk(home: Path, quick: bool) -> list[Figure]:
    with terminal(home, TRDRBOT, "--speed", 1) as screen:
        screen.wait_for("Trading a history")
        screen.wait_for("rule-based")
        screen.read(0.5)
        busy = key_times_ms(screen, 20 if quick else 40)
        screen.settle(3)  # the screen falls still once the history is traded
        calm = key_times_ms(screen, 20 if quick else 100)
    return [
        Figure("Key press, p95", p95(calm), "ms"),
        Figure("Key press while the engine searches and trades flat out, p95", p95(busy), "ms"),
    ]


def a_paper_desk(home: Path, quick: bool) -> list[Figure]:
    """Through the real MCP server, with the tests' stand-ins for Alpaca and the model, and one position open."""
    # The stand-ins share this process, and must not hold up its reading of the terminal.
    sys.setswitchinterval(0.0005)
    clock, idle_s = ShiftedClock(home / "clock"), 5 if quick else 30
    exchange = PracticeExchange(GeneratedMarket(1), clock, partial_share=0)
    env = {
        "TRDRBOT_TEST_CLOCK": str(home / "clock"),
        "PYTHONPATH": str(Path(__file__).parents[1] / "tests/hosting/shifted"),
        "ALPACA_API_KEY": KEY,
        "ALPACA_SECRET_KEY": SECRET,
    }
    with (
        patch.dict(os.environ, TRDRBOT_HOME=str(home)),
        Face(exchange, validate=False) as face,
        StandIn(one_bullish_view) as api,
    ):
        paper = Paper(face, api, clock)
        with terminal(home, TRDRBOT, "--broker", "paper", **env) as screen:
            try:
                screen.wait_for("ORDER")
                paper.fill_entry()
                paper.tick()
                screen.read(2)
                before = sum(screen.process.cpu_times()[:2])
                sent = len(screen.read(idle_s))
                cpu_pct = (sum(screen.process.cpu_times()[:2]) - before) / idle_s * 100
                downloading = keys_during_downloads(screen, paper, 10 if quick else 60)
            finally:
                standby.dismiss(paper.journal)
    return [
        Figure("CPU between ticks on paper, engine included", cpu_pct, "%"),
        Figure("Output between ticks on paper", sent / idle_s, "bytes/s"),
        Figure("Key press during a chain download, p95", p95(downloading), "ms"),
    ]


def keys_during_downloads(screen: Terminal, paper: Paper, presses: int) -> list[float]:
    """Each thesis sends for its chain. Only presses that a page of one overlapped are counted."""
    screen.type("5g")
    times: list[float] = []
    names = [name.ticker for name in NAMES]
    for name, expiry in product(names, paper.face.routes.exchange.market.expiries(NAME, MORNING)[1:4]):
        spot = paper.face.routes.exchange.market.spot(name, MORNING).price
        text = f"{name} above {spot:.0f} by {expiry} 60% wrong below {spot * 0.9:.0f} because of a benchmark"
        sending = Thread(target=paper.send, args=[Propose(parse_thesis(text, MORNING))])
        sending.start()
        for key in "jk" * 3:
            pages = len(paper.face.asked("chain"))
            took_ms = screen.answer_ms(key, "> ")
            screen.read(0.03)
            times += [took_ms] * (len(paper.face.asked("chain")) > pages)
        sending.join()
        if len(times) >= presses:
            break
    return times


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
    with tempfile.TemporaryDirectory() as folder:
        year, desk, paper = homes = [Path(folder, name) for name in ("year", "desk", "paper")]
        for home in homes:
            home.mkdir()
        return [
            *a_year(year, quick),
            *a_paper_desk(paper, quick),
            *a_practice_desk(desk, quick),
            *a_month(desk, quick),
        ]
