"""The turn of the day: begin today, and end a session once its close is known."""

from contextlib import suppress
from math import inf

from trdrbot.engine.broker.port import BrokerError, MarketData
from trdrbot.engine.events.ticks import DayBegan, DayEnded
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.terms.sessions import day_of, session_on
from trdrbot.engine.timetable import WRAP_UP_AFTER_S
from trdrbot.engine.trading import corporate


class Days:
    def __init__(self, ledger: Ledger, data: MarketData, benchmark: str) -> None:
        self._ledger = ledger
        self._data = data
        self._benchmark = benchmark
        # When today's session can be ended, which earns a tick of its own.
        self.turns_at = -inf

    async def begin(self, now: float) -> None:
        """Before a tick, so that its P&L falls in the right day."""
        ledger, today = self._ledger, day_of(now)
        if today != ledger.book.performance.day:
            await self.end(now)
            ledger.record(DayBegan(today))
            for position in ledger.book.positions.values():
                corporate.suspend_if_adjusted(ledger, position)
        session = session_on(today)
        ends = session.closes + WRAP_UP_AFTER_S if session else inf
        self.turns_at = ends if now < ends else inf

    async def end(self, now: float) -> None:
        """After a tick, so that the day includes its last fills."""
        book, performance = self._ledger.book, self._ledger.book.performance
        last = session_on(performance.day) if performance.day else None
        if (
            not last
            or not book.account
            or performance.ended_day == last.day
            or now < last.closes + WRAP_UP_AFTER_S
        ):
            return
        close = None
        with suppress(BrokerError):
            close = await self._data.official_close(self._benchmark, last.day)
        self._ledger.record(
            DayEnded(last.day, book.account.equity, performance.day_pnl_usd, performance.growth_now, close)
        )
