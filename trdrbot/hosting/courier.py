"""Send messages from a thread with a bounded queue, so that a slow receiver delays nothing."""

import asyncio
import queue
import threading
from collections.abc import Callable

from trdrbot.engine.events.control import Ran
from trdrbot.engine.ledger import Ledger

MAX_WAITING = 200
LAST_CALL_S = 3.0


class Undelivered(Exception):
    """Its message is safe to journal: it names no URL."""


class Courier:
    """`deliver` gets all that has queued up since its last call. How it went shows in health under `name`."""

    def __init__(self, name: str, ledger: Ledger, deliver: Callable[[list[str]], None]) -> None:
        self._name, self._ledger, self._deliver = name, ledger, deliver
        self._waiting: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._outcomes: queue.SimpleQueue[Ran] = queue.SimpleQueue()
        self._dropped = 0
        self._thread = threading.Thread(target=self._work, name=name, daemon=True)
        self._thread.start()

    def send(self, text: str) -> None:
        if self._waiting.qsize() < MAX_WAITING:
            self._waiting.put(text)
        else:
            self._dropped += 1

    def report(self) -> None:
        """On the engine's thread, which alone may write."""
        if self._dropped:
            self._outcomes.put(
                Ran(self._name, self._dropped, error="it is too slow, so messages were dropped")
            )
            self._dropped = 0
        while not self._outcomes.empty():
            self._ledger.record(ran := self._outcomes.get())
            self._ledger.alert(self._name, ran.error and f"the {self._name} failed: {ran.error}")

    async def close(self) -> None:
        self._waiting.put(None)
        await asyncio.to_thread(self._thread.join, LAST_CALL_S)

    def _work(self) -> None:
        batch: list[str | None] = []
        while None not in batch:
            batch = [self._waiting.get()]
            while not self._waiting.empty():
                batch.append(self._waiting.get())
            if texts := [text for text in batch if text is not None]:
                self._outcomes.put(self._attempt(texts))

    def _attempt(self, texts: list[str]) -> Ran:
        try:
            self._deliver(texts)
        except Undelivered as error:
            return Ran(self._name, len(texts), error=str(error))
        except Exception as error:  # a library's message may quote the URL, and so its token
            return Ran(self._name, len(texts), error=type(error).__name__)
        return Ran(self._name, len(texts), len(texts))
