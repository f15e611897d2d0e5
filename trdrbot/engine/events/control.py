"""Starts and stops, the operator's switches, alerts and heartbeats."""

from trdrbot.engine.book.state import Book, Line, Venue
from trdrbot.engine.events.base import Event
from trdrbot.engine.terms.limits import Limits
from trdrbot.engine.terms.market import Feed
from trdrbot.engine.terms.sessions import exchange_time


class Started(Event, frozen=True):
    topic = "engine"
    venue: Venue
    feed: Feed
    daily: bool
    limits: Limits

    def apply(self, book: Book) -> None:
        book.venue, book.feed, book.daily, book.limits = self.venue, self.feed, self.daily, self.limits
        book.running, book.began_at = True, book.began_at or book.at

    def tell(self, book: Book) -> str:
        return "took over from the previous engine" if book.running else "started"


class Stopped(Event, frozen=True):
    topic = "engine"

    def apply(self, book: Book) -> None:
        book.running = False

    def tell(self, book: Book) -> str:
        return f"stopped with {len(book.positions)} open"


class Switched(Event, frozen=True):
    """A pause stops new decisions. A halt also withdraws entries that are working. Neither stops an exit."""

    topic = "halt"
    paused: bool
    halted: bool

    def apply(self, book: Book) -> None:
        book.paused, book.halted = self.paused, self.halted

    def tell(self, book: Book) -> str:
        if not (self.paused or self.halted):
            return "entries resumed"
        return f"entries {'halted' if self.halted else 'paused'}; exits keep running"


class CooledOff(Event, frozen=True):
    topic = "halt"
    until: float
    by: str
    reason: str

    def apply(self, book: Book) -> None:
        book.cool_off_until = max(book.cool_off_until, self.until)

    def tell(self, book: Book) -> str:
        return f"{self.by} asked for no entries until {exchange_time(self.until):%H:%M}: {self.reason}"


class AlertRaised(Event, frozen=True):
    topic = "alert"
    key: str
    text: str

    def apply(self, book: Book) -> None:
        book.alerts[self.key] = Line(book.at, self.topic, self.text)

    def tell(self, book: Book) -> str:
        return self.text


class AlertCleared(Event, frozen=True):
    key: str

    def apply(self, book: Book) -> None:
        book.alerts.pop(self.key, None)


class Ran(Event, frozen=True):
    """A subsystem's heartbeat: the work that it was offered, what it made, and when it is next due."""

    name: str
    offered: int = 0
    produced: int = 0
    error: str = ""
    due_by: float | None = None

    @property
    def ref(self) -> None:
        return None

    def apply(self, book: Book) -> None:
        book.pulse(self.name).beat(book.at, self.offered, self.produced, self.error, self.due_by)
