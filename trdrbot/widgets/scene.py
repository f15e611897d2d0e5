"""A book at a moment, with the figures that several panes want worked out once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from trdrbot.engine import portfolio
from trdrbot.engine.book.positions import Position
from trdrbot.engine.book.state import Book
from trdrbot.engine.health import BAD, Subsystem, assess
from trdrbot.engine.terms.prices import STALE_AFTER_S
from trdrbot.engine.terms.sessions import open_session
lazy from trdrbot.engine.pricing.exposure import BookGreeks, Greeks


class Row(NamedTuple):
    """A line of the positions pane. Foreign holdings have an underlying and no number."""

    kind: Literal["position", "order", "ticket", "foreign"]
    id: int
    underlying: str


@dataclass(frozen=True)
class Scene:
    """Until `priced`, the libraries behind the greeks are still loading, and greeks are unknown."""

    book: Book
    now: float
    priced: bool = False

    @cached_property
    def health(self) -> list[Subsystem]:
        return assess(self.book, self.now)

    @cached_property
    def unwell(self) -> list[Subsystem]:
        return [each for each in self.health if each.state in BAD]

    @cached_property
    def distances(self) -> dict[int, list[portfolio.Distance]]:
        return {n: portfolio.distances(self.book, position) for n, position in self.book.positions.items()}

    @cached_property
    def greeks(self) -> dict[int, Greeks | None]:
        held = self.book.positions.items()
        return {n: portfolio.greeks_of(position, self.now) if self.priced else None for n, position in held}

    @cached_property
    def book_greeks(self) -> BookGreeks | None:
        return portfolio.book_greeks(self.book) if self.priced else None

    def stale_s(self, position: Position) -> float | None:
        """The age of a mark that should have been renewed by now."""
        session = open_session(self.now)
        if (
            session
            and not self.book.daily
            and self.now - max(position.mark.at, session.opens) > STALE_AFTER_S
        ):
            return self.now - position.mark.at
        return None
