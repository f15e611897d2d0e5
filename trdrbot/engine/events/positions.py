"""What happens to a position besides our own fills, and which thesis each underlying is held on."""

from datetime import date
from typing import Literal

from msgspec import structs

from trdrbot.engine.book.positions import Fill, Position, shift
from trdrbot.engine.book.state import Book, Mismatch
from trdrbot.engine.events.base import Event
from trdrbot.engine.events.orders import book_fill
from trdrbot.engine.terms.exits import ExitReason, ExitRules
from trdrbot.engine.terms.market import Quote, Spot
from trdrbot.engine.terms.orders import OrderLeg
from trdrbot.engine.terms.thesis import Invalidation

Cause = Literal[
    "traded elsewhere", "assigned", "exercised", "expired", "settled", "delivered", "netted", "vanished",
]  # fmt: skip


class PositionEvent(Event, frozen=True):
    position: int

    @property
    def ref(self) -> int:
        return self.position

    def label(self, book: Book) -> str:
        return f"#{self.position} {book.positions[self.position].underlying}"


class ExitFired(PositionEvent, frozen=True):
    """A `reason` of None calls the exit off."""

    topic = "exit"
    reason: ExitReason | None
    note: str

    def apply(self, book: Book) -> None:
        position = book.positions[self.position]
        position.closing, position.closing_note, position.closing_since = self.reason, self.note, book.at
        position.leg_by_leg &= self.reason is not None

    def tell(self, book: Book) -> str:
        return f"{self.label(book)} " + (
            f"closing ({self.reason}): {self.note}" if self.reason else self.note
        )


class RulesChanged(PositionEvent, frozen=True):
    topic = "rules"
    rules: ExitRules
    by: str

    def apply(self, book: Book) -> None:
        book.positions[self.position].rules = self.rules

    def tell(self, book: Book) -> str:
        return f"{self.label(book)} exits set by {self.by}: {str(self.rules) or 'none'}"


class HoldingChanged(PositionEvent, frozen=True):
    """Not by an order of ours. `price` is per share, and None when the broker never gave one."""

    topic = "reconcile"
    symbol: str
    quantity: int
    price: float | None
    cause: Cause
    activity: str = ""

    def apply(self, book: Book) -> None:
        position, side = book.positions[self.position], 1 if self.quantity > 0 else -1
        price = self.price
        if price is None:
            # The last mark keeps the day's P&L near the truth; the trade itself goes unscored.
            marks = {leg.symbol: q.mid for leg, q in zip(position.legs, position.mark.quotes, strict=True)}
            price, position.pnl_known = marks.get(self.symbol, position.mark.spot.price), False
        book_fill(
            book, position, Fill(book.at, (OrderLeg(self.symbol, side),), abs(self.quantity), side * price)
        )
        if self.activity:
            book.activities_seen[self.activity] = book.at

    def tell(self, book: Book) -> str:
        price = f" at {self.price:.2f}" if self.price else ""
        return f"{self.label(book)} {self.quantity:+d} {self.symbol} {self.cause}{price}"


class PositionSuspended(PositionEvent, frozen=True):
    """Its prices no longer mean what its rules assume. The locked rules still apply."""

    reason: str

    def apply(self, book: Book) -> None:
        book.positions[self.position].suspended = self.reason


