"""The desk's cycles, theses arriving, the seats being consulted, and what they wrote."""

from typing import Literal

from msgspec import field

from trdrbot.engine.book.desk import Argument, Earnings, Funnel, Lesson, Observation, Page, Screened, Wake
from trdrbot.engine.book.inbox import Dropped, Entry, Parked
from trdrbot.engine.book.state import Book
from trdrbot.engine.events.base import Event
from trdrbot.engine.scoring.record import Forecast
from trdrbot.engine.terms.calls import Call
from trdrbot.engine.terms.sessions import day_of
from trdrbot.engine.terms.thesis import Proposal, Thesis

RECENT_DROPS = 20
RECENT_NOMINEES = 40
RECENT_OBSERVATIONS = 40
RECENT_LESSONS = 30


def _headed(stated: Proposal) -> str:
    return f"{stated.author}: {stated.underlying} {stated.claim} on {stated.expiry:%d %b}"


class _Routine(Event, frozen=True):
    """Bookkeeping that nobody looks up, so it stays out of the index."""

    @property
    def ref(self) -> None:
        return None


class Woken(_Routine, frozen=True):
    topic = "desk"
    wake: Wake

    def apply(self, book: Book) -> None:
        book.desk.wakes.append(self.wake)
        if self.wake.cause == "alert":
            book.desk.price_alerts.pop(self.wake.subject, None)

    def tell(self, book: Book) -> str:
        asked = self.wake.subject or "a decide cycle"
        return f"the operator asked for {asked}" if self.wake.cause == "operator" else ""


class CycleEnded(_Routine, frozen=True):
    """It answered the first `served` wakes. `positions` is given when they have changed."""

    next_at: float
    served: int = 0
    positions: tuple[int, ...] | None = None

    def apply(self, book: Book) -> None:
        book.desk.next_cycle_at = self.next_at
        del book.desk.wakes[: self.served]
        if self.positions is not None:
            book.desk.positions_seen = self.positions


class TurnTaken(_Routine, frozen=True):
    name: str
    next_at: float

    def apply(self, book: Book) -> None:
        book.desk.turns[self.name] = self.next_at


class PriceAlertsSet(_Routine, frozen=True):
    alerts: dict[str, tuple[float | None, float | None]]

    def apply(self, book: Book) -> None:
        book.desk.price_alerts = dict(self.alerts)


class ProposalParked(Event, frozen=True):
    topic = "inbox"
    parked: Parked

    def apply(self, book: Book) -> None:
        book.desk.parked[self.parked.id] = self.parked
        book.desk.last_parked = self.parked.id

    def tell(self, book: Book) -> str:
        return f"{_headed(self.parked.proposal)} waits for {self.parked.waits_for}"


class ProposalDropped(Event, frozen=True):
    topic = "inbox"
    proposal: Proposal
    reason: str
    parked: int = 0

    def apply(self, book: Book) -> None:
        book.desk.parked.pop(self.parked, None)
        book.desk.dropped.append(Dropped(book.at, self.proposal, self.reason))
        del book.desk.dropped[:-RECENT_DROPS]

    def tell(self, book: Book) -> str:
        return f"{_headed(self.proposal)} dropped: {self.reason}"


class ThesisRegistered(Event, frozen=True):
    """For a restatement, `scored_ratio` is the edge that the scored thesis implies for this claim."""

    topic = "inbox"
    thesis: Thesis
    scored_ratio: float | None = None
    parked: int = 0

    @property
    def ref(self) -> int:
        return self.thesis.id

    def apply(self, book: Book) -> None:
        thesis, stated = self.thesis, self.thesis.stated
        scored = book.theses[thesis.restates].odds_ratio if thesis.restates else thesis.odds_ratio
        ratio = min(thesis.odds_ratio, self.scored_ratio or scored)
        book.theses[thesis.id] = Entry(thesis=thesis, odds_ratio=ratio)
        book.desk.parked.pop(self.parked, None)
        book.desk.last_thesis = max(book.desk.last_thesis, thesis.id)
        book.record.register(
            Forecast(
                id=thesis.id,
                author=stated.author,
                underlying=stated.underlying,
                at=thesis.at,
                resolves=stated.expiry,
                p=stated.probability,
                q=thesis.market_probability,
                counts=thesis.restates is None,
            )
        )

    def tell(self, book: Book) -> str:
        stated = self.thesis.stated
        return (
            f"{_headed(stated)}, "
            f"{stated.probability:.0%} against the market's {self.thesis.market_probability:.0%}"
        )


