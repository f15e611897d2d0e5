"""The engine with no screen: `trdrbot run`, and a standby whose turn has come."""

import os
import queue
import signal
import threading
from collections.abc import Callable
from contextlib import suppress

from trdrbot.engine.book.state import Line
from trdrbot.engine.commands import Stop
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.sessions import exchange_time
from trdrbot.engine.terms.text import one_line
from trdrbot.hosting import standby
from trdrbot.hosting.thread import EngineThread, load_engine
from trdrbot.hosting.turns import SERVICE, WANT, take_over, wait_turn
from trdrbot.wiring.lock import locked
from trdrbot.wiring.plan import Plan
lazy from trdrbot.hosting.setup import Setup

MAX_UNPRINTED = 10_000


def serve(plan: Plan, setup: Setup, show: Callable[[Line], None]) -> EngineThread:
    """Until the engine ends. The caller holds the lock. SIGTERM and Ctrl-C stop it; a hang-up only leaves."""
    engine = EngineThread(plan, setup, show)

    def stop(*_: object) -> None:
        # A second Ctrl-C does not wait for the step in hand.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        engine.send(Stop())

    before = {number: signal.signal(number, stop) for number in (signal.SIGTERM, signal.SIGINT)}
    before[signal.SIGHUP] = signal.getsignal(signal.SIGHUP)
    if before[signal.SIGHUP] != signal.SIG_IGN:  # as under nohup
        signal.signal(signal.SIGHUP, lambda *_: engine.leave(0))
    engine.start()
    engine.join()
    for number, handler in before.items():
        signal.signal(number, handler)
    return engine


def run_service(plan: Plan, setup: Setup) -> None:
    """While a console has the engine this process stays and waits, so a supervisor has nothing to restart."""
    # Suspended, it would hold the lock and guard nothing.
    signal.signal(signal.SIGTSTP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    printer = _Printer()
    try:
        with locked(plan.journal, SERVICE), suppress(KeyboardInterrupt):
            load_engine(plan)
            with take_over(plan.journal):
                engine = serve(plan, setup, printer.show)
            while engine.ending == "yielded" and not plan.simulated:
                printer.say("A console has taken over. Waiting to carry on when it closes.")
                with wait_turn(plan.journal, WANT):
                    if standby.on_duty(plan.journal) is None:
                        printer.say("The engine was stopped from the console.")
                        return
                    engine = serve(plan, setup, printer.show)
            raise_failure(engine)
            printer.say(f"{engine.latest.status.capitalize()}.")
    finally:
        printer.finish()


def raise_failure(engine: EngineThread) -> None:
    if failure := engine.latest.failure:
        raise BadInput(failure) if engine.bad_input else OSError(failure)


class _Printer:
    """On a thread of its own, so that a stalled terminal or a closed pipe never holds the engine up."""

    def __init__(self) -> None:
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._print, name="printer", daemon=True)
        self._thread.start()

    def show(self, line: Line) -> None:
        self.say(f"{exchange_time(line.at):%Y-%m-%d %H:%M} {line.topic:<9} {one_line(line.text)}")

    def say(self, text: str) -> None:
        if self._lines.qsize() < MAX_UNPRINTED:
            self._lines.put(text)

    def finish(self) -> None:
        self._lines.put(None)
        self._thread.join(2)

    def _print(self) -> None:
        # Not `sys.stdout`, whose lock a blocked write would still hold at exit.
        with suppress(OSError):
            while (text := self._lines.get()) is not None:
                os.write(1, f"{text}\n".encode())
