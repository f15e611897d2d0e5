"""The book: everything open, and a little of what is recent. Its size does not grow with the journal's age."""

from datetime import date
from typing import Literal

from msgspec import Struct, field

from trdrbot.engine.book.decisions import Decision
from trdrbot.engine.book.desk import DeskState
from trdrbot.engine.book.inbox import Entry
from trdrbot.engine.book.orders import Intent, Ticket
from trdrbot.engine.book.performance import Performance
from trdrbot.engine.book.positions import Position
from trdrbot.engine.book.pulse import Pulse
from trdrbot.engine.scoring.ladder import Standing
from trdrbot.engine.scoring.record import Record
from trdrbot.engine.terms.candidates import Purse
from trdrbot.engine.terms.limits import Limits
from trdrbot.engine.terms.market import CorporateAction, Feed
from trdrbot.engine.terms.orders import Account

Venue = Literal["practice", "paper", "live", "backtest"]


class Line(Struct, frozen=True, array_like=True):
    at: float
    topic: str
    text: str


class Dossier(Struct, frozen=True):
    """An underlying's slow facts, read once a day. `daily_move` is one standard deviation, as a fraction."""

    day: date
    actions: tuple[CorporateAction, ...]
    daily_move: float | None
    beta: float | None


class Mismatch(Struct, frozen=True):
    """The broker's quantity less the book's, by symbol, unchanged since `since`."""

    differences: dict[str, int]
    since: float


class Book(Struct, kw_only=True):
    seq: int = 0
    at: float = 0.0
    venue: Venue = "practice"
    feed: Feed = "practice"
    # The market shows one snapshot a day.
    daily: bool = False
    limits: Limits = field(default_factory=Limits)

    began_at: float = 0.0
    running: bool = False
    paused: bool = False
    halted: bool = False
    cool_off_until: float = 0.0
    ticks: int = 0
    ticked_at: float = 0.0
    next_tick_at: float | None = None

    # The last believable account. `doubt` says why it, or the holdings, cannot be relied on just now.
    account: Account | None = None
    doubt: str = "the broker has not been read yet"
    transfers_seen: dict[str, float] = {}
    performance: Performance = field(default_factory=Performance)

    theses: dict[int, Entry] = {}
    held: dict[str, int] = {}
    desk: DeskState = field(default_factory=DeskState)
    last_decision: int = 0
    decisions: dict[int, Decision] = {}
    tickets: dict[int, Ticket] = {}
    intents: dict[str, Intent] = {}
    entry_orders_at: list[float] = []
    positions: dict[int, Position] = {}
    # Closed, and waiting for the horizon to give a verdict.
    closed: dict[int, Position] = {}
    dossiers: dict[str, Dossier] = {}

    # What the broker should hold: our positions and the foreign holdings together.
    holdings: dict[str, int] = {}
    foreign: dict[str, int] = {}
    # None is a risk that is unbounded or cannot be priced.
    foreign_risk_usd: dict[str, float | None] = {}
    mismatch: Mismatch | None = None
    traded_at: dict[str, float] = {}
    activities_seen: dict[str, float] = {}

    record: Record = field(default_factory=Record)
    pulses: dict[str, Pulse] = {}
    alerts: dict[str, Line] = {}
    activity: list[Line] = []
    counts: dict[str, int] = {}

    @property
    def simulated(self) -> bool:
        return self.venue in ("practice", "backtest")

    @property
    def advisory(self) -> bool:
        return self.venue == "live" if self.limits.advisory is None else self.limits.advisory

    def standing(self) -> Standing:
        return self.record.standing(self.performance.drawdown)

    def risk_usd(self, underlying: str | None = None) -> float | None:
        """Defined max loss: held, working, unknown and foreign. None when some of it is unknown."""
        foreign = [usd for name, usd in self.foreign_risk_usd.items() if underlying in (None, name)]
        if None in foreign:
            return None
        ours: list[Position | Intent] = [*self.positions.values(), *self.intents.values()]
        return sum(filter(None, foreign)) + sum(
            x.risk_usd for x in ours if underlying in (None, x.underlying)
        )

    def purse(self, underlying: str, author: str, now: float) -> Purse | None:
        """What sizing needs to know. None while equity or any risk is unknown."""
        here_usd, everywhere_usd = self.risk_usd(underlying), self.risk_usd()
        if not self.account or here_usd is None or everywhere_usd is None:
            return None
        trust = self.record.trust(author, now)
        return Purse(self.account.equity, self.standing().tier, trust, here_usd, everywhere_usd)

    def pulse(self, name: str) -> Pulse:
        return self.pulses.get(name) or self.pulses.setdefault(name, Pulse())

    def count(self, what: str, by: int = 1) -> None:
        self.counts[what] = self.counts.get(what, 0) + by
