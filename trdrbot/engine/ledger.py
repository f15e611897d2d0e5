"""The one writer: events are folded into the book at once, and made durable in batches."""

import asyncio
from collections.abc import Callable
from typing import Protocol

from msgspec import json

from trdrbot.engine.book.state import Book, Line
from trdrbot.engine.clock import Clock
from trdrbot.engine.events.base import Event, fold
from trdrbot.engine.events.control import AlertCleared, AlertRaised
from trdrbot.engine.events.ticks import ClockSteppedBack

# Sequence number, time, kind, reference, body.
Row = tuple[int, float, str, int | None, bytes]
# A smaller step back, such as a time server makes, is simply waited out.
CLOCK_SLACK_S = 5


class JournalError(Exception):
    """The journal cannot be written or read. Nothing that needed the write may happen."""


class Sink(Protocol):
    async def append(self, rows: list[Row], book: Book) -> str | None:
        """Store all the rows or none. `book` is as of the last row until this first awaits.

        Returns a warning while it is running out of room.
        """


class Ledger:
    def __init__(self, book: Book, clock: Clock, sink: Sink) -> None:
        self.book = book
        self.clock = clock
        self.listeners: list[Callable[[Line], None]] = []
        self._sink = sink
        self._pending: list[Row] = []
        self._committing = asyncio.Lock()
        self._encode = json.Encoder().encode

    @property
    def uncommitted(self) -> int:
        return len(self._pending)

    def now(self) -> float:
        """Never earlier than the last event."""
        at, last = self.clock.now(), self.book.at
        return at if at > last else last

    def follow_clock(self) -> bool:
        """Go back with a clock that was set back: waiting for it to catch up would stop every exit."""
        at = self.clock.now()
        if stepped := self.book.at - at > CLOCK_SLACK_S:
            self._record(ClockSteppedBack(self.book.at - at), at)
        return stepped

    def record(self, event: Event) -> None:
        """Events recorded with no await between them are committed together."""
        self._record(event, self.now())

    def _record(self, event: Event, at: float) -> None:
        seq = self.book.seq + 1
        row = (seq, at, type(event).__name__, event.ref, self._encode(event))
        try:
            line = fold(self.book, seq, at, event)
        except Exception:
            self.book.seq -= 1
            raise
        self._pending.append(row)
        if line:
            for listener in self.listeners:
                listener(line)

    def alert(self, key: str, text: str | None) -> None:
        """Show `text` under `key` until it is cleared with None. An alert that is showing is not repeated."""
        if text and key not in self.book.alerts:
            self.record(AlertRaised(key, text))
        elif not text and key in self.book.alerts:
            self.record(AlertCleared(key))

    async def commit(self) -> None:
        """Raises `JournalError`, keeping the events for the next try."""
        # Shielded, since a caller cancelled in mid-write could not tell whether its rows were stored.
        await asyncio.shield(self._write())

    async def _write(self) -> None:
        async with self._committing:
            if not (rows := self._pending[:]):
                return
            try:
                warning = await self._sink.append(rows, self.book)
            except JournalError as error:
                self.alert("journal", f"{error}. No order can be sent, exits included, until it is mended")
                raise
            del self._pending[: len(rows)]
            self.alert("journal", None)
            self.alert("disk", warning)
