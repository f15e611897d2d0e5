"""Our own count of requests, since the server drops Alpaca's rate-limit headers."""

import asyncio
import time
from typing import Literal

from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.clock import Clock
from trdrbot.engine.terms.sessions import MINUTE_S

# Exits and reconciling are `urgent`. `prompt` is any other call that a tick or a sized price is waiting on.
Priority = Literal["urgent", "prompt", "research"]

# Alpaca allows 200 a minute. Each priority stops short of the next, which leaves that one a reserve.
PER_MINUTE: dict[Priority, int] = {"urgent": 190, "prompt": 130, "research": 110}
HOLD_BACK_S = 30.0
PATIENCE_S: dict[Priority, float] = {"urgent": 3.0, "prompt": 3.0, "research": 65.0}


class Budget:
    def __init__(self, name: str, clock: Clock) -> None:
        self._name = name
        self._clock = clock
        self._spent: list[float] = []
        self._throttled_at = float("-inf")

    async def spend(self, priority: Priority) -> None:
        gives_up = time.monotonic() + PATIENCE_S[priority]
        while not self._has_room(priority):
            if time.monotonic() >= gives_up:
                raise BrokerError(f"this minute's budget of {self._name} requests is spent")
            await asyncio.sleep(0.1)
        self._spent.append(self._clock.now())

    def throttled(self) -> None:
        """Alpaca said 429, so something else shares the account's limit: leave the rest to the exits."""
        self._throttled_at = self._clock.now()

    def _has_room(self, priority: Priority) -> bool:
        now = self._clock.now()
        # `abs` keeps a clock that was stepped back from freezing the count.
        self._spent = [at for at in self._spent if abs(now - at) < MINUTE_S]
        held_back = priority != "urgent" and abs(now - self._throttled_at) < HOLD_BACK_S
        return len(self._spent) < PER_MINUTE[priority] and not held_back