class PositionRemapped(PositionEvent, frozen=True):
    """After a corporate action each contract became `times` of the symbol in `symbols`."""

    topic = "reconcile"
    symbols: dict[str, str]
    times: int
    ex_date: date

    def apply(self, book: Book) -> None:
        position, times = book.positions[self.position], self.times
        held, position.holdings = position.holdings, {}
        for symbol, quantity in held.items():
            shift(book.holdings, symbol, -quantity)
            for holdings in (book.holdings, position.holdings):
                shift(holdings, self.symbols[symbol], quantity * times)
        position.legs = tuple(OrderLeg(self.symbols[leg.symbol], leg.ratio) for leg in position.legs)
        position.adjusted_on = self.ex_date
        # Only a whole split leaves standard contracts, whose levels are simply divided.
        if times == 1:
            return
        position.suspended = ""
        position.lots *= times
        position.entry /= times
        position.entry_spread /= times
        position.lot_risk_usd /= times
        rules, wrong, mark = position.rules, position.invalidation, position.mark
        below, above, under, over = (
            x and x / times for x in (rules.below, rules.above, wrong.below, wrong.above)
        )
        position.rules = structs.replace(rules, below=below, above=above)
        position.invalidation = Invalidation(under, over)
        position.mark = structs.replace(
            mark,
            spot=Spot(mark.spot.price / times, mark.spot.at),
            quotes=[Quote(q.bid / times, q.ask / times, q.at) for q in mark.quotes],
            mid=mark.mid / times,
            peak=mark.peak / times,
            calm_spot=mark.calm_spot / times,
        )

    def tell(self, book: Book) -> str:
        return f"{self.label(book)} contracts renamed after a corporate action on {self.ex_date}"


class PositionClosed(PositionEvent, frozen=True):
    topic = "exit"
    pnl_usd: float | None

    def apply(self, book: Book) -> None:
        position, performance = book.positions.pop(self.position), book.performance
        position.closed_at = book.at
        if position.thesis:
            book.closed[self.position] = position
        book.count("closed")
        performance.realised_usd += position.cash_usd
        performance.loss_streak = performance.loss_streak + 1 if position.cash_usd < 0 else 0
        if position.cash_usd < 0:
            performance.last_loss_at = book.at

    def tell(self, book: Book) -> str:
        pnl = "at an unknown price" if self.pnl_usd is None else f"for {self.pnl_usd:+,.0f}"
        return f"{self.label(book)} is flat, {pnl}"


class PositionAdopted(Event, frozen=True):
    """Foreign holdings become a position, priced from here on, with no thesis to score."""

    topic = "reconcile"
    adopted: Position

    @property
    def ref(self) -> int:
        return self.adopted.id

    def apply(self, book: Book) -> None:
        position = structs.replace(self.adopted, holdings={}, fills=[])
        book.positions[position.id], book.last_decision = position, position.id
        for leg in position.legs:
            for holdings in (book.foreign, book.holdings):
                shift(holdings, leg.symbol, -leg.ratio * position.lots)
        book_fill(book, position, Fill(book.at, position.legs, position.lots, position.entry))
        book.count("opened")

    def tell(self, book: Book) -> str:
        return f"#{self.adopted.id} adopted {self.adopted.lots} {self.adopted.underlying} {self.adopted.name}"


class MismatchSeen(Event, frozen=True):
    differences: dict[str, int]

    def apply(self, book: Book) -> None:
        book.mismatch = Mismatch(self.differences, book.at) if self.differences else None


class ForeignSeen(Event, frozen=True):
    """Holdings that we did not open: shown and counted, never traded."""

    topic = "reconcile"
    holdings: dict[str, int]
    risk_usd: dict[str, float | None]

    def apply(self, book: Book) -> None:
        for holdings, sign in ((book.foreign, -1), (self.holdings, 1)):
            for symbol, quantity in holdings.items():
                shift(book.holdings, symbol, sign * quantity)
        book.foreign, book.foreign_risk_usd = dict(self.holdings), dict(self.risk_usd)

    def tell(self, book: Book) -> str:
        listed = ", ".join(f"{quantity:+d} {symbol}" for symbol, quantity in self.holdings.items())
        return "" if self.holdings == book.foreign else f"not opened by trdrbot: {listed or 'nothing now'}"


class ThesisHeld(Event, frozen=True):
    """The journal's schema refuses this while another thesis is held on the underlying."""

    underlying: str
    thesis: int

    def apply(self, book: Book) -> None:
        book.held[self.underlying] = self.thesis
        if entry := book.theses.get(self.thesis):
            entry.status = "held"


class ThesisReleased(Event, frozen=True):
    underlying: str
    status: Literal["superseded", "closed"]

    def apply(self, book: Book) -> None:
        if entry := book.theses.get(book.held.pop(self.underlying)):
            entry.status = self.status
