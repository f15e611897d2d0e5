"""Send messages from a thread with a bounded queue, so that a slow or absent receiver delays nothing."""

import asyncio
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from time import monotonic

from trdrbot.engine.events.control import Ran
from trdrbot.engine.ledger import Ledger

MAX_WAITING = 200
LAST_CALL_S = 3.0
# The wait doubles, since a URL with one bad recipient fails each time and still reaches the others each time.
FIRST_RETRY_S, LONGEST_RETRY_S = 20.0, 600.0


class Undelivered(Exception):
    """Its message is safe to journal: it names no URL."""


class Courier:
    """`deliver` gets all that is still owed, oldest first. How it went shows in health under `name`.

    A message that fails is tried again until it is `keep_s` old.
    """

    def __init__(
        self, name: str, ledger: Ledger, deliver: Callable[[list[str]], None], keep_s: float = 0.0
    ) -> None:
        self.name = name
        self._ledger, self._deliver, self._keep_s = ledger, deliver, keep_s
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
                Ran(self.name, self._dropped, error="it is too slow, so messages were dropped")
            )
            self._dropped = 0
        while not self._outcomes.empty():
            self._ledger.record(ran := self._outcomes.get())
            self._ledger.alert(self.name, ran.error and f"the {self.name} failed: {ran.error}")

    async def close(self) -> None:
        """What is still owed gets one last try."""
        self._waiting.put(None)
        await asyncio.to_thread(self._thread.join, LAST_CALL_S)

    def _work(self) -> None:
        owed: list[tuple[float, str]] = []
        arrived: list[str | None] = []
        wait_s = 0.0
        while None not in arrived:
            wait_s = min(2 * wait_s or FIRST_RETRY_S, LONGEST_RETRY_S) if owed else 0.0
            arrived = self._collect(wait_s or None)
            now = monotonic()
            owed = [(until, text) for until, text in owed if now < until]
            owed += [(now + self._keep_s, text) for text in arrived if text is not None]
            if owed := owed[-MAX_WAITING:]:
                ran = self._attempt([text for _, text in owed])
                self._outcomes.put(ran)
                owed = owed if ran.error else []

    def _collect(self, wait_s: float | None) -> list[str | None]:
        arrived = []
        with suppress(queue.Empty):
            arrived.append(self._waiting.get(timeout=wait_s))
            while True:
                arrived.append(self._waiting.get_nowait())
        return arrived

    def _attempt(self, texts: list[str]) -> Ran:
        try:
            self._deliver(texts)
        except Undelivered as error:
            return Ran(self.name, len(texts), error=str(error))
        except Exception as error:  # a library's message may quote the URL, and so its token
            return Ran(self.name, len(texts), error=type(error).__name__)
        return Ran(self.name, len(texts), len(texts))
