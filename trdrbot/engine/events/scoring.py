"""Horizons reached, and verdicts given."""

from datetime import date

from trdrbot.engine.book.desk import Judged
from trdrbot.engine.book.state import Book
from trdrbot.engine.events.base import Event
from trdrbot.engine.scoring.outcomes import Baseline, PnlSplit, RoadEnd, Vols
from trdrbot.engine.scoring.verdicts import Verdict


class ThesisResolved(Event, frozen=True):
    """It repeats the forecast, so that a scorecard need not read the registrations.

    `taken` is the trader's answer: False for a decline, None if it never gave one.
    """

    topic = "score"
    thesis: int
    author: str
    underlying: str
    expiry: date
    p: float
    q: float
    close: float
    held: bool
    up: Baseline
    in_range: Baseline
    counts: bool = True
    taken: bool | None = None
    vols: Vols | None = None
    roads: tuple[RoadEnd, ...] = ()

    @property
    def ref(self) -> int:
        return self.thesis

    def apply(self, book: Book) -> None:
        del book.theses[self.thesis]
        book.record.resolve(self.thesis, self.held, book.at)

    def tell(self, book: Book) -> str:
        return (
            f"{self.author}: {self.underlying} {book.theses[self.thesis].thesis.stated.claim} "
            f"{'held' if self.held else 'failed'}, closing at {self.close:,.2f}"
        )


class ThesisVoided(Event, frozen=True):
    """It can never be scored, so it counts neither way."""

    topic = "score"
    thesis: int
    reason: str

    @property
    def ref(self) -> int:
        return self.thesis

    def apply(self, book: Book) -> None:
        del book.theses[self.thesis]
        book.record.void(self.thesis)

    def tell(self, book: Book) -> str:
        stated = book.theses[self.thesis].thesis.stated
        return f"{stated.author}: {stated.underlying} {stated.claim} is unscoreable: {self.reason}"


class PositionJudged(Event, frozen=True):
    """`pnl_usd` is None when a fill's price is unknown, and `split` whenever the trade is unscoreable."""

    topic = "score"
    position: int
    thesis: int
    author: str
    underlying: str
    verdict: Verdict
    pnl_usd: float | None
    split: PnlSplit | None

    @property
    def ref(self) -> int:
        return self.position

    def apply(self, book: Book) -> None:
        book.desk.unreviewed[self.position] = Judged(book.closed.pop(self.position), self.verdict)
        book.record.judge(self.verdict)

    def tell(self, book: Book) -> str:
        pnl = "" if self.pnl_usd is None else f", {self.pnl_usd:+,.0f}"
        return f"#{self.position} {self.underlying}: {self.verdict}{pnl}"


class StandingNoted(Event, frozen=True):
    """A point on the scorecard's curves. `was` is the earned tier before; `spend_usd` is all spend so far."""

    topic = "tier"
    evidence: float
    earned: str
    was: str
    spend_usd: float

    def apply(self, book: Book) -> None:
        book.record.note_peak()

    def tell(self, book: Book) -> str:
        moved = self.earned != self.was
        return f"earned tier is now {self.earned}, with evidence {self.evidence:.2f}" if moved else ""
