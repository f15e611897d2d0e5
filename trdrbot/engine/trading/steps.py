"""What an intent should do next: cancel, send, wait or end."""

from trdrbot.engine.book.orders import Intent
from trdrbot.engine.events.orders import IntentEnded, IntentWithdrawn, OrderKept, OrderSent
from trdrbot.engine.events.positions import ExitFired
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.terms.exits import LOCKED
from trdrbot.engine.terms.market import Quote, Spot
from trdrbot.engine.terms.orders import OrderRequest, Survey, client_order_id
from trdrbot.engine.terms.prices import mid_and_natural, net_price, usable, usable_spot
from trdrbot.engine.terms.refusal import Refusal
from trdrbot.engine.terms.sessions import MINUTE_S, next_session
from trdrbot.engine.trading import gates, tickets, walk
from trdrbot.engine.trading.closing import FLATTENED, next_close

MAX_REJECTIONS = 3
# An exit still unfilled after this many steps is stuck: say so, and consider going leg by leg.
STUCK_ATTEMPTS = 8
# Going leg by leg may cost this much a leg beyond the structure's worth, unless a locked rule is closing it.
LEGGING_COST = 0.05
MISSING_ALERT_S = 3 * MINUTE_S


def end_if_done(ledger: Ledger, intent: Intent, trading: bool) -> None:
    """For an intent with no order out."""
    if intent.ticket:
        if (refusal := _entry_over(intent, trading)) or not intent.remaining:
            _end_entry(ledger, intent, refusal)
        return
    position = ledger.book.positions[intent.position]
    if intent.withdrawn or _outdated(ledger, intent):
        ledger.record(IntentEnded(position.id, intent.id))
        ledger.alert(f"exit/{position.id}", None)
        if position.holdings and not position.intact and not position.closing:
            ledger.record(ExitFired(position.id, "broken", "a leg was closed before the exit was called off"))
    elif not trading:
        ledger.record(IntentEnded(position.id, intent.id))
    elif intent.rejections >= MAX_REJECTIONS:
        _alert_exit(ledger, intent, f"the broker refuses the close ({intent.rejection})")
        if len(intent.legs) > 1:
            ledger.record(IntentEnded(position.id, intent.id, leg_by_leg=True))


def _outdated(ledger: Ledger, intent: Intent) -> bool:
    """Whether an exit is no longer the next thing that its position should close."""
    book = ledger.book
    return next_close(book.positions[intent.position], book.foreign) != (intent.legs, intent.remaining)


def _entry_over(intent: Intent, trading: bool) -> Refusal | None:
    assert intent.ticket
    if intent.withdrawn:
        return Refusal("withdrawn", intent.withdrawn)
    if intent.rejections >= MAX_REJECTIONS or (intent.rejections and intent.attempts >= walk.ENTRY_STEPS):
        return Refusal("broker", f"the broker rejected the order: {intent.rejection}")
    if intent.attempts >= walk.ENTRY_STEPS or not trading:
        worst = net_price(intent.ticket.worst)
        return Refusal("fill", f"not filled at the ticket's worst price of {worst}", "unfilled", worst)
    return None


def _end_entry(ledger: Ledger, intent: Intent, refusal: Refusal | None) -> None:
    assert intent.ticket
    ledger.record(IntentEnded(intent.position, intent.id))
    if refusal and not intent.filled:
        tickets.void(ledger, intent.ticket, refusal)
    if refusal and refusal.gate == "broker":
        ledger.alert("entries", f"#{intent.position}: {refusal.reason}")
    if intent.filled and intent.withdrawn == FLATTENED and not ledger.book.positions[intent.position].closing:
        ledger.record(ExitFired(intent.position, "operator", FLATTENED))


def _alert_exit(ledger: Ledger, intent: Intent, why: str) -> None:
    ledger.alert(f"exit/{intent.position}", f"#{intent.position} {intent.underlying} is not closing: {why}")


def _entry_refusal(ledger: Ledger, intent: Intent, survey: Survey) -> Refusal | None:
    assert intent.ticket
    if survey.account is None or survey.holdings is None:
        return Refusal("quotes", "the broker could not be read just before sending")
    book, now = ledger.book, ledger.now()
    # A holding made since the last tick is not in the book yet, and the broker would net it with ours.
    if not intent.filled and any(leg.symbol in survey.holdings for leg in intent.legs):
        return Refusal("overlap", "the account already holds one of these contracts", "held", "none")
    quotes = [survey.quotes.get(leg.symbol) for leg in intent.legs]
    spot = usable_spot(survey.spots.get(intent.underlying), now)
    return gates.run(gates.entry_checks(book, now, intent.ticket, quotes, spot.price if spot else None))[1]


