"""All that a seat is shown. A model reads these rendered as text; the house's rules read them as they are."""

from datetime import date

from msgspec import Struct

from trdrbot.engine.book.desk import Earnings, Lesson
from trdrbot.engine.book.positions import Position
from trdrbot.engine.feeds.odds import Odds
from trdrbot.engine.terms.market import Headline
from trdrbot.engine.terms.thesis import Proposal, Thesis


class Figures(Struct, frozen=True):
    """From daily closes, as fractions. `trend` is over twenty sessions, and vols are annualised."""

    close: float
    trend: float
    vol: float
    week_vol: float


class Horizon(Struct, frozen=True):
    """`claimed` means that a thesis on this close is already being scored."""

    expiry: date
    sessions: int
    claimed: bool


class Implied(Struct, frozen=True):
    """What options say of one expiry. `rise` is the odds of a close above the spot."""

    expiry: date
    vol: float
    rise: float


class Stock(Struct, frozen=True):
    """`prior` is the thesis that it is held on, or else its latest open one. None is always unknown."""

    underlying: str
    spot: float
    figures: Figures | None
    earnings: Earnings | None
    horizons: tuple[Horizon, ...]
    prior: Thesis | None
    held: bool
    notes: tuple[str, ...] = ()
    implied: Implied | None = None


class Concept(Struct, frozen=True):
    title: str
    text: str


class Backdrop(Struct, frozen=True):
    """What every brief opens with."""

    at: float
    note: str
    headlines: tuple[Headline, ...]
    lessons: tuple[Lesson, ...]


class SourceBrief(Struct, frozen=True):
    """Only research gets `odds` and `lately`, and only the muse `concepts`."""

    backdrop: Backdrop
    stocks: tuple[Stock, ...]
    odds: tuple[Odds, ...] = ()
    lately: tuple[str, ...] = ()
    concepts: tuple[Concept, ...] = ()


class Argued(Struct, frozen=True):
    number: int
    steps: tuple[str, ...]
    proposal: Proposal
    stock: Stock


class ScepticBrief(Struct, frozen=True):
    backdrop: Backdrop
    chains: tuple[Argued, ...]


class ZoneBrief(Struct, frozen=True):
    backdrop: Backdrop
    proposal: Proposal
    stock: Stock
    market_probability: float


class Strike(Struct, frozen=True):
    """Mids per share. None is a contract that cannot be traded."""

    strike: float
    call: float | None
    put: float | None


class Case(Struct, frozen=True):
    """A thesis before the trader. `market_probability` is the market's odds now, and `tradeable` the
    probability that the thesis's edge makes of them.
    """

    thesis: Thesis
    stock: Stock
    market_probability: float
    tradeable: float
    implied_vol: float
    trust: float
    strikes: tuple[Strike, ...]


class TraderBrief(Struct, frozen=True):
    """`room` is the share of the book's risk cap that is still free."""

    backdrop: Backdrop
    tier: str
    room: float
    cases: tuple[Case, ...]


class Holding(Struct, frozen=True):
    """`pnl_pct` is of the net premium."""

    position: Position
    pnl_pct: float
    notes: tuple[str, ...]
    earnings: Earnings | None


class KeeperBrief(Struct, frozen=True):
    backdrop: Backdrop
    holdings: tuple[Holding, ...]


class ReviewBrief(Struct, frozen=True):
    position: Position
    thesis: Thesis
    close: float | None
    verdict: str


Brief = SourceBrief | ScepticBrief | ZoneBrief | TraderBrief | KeeperBrief | ReviewBrief
