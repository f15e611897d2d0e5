"""Decisions, what they saw, and the tickets that they issue."""

from trdrbot.engine.book.decisions import Answer, Decision, Road
from trdrbot.engine.book.orders import Ticket
from trdrbot.engine.book.state import Book
from trdrbot.engine.events.base import Event
from trdrbot.engine.terms.candidates import Purse, Weighing
from trdrbot.engine.terms.thesis import View

RECENT_DECISIONS = 60
MAX_BOUNCES = 3
MAX_FAILURES = 3
SPENT = ("ticketed", "held", "superseded", "closed")


class Weighed(Event, frozen=True):
    """All that a decision saw beyond the book, and its working. It comes just before its `Decided`.

    `sight` is the chain and the underlying's past closes, packed by `trading.sight`.
    """

    decision: int
    thesis: int
    answer: Answer
    sight: bytes
    view: View | None
    purse: Purse | None
    weighing: Weighing | None

    @property
    def ref(self) -> int:
        return self.decision


class Decided(Event, frozen=True):
    """A second one for the same id replaces the first: its ticket was released, or came to nothing."""

    topic = "decide"
    decision: Decision
    roads: tuple[Road, ...] = ()
    ticket: Ticket | None = None
    bounced: bool = False

    @property
    def ref(self) -> int:
        return self.decision.id

    def apply(self, book: Book) -> None:
        decision = self.decision
        if decision.id > book.last_decision:
            book.last_decision = decision.id
            book.count("decisions")
            for gate in decision.gates:
                book.pulse(f"gate/{gate.gate}").beat(book.at, 1, int(gate.passed), "", None)
        elif earlier := book.decisions.get(decision.id):
            book.count(earlier.outcome, -1)
        book.count(decision.outcome)
        book.decisions[decision.id] = decision
        if len(book.decisions) > RECENT_DECISIONS:
            live = {decision.id, *book.tickets, *(intent.position for intent in book.intents.values())}
            book.decisions.pop(min(book.decisions.keys() - live, default=0), None)
        book.tickets.pop(decision.id, None)
        if self.ticket:
            book.tickets[self.ticket.id] = self.ticket
        entry = book.theses.get(decision.thesis)
        # Once a thesis has its trade, only that decision may say otherwise.
        if entry and (entry.status not in SPENT or entry.decision == decision.id):
            entry.decision, entry.note, entry.roads = decision.id, decision.reason, self.roads or entry.roads
            entry.bounces += self.bounced
            entry.failures += decision.outcome == "failed"
            if self.ticket or decision.outcome == "traded":
                entry.status = "ticketed"
            elif (self.bounced and entry.bounces < MAX_BOUNCES) or (
                decision.outcome == "failed" and entry.failures < MAX_FAILURES
            ):
                entry.status = "waiting"
            else:
                entry.status = decision.outcome

    def tell(self, book: Book) -> str:
        decision = self.decision
        outcome = "sized" if self.ticket and self.ticket.held_for else decision.outcome
        return f"#{decision.id} {outcome} {decision.underlying}: {decision.reason}"