def _held_at_broker(ledger: Ledger, intent: Intent, survey: Survey) -> bool:
    """Whether the broker holds what this would close. It guards option closes itself, but not shares."""
    name, positions, there = intent.underlying, ledger.book.positions, survey.holdings
    if intent.legs[0].symbol == name:
        # Shares are pooled, so another position's order must not be able to sell the same ones.
        ours = sum(position.holdings.get(name, 0) for position in positions.values())
        return there is not None and ours != 0 and there.get(name, 0) / ours >= 1
    # Every leg must be there: if one has gone, what is safe to close has changed.
    held = positions[intent.position].holdings
    return there is None or all(there.get(symbol, 0) / held[symbol] >= 1 for symbol in held.keys() - {name})


def _exit_market(ledger: Ledger, intent: Intent, survey: Survey) -> tuple[Spot, list[Quote], bool]:
    """Fresh quotes where there are some, or else the last mark's: an exit never waits for a quote."""
    position, now = ledger.book.positions[intent.position], ledger.now()
    spot = usable_spot(survey.spots.get(intent.underlying), now) or position.mark.spot
    fresh = {symbol: quote for symbol, quote in survey.quotes.items() if usable(quote, now)}
    fresh[intent.underlying] = Quote(spot.price, spot.price, spot.at)
    marked = {leg.symbol: quote for leg, quote in zip(position.legs, position.mark.quotes, strict=True)}
    quotes = [fresh.get(leg.symbol) or marked[leg.symbol] for leg in intent.legs]
    return spot, quotes, any(leg.symbol not in fresh for leg in intent.legs)


def _should_leg(ledger: Ledger, intent: Intent, quotes: list[Quote], stale: bool) -> bool:
    if len(intent.legs) == 1 or stale:
        return False
    excess = mid_and_natural(intent.legs, quotes)[1] - walk.most_worth_paying(intent)
    if excess <= 0:
        return intent.steps >= STUCK_ATTEMPTS
    locked = ledger.book.positions[intent.position].closing in LOCKED
    return intent.steps >= walk.EXIT_STEPS and (locked or excess <= LEGGING_COST * len(intent.legs))


def should_cancel(ledger: Ledger, intent: Intent, survey: Survey) -> bool:
    order = intent.order
    assert order
    if order.state != "working":
        return order.state == "cancelling"
    if intent.withdrawn:
        return True
    waited_s = ledger.now() - order.sent_at
    if waited_s < walk.step_s(ledger.book):
        return False
    if intent.ticket:
        return True
    if waited_s >= STUCK_ATTEMPTS * walk.STEP_S or intent.steps > STUCK_ATTEMPTS:
        _alert_exit(ledger, intent, f"no fill at {net_price(order.request.limit)}")
    _, quotes, stale = _exit_market(ledger, intent, survey)
    if (
        walk.exit_limit(intent, quotes, stale) != order.request.limit
        or _should_leg(ledger, intent, quotes, stale)
        or not _held_at_broker(ledger, intent, survey)
        or _outdated(ledger, intent)
    ):
        return True
    # An order already at this step's price keeps its place in the queue, and the walk goes on without it.
    if intent.steps < STUCK_ATTEMPTS:
        ledger.record(OrderKept(intent.position, intent.id))
    return False


def may_resend(ledger: Ledger, intent: Intent, survey: Survey) -> bool:
    """Only ever the same payload under the same id, which the broker will not take twice."""
    order = intent.order
    assert order
    if order.resend_refused or intent.withdrawn or ledger.now() - order.sent_at < walk.STEP_S:
        return False
    if not intent.ticket:
        return _held_at_broker(ledger, intent, survey)
    if refusal := _entry_refusal(ledger, intent, survey):
        ledger.record(IntentWithdrawn(intent.position, intent.id, refusal.reason))
    return not refusal


def next_order(ledger: Ledger, intent: Intent, survey: Survey) -> OrderSent | None:
    """The next attempt for an intent with no order out, if one should go now."""
    if not intent.remaining or intent.withdrawn:
        return None
    if intent.ticket:
        if refusal := _entry_over(intent, True) or _entry_refusal(ledger, intent, survey):
            _end_entry(ledger, intent, refusal)
            return None
        spot, quotes = survey.spots[intent.underlying], [survey.quotes[leg.symbol] for leg in intent.legs]
        limit = walk.entry_limit(intent, quotes)
    else:
        resting = intent.rejections >= MAX_REJECTIONS and ledger.now() - intent.rejected_at < MINUTE_S
        if resting or _outdated(ledger, intent):
            return None
        if not _held_at_broker(ledger, intent, survey):
            # The reconciler will usually say what became of it.
            now, since = ledger.now(), ledger.book.positions[intent.position].closing_since
            if now - max(since, next_session(now).opens) >= MISSING_ALERT_S:
                _alert_exit(ledger, intent, "the broker does not show what there is to close")
            return None
        spot, quotes, stale = _exit_market(ledger, intent, survey)
        if _should_leg(ledger, intent, quotes, stale):
            ledger.record(IntentEnded(intent.position, intent.id, leg_by_leg=True))
            return None
        limit = walk.exit_limit(intent, quotes, stale)
    name = client_order_id(intent.id, intent.attempts + 1)
    request = OrderRequest(name, intent.legs, intent.remaining, limit, opening=intent.ticket is not None)
    return OrderSent(intent.position, intent.id, request, spot, quotes)
