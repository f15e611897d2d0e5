"""One order's conversation with the broker: send it, ask after it, cancel it, and book what is heard."""

from math import inf

from trdrbot.engine.book.orders import Intent
from trdrbot.engine.broker.port import Broker, BrokerError, OrderRejected
from trdrbot.engine.events.orders import IntentWithdrawn, OrderFilled, OrderMoved, ResendRefused
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.terms.orders import NEXT_STATES, BrokerOrder, OrderState
from trdrbot.engine.terms.prices import MAX_PRICE
from trdrbot.engine.terms.sessions import next_session
from trdrbot.engine.terms.text import one_line
from trdrbot.engine.trading.closing import hold_thesis

# The MCP server gives up on a request after 30 s, so one not seen after this long is not on its way.
LOST_AFTER_S = 180
# Counted as well as timed, since a clock that jumps forward makes any wait look long.
LOST_AFTER_MISSES = 4
STUCK_AFTER_S = 120
ASK_EVERY_S = 5


class Tracker:
    def __init__(self, ledger: Ledger, broker: Broker) -> None:
        self._ledger = ledger
        self._broker = broker
        # By intent: when its order was last asked after, and how often since sending it was not found.
        self._asked_at: dict[str, float] = {}
        self._misses: dict[str, int] = {}

    def worth_asking(self, intent: Intent) -> bool:
        return not 0 <= self._ledger.now() - self._asked_at.get(intent.id, -inf) < ASK_EVERY_S

    def missing(self, intent: Intent) -> bool:
        """Whether the broker has said that it does not have an order never heard of. Only that may be resent."""
        return intent.id in self._misses and intent.order is not None and intent.order.state == "unknown"

    async def submit(self, intent: Intent, resend: bool) -> None:
        assert intent.order
        self._misses.pop(intent.id, None)
        try:
            self._hear(intent, await self._broker.submit(intent.order.request))
        except OrderRejected as error:
            if resend:
                self._ledger.record(ResendRefused(intent.position, intent.id, one_line(str(error))))
            else:
                self._move(intent, "rejected", "", str(error))
        except BrokerError:
            pass  # The order stays unknown, with its risk reserved, until a lookup says otherwise.

    async def ask(self, intent: Intent) -> None:
        ledger, order = self._ledger, intent.order
        assert order
        self._asked_at[intent.id] = ledger.now()
        try:
            found = await self._broker.order(order.request.client_id)
        except BrokerError:
            pass
        else:
            if found:
                self._misses.pop(intent.id, None)
                self._hear(intent, found)
            else:
                self._miss(intent)
        if intent.order and order.state != "working" and ledger.now() - order.changed_at >= STUCK_AFTER_S:
            text = f"an order has been {order.state} for minutes and may still fill"
            ledger.alert(f"order/{intent.position}", f"#{intent.position} {intent.underlying}: {text}")

    def _miss(self, intent: Intent) -> None:
        now, order = self._ledger.now(), intent.order
        assert order
        misses = self._misses[intent.id] = self._misses.get(intent.id, 0) + 1
        if misses < LOST_AFTER_MISSES:
            return
        if order.state == "unknown" and now - order.sent_at >= LOST_AFTER_S:
            self._move(intent, "rejected", "", "it never reached the broker")
        # One that the broker once had may fill until the close. After it, the holdings will tell.
        elif now >= next_session(order.sent_at).closes + LOST_AFTER_S:
            self._move(intent, "cancelled", order.broker_id, "the broker no longer knows of it")

    def _move(self, intent: Intent, state: OrderState, broker_id: str, reason: str = "") -> None:
        self._ledger.record(OrderMoved(intent.position, intent.id, state, broker_id, one_line(reason)))
        self._ledger.alert(f"order/{intent.position}", None)
        if not intent.order:
            self._asked_at.pop(intent.id, None)
            self._misses.pop(intent.id, None)

    async def cancel(self, intent: Intent) -> None:
        """A cancel is only a request, so the order is read again for what filled meanwhile."""
        order = intent.order
        assert order
        if order.state == "working":
            self._move(intent, "cancelling", order.broker_id)
        try:
            await self._broker.cancel(order.broker_id)
        except BrokerError:
            return  # asked again at the next step
        await self.ask(intent)

    def _hear(self, intent: Intent, heard: BrokerOrder) -> None:
        ledger, order = self._ledger, intent.order
        assert order
        ordered, filled, limit = order.request.quantity, heard.filled, order.request.limit
        if heard.replaced_limit is not None:
            # Lots beyond ours are the operator's, and the reconciler will find them foreign.
            filled, limit = min(filled, ordered), max(limit, heard.replaced_limit)
            # Walking on would undo a cut in size, or overfill if the successor leaves out the earlier fills.
            if intent.ticket and not intent.withdrawn:
                ledger.record(IntentWithdrawn(intent.position, intent.id, "the operator replaced its order"))
        if order.filled < filled <= ordered and heard.price is not None:
            first = intent.position not in ledger.book.positions
            ledger.record(
                OrderFilled(intent.position, intent.id, filled, self._credible(intent, heard.price, limit))
            )
            ledger.alert("entries" if intent.ticket else f"exit/{intent.position}", None)
            if first:
                hold_thesis(ledger, ledger.book.positions[intent.position])
        # A lagging read can show an older state, or a final one before the fills behind it.
        complete = filled == order.filled and (heard.state != "filled" or heard.filled == heard.quantity)
        if complete and heard.state != order.state and heard.state in NEXT_STATES[order.state]:
            self._move(intent, heard.state, heard.id, heard.reason)
        elif heard.replaced_limit is not None and heard.id != order.broker_id:
            self._move(intent, order.state, heard.id)  # only the successor can be cancelled

    def _credible(self, intent: Intent, price: float, limit: float) -> float:
        """A limit order cannot fill above its limit. One far below it is believed, since the limit may have come
        from a bad quote, unless the wrong sign or a factor of 100 explains it."""
        # A single leg's limit is rounded to its tick, of up to ten cents.
        highest = limit + 0.1001
        # Closing for a cent or two is routine, whatever was offered.
        routine = not intent.ticket and price == round(price, 2)
        meant = (-price, price / 100) if routine else (-price, price / 100, price * 100)
        misreported = abs(limit) >= 0.2 and any(limit - abs(limit) / 2 <= each <= highest for each in meant)
        if -MAX_PRICE < price <= highest and not misreported:
            return price
        self._ledger.alert(
            f"price/{intent.position}",
            f"#{intent.position}: the broker reports a fill at {price:g} on a limit of {limit:g}; booked at the limit",
        )
        return limit
