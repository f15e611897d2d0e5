"""The passing of ticks and days."""

from datetime import date

from trdrbot.engine.book.positions import Mark
from trdrbot.engine.book.state import Book, Dossier
from trdrbot.engine.events.base import Event
from trdrbot.engine.terms.orders import Account
from trdrbot.engine.terms.sessions import DAY_S

# Longer than any look back at the broker's activities.
REMEMBER_S = 21 * DAY_S


class Ticked(Event, frozen=True, array_like=True, gc=False):
    """The commonest event by far, so an idle one holds only `next_at`.

    `account` is given when it has changed. `watched` counts the positions whose exits were due a check.
    """

    next_at: float | None
    watched: int = 0
    marks: list[Mark] = []  # noqa: RUF012
    account: Account | None = None
    doubt: str = ""

    @property
    def ref(self) -> None:
        return None

    def apply(self, book: Book) -> None:
        at, positions, performance = book.at, book.positions, book.performance
        book.ticks += 1
        book.ticked_at, book.next_tick_at, book.doubt = at, self.next_at, self.doubt
        if self.account:
            book.account = self.account
            performance.day_start_equity = performance.day_start_equity or self.account.equity
        for mark in self.marks:
            positions[mark.position].mark = mark
        pnl_usd = performance.realised_usd
        for position in positions.values():
            pnl_usd += position.cash_usd + position.mark.value_usd
        # A tick that marked nothing, such as one after the close, is no second look at the last mark.
        if self.marks or not positions:
            performance.previous_pnl_usd = performance.pnl_usd
        performance.pnl_usd = pnl_usd
        held = len(book.holdings)
        book.pulse("reconciler").beat(at, held, 0 if book.mismatch else held, self.doubt, self.next_at)
        book.pulse("exits").beat(at, self.watched, len(self.marks), "", self.next_at)


class DayEnded(Event, frozen=True):
    """`growth` is what $1 has become by trading. `benchmark` is the close that buy-and-hold is judged by."""

    topic = "day"
    day: date
    equity: float
    pnl_usd: float
    growth: float
    benchmark: float | None

    def apply(self, book: Book) -> None:
        book.performance.ended_day = self.day

    def tell(self, book: Book) -> str:
        return (
            f"{self.day:%a %d %b}: {self.pnl_usd:+,.0f}, equity {self.equity:,.0f}, "
            f"{len(book.positions)} open, tier {book.standing().tier}"
        )


class DayBegan(Event, frozen=True):
    day: date

    def apply(self, book: Book) -> None:
        book.performance.start_day(self.day, book.account.equity if book.account else 0.0)
        for seen in (book.traded_at, book.activities_seen, book.transfers_seen):
            for key in [key for key, at in seen.items() if at < book.at - REMEMBER_S]:
                del seen[key]
        held = {position.underlying for position in book.positions.values()}
        book.dossiers = {name: dossier for name, dossier in book.dossiers.items() if name in held}


class ClockSteppedBack(Event, frozen=True):
    """The one event that is earlier than the event before it. Running timers keep their ages."""

    topic = "engine"
    by_s: float

    def apply(self, book: Book) -> None:
        by_s = self.by_s
        for intent in book.intents.values():
            intent.rejected_at -= by_s
            if order := intent.order:
                order.sent_at -= by_s
                order.changed_at -= by_s
        for position in book.positions.values():
            position.closing_since -= by_s
        book.traded_at = {symbol: at - by_s for symbol, at in book.traded_at.items()}
        book.entry_orders_at = [at - by_s for at in book.entry_orders_at]
        book.ticked_at -= by_s
        book.mismatch = None

    def tell(self, book: Book) -> str:
        return f"the host's clock went back {self.by_s:,.0f} s"


class DossierRead(Event, frozen=True):
    underlying: str
    dossier: Dossier

    def apply(self, book: Book) -> None:
        book.dossiers[self.underlying] = self.dossier


class BalanceAccepted(Event, frozen=True):
    """A jump in equity was explained by these transfers or, with none, by the operator."""

    topic = "account"
    account: Account
    transfers: tuple[str, ...] = ()

    def apply(self, book: Book) -> None:
        book.account = self.account
        book.performance.day_start_equity = self.account.equity - book.performance.day_pnl_usd
        book.transfers_seen.update(dict.fromkeys(self.transfers, book.at))

    def tell(self, book: Book) -> str:
        why = "after a transfer" if self.transfers else "as the operator confirmed"
        return f"equity is now {self.account.equity:,.0f}, {why}"
