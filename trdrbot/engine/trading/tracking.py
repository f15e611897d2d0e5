"""One order's conversation with the broker: send it, ask after it, cancel it, and book what is heard."""

from trdrbot.engine.book.orders import Intent
from trdrbot.engine.broker.port import Broker, BrokerError, OrderRejected
from trdrbot.engine.events.orders import OrderFilled, OrderMoved, ResendRefused
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.terms.orders import NEXT_STATES, BrokerOrder
from trdrbot.engine.terms.prices import mid_and_natural
from trdrbot.engine.terms.text import one_line
from trdrbot.engine.trading.closing import hold_thesis

# The MCP server gives up on a request after 30 s, so one not seen after this long is not on its way.
LOST_AFTER_S = 180
STUCK_AFTER_S = 120


class Tracker:
    def __init__(self, ledger: Ledger, broker: Broker) -> None:
        self._ledger = ledger
        self._broker = broker
        # Orders that the broker has just said it does not have. Only these may be sent again.
        self.not_found: set[str] = set()

    async def submit(self, intent: Intent, resend: bool) -> None:
        assert intent.order
        try:
            self._hear(intent, await self._broker.submit(intent.order.request))
        except OrderRejected as error:
            reason, ids = one_line(str(error)), (intent.position, intent.id)
            self._ledger.record(
                ResendRefused(*ids, reason) if resend else OrderMoved(*ids, "rejected", "", reason)
            )
        except BrokerError:
            pass  # The order stays unknown, with its risk reserved, until a lookup says otherwise.

    async def ask(self, intent: Intent) -> None:
        ledger, order = self._ledger, intent.order
        assert order
        self.not_found.discard(intent.id)
        try:
            found = await self._broker.order(order.request.client_id)
        except BrokerError:
            pass
        else:
            if found:
                self._hear(intent, found)
            elif order.state == "unknown" and ledger.now() - order.sent_at >= LOST_AFTER_S:
                ledger.record(
                    OrderMoved(intent.position, intent.id, "rejected", "", "it never reached the broker")
                )
            elif order.state == "unknown":
                self.not_found.add(intent.id)
        stuck = intent.order and order.state != "working" and ledger.now() - order.changed_at >= STUCK_AFTER_S
        text = f"#{intent.position} {intent.underlying}: an order has been {order.state} for minutes and may still fill"
        ledger.alert(f"order/{intent.position}", text if stuck else None)

    async def cancel(self, intent: Intent) -> None:
        """A cancel is only a request, so the order is read again for what filled meanwhile."""
        order = intent.order
        assert order
        if order.state == "working":
            self._ledger.record(OrderMoved(intent.position, intent.id, "cancelling", order.broker_id))
        try:
            await self._broker.cancel(order.broker_id)
        except BrokerError:
            return  # asked again at the next step
        await self.ask(intent)

    def _hear(self, intent: Intent, heard: BrokerOrder) -> None:
        ledger, order = self._ledger, intent.order
        assert order
        if order.filled < heard.filled <= order.request.quantity and heard.price is not None:
            first = intent.position not in ledger.book.positions
            ledger.record(
                OrderFilled(intent.position, intent.id, heard.filled, self._credible(intent, heard.price))
            )
            if first:
                hold_thesis(ledger, ledger.book.positions[intent.position])
        # A lagging read can show an older state, or a final one before the fills behind it.
        complete = heard.filled == order.filled and (
            heard.state != "filled" or heard.filled == heard.quantity
        )
        if complete and heard.state != order.state and heard.state in NEXT_STATES[order.state]:
            ledger.record(
                OrderMoved(intent.position, intent.id, heard.state, heard.id, one_line(heard.reason))
            )

    def _credible(self, intent: Intent, price: float) -> float:
        """A limit order cannot fill above its limit. One far below, or with the wrong sign, is a unit error."""
        order = intent.order
        assert order
        limit = order.request.limit
        mid, natural = mid_and_natural(intent.legs, order.quotes)
        # A single leg's limit is rounded to its tick, of up to ten cents.
        above = price > limit + 0.1001
        hundredfold = abs(limit) >= 0.2 and not 1 / 20 < price / limit < 20
        if not above and not (hundredfold and abs(price - mid) > 2 * (natural - mid)):
            return price
        self._ledger.alert(
            f"price/{intent.position}",
            f"#{intent.position}: the broker reports a fill at {price:g} on a limit of {limit:g}; booked at the limit",
        )
        return limit
