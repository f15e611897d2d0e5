"""Run an engine, carry commands to it and its book from it, until it is stopped, left or taken over."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack, suppress
from functools import partial

from msgspec import json

from trdrbot.engine.book.state import Line
from trdrbot.engine.clock import SimulatedClock
from trdrbot.engine.commands import Command, Reply, Stop
from trdrbot.engine.controls import Controls
from trdrbot.engine.events.control import Stopped
from trdrbot.engine.scheduler import Scheduler
from trdrbot.hosting import standby
from trdrbot.hosting.link import Ending, Link
from trdrbot.hosting.log import engine_log
from trdrbot.hosting.mailbox import Mailbox
from trdrbot.hosting.pace import Pace
from trdrbot.hosting.setup import Setup
from trdrbot.hosting.turns import WANT
from trdrbot.wiring.assembly import open_engine
from trdrbot.wiring.lock import held
from trdrbot.wiring.plan import Plan
lazy from trdrbot.hosting.guard import guarded

LOOK_S = 0.25
DATA_ENDED = "the recorded data has ended"

log = logging.getLogger(__name__)


async def host(plan: Plan, setup: Setup, link: Link, headless: Callable[[Line], None] | None) -> Ending:
    """The caller holds the journal's lock."""
    mailbox = Mailbox(plan.journal)
    link.publish(status="reading the recorded data" if plan.recipe.data else "starting the engine")
    with engine_log(plan.journal, setup.secrets()):
        async with AsyncExitStack() as stack:
            scheduler = await stack.enter_async_context(open_engine(plan, setup.settings, setup.keys))
            ledger = scheduler.engine.ledger
            if headless:
                headless(ledger.book.activity[-1])
                ledger.listeners.append(headless)
            hosting = _Host(plan, scheduler, link, mailbox)
            if not plan.simulated:
                link.publish(status="connecting to Alpaca")
                await stack.enter_async_context(guarded(plan, setup, scheduler, hosting.fail))
            log.info("hosting the %s desk", plan.venue)
            ending = await hosting.run(stay_after_data=not headless)
            log.info("ending: %s", ending)
            return ending


class _Host:
    def __init__(self, plan: Plan, scheduler: Scheduler, link: Link, mailbox: Mailbox) -> None:
        self._plan, self._scheduler, self._link, self._mailbox = plan, scheduler, link, mailbox
        self._ledger = ledger = scheduler.engine.ledger
        self._controls = Controls(scheduler)
        self._clock = ledger.clock if isinstance(ledger.clock, SimulatedClock) else None
        timetable = scheduler.engine.timetable
        self._pace = self._clock and Pace(plan, self._clock, timetable, ledger.book.began_at)
        self._ending: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        self._obeying: set[asyncio.Task[None]] = set()
        self._interrupted = False
        self._status = ""
        self._looked_at = 0.0
        self._published_seq = -1

    async def run(self, stay_after_data: bool) -> Ending:
        self._link.nudge = partial(_nudge, asyncio.get_running_loop(), self._collect)
        self._scheduler.on_step = self._on_step
        looking = asyncio.create_task(self._keep_looking())
        try:
            await self._scheduler.run()
            self._status = DATA_ENDED
            if not stay_after_data:
                self._end("finished")
            ending = await self._ending
            await asyncio.gather(*self._obeying)
        finally:
            looking.cancel()
        if self._plan.simulated and self._ledger.book.running:
            self._ledger.record(Stopped())
            await self._ledger.commit()
        self._publish()
        return ending

    def fail(self, error: Exception) -> None:
        if not self._ending.done():
            self._ending.set_exception(error)
        self._scheduler.stop()

    def _end(self, ending: Ending) -> None:
        if not self._ending.done():
            self._ending.set_result(ending)
        self._scheduler.stop()

    async def _keep_looking(self) -> None:
        while True:
            self._look()
            await asyncio.sleep(LOOK_S)

    def _on_step(self) -> None:
        if self._pace:
            was, self._status = self._status, self._pace.keep()
            if was and not self._status:
                # The history is written in batches, and the next step, which would write its end, may be far off.
                self._spawn(self._ledger.commit())
            # Waking for nothing but the step's own lines would add steps that a backtest never takes.
            if not self._interrupted and not self._ending.done():
                self._scheduler.wake.clear()
            self._interrupted = False
            # Flat out, the event loop seldom gets a turn.
            self._look()

    def _look(self) -> None:
        if time.monotonic() - self._looked_at < LOOK_S * 0.9:
            return
        self._looked_at = time.monotonic()
        if held(self._plan.journal, WANT):
            self._end("yielded")
        if not self._ending.done():
            for command, taken in self._mailbox.collect():
                self._obey(command, partial(self._mailbox.answer, taken))
        self._collect()
        self._publish()

    def _collect(self) -> None:
        if self._ending.done():
            return
        for command, future in self._link.collect():
            self._obey(command, future.set_result)
        # After the commands, so that a console which asks for a stop and then closes gets its stop.
        if self._link.leaving:
            self._end("left")

    def _obey(self, command: Command, answer: Callable[[Reply], None]) -> None:
        if isinstance(command, Stop):
            standby.dismiss(self._plan.journal)
            self._end("stopped")
        self._spawn(self._carry_out(command, answer))

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._obeying.add(task)
        task.add_done_callback(self._obeying.discard)

    async def _carry_out(self, command: Command, answer: Callable[[Reply], None]) -> None:
        try:
            reply = await self._controls.obey(command)
        except Exception as error:
            log.exception("%s failed", type(command).__name__)
            reply = Reply(False, f"That failed with {type(error).__name__}; see engine.log")
        self._interrupted = True
        answer(reply)

    def _publish(self) -> None:
        book = self._ledger.book
        self._link.publish(
            book=self._link.latest.book if book.seq == self._published_seq else json.encode(book),
            status=self._status,
            speed=self._clock.speed if self._clock else None,
            deciding=self._scheduler.deciding,
        )
        self._published_seq = book.seq


def _nudge(loop: asyncio.AbstractEventLoop, collect: Callable[[], None]) -> None:
    with suppress(RuntimeError):  # the loop has closed, and the link answers for it
        loop.call_soon_threadsafe(collect)
