"""Theses arriving, and the seats being consulted."""

from trdrbot.engine.book.inbox import Entry
from trdrbot.engine.book.state import Book
from trdrbot.engine.events.base import Event
from trdrbot.engine.scoring.record import Forecast
from trdrbot.engine.terms.calls import Call
from trdrbot.engine.terms.sessions import day_of
from trdrbot.engine.terms.thesis import Thesis


class ThesisRegistered(Event, frozen=True):
    topic = "inbox"
    thesis: Thesis

    @property
    def ref(self) -> int:
        return self.thesis.id

    def apply(self, book: Book) -> None:
        thesis, stated = self.thesis, self.thesis.stated
        scored = book.theses[thesis.restates].odds_ratio if thesis.restates else thesis.odds_ratio
        book.theses[thesis.id] = Entry(thesis=thesis, odds_ratio=min(thesis.odds_ratio, scored))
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
            f"{stated.author}: {stated.underlying} {stated.claim} on {stated.expiry:%d %b}, "
            f"{stated.probability:.0%} against the market's {self.thesis.market_probability:.0%}"
        )


class Consulted(Event, frozen=True):
    """One question to one seat. `prompt` is the fingerprint of its instructions; rules make no `calls`."""

    id: int
    seat: str
    by: str
    prompt: str
    brief: str
    reply: str
    calls: tuple[Call, ...] = ()

    @property
    def ref(self) -> int:
        return self.id

    def apply(self, book: Book) -> None:
        desk, cost_usd = book.desk, sum(call.cost_usd or 0.0 for call in self.calls)
        if desk.spend_day != day_of(book.at):
            desk.spend_day, desk.spend_today_usd = day_of(book.at), 0.0
        desk.last_consultation = self.id
        desk.spend_today_usd += cost_usd
        desk.spend_usd += cost_usd
