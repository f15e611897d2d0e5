"""An intent's life: formed, walked through orders, filled, ended. Only a fill changes a position."""

from msgspec import structs

from trdrbot.engine.book.orders import Intent, Order, Ticket
from trdrbot.engine.book.positions import Fill, Mark, Position, shift
from trdrbot.engine.book.state import Book
from trdrbot.engine.events.base import Event
from trdrbot.engine.terms.contracts import MULTIPLIER, multiplier_of
from trdrbot.engine.terms.market import Quote, Spot
from trdrbot.engine.terms.orders import NEXT_STATES, OrderLeg, OrderRequest, OrderState
from trdrbot.engine.terms.prices import mid_and_natural, net_price
from trdrbot.engine.terms.sessions import HOUR_S


def book_fill(book: Book, position: Position, fill: Fill) -> None:
    for leg in fill.legs:
        shift(position.holdings, leg.symbol, leg.ratio * fill.quantity)
        shift(book.holdings, leg.symbol, leg.ratio * fill.quantity)
    position.fills.append(fill)
    position.cash_usd += fill.cash_usd
    mark = position.mark
    position.mark = structs.replace(mark, value_usd=position.value_usd(mark.quotes, mark.spot.price))


def first_mark(position: int, legs: tuple[OrderLeg, ...], quotes: list[Quote], spot: Spot) -> Mark:
    mid, _ = mid_and_natural(legs, quotes)
    return Mark(position, max(quote.at for quote in quotes), spot, quotes, mid, 0.0, mid, spot.price)


def _opened_by(ticket: Ticket, order: Order) -> Position:
    mid, natural = mid_and_natural(ticket.legs, order.quotes)
    return Position(
        id=ticket.id,
        thesis=ticket.thesis,
        underlying=ticket.underlying,
        expiry=ticket.expiry,
        name=ticket.name,
        legs=ticket.legs,
        rules=ticket.rules,
        invalidation=ticket.thesis.stated.invalidation,
        decided_at=ticket.at,
        lot_risk_usd=ticket.lot_risk_usd,
        mark=first_mark(ticket.id, ticket.legs, order.quotes, order.spot),
        entry_spread=natural - mid,
    )


class IntentEvent(Event, frozen=True):
    position: int
    intent: str

    @property
    def ref(self) -> int:
        return self.position


class IntentFormed(IntentEvent, frozen=True):
    """With no exit `legs`, this spends the decision's ticket, and its risk is reserved from here."""

    legs: tuple[OrderLeg, ...] = ()
    quantity: int = 0

    def apply(self, book: Book) -> None:
        ticket = None if self.legs else book.tickets.pop(self.position)
        owner = ticket or book.positions[self.position]
        if isinstance(owner, Position):
            owner.exits_begun += 1
        symbols = [leg.symbol for leg in self.legs]
        one_part = len(symbols) == 1 and symbols != [leg.symbol for leg in owner.legs]
        book.intents[self.intent] = Intent(
            id=self.intent,
            position=self.position,
            underlying=owner.underlying,
            name=symbols[0] if one_part else owner.name,
            legs=ticket.legs if ticket else self.legs,
            quantity=ticket.quantity if ticket else self.quantity,
            ticket=ticket,
        )


class OrderSent(IntentEvent, frozen=True):
    """Committed before the broker hears of it. A repeat with the same client id is a resend."""

    request: OrderRequest
    spot: Spot
    quotes: list[Quote]

    def apply(self, book: Book) -> None:
        intent = book.intents[self.intent]
        if intent.order:
            intent.order.sent_at = book.at
            return
        intent.attempts += 1
        intent.order = Order(
            request=self.request, spot=self.spot, quotes=self.quotes, sent_at=book.at, changed_at=book.at
        )
        book.count("orders")
        if intent.ticket:
            book.entry_orders_at = [at for at in book.entry_orders_at if at > book.at - HOUR_S] + [book.at]


class OrderFilled(IntentEvent, frozen=True):
    """`filled` and `price` are the order's running totals, so hearing of a fill twice books it once."""

    topic = "fill"
    filled: int
    price: float

    def apply(self, book: Book) -> None:
        intent = book.intents[self.intent]
        order = intent.order
        assert order
        lots = self.filled - order.filled
        price = (self.price * self.filled - order.price * order.filled) / lots
        order.filled, order.price = self.filled, self.price
        intent.filled += lots
        if intent.ticket and self.position not in book.positions:
            book.positions[self.position] = _opened_by(intent.ticket, order)
            book.count("opened")
        position = book.positions[self.position]
        if intent.ticket:
            position.entry = (position.entry * position.lots + price * lots) / (position.lots + lots)
            position.lots += lots
            # An order that the operator repriced can cost more than was sized, and all of that can be lost.
            overpaid_usd = round((position.entry - intent.ticket.worst) * MULTIPLIER, 2)
            position.lot_risk_usd = intent.ticket.lot_risk_usd + max(0.0, overpaid_usd)
        contracts = lots * sum(abs(leg.ratio) for leg in intent.legs if multiplier_of(leg.symbol) > 1)
        fee_usd = contracts * book.limits.fee_usd
        book_fill(
            book,
            position,
            Fill(book.at, intent.legs, lots, price, fee_usd, order.spot.price, tuple(order.quotes)),
        )
        book.traded_at.update(dict.fromkeys((leg.symbol for leg in intent.legs), book.at))

    def tell(self, book: Book) -> str:
        intent = book.intents[self.intent]
        done = intent.filled + self.filled - (intent.order.filled if intent.order else 0)
        lots = f"{done}" if done == intent.quantity else f"{done} of {intent.quantity}"
        verb = "opened" if intent.ticket else "closed"
        return f"#{self.position} {verb} {lots} {intent.underlying} {intent.name} at {net_price(self.price)}"


class OrderMoved(IntentEvent, frozen=True):
    state: OrderState
    broker_id: str = ""
    reason: str = ""

    def apply(self, book: Book) -> None:
        intent = book.intents[self.intent]
        order = intent.order
        assert order
        order.state, order.broker_id, order.changed_at = self.state, self.broker_id, book.at
        if self.state == "rejected":
            intent.rejections += 1
            intent.rejected_at, intent.rejection = book.at, self.reason
        if not NEXT_STATES[self.state]:
            intent.order = None


class OrderKept(IntentEvent, frozen=True):
    """A step of an exit's walk came to the price that its order already has."""

    def apply(self, book: Book) -> None:
        book.intents[self.intent].steps_kept += 1


class ResendRefused(IntentEvent, frozen=True):
    """That says nothing about the first copy, which may be the very reason for the refusal."""

    reason: str

    def apply(self, book: Book) -> None:
        if order := book.intents[self.intent].order:
            order.resend_refused = True


class IntentWithdrawn(IntentEvent, frozen=True):
    """Send nothing more. The intent ends once its order is known to be finished."""

    reason: str

    def apply(self, book: Book) -> None:
        book.intents[self.intent].withdrawn = self.reason


class IntentEnded(IntentEvent, frozen=True):
    """`leg_by_leg` gives up on closing the structure in one order."""

    leg_by_leg: bool = False

    def apply(self, book: Book) -> None:
        del book.intents[self.intent]
        if self.leg_by_leg:
            book.positions[self.position].leg_by_leg = True
