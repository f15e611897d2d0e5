"""Tools that ask the running engine to act. Each is one command, which the engine checks as it does any."""

from typing import Annotated

from msgspec import Meta

from trdrbot.analyst.tool import Answer, Number, Price, Probability, Structures, Tool, Viewing
from trdrbot.analyst.visit import Visit
from trdrbot.analyst.wording import candidate
from trdrbot.engine import commands
from trdrbot.engine.book.orders import TICKET_LIFE_S
from trdrbot.engine.events.deciding import Decided, Weighed
from trdrbot.engine.pricing.legs import parse_legs
from trdrbot.engine.terms.exits import ExitRules
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.thesis import Invalidation, Proposal
from trdrbot.engine.trading.sense import SMALLEST_PCT

Percent = Annotated[float, Meta(ge=SMALLEST_PCT, le=10_000)]


class ProposeThesis(Viewing, frozen=True, kw_only=True):
    """Register a forecast. It cannot be edited, and is scored under your name at the expiry, traded or not.
    Give `wrong_below` or `wrong_above`: the price in dollars at which you give up on it. A probability under
    the market's registers the opposite claim. While the market is closed it waits: see `theses`."""

    name = "propose_thesis"
    steers = True
    probability: Probability
    reason: Annotated[str, Meta(min_length=1, max_length=300)]
    wrong_below: Price | None = None
    wrong_above: Price | None = None
    through_earnings: Annotated[bool, Meta(description="You know of earnings before the expiry.")] = False

    async def run(self, visit: Visit) -> Answer:
        proposal = Proposal(
            author=visit.author,
            underlying=self.underlying,
            expiry=self.expiry,
            claim=self.stated_claim(),
            probability=self.probability,
            reason=self.reason,
            invalidation=Invalidation(self.wrong_below, self.wrong_above),
            drift=self.drift,
            vol=self.vol,
            names_earnings=self.through_earnings,
        )
        reply = await visit.send(commands.Propose(proposal))
        return {"ok": reply.ok, "thesis": reply.id, "author": visit.author, "text": reply.text}


class SizePosition(Tool, frozen=True):
    """Have code choose and size a structure for a thesis of yours, through every gate. Gives the breakdown in
    dollars, and a ticket that works once, for five market minutes; or the refusal. Sends no order.
    Percentages are of the net premium: 50 is 50%. Exit levels are the underlying's, in dollars."""

    name = "size_position"
    steers = True
    thesis: Number
    structures: Structures = ()
    search: Annotated[bool, Meta(description="Also weigh the best that a search of the chain finds.")] = True
    stop_pct: Percent | None = None
    target_pct: Percent | None = None
    trail_pct: Percent | None = None
    exit_below: Price | None = None
    exit_above: Price | None = None
    exit_days_left: Annotated[int, Meta(ge=0, le=370)] | None = None

    async def run(self, visit: Visit) -> Answer:
        await visit.require_engine()
        entry = (await visit.book()).theses.get(self.thesis)
        # Sizing takes a thesis out of the trader's queue, which would be a veto on the house's trades.
        if not entry or entry.thesis.stated.author != visit.author:
            raise BadInput(
                f"{visit.author} has no open thesis {self.thesis}: register one with propose_thesis"
            )
        structures = tuple(parse_legs(text, entry.thesis.stated.expiry) for text in self.structures)
        rules = ExitRules(
            self.exit_below,
            self.exit_above,
            self.stop_pct,
            self.target_pct,
            self.trail_pct,
            self.exit_days_left,
        )
        reply = await visit.send(
            commands.SizeTicket(self.thesis, visit.author, structures, rules, self.search)
        )
        if reply.id is None:
            raise BadInput(reply.text)
        async with visit.journal() as journal:
            # The first is the sizing's own. A later one says what became of the ticket.
            decided = (await journal.of_kind(Decided, ref=reply.id))[0].event
            weighed = await journal.latest(Weighed, reply.id)
        return _sized(decided, weighed, visit.settings.mcp.allow_trading)


def _sized(decided: Decided, weighed: Weighed | None, may_submit: bool) -> Answer:
    decision, ticket = decided.decision, decided.ticket
    candidates = weighed.weighing.candidates if weighed and weighed.weighing else ()
    answer: Answer = {"decision": decision.id, "candidates": [candidate(each) for each in candidates]}
    if not ticket:
        why = {"outcome": decision.outcome, "reason": decision.reason, "refused": decision.refusal}
        return {"ticket": None, **why, **answer}
    return {
        "ticket": ticket.id,
        "structure": ticket.name,
        "lots": ticket.quantity,
        "worst_price_a_share": ticket.worst,
        "lapses": ticket.at + TICKET_LIFE_S,
        "sizing": next(each.sizing for each in candidates if each.name == ticket.name and each.contracts),
        "next": "submit_ticket" if may_submit else "none: the operator has not let clients trade",
        **answer,
    }


async def _done(visit: Visit, command: commands.Command) -> str:
    """A refused forecast is an answer, but an order that was not taken must not be mistaken for one that was."""
    if not (reply := await visit.send(command)).ok:
        raise BadInput(reply.text)
    return reply.text


class SubmitTicket(Tool, frozen=True):
    """Trade your ticket from size_position. The gates run again before each order, and it may not fill: follow
    it with `why` and `positions`, where it has the ticket's number. In advisory mode the operator must agree."""

    name = "submit_ticket"
    steers = trades = True
    ticket: Number

    async def run(self, visit: Visit) -> Answer:
        text = await _done(visit, commands.SubmitTicket(self.ticket, visit.author))
        return {
            "ticket": self.ticket,
            "state": "held for the operator" if (await visit.book()).advisory else "working",
            "text": text,
        }


class ClosePosition(Tool, frozen=True):
    """Start closing all of an open position, by its id in `positions`. While the market is closed, at the open."""

    name = "close_position"
    steers = trades = True
    position: Number

    async def run(self, visit: Visit) -> Answer:
        return {
            "position": self.position,
            "text": await _done(visit, commands.Close(self.position, visit.author)),
        }
