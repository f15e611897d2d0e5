"""Run the engine: ticks and order steps in one loop, and the slow work beside it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from math import inf

from trdrbot.engine.engine import Engine
from trdrbot.engine.events.control import Ran
from trdrbot.engine.ledger import JournalError
from trdrbot.engine.terms.sessions import MINUTE_S
from trdrbot.engine.terms.text import one_line
from trdrbot.engine.timetable import TICK_S

ANALYSE_EVERY_S = 15 * MINUTE_S
# Flat out, commits come before each order and otherwise in batches. At any other pace, after every step.
BATCH = 1500

log = logging.getLogger(__name__)


class Scheduler:
    """With `lockstep`, time stands still while the desk thinks, so a run repeats exactly. Without it the
    decide cycle is a task apart, and a hung model never delays an exit."""

    def __init__(self, engine: Engine, *, lockstep: bool) -> None:
        self.engine = engine
        self.lockstep = lockstep
        self.wake = asyncio.Event()
        self.on_step: Callable[[], None] = lambda: None
        self._stopping = False
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._retry_at: dict[str, float] = {}
        self._analyse_at = -inf
        engine.ledger.listeners.append(lambda _: self.wake.set())

    @property
    def deciding(self) -> bool:
        return "decide cycle" in self._tasks

    def stop(self) -> None:
        """Return from `run` after the step in hand."""
        self._stopping = True
        self.wake.set()

    async def run(self, until: float = inf) -> None:
        """Until stopped, until that moment, or until the market's data ends."""
        engine, ledger = self.engine, self.engine.ledger
        book, clock = ledger.book, ledger.clock
        # A real account is reconciled at once; a simulation picks up its timetable where it left off.
        tick_at = (book.next_tick_at or inf) if book.simulated and book.ticks else ledger.now()
        try:
            while not self._stopping:
                self.wake.clear()
                if not self.lockstep and ledger.follow_clock():
                    tick_at = self._analyse_at = -inf
                    self._retry_at.clear()
                now = ledger.now()
                if now >= tick_at:
                    await self._guarded("tick", engine.tick)
                    tick_at = (book.next_tick_at or inf) if book.ticked_at >= now else now + TICK_S
                    if now >= self._analyse_at:
                        self._analyse_at = now + ANALYSE_EVERY_S
                        await self._beside("analytics", engine.analyse)
                elif now >= engine.executor.due_at(now):
                    await self._guarded("executor", engine.executor.work)
                if engine.desk.due():
                    await self._beside("decide cycle", engine.desk.cycle)
                if ledger.uncommitted >= (BATCH if self.lockstep and clock.flat_out else 1):
                    await self._commit()
                self.on_step()
                due = min(tick_at, engine.executor.due_at(now))
                if due > until or due == inf:
                    break
                await clock.wait(due, self.wake)
                if not self.lockstep:
                    await asyncio.sleep(0)
        finally:
            for task in list(self._tasks.values()):
                task.cancel()
            await asyncio.gather(*self._tasks.values(), return_exceptions=True)
        if not book.running:
            await self._guarded("executor", engine.executor.pull_entries)
        await self._commit()

    async def _commit(self) -> None:
        # A real account must go on watching, with the ledger's alert showing. A simulation can just stop.
        with suppress(*(() if self.lockstep else (JournalError,))):
            await self.engine.ledger.commit()

    async def _beside(self, name: str, work: Callable[[], Awaitable[None]]) -> None:
        """One at a time: a forced cycle never overlaps a scheduled one."""
        if self.lockstep:
            await self._guarded(name, work)
        elif name not in self._tasks and self.engine.ledger.now() >= self._retry_at.get(name, -inf):
            task = self._tasks[name] = asyncio.create_task(self._guarded(name, work))
            task.add_done_callback(lambda _: self._finished(name))

    def _finished(self, name: str) -> None:
        del self._tasks[name]
        self.wake.set()

    async def _guarded(self, name: str, work: Callable[[], Awaitable[None]]) -> None:
        """A bug in one step must not leave positions unwatched. In lockstep nothing is at stake, so it raises."""
        ledger = self.engine.ledger
        try:
            await work()
        except Exception as error:
            if self.lockstep:
                raise
            log.exception("the %s failed", name)
            self._retry_at[name] = ledger.now() + TICK_S
            ledger.record(Ran(name, error=one_line(f"{type(error).__name__}: {error}")))
            ledger.alert(name, f"the {name} failed with {type(error).__name__}; see engine.log")
        else:
            if name in ledger.book.alerts:
                ledger.record(Ran(name, 1, 1))
                ledger.alert(name, None)
