"""The engine on a thread and event loop of its own. A screen that stalls or crashes cannot hold it up."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import nullcontext
from importlib import import_module

from trdrbot.engine.book.state import Line
from trdrbot.engine.commands import Command, Reply
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.text import one_line
from trdrbot.hosting.link import Ending, Link, Published
from trdrbot.hosting.turns import take_over
from trdrbot.wiring.lock import held
from trdrbot.wiring.plan import Plan
lazy from trdrbot.hosting.host import host
lazy from trdrbot.hosting.setup import Setup, load_setup

ENDINGS: dict[Ending | None, str] = {
    "stopped": "the engine is stopped",
    "yielded": "another trdrbot has taken over",
    "left": "the console has closed",
    "finished": "the recorded data has ended",
    None: "the engine failed",
}


def load_engine(plan: Plan) -> None:
    """Nothing guards positions between two owners, so the second's imports must not fall in that gap."""
    import_module("trdrbot.hosting.host")
    if not plan.simulated:
        import_module("trdrbot.engine.broker.alpaca.broker")


class EngineThread:
    """With `headless`, which is given each line of activity, the caller holds the journal's lock."""

    def __init__(
        self, plan: Plan, setup: Setup | None = None, headless: Callable[[Line], None] | None = None
    ) -> None:
        self.plan = plan
        self.ending: Ending | None = None
        self.bad_input = False
        self._setup = setup
        self._headless = headless
        self._link = Link()
        self._thread = threading.Thread(target=self._run, name="engine", daemon=True)

    @property
    def latest(self) -> Published:
        return self._link.latest

    def start(self) -> None:
        self._thread.start()

    def send(self, command: Command) -> Future[Reply]:
        return self._link.send(command)

    def leave(self, wait_s: float | None = None) -> None:
        """End this thread after the step in hand. Practice stops; a real account passes to the standby."""
        self._link.leaving = True
        self._link.nudge()
        self.join(wait_s)

    def join(self, wait_s: float | None = None) -> None:
        if self._thread.is_alive():
            self._thread.join(wait_s)

    def _run(self) -> None:
        failure = ""
        try:
            self.ending = self._host()
        except (BadInput, OSError) as error:
            failure, self.bad_input = one_line(str(error), 1000), isinstance(error, BadInput)
        except BaseException as error:
            # Its text could hold anything, so that goes only to the log, which hides keys.
            log = self.plan.journal.with_name("engine.log")
            failure = f"the engine failed with {type(error).__name__}; see {log}"
        self._link.end(ENDINGS[self.ending], failure)

    def _host(self) -> Ending:
        # All that is slow or can be wrong comes before asking a working engine to hand over.
        setup, journal = self._setup or load_setup(self.plan), self.plan.journal
        load_engine(self.plan)
        if self._link.leaving and self.plan.simulated:
            return "left"
        if not self._headless and held(journal):
            self._link.publish(status="taking over from the running engine")
        with nullcontext() if self._headless else take_over(journal):
            return asyncio.run(host(self.plan, setup, self._link, self._headless))
