"""What becomes of a ticket after its decision."""

from msgspec import structs

from trdrbot.engine.book.decisions import Decision, Road
from trdrbot.engine.book.orders import TICKET_LIFE_S, Ticket
from trdrbot.engine.book.positions import structure_of
from trdrbot.engine.events.deciding import Decided
from trdrbot.engine.events.orders import IntentFormed
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.terms.contracts import MULTIPLIER
from trdrbot.engine.terms.orders import intent_id
from trdrbot.engine.terms.prices import net_price
from trdrbot.engine.terms.refusal import Refusal
from trdrbot.engine.terms.sessions import next_session
from trdrbot.engine.trading.gates import BOUNCING

APPROVAL = "approval"


def ticketed(decision: Decision, ticket: Ticket) -> Decision:
    """A ticket that is held has not traded: it stands refused until whoever holds it says otherwise."""
    terms = (
        f"{ticket.quantity} × {ticket.name} at {net_price(ticket.worst)} or better, "
        f"risking {ticket.quantity * ticket.lot_risk_usd:,.0f}"
    )
    if not ticket.held_for:
        return structs.replace(decision, outcome="traded", reason=terms, refusal=None)
    refusal = Refusal(
        APPROVAL, f"held for the {ticket.held_for}: {terms}", would_flip=f"the {ticket.held_for} agrees"
    )
    return structs.replace(decision, outcome="refused", reason=refusal.reason, refusal=refusal)


def spend(ledger: Ledger, ticket: Ticket) -> None:
    if not ticket.held_for:
        ledger.record(IntentFormed(ticket.id, intent_id(ticket.at, ticket.id)))


def release(ledger: Ledger, ticket: Ticket) -> Decision:
    """A client has submitted its ticket. Advisory mode still holds it for the operator."""
    ticket = structs.replace(ticket, held_for="operator" if ledger.book.advisory else None)
    decision = ticketed(ledger.book.decisions[ticket.id], ticket)
    ledger.record(Decided(decision, ticket=ticket))
    spend(ledger, ticket)
    return decision


def void(ledger: Ledger, ticket: Ticket, refusal: Refusal) -> None:
    """Nothing filled, so the decision did not trade after all."""
    was, entry = ledger.book.decisions[ticket.id], ledger.book.theses.get(ticket.thesis.id)
    gates = (*(gate for gate in was.gates if gate.gate != refusal.gate), refusal.as_gate())
    decision = structs.replace(was, outcome="refused", reason=refusal.reason, refusal=refusal, gates=gates)
    road = Road(structure_of(ticket.legs), ticket.worst * MULTIPLIER, ticket.quantity, refusal.gate, True)
    roads = (road, *(other for other in (entry.roads if entry else ()) if not other.best))
    ledger.record(Decided(decision, roads, bounced=refusal.gate in BOUNCING))


def void_lapsed(ledger: Ledger, now: float) -> None:
    """The operator has until the close, since approval re-quotes. A client has the ticket's five minutes."""
    for ticket in list(ledger.book.tickets.values()):
        lapses = (
            next_session(ticket.at).closes if ticket.held_for == "operator" else ticket.at + TICKET_LIFE_S
        )
        if now > lapses:
            void(ledger, ticket, Refusal(APPROVAL, f"the {ticket.held_for} let the ticket lapse"))
