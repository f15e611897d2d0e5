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
from trdrbot.engine.trading.closing import begin_exits, retire_flat
from trdrbot.engine.trading.tracking import Tracker
from trdrbot.engine.trading.walk import STEP_S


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
        self._worked_on: set[str] = set()

    def due_at(self, now: float) -> float:
        """Intents step on their own timer while the market is open. Otherwise ticks look after them."""
        intents = self._ledger.book.intents
        if not intents or not open_session(now):
            return inf
        return self._worked_at + STEP_S if intents.keys() <= self._worked_on else now

    def _live(self) -> list[Intent]:
        return [intent for intent in self._ledger.book.intents.values() if intent.order]

    async def listen(self) -> None:
        """Book what has become of the orders that are out."""
        await _together(self._tracker.ask(intent) for intent in self._live())

    async def work(self) -> None:
        ledger, intents = self._ledger, self._ledger.book.intents
        self._worked_at, self._worked_on = ledger.now(), set(intents)
        await self.listen()
        trading = open_session(ledger.now()) is not None
        self._tidy(trading)
        if trading and intents:
            self._worked_on |= intents.keys()
            survey = await self._broker.survey(
                {leg.symbol for intent in intents.values() for leg in intent.legs}
                - {i.underlying for i in intents.values()},
                {intent.underlying for intent in intents.values()},
            )
            await _together(
                self._tracker.cancel(i) for i in self._live() if steps.should_cancel(ledger, i, survey)
            )
            await self._send(survey)
            self._tidy(trading)

    def _tidy(self, trading: bool) -> None:
        for intent in list(self._ledger.book.intents.values()):
            if not intent.order:
                steps.end_if_done(self._ledger, intent, trading)
        retire_flat(self._ledger)
        if trading:
            begin_exits(self._ledger)

    async def _send(self, survey: Survey) -> None:
        ledger, sending = self._ledger, []
        for intent in list(ledger.book.intents.values()):
            if intent.id not in self._worked_on:
                continue  # formed since the survey, which therefore has no quotes for it
            order = intent.order
            if not order and (sent := steps.next_order(ledger, intent, survey)):
                ledger.record(sent)
                sending.append((intent, False))
            elif order and intent.id in self._tracker.not_found and steps.may_resend(ledger, intent, survey):
                ledger.record(OrderSent(intent.position, intent.id, order.request, order.spot, order.quotes))
                sending.append((intent, True))
        if not sending:
            return
        try:
            await ledger.commit()
        except JournalError:
            return  # No commit, no order. They stay unknown, and go out as resends once writing works.
        await _together(self._tracker.submit(intent, resend) for intent, resend in sending)