class ThesisShelved(Event, frozen=True):
    """It leaves the trader's queue without a decision, and is still scored."""

    thesis: int
    status: Literal["expired", "superseded", "refused"]
    note: str

    @property
    def ref(self) -> int:
        return self.thesis

    def apply(self, book: Book) -> None:
        entry = book.theses[self.thesis]
        entry.status, entry.note = self.status, self.note


class Consulted(Event, frozen=True):
    """One question to one seat. `prompt` is the fingerprint of its instructions; rules make no `calls`.

    `estimates_usd` is charged, by model, for calls with no listed price. `recalled_usd` is what the calls that
    were read back from disk cost the first time.
    """

    id: int
    seat: str
    by: str
    prompt: str
    brief: str
    reply: str
    calls: tuple[Call, ...] = ()
    hindsight: tuple[str, ...] = ()
    estimates_usd: dict[str, float] = field(default_factory=dict)
    recalled_usd: float = 0.0

    @property
    def ref(self) -> int:
        return self.id

    def apply(self, book: Book) -> None:
        desk = book.desk
        cost_usd = sum(call.cost_usd or 0.0 for call in self.calls) + sum(self.estimates_usd.values())
        if desk.spend_day != day_of(book.at):
            desk.spend_day, desk.spend_today_usd, desk.recalled_today_usd = day_of(book.at), 0.0, 0.0
        desk.last_consultation = self.id
        desk.spend_today_usd += cost_usd
        desk.spend_usd += cost_usd
        desk.recalled_today_usd += self.recalled_usd
        desk.hindsight += [model for model in self.hindsight if model not in desk.hindsight]


class EarningsLearnt(_Routine, frozen=True):
    underlying: str
    earnings: Earnings

    def apply(self, book: Book) -> None:
        ahead = {name: known for name, known in book.desk.earnings.items() if known.day >= day_of(book.at)}
        book.desk.earnings = ahead | {self.underlying: self.earnings}


class RegimeWritten(Event, frozen=True):
    by: str
    regime: str
    note: str

    def apply(self, book: Book) -> None:
        book.desk.regime = Page(book.at, self.by, self.regime)
        book.desk.note = Page(book.at, self.by, self.note)


class NomineesScreened(Event, frozen=True):
    screened: tuple[Screened, ...]
    proposed: int
    news_read_to: float

    def apply(self, book: Book) -> None:
        desk, today = book.desk, day_of(book.at)
        funnel = desk.funnel = desk.funnel if desk.funnel and desk.funnel.day == today else Funnel(today)
        funnel.nominated += len(self.screened)
        funnel.proposed += self.proposed
        for stage in filter(None, (each.stopped_at for each in self.screened)):
            funnel.stopped[stage] = funnel.stopped.get(stage, 0) + 1
        funnel.screened = [*funnel.screened, *self.screened][-RECENT_NOMINEES:]
        desk.news_read_to = self.news_read_to


class ChainsArgued(Event, frozen=True):
    arguments: tuple[Argument, ...]

    def apply(self, book: Book) -> None:
        book.desk.arguments = self.arguments


class LevelsMarked(_Routine, frozen=True):
    levels: dict[str, dict[str, float]]

    def apply(self, book: Book) -> None:
        book.desk.levels = {underlying: dict(levels) for underlying, levels in self.levels.items()}
        book.desk.observations = [seen for seen in book.desk.observations if seen.until > book.at]


class Observed(_Routine, frozen=True):
    """`level` names the chart level that was touched, which is then spent for the day."""

    observation: Observation
    level: str = ""

    def apply(self, book: Book) -> None:
        book.desk.levels.get(self.observation.underlying, {}).pop(self.level, None)
        book.desk.observations.append(self.observation)
        del book.desk.observations[:-RECENT_OBSERVATIONS]


class Reviewed(Event, frozen=True):
    """A lucky or unscoreable trade leaves no `lesson`."""

    position: int
    lesson: Lesson | None = None

    @property
    def ref(self) -> int:
        return self.position

    def apply(self, book: Book) -> None:
        del book.desk.unreviewed[self.position]
        if self.lesson:
            book.desk.lessons.append(self.lesson)
            del book.desk.lessons[:-RECENT_LESSONS]


class TighteningRefused(Event, frozen=True):
    topic = "rules"
    position: int
    by: str
    reason: str

    @property
    def ref(self) -> int:
        return self.position

    def tell(self, book: Book) -> str:
        return f"#{self.position} keeps its exits, though {self.by} would tighten them: {self.reason}"
