"""All that passes between an engine's thread and whoever started it. Neither side waits on the other."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from trdrbot.engine.commands import Command, Reply

# Told to stop; taken over; left by its console; or, with no screen, at the end of the recorded data.
Ending = Literal["stopped", "yielded", "left", "finished"]
NOT_RUNNING = Reply(False, "The engine is not running here any more")


class Published(Struct, frozen=True):
    """`book` is the JSON of a `Book`, empty until the engine is up. `speed` is None unless it can be set."""

    version: int = 0
    book: bytes = b""
    status: str = ""
    speed: float | None = None
    deciding: bool = False
    failure: str = ""
    ended: bool = False


class Link:
    def __init__(self) -> None:
        self.latest = Published(status="starting the engine")
        self.leaving = False
        # Wakes the engine's loop from any thread, once there is one.
        self.nudge: Callable[[], None] = lambda: None
        self._queued: list[tuple[Command, Future[Reply]]] = []
        # Re-entrant, since a signal handler may send while its own thread is sending.
        self._queueing = threading.RLock()

    def publish(self, **changes: Any) -> None:
        if (changed := replace(self.latest, **changes)) != self.latest:
            self.latest = replace(changed, version=changed.version + 1)

    def send(self, command: Command) -> Future[Reply]:
        future: Future[Reply] = Future()
        with self._queueing:
            if self.latest.ended:
                future.set_result(NOT_RUNNING)
            else:
                self._queued.append((command, future))
        self.nudge()
        return future

    def collect(self) -> Iterator[tuple[Command, Future[Reply]]]:
        with self._queueing:
            queued, self._queued = self._queued, []
        return (each for each in queued if each[1].set_running_or_notify_cancel())

    def end(self, status: str, failure: str) -> None:
        self.publish(status=status, failure=failure, deciding=False, ended=True)
        for _, future in self.collect():
            future.set_result(NOT_RUNNING)
