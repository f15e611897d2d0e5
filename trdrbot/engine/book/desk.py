"""What the seats need to remember between cycles, and the latest of what they wrote."""

from datetime import date
from typing import Literal

from msgspec import Struct

from trdrbot.engine.book.inbox import Dropped, Parked
from trdrbot.engine.book.positions import Position
from trdrbot.engine.scoring.verdicts import Verdict

Cause = Literal["operator", "alert", "fill", "timer"]
Stage = Literal["universe", "technicals", "fundamentals", "liquidity", "shortlist"]
STAGES: tuple[Stage, ...] = ("universe", "technicals", "fundamentals", "liquidity", "shortlist")


class Wake(Struct, frozen=True, array_like=True):
    """`subject` is the underlying of an alert or fill, or the source that the operator asked for."""

    cause: Cause
    subject: str = ""


class Page(Struct, frozen=True):
    at: float
    by: str
    text: str


class Screened(Struct, frozen=True):
    """One nominee. `stopped_at` is None for one that was passed on to be written up."""

    underlying: str
    nominated_by: str
    stopped_at: Stage | None
    detail: str
    earnings: str = "unknown"


class Funnel(Struct):
    """One day of discovery. The counts cover the whole day, and `screened` the latest nominees."""

    day: date
    nominated: int = 0
    stopped: dict[Stage, int] = {}
    proposed: int = 0
    screened: list[Screened] = []

    def steps(self) -> list[tuple[str, int]]:
        """How many were left after each stage."""
        left = self.nominated
        steps = [("nominated", left)]
        for stage in STAGES:
            left -= self.stopped.get(stage, 0)
            steps.append((stage, left))
        return [*steps, ("proposed", self.proposed)]


class Argument(Struct, frozen=True):
    """One of the muse's causal chains, with the sceptic's attack on it."""

    concept: str
    underlying: str
    steps: tuple[str, ...]
    attack: str
    survived: bool


class Observation(Struct, frozen=True):
    """What the lookout saw. It says nothing of direction, and gates nothing."""

    underlying: str
    kind: Literal["level", "quiet", "turbulent"]
    text: str
    until: float


class Lesson(Struct, frozen=True):
    position: int
    underlying: str
    verdict: str
    text: str


class Judged(Struct, frozen=True):
    """A closed trade and the scorer's verdict on it."""

    position: Position
    verdict: Verdict


class Earnings(Struct, frozen=True):
    day: date
    estimated: bool = False

    def __str__(self) -> str:
        return f"about {self.day} (an estimate)" if self.estimated else str(self.day)


class DeskState(Struct):
    last_thesis: int = 0
    last_consultation: int = 0
    next_cycle_at: float = 0.0
    spend_day: date | None = None
    spend_today_usd: float = 0.0
    spend_usd: float = 0.0
    # What the replies that were read back from disk today cost the first time.
    recalled_today_usd: float = 0.0
    # Models that answered about a simulated day which they may remember.
    hindsight: list[str] = []

    wakes: list[Wake] = []
    # When each source, the lookout and the keeper next have a turn on the timer.
    turns: dict[str, float] = {}
    news_read_to: float = 0.0
    # The open positions, as the last cycle found them.
    positions_seen: tuple[int, ...] = ()
    # The desk wakes when a spot is no longer strictly between its two prices. None is no bound.
    price_alerts: dict[str, tuple[float | None, float | None]] = {}

    last_parked: int = 0
    parked: dict[int, Parked] = {}
    dropped: list[Dropped] = []
    earnings: dict[str, Earnings] = {}

    regime: Page | None = None
    note: Page | None = None
    funnel: Funnel | None = None
    arguments: tuple[Argument, ...] = ()
    # Today's chart levels that have not been touched, by underlying and then by name.
    levels: dict[str, dict[str, float]] = {}
    observations: list[Observation] = []
    unreviewed: dict[int, Judged] = {}
    lessons: list[Lesson] = []

    def spent_on(self, day: date) -> float:
        return self.spend_today_usd if self.spend_day == day else 0.0

    def budget_used_on(self, day: date) -> float:
        """A rerun must run out of budget where the first run did."""
        return self.spend_today_usd + self.recalled_today_usd if self.spend_day == day else 0.0
