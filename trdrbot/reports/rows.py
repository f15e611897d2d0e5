"""A journal's trades, theses and events as flat rows, read one at a time."""

from collections.abc import AsyncIterator, Sequence
from datetime import date, datetime

from msgspec import Struct
from msgspec.structs import asdict

from trdrbot.engine.book.orders import Ticket
from trdrbot.engine.book.positions import Position
from trdrbot.engine.events.base import Event
from trdrbot.engine.events.deciding import Decided
from trdrbot.engine.events.desk import ThesisRegistered
from trdrbot.engine.events.orders import OrderFilled, OrderSent
from trdrbot.engine.events.positions import ExitFired, PositionAdopted, PositionClosed
from trdrbot.engine.events.scoring import PositionJudged, ThesisResolved, ThesisVoided
from trdrbot.engine.terms.sessions import day_of, exchange_time
from trdrbot.store.journal import Journal, Stored

_LIFE = (Decided, OrderSent, OrderFilled, PositionAdopted, ExitFired, PositionClosed, PositionJudged)


class Trade(Struct, kw_only=True):
    """`entry` is per share, a debit positive. `pnl_usd` is after fees, and None while open or unknown."""

    id: int
    underlying: str
    structure: str
    legs: str
    expiry: date
    opened: datetime
    lots: int = 0
    entry: float = 0.0
    max_loss_usd: float = 0.0
    closed: datetime | None = None
    exit_reason: str | None = None
    pnl_usd: float | None = None
    verdict: str | None = None
    thesis: int | None = None
    author: str | None = None


class ThesisRow(Struct, kw_only=True):
    """It begins with a forecast log's columns. `status` is `resolved`, `open` or `unscoreable`."""

    forecaster: str
    underlying: str
    made: date
    resolves: date
    probability: float
    market_probability: float
    held: int | None = None
    pnl: float | None = None
    id: int
    status: str = "open"
    claim: str
    spot: float
    close: float | None = None
    restates: int | None = None
    invalidation: str
    reason: str


class EventRow(Struct):
    seq: int
    time: datetime
    kind: str
    ref: int | None
    body: dict[str, object]


async def _refs(journal: Journal, *kinds: type[Event]) -> list[int]:
    refs: set[int] = set()
    for kind in kinds:
        sql = "SELECT DISTINCT ref FROM events WHERE kind = ? AND ref IS NOT NULL"
        refs.update(ref for (ref,) in await journal.rows(sql, kind.__name__))
    return sorted(refs)


async def trades(journal: Journal) -> AsyncIterator[Trade]:
    for number in await _refs(journal, OrderFilled, PositionAdopted):
        yield _trade(await journal.of_kind(*_LIFE, ref=number))


def _trade(life: Sequence[Stored[Event]]) -> Trade:
    # An order's fills are running totals, so the last for each order is the whole of it.
    entries: dict[str, tuple[int, float]] = {}
    terms: Ticket | Position | None = None
    trade = request = None
    for _, at, event in life:
        match event:
            case Decided(ticket=Ticket() as ticket):
                terms = ticket
            case PositionAdopted(adopted=adopted):
                terms, entries[""] = adopted, (adopted.lots, adopted.entry)
            case OrderSent():
                request = event.request
            case OrderFilled() if request and request.opening:
                entries[request.client_id] = event.filled, event.price
            case ExitFired() if trade:
                trade.exit_reason = event.reason
            case PositionClosed(pnl_usd=pnl_usd) if trade:
                trade.closed, trade.pnl_usd = exchange_time(at), pnl_usd and round(pnl_usd, 2)
            case PositionJudged() if trade:
                trade.verdict = event.verdict
        if terms and entries and not trade:
            trade = _opened(terms, at)
    assert trade and terms
    trade.lots = sum(lots for lots, _ in entries.values())
    trade.entry = round(sum(lots * price for lots, price in entries.values()) / trade.lots, 4)
    trade.max_loss_usd = round(trade.lots * terms.lot_risk_usd, 2)
    return trade


def _opened(terms: Ticket | Position, at: float) -> Trade:
    legs = (f"{'buy' if leg.ratio > 0 else 'sell'} {abs(leg.ratio)} {leg.symbol}" for leg in terms.legs)
    return Trade(
        id=terms.id,
        underlying=terms.underlying,
        structure=terms.name,
        legs=", ".join(legs),
        expiry=terms.expiry,
        opened=exchange_time(at),
        thesis=terms.thesis.id if terms.thesis else None,
        author=terms.thesis.stated.author if terms.thesis else None,
    )


async def theses(journal: Journal) -> AsyncIterator[ThesisRow]:
    """A thesis has `pnl` once a trade on it has been judged."""
    pnl_usd: dict[int, float] = {}
    for _, _, judged in await journal.of_kind(PositionJudged):
        if judged.pnl_usd is not None:
            pnl_usd[judged.thesis] = round(pnl_usd.get(judged.thesis, 0.0) + judged.pnl_usd, 2)
    for number in await _refs(journal, ThesisRegistered):
        life: Sequence[Stored[Event]]
        life = await journal.of_kind(ThesisRegistered, ThesisResolved, ThesisVoided, ref=number)
        first, last = life[0].event, life[-1].event
        assert isinstance(first, ThesisRegistered)
        thesis, stated = first.thesis, first.thesis.stated
        row = ThesisRow(
            forecaster=stated.author,
            underlying=stated.underlying,
            made=day_of(thesis.at),
            resolves=stated.expiry,
            probability=stated.probability,
            market_probability=thesis.market_probability,
            pnl=pnl_usd.get(number),
            id=number,
            claim=str(stated.claim),
            spot=thesis.spot,
            restates=thesis.restates,
            invalidation=str(stated.invalidation),
            reason=stated.reason,
        )
        if isinstance(last, ThesisResolved):
            row.status, row.held, row.close = "resolved", int(last.held), last.close
        elif isinstance(last, ThesisVoided):
            row.status = "unscoreable"
        yield row


async def events(journal: Journal) -> AsyncIterator[EventRow]:
    async for seq, at, event in journal.events():
        yield EventRow(seq, exchange_time(at), type(event).__name__, event.ref or None, asdict(event))
