"""What every event has in common."""

from typing import ClassVar

from msgspec import Struct

from trdrbot.engine.book.state import Book, Line

ACTIVITY_LINES = 120


class Event(Struct, frozen=True, omit_defaults=True):
    """The class name and the fields are the journal's format: changing either takes a migration."""

    topic: ClassVar[str] = ""

    @property
    def ref(self) -> int | None:
        """The decision, position or thesis to index this under. None stays out of the index."""
        return 0

    def apply(self, book: Book) -> None:
        """Change the book. `book.at` is already this event's time."""

    def tell(self, book: Book) -> str:
        """One line for the operator, given the book just before the event. Empty says nothing."""
        return ""


def fold(book: Book, seq: int, at: float, event: Event) -> Line | None:
    book.seq, book.at = seq, at
    text = event.topic and event.tell(book)
    event.apply(book)
    if not text:
        return None
    book.activity.append(line := Line(at, event.topic, text))
    del book.activity[:-ACTIVITY_LINES]
    return line
