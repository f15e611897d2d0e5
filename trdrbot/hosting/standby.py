"""A small detached process that blocks on the engine's lock, and trades on when its owner is gone.

The duty file names the one standby that may. Each owner posts its own, and a stop removes the file.
"""

import os
import pickle
import signal
import subprocess
import sys
import time
from contextlib import suppress
from math import inf
from pathlib import Path

from trdrbot.hosting.turns import SERVICE, WANT, wait_turn
from trdrbot.wiring.lock import beside
lazy from trdrbot.hosting.alerts import tell_unguarded
lazy from trdrbot.hosting.headless import serve

CHECK_DUTY_S = 1.0
RETRY_S = 15.0
REMIND_S = 3600.0


def post(journal: Path, orders: bytes) -> subprocess.Popen[bytes]:
    """`orders` is the pickled plan and setup. They hold keys, so they go down a pipe, and a settings file that
    is half edited when the console dies cannot leave positions unguarded."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(journal.resolve())],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert process.stdin
    with process.stdin as pipe:
        pipe.write(orders)
        draft = beside(journal, "duty.draft")
        draft.write_text(str(process.pid))
        draft.replace(beside(journal, "duty"))
    return process


def on_duty(journal: Path) -> int | None:
    """The process id of the standby last posted, or None after a stop."""
    with suppress(FileNotFoundError, ValueError):
        return int(beside(journal, "duty").read_text())
    return None


def is_alive(journal: Path) -> bool:
    with suppress(OSError):
        if pid := on_duty(journal):
            os.kill(pid, 0)
            return True
    return False


def dismiss(journal: Path) -> None:
    beside(journal, "duty").unlink(missing_ok=True)


def _stand_by(journal: Path, orders: bytes) -> None:
    def leave_if_relieved(*_: object) -> None:
        if on_duty(journal) != os.getpid():
            sys.exit()

    signal.signal(signal.SIGALRM, leave_if_relieved)
    told_at = -inf
    while True:
        signal.setitimer(signal.ITIMER_REAL, CHECK_DUTY_S, CHECK_DUTY_S)
        with wait_turn(journal, WANT, SERVICE):
            signal.setitimer(signal.ITIMER_REAL, 0)
            leave_if_relieved()
            plan, setup = pickle.loads(orders)
            failure = serve(plan, setup, lambda _: None).latest.failure
        # Still on duty only if the engine failed before it could post a standby of its own.
        leave_if_relieved()
        if failure and time.monotonic() - told_at > REMIND_S:
            told_at = (
                time.monotonic() if tell_unguarded(setup.settings.alerts, plan.venue, failure) else told_at
            )
        time.sleep(RETRY_S)


if __name__ == "__main__":
    _stand_by(Path(sys.argv[1]), sys.stdin.buffer.read())
