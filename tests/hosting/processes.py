"""trdrbot as a user starts it: in a process of its own, on a pseudo-terminal or without one."""

import os
import re
import select
import subprocess
import sys
import termios
import threading
import time
from contextlib import suppress

import psutil

from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.text import plain
from trdrbot.store.journal import ask

TRDRBOT = [sys.executable, "-m", "trdrbot"]
_ON_TERMINAL = "import os, sys; os.login_tty(os.dup(0)); os.execvp(sys.argv[1], sys.argv[1:])"
PATIENCE_S = 120


def until(happened, what="it"):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := happened()):
        assert time.monotonic() < deadline, f"{what} never happened"
        time.sleep(0.05)
    return found


def trdrbot(*arguments):
    return subprocess.run(
        [*TRDRBOT, *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
        check=False,
    )


def alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def book_of(journal):
    with suppress(BadInput):
        return ask(journal, lambda opened: opened.book())


def events_of(journal, *kinds):
    return [stored.event for stored in ask(journal, lambda opened: opened.of_kind(*kinds))]


def hosts_of(journal):
    """The id of each process that has hosted the engine, in order."""
    log = journal.with_name("engine.log")
    return [*map(int, re.findall(r" (\d+) INFO \S+ hosting the", log.read_text()))] if log.exists() else []


class Terminal:
    def __init__(self, *arguments, program=TRDRBOT):
        self._master, self._slave = os.openpty()
        self.resize(36, 120)
        self.process = subprocess.Popen(
            [sys.executable, "-S", "-c", _ON_TERMINAL, *program, *map(str, arguments)],
            stdin=self._slave,
            env=os.environ | {"TERM": "xterm-256color"},
        )
        self.pid = self.process.pid
        self._received = bytearray()
        self._reading = True
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def text(self):
        return plain(self._received.decode(errors="replace"))

    def shows(self, words):
        """Only for words that stay: the screen is drawn four times a second, and misses what passes between."""

        def seen():
            ended = self.process.poll() is not None
            if ended and words not in self.text:
                time.sleep(0.3)
                assert words in self.text, self.text[-1500:]
            return words in self.text

        until(seen, f"{words!r} on the terminal")

    def type(self, keys):
        os.write(self._master, keys.encode())

    def resize(self, rows, columns):
        termios.tcsetwinsize(self._master, (rows, columns))

    def stall(self):
        """As a dead link looks until TCP gives up: nothing is read, and repaints fill every buffer."""
        self._stop_reading()
        for number in range(40):
            self.resize(36 + number % 2, 120)
            time.sleep(0.03)
        until(lambda: not select.select([], [self._slave], [], 0)[1], "a full terminal")

    def hang_up(self):
        self._stop_reading()
        for descriptor in (self._slave, self._master) if self._master else ():
            os.close(descriptor)
        self._master = None

    def status(self):
        return self.process.wait(PATIENCE_S)

    def _stop_reading(self):
        self._reading = False
        self._reader.join()

    def _read(self):
        with suppress(OSError):
            while self._reading:
                if select.select([self._master], [], [], 0.05)[0]:
                    self._received += os.read(self._master, 65_536)
