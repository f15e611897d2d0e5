"""Carry out commands. Each is committed before it is acknowledged, so it survives a restart."""

from trdrbot.engine import commands
from trdrbot.engine.book.decisions import Answer, Decision
from trdrbot.engine.book.orders import TICKET_LIFE_S, Ticket
from trdrbot.engine.book.positions import Position, structure_of
from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.clock import SimulatedClock
from trdrbot.engine.commands import Command, Reply
from trdrbot.engine.events.control import Stopped, Switched
from trdrbot.engine.events.orders import IntentWithdrawn
from trdrbot.engine.events.positions import ExitFired
from trdrbot.engine.events.ticks import BalanceAccepted
from trdrbot.engine.ledger import JournalError
from trdrbot.engine.scheduler import Scheduler
from trdrbot.engine.terms.exits import LOCKED, edit_rules
from trdrbot.engine.terms.refusal import BadInput, Refusal
from trdrbot.engine.terms.sessions import open_session
from trdrbot.engine.terms.text import one_line
from trdrbot.engine.trading import foreign, tickets
from trdrbot.engine.trading.closing import FLATTENED, withdraw_entries

FASTEST = 100_000


class Controls:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._engine = scheduler.engine
        self._ledger = scheduler.engine.ledger
        self._book = self._ledger.book

    async def obey(self, command: Command) -> Reply:
        try:
            reply = await self._carry_out(command)
            await self._ledger.commit()
        except (BadInput, BrokerError) as error:
            reply = Reply(False, one_line(str(error)))
        except JournalError as error:
            reply = Reply(False, f"done for now, but it will not survive a restart: {error}")
        self._scheduler.wake.set()
        return reply

    async def _carry_out(self, command: Command) -> Reply:
        engine, ledger, book = self._engine, self._ledger, self._book
        match command:
            case commands.Pause():
                ledger.record(Switched(True, book.halted))
                return Reply(True, "Entries paused. Exits keep running")
            case commands.Halt():
                ledger.record(Switched(book.paused, True))
                withdraw_entries(ledger, "entries are halted")
                return Reply(True, "Entries halted, and working ones withdrawn. Exits keep running")
            case commands.Resume():
                ledger.record(Switched(False, False))
                ledger.alert("vanished", None)
                if engine.doubted and engine.doubted.equity > 0:
                    ledger.record(BalanceAccepted(engine.doubted))
                return Reply(True, "Entries resumed")
            case commands.Force():
                if self._scheduler.deciding:
                    return Reply(False, "A decide cycle is already running")
                return engine.desk.force(command.source)
            case commands.Stop():
                ledger.record(Stopped())
                self._scheduler.stop()
                entries = sum(intent.ticket is not None for intent in book.intents.values())
                also = f". Entries being cancelled, which may yet fill: {entries}" if entries else ""
                return Reply(True, f"Stopped. Open positions, now unguarded: {len(book.positions)}{also}")
            case commands.SetSpeed():
                if not isinstance(ledger.clock, SimulatedClock) or not 1 <= command.speed <= FASTEST:
                    return Reply(False, f"Only the practice market has a speed, from 1 to {FASTEST:,}")
                ledger.clock.speed = command.speed
                return Reply(True, f"{command.speed:,.0f}× real time")
            case commands.Close():
                engine.floor.close(self._position(command.position).id, "operator", f"closed by {command.by}")
                return Reply(True, f"Closing #{command.position}{self._when()}")
            case commands.Flatten():
                ledger.record(Switched(book.paused, True))
                withdraw_entries(ledger, FLATTENED)
                for number in list(book.positions):
                    engine.floor.close(number, "operator", FLATTENED)
                return Reply(True, f"Entries halted; closing all {len(book.positions)}{self._when()}")
            case commands.CancelOrder():
                return self._cancel(command.position)
            case commands.EditRules():
                rules = edit_rules(self._position(command.position).rules, command.text)
                if refusal := engine.floor.set_rules(command.position, rules, "the operator"):
                    return Reply(False, f"Not set: {refusal.reason}; it must be {refusal.limit}")
                return Reply(True, f"Exits for #{command.position}: {str(rules) or 'only the locked ones'}")
            case commands.Adopt():
                number = await foreign.adopt(ledger, engine.broker, command.underlying.upper())
                return Reply(
                    True, f"Adopted as #{number}. Only the locked exits apply until you set rules", number
                )
            case commands.Approve():
                return await self._approve(self._ticket(command.ticket, "operator"))
            case commands.Reject():
                ticket = self._ticket(command.ticket, "operator")
                tickets.void(ledger, ticket, Refusal(tickets.APPROVAL, "the operator rejected the ticket"))
                return Reply(True, f"Rejected #{ticket.id}. Its thesis is still scored")
            case commands.Propose():
                return await engine.desk.propose(command.proposal)
            case commands.SizeTicket():
                return await self._size(command)
            case commands.SubmitTicket():
                return self._submit(command)

    def _when(self) -> str:
        return "" if open_session(self._ledger.now()) else " at the open"

    def _position(self, number: int) -> Position:
        if number not in self._book.positions:
            raise BadInput(f"there is no open position #{number}")
        return self._book.positions[number]

    def _ticket(self, number: int, holder: str) -> Ticket:
        ticket = self._book.tickets.get(number)
        if not ticket or ticket.held_for != holder:
            raise BadInput(f"no ticket #{number} is held for the {holder}: a ticket is used once, and lapses")
        return ticket

    def _cancel(self, number: int) -> Reply:
        position = self._book.positions.get(number)
        intent = next((intent for intent in self._book.intents.values() if intent.position == number), None)
        if position and position.closing in LOCKED:
            return Reply(False, f"#{number} is closing on the locked rule '{position.closing}'")
        if not intent and not (position and position.closing):
            return Reply(False, f"#{number} has no working order")
        if position and position.closing:
            if not position.intact:
                return Reply(False, f"#{number} is partly closed leg by leg, and the rest must follow")
            self._ledger.record(
                ExitFired(number, None, "exit called off; a rule still in breach will fire again")
            )
            self._ledger.alert(f"exit/{number}", None)
        if intent and not intent.withdrawn:
            self._ledger.record(IntentWithdrawn(number, intent.id, "the operator cancelled the order"))
        return Reply(True, f"Cancelling #{number}. It may still fill before the broker confirms")

    def _submit(self, command: commands.SubmitTicket) -> Reply:
        decision = self._book.decisions.get(command.ticket)
        if command.by and not (decision and decision.by == command.by):
            raise BadInput(f"{command.by} has no ticket #{command.ticket}")
        ticket = self._ticket(command.ticket, "client")
        if self._ledger.now() > ticket.at + TICKET_LIFE_S:
            return Reply(False, "The ticket is over five minutes old")
        if self._book.paused:
            return Reply(False, "Entries are paused")
        if bar := self._engine.floor.barred():
            return Reply(False, f"#{ticket.id} was not submitted: {bar.reason}")
        return Reply(True, tickets.release(self._ledger, ticket).reason, ticket.id)

    async def _approve(self, ticket: Ticket) -> Reply:
        """The same legs on fresh quotes, through sizing and every gate again, for no more lots than approved."""
        if barred := self._engine.floor.barred():
            return Reply(False, f"#{ticket.id} is still held: {barred.reason}")
        was = self._book.decisions[ticket.id]
        tickets.void(
            self._ledger, ticket, Refusal(tickets.APPROVAL, "approved, and re-quoted as a new decision")
        )
        answer = Answer(
            by=was.by,
            take=True,
            words=was.words,
            consultation=was.consultation,
            structures=(structure_of(ticket.legs),),
            rules=ticket.rules,
            search=False,
            approved_lots=ticket.quantity,
        )
        decision = await self._engine.floor.decide(ticket.thesis.id, answer)
        return _reply(decision, decision.outcome == "traded")

    async def _size(self, command: commands.SizeTicket) -> Reply:
        entry = self._book.theses.get(command.thesis)
        # Size comes from the author's record, which nobody else may spend.
        if not entry or entry.thesis.stated.author != command.by:
            raise BadInput(f"{command.by} has no open thesis {command.thesis}")
        for ticket in list(self._book.tickets.values()):
            if ticket.thesis.id == command.thesis and ticket.held_for == "client":
                tickets.void(self._ledger, ticket, Refusal(tickets.APPROVAL, "the client sized it again"))
        answer = Answer(
            by=command.by,
            take=True,
            structures=command.structures,
            rules=command.rules,
            search=command.search,
            held_for_client=True,
        )
        decision = await self._engine.floor.decide(command.thesis, answer)
        return _reply(decision, decision.id in self._book.tickets)


def _reply(decision: Decision, ok: bool) -> Reply:
    return Reply(ok, f"#{decision.id}: {decision.reason}", decision.id)
