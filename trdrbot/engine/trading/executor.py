"""Walk every intent one step. Each order is committed to the journal before the broker hears of it."""

import asyncio
from collections.abc import Awaitable, Iterable
from math import inf

from trdrbot.engine.book.orders import Intent
from trdrbot.engine.broker.port import Broker
from trdrbot.engine.events.orders import OrderSent
from trdrbot.engine.ledger import JournalError, Ledger
from trdrbot.engine.terms.orders import Survey
from trdrbot.engine.terms.sessions import open_session
from trdrbot.engine.trading import steps
from trdrbot.engine.trading.closing import begin_exits, retire_flat, withdraw_entries
from trdrbot.engine.trading.tracking import Tracker
from trdrbot.engine.trading.walk import step_s


async def _together(calls: Iterable[Awaitable[None]]) -> None:
    # Nothing may still be running when an error reaches the scheduler, or two steps would overlap.
    for outcome in await asyncio.gather(*calls, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome


class Executor:
    def __init__(self, ledger: Ledger, broker: Broker) -> None:
        self._ledger = ledger
        self._broker = broker
        self._tracker = Tracker(ledger, broker)
        self._worked_at = -inf
        # Each intent at the last step, and whether it had been withdrawn.
        self._worked_on: set[tuple[str, bool]] = set()

    def due_at(self, now: float) -> float:
        """Intents step on their own timer while the market is open. Otherwise ticks look after them."""
        intents = self._ledger.book.intents
        if not intents or not open_session(now):
            return inf
        if now < self._worked_at or not self._in_hand() <= self._worked_on:
            return now
        return self._worked_at + step_s(self._ledger.book)

    def _in_hand(self) -> set[tuple[str, bool]]:
        return {(intent.id, bool(intent.withdrawn)) for intent in self._ledger.book.intents.values()}

    def _live(self) -> list[Intent]:
        return [intent for intent in self._ledger.book.intents.values() if intent.order]

    async def listen(self) -> None:
        """Book what has become of the orders that are out."""
        await _together(
            self._tracker.ask(intent) for intent in self._live() if self._tracker.worth_asking(intent)
        )

    async def work(self) -> None:
        self._worked_on = self._in_hand()
        try:
            await self._step()
        finally:
            # Counted from the end, so that however slow the broker, each order has had its whole step.
            self._worked_at = self._ledger.now()

    async def pull_entries(self) -> None:
        """Before a stop: an entry left at the broker could fill with nothing to guard it."""
        withdraw_entries(self._ledger, "the engine was stopped")
        if any(intent.ticket for intent in self._ledger.book.intents.values()):
            await self.work()

    async def _step(self) -> None:
        ledger, book = self._ledger, self._ledger.book
        await self.listen()
        self.tidy()
        if not (book.intents and open_session(ledger.now())):
            return
        self._worked_on, intents = self._in_hand(), list(book.intents.values())
        names = {intent.underlying for intent in intents}
        symbols = {leg.symbol for intent in intents for leg in intent.legs}
        survey = await self._broker.survey(symbols - names, names)
        await _together(
            self._tracker.cancel(i) for i in self._live() if steps.should_cancel(ledger, i, survey)
        )
        # Any intent formed since the survey has no quotes in it, and waits for the next step.
        await self._send(intents, survey)
        self.tidy()

    def tidy(self) -> None:
        """End the intents that are done, retire what is flat, and begin the exits that are due."""
        ledger = self._ledger
        trading = open_session(ledger.now()) is not None
        for intent in list(ledger.book.intents.values()):
            if not intent.order:
                steps.end_if_done(ledger, intent, trading)
        retire_flat(ledger)
        if trading:
            begin_exits(ledger)

    async def _send(self, intents: list[Intent], survey: Survey) -> None:
        ledger, sending = self._ledger, []
        for intent in intents:
            order = intent.order
            if not order and (sent := steps.next_order(ledger, intent, survey)):
                ledger.record(sent)
                sending.append((intent, False))
            elif order and self._tracker.missing(intent) and steps.may_resend(ledger, intent, survey):
                ledger.record(OrderSent(intent.position, intent.id, order.request, order.spot, order.quotes))
                sending.append((intent, True))
        if not sending:
            return
        try:
            await ledger.commit()
        except JournalError:
            return  # No commit, no order. They stay unknown, and go out as resends once writing works.
        await _together(self._tracker.submit(intent, resend) for intent, resend in sending)
