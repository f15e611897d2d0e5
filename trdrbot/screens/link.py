"""All that the console has of the engine: what it last published, its journal, and a way to send commands."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from time import time

import msgspec

from trdrbot.engine.book.state import Book, Venue
from trdrbot.engine.commands import Command, Reply
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.store.journal import Journal, ask
from trdrbot.widgets.scene import Scene
from trdrbot.widgets.status import Status
lazy from trdrbot.hosting.thread import EngineThread

type Question[T] = Callable[[Journal], Awaitable[T]]
# Ages are shown to the minute, so a book that has not changed is looked at again only this often.
AGE_EVERY_S = 20
ANSWER_WITHIN_S = 60


class Link:
    def __init__(self, journal: Path, engine: EngineThread | None, venue: Venue) -> None:
        self.journal = journal
        self.engine = engine
        self.venue = venue
        self.published = engine.latest if engine else None
        self.priced = False
        self.asked_speed: int | None = None
        self.scene = Scene(Book(venue=venue), time())

    @property
    def starting(self) -> str:
        """What the engine is doing, until it has a book and can take commands."""
        published = self.published
        return (published.status or "starting") if published and not published.book else ""

    @property
    def edge(self) -> float | None:
        """The strength of the planted signal, if the engine's market is a generated one."""
        plan = self.engine.plan if self.engine else None
        return plan.recipe.edge if plan and plan.simulated and not plan.recipe.data else None

    def now(self) -> float:
        book = self.scene.book
        return book.at if book.simulated and book.seq else time()

    def read_last_book(self) -> None:
        """For the first paint. If the journal is missing or damaged, an engine will make it or say so."""
        with suppress(*((BadInput,) if self.engine else ())):
            self._show(ask(self.journal, Journal.book))

    def poll(self) -> bool:
        """Whether there is anything new to draw."""
        was, book = self.published, self.scene.book
        self.published = latest = self.engine.latest if self.engine else None
        if latest and was and latest.version != was.version:
            if latest.book and latest.book != was.book:
                book = msgspec.json.decode(latest.book, type=Book)
        elif self.now() - self.scene.now < AGE_EVERY_S and self.priced == self.scene.priced:
            return False
        self._show(book)
        return True

    def status(self, past: Scene | None) -> Status:
        if not (published := self.published):
            return Status(self.venue, self.now(), None, past or self.scene)
        doing = self.starting or published.status
        return Status(
            self.venue,
            self.now(),
            self.scene,
            past,
            doing,
            not published.book,
            published.speed,
            published.deciding,
            self.edge,
        )

    async def ask[T](self, question: Question[T]) -> T:
        """On a thread and a connection of its own, so that no key waits for it."""
        return await asyncio.to_thread(ask, self.journal, question)

    async def send(self, command: Command) -> Reply:
        assert self.engine
        answer = asyncio.wrap_future(self.engine.send(command))
        # Waiting, unlike a timeout, leaves the command standing: the operator did ask for it.
        await asyncio.wait([answer], timeout=ANSWER_WITHIN_S)
        if answer.done() and not answer.cancelled():
            return answer.result()
        return Reply(False, "The engine has not answered. It may still carry this out")

    def _show(self, book: Book) -> None:
        self.scene = Scene(book, book.at if book.simulated and book.seq else time(), self.priced)
