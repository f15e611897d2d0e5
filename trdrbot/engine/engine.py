"""One engine for practice, backtest, paper and live. The clock, the broker and the desk are passed in."""

from math import inf
from operator import attrgetter

from trdrbot.engine.broker.port import Broker
from trdrbot.engine.desk.desk import Desk
from trdrbot.engine.events.ticks import Ticked
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.scorer import Scorer
from trdrbot.engine.terms.orders import Account, Survey
from trdrbot.engine.terms.sessions import Session, day_of, open_session
from trdrbot.engine.terms.text import one_line
from trdrbot.engine.timetable import Timetable
from trdrbot.engine.trading import balance, corporate, foreign, tickets
from trdrbot.engine.trading.days import Days
from trdrbot.engine.trading.dossiers import Dossiers
from trdrbot.engine.trading.executor import Executor
from trdrbot.engine.trading.exits import run_exits
from trdrbot.engine.trading.floor import Floor
from trdrbot.engine.trading.marks import mark_position
from trdrbot.engine.trading.reconciler import Reconciler

REPRICE_FOREIGN_EVERY = 15
CLOCK_BEHIND_S = 120
_closing = attrgetter("closing")


def _clock_behind_s(survey: Survey, now: float) -> float:
    """How far in the future every price is stamped; zero unless that is more than latency explains."""
    behind_s = min((spot.at for spot in survey.spots.values()), default=now) - now
    return behind_s if behind_s > CLOCK_BEHIND_S else 0.0


class Engine:
    def __init__(
        self,
        ledger: Ledger,
        broker: Broker,
        timetable: Timetable,
        dossiers: Dossiers,
        floor: Floor,
        desk: Desk,
    ) -> None:
        self.ledger = ledger
        self.broker = broker
        self.floor = floor
        self.desk = desk
        self.executor = Executor(ledger, broker)
        self.timetable = timetable
        # The broker's account while it is too far from the last to believe.
        self.doubted: Account | None = None
        self._dossiers = dossiers
        self._reconciler = Reconciler(ledger, broker, dossiers)
        self._scorer = Scorer(ledger, broker)
        self._days = Days(ledger, broker, dossiers.benchmark)

    async def tick(self) -> None:
        """Reconcile, then exits, then working orders."""
        ledger, book = self.ledger, self.ledger.book
        now = ledger.now()
        if turning := now >= self._days.turns_at or day_of(now) != book.performance.day:
            await self._days.begin(now)
        if book.intents:
            await self.executor.listen()
        survey = await self.broker.survey(*self._watchlist())
        doubt = "the books could not be reconciled"
        try:
            if survey.holdings is not None and (survey.holdings != book.holdings or book.mismatch):
                await self._reconciler.reconcile(survey.holdings)
            elif book.foreign and not book.ticks % REPRICE_FOREIGN_EVERY:
                await foreign.count(ledger, self.broker, dict(book.foreign))
            doubt = await self._doubt(survey)
        except Exception:
            # A fault in reconciling must not keep the exits from running, tick after tick.
            self._watch(survey, now, doubt)
            raise
        self._watch(survey, now, doubt)
        if book.intents and ledger.now() >= self.executor.due_at(now):
            await self.executor.work()
        self.desk.observe(survey.spots)
        if turning:
            await self._days.end(now)

    def _watch(self, survey: Survey, now: float, doubt: str) -> None:
        ledger, book = self.ledger, self.ledger.book
        session, next_look = open_session(now), self.timetable.next_tick(now)
        self._mark(survey, session, now, next_look, doubt)
        if session and book.positions:
            run_exits(ledger, session, now, next_look or now)
        if book.tickets:
            tickets.void_lapsed(ledger, now)
        if book.intents or any(map(_closing, book.positions.values())):
            self.executor.tidy()

    async def analyse(self) -> None:
        """The slower work, which no exit waits for: corporate calendars and scoring."""
        book = self.ledger.book
        await self._dossiers.refresh_held()
        for position in book.positions.values():
            corporate.suspend_if_adjusted(self.ledger, position)
        await self._scorer.run()

    def _watchlist(self) -> tuple[list[str], set[str]]:
        """The contracts and the underlyings whose prices a tick needs."""
        symbols: list[str] = []
        names = {*self.desk.watched}
        for position in self.ledger.book.positions.values():
            symbols += position.holdings
            names.add(position.underlying)
            if position.underlying in position.holdings:
                symbols.remove(position.underlying)
        return symbols, names

    async def _doubt(self, survey: Survey) -> str:
        """Why entries cannot rely on this read. It never closes a position or frees a cap."""
        ledger, account, doubt = self.ledger, survey.account, ""
        self.doubted = None
        if account is None or survey.holdings is None:
            doubt = one_line("the broker cannot be read: " + "; ".join(survey.failures))
        elif not ledger.book.simulated and (behind_s := _clock_behind_s(survey, ledger.now())):
            doubt = f"the host's clock is {behind_s:,.0f} s behind the broker's, so timed exits will be late"
        elif not balance.believable(ledger.book, account.equity) and not await balance.explain_jump(
            ledger, self.broker, account
        ):
            self.doubted = account
            doubt = f"the broker reports equity of {account.equity:,.0f}, which nothing explains; resume accepts it"
        if doubt or ledger.book.alerts:
            # One failed read is routine. The second in a row is worth waking someone for.
            ledger.alert("broker", doubt if ledger.book.doubt or not doubt else None)
        return doubt

    def _mark(
        self, survey: Survey, session: Session | None, now: float, next_look: float | None, doubt: str
    ) -> None:
        book, marks = self.ledger.book, []
        for position in book.positions.values() if session else ():
            if mark := mark_position(position, survey, now, book.daily):
                marks.append(mark)
        next_at = min(next_look or inf, self._days.turns_at)
        account = None if self.doubted or survey.account == book.account else survey.account
        watched = len(book.positions) if session else 0
        self.ledger.record(Ticked(next_at if next_at < inf else None, watched, marks, account, doubt))
