"""Time, passed in: the wall's, a backtest's, or a practice desk's at some speed."""

import asyncio
import contextlib
import time
from typing import Protocol

from trdrbot.engine.terms.sessions import next_session


class Clock(Protocol):
    @property
    def flat_out(self) -> bool: ...

    def now(self) -> float: ...

    async def wait(self, until: float, wake: asyncio.Event) -> None:
        """Return at `until`, or sooner if `wake` is set. It may return early, so callers look again."""


async def _doze(seconds: float, wake: asyncio.Event) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await wake.wait()


class WallClock:
    flat_out = False

    def now(self) -> float:
        return time.time()

    async def wait(self, until: float, wake: asyncio.Event) -> None:
        # Short dozes notice a suspended laptop or a stepped clock.
        await _doze(min(until - self.now(), 5.0), wake)


class SimulatedClock:
    """Stands still while the engine works. `speed` is market seconds a second; None is flat out."""

    def __init__(self, at: float, speed: float | None = None) -> None:
        self.at = at
        self.speed = speed

    @property
    def flat_out(self) -> bool:
        return self.speed is None

    def now(self) -> float:
        return self.at

    async def wait(self, until: float, wake: asyncio.Event) -> None:
        if self.speed is not None:
            # Nobody wants to sit through the night, so only market hours take time.
            self.at = max(self.at, min(until, next_session(self.at).opens))
            began = time.monotonic()
            await _doze(min(until - self.at, 15 * 60) / self.speed, wake)
            if wake.is_set():
                until = min(until, self.at + int((time.monotonic() - began) * self.speed))
        self.at = max(self.at, until)
