"""What each of the operator's controls would do just now: the command, and what to ask before sending it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from trdrbot.engine import commands
from trdrbot.engine.book.orders import Ticket
from trdrbot.engine.book.positions import Position
from trdrbot.engine.book.state import Book
from trdrbot.engine.commands import Command
from trdrbot.engine.desk.typed import EXAMPLE, parse_thesis
from trdrbot.engine.terms.prices import net_price
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.widgets.detail import claim_of
from trdrbot.widgets.figures import count, day, number
from trdrbot.widgets.positions import bid_and_ask, foreign, holding, terms, working
from trdrbot.widgets.scene import Row, Scene


class Plan(NamedTuple):
    """With no `question` the command goes at once. A function makes the command from what is typed."""

    command: Command | Callable[[str], Command]
    question: str = ""
    details: Sequence[str] = ()
    text: str = ""


# Each plan may instead be the reason that there is nothing to do.
Planner = Callable[[Scene, Row | None], Plan | str]


def pause(scene: Scene, row: Row | None) -> Plan | str:
    book = scene.book
    if book.halted or (book.paused and book.doubt):
        return resume(scene, row)
    return Plan(commands.Resume() if book.paused else commands.Pause())


def resume(scene: Scene, row: Row | None) -> Plan | str:
    book = scene.book
    if not (book.paused or book.halted or book.doubt):
        return "entries are not paused or halted"
    doubt = [f"The account is in doubt: {book.doubt}."] if book.doubt else []
    return Plan(commands.Resume(), "Resume entries?", ["New positions may be opened again.", *doubt])


def halt(scene: Scene, row: Row | None) -> Plan | str:
    return "entries are already halted" if scene.book.halted else Plan(commands.Halt())


def force(scene: Scene, row: Row | None, source: str | None = None) -> Plan | str:
    question = f"Run {source} now?" if source else "Run a decide cycle now?"
    return Plan(commands.Force(source), question, ["It may call a model, which costs money, and may trade."])


def stop(scene: Scene, row: Row | None) -> Plan | str:
    left = _open(scene.book)
    lead = "No stop rests at the broker. Until trdrbot is started again, nothing guards:"
    return Plan(commands.Stop(), "Stop the engine?", [lead, *left] if left else ["Nothing is open."])


def flatten(scene: Scene, row: Row | None) -> Plan | str:
    if not (left := _open(scene.book)):
        return "nothing is open"

    def read(text: str) -> Command:
        if text.strip().lower() != "flatten":
            raise BadInput("type the word flatten, or press esc")
        return commands.Flatten()

    return Plan(read, "Halt entries and close everything?", ["Type flatten to close:", *left])


def propose(scene: Scene, row: Row | None) -> Plan | str:
    def read(text: str) -> Command:
        return commands.Propose(parse_thesis(text, scene.now))

    details = [
        f"Like: {EXAMPLE}",
        "Also: between or outside LO-HI, by next friday, drift 2%, vol 25%, zone LO-HI cancel X, through earnings.",
        "It is scored under your name, and the trader may trade it.",
    ]
    return Plan(read, "Your thesis", details)


def close(scene: Scene, row: Row | None) -> Plan | str:
    if not (position := _position(scene, row)):
        return "choose a position in pane 1"
    if position.closing:
        return f"#{position.id} is already closing"
    how = f"It is quoted {bid_and_ask(position)}. A limit order starts at mid and walks until it fills."
    return Plan(commands.Close(position.id), f"Close #{position.id}?", [_described(position), how])


def edit(scene: Scene, row: Row | None) -> Plan | str:
    if not (position := _position(scene, row)):
        return "choose a position in pane 1"
    how = "Like: below 138, above 150, stop 50%, target 80%, trail 30%, dte 2. To drop one: trail off."
    return Plan(
        lambda text: commands.EditRules(position.id, text),
        f"Exit rules for #{position.id}",
        [_described(position), how],
        str(position.rules),
    )


def cancel(scene: Scene, row: Row | None) -> Plan | str:
    book = scene.book
    if ticket := _held_ticket(scene, row):
        details = [f"{ticket.underlying} {terms(ticket)}", "Its thesis is still scored."]
        return Plan(commands.Reject(ticket.id), f"Reject ticket #{ticket.id}?", details)
    orders = [
        f"{i.underlying} {working(i).text}" for i in book.intents.values() if row and i.position == row.id
    ]
    position = _position(scene, row)
    if not row or not (orders or (position and position.closing)):
        return "choose a working order or a held ticket in pane 1"
    return Plan(
        commands.CancelOrder(row.id), f"Cancel the order for #{row.id}?", orders or ["It is not yet sent."]
    )


def approve(scene: Scene, row: Row | None) -> Plan | str:
    if not (ticket := _held_ticket(scene, row)):
        return "choose a ticket that is held for you in pane 1"
    how = "It is re-quoted and goes through every gate again, for no more lots than this."
    legs = ", ".join(holding(leg.symbol, leg.ratio * ticket.quantity) for leg in ticket.legs)
    details = [
        f"{ticket.underlying} {terms(ticket)}",
        f"Legs: {legs}",
        f"Thesis: {claim_of(ticket.thesis)}",
        f"Exits: {ticket.rules}; wrong if {ticket.thesis.stated.invalidation}",
        how,
    ]
    return Plan(commands.Approve(ticket.id), f"Approve ticket #{ticket.id}?", details)


def adopt(scene: Scene, row: Row | None) -> Plan | str:
    if not row or row.kind != "foreign":
        return "choose a foreign holding in pane 1"
    how = "trdrbot will then close it on the locked exits, and on any that you set."
    return Plan(
        commands.Adopt(row.underlying), f"Adopt {row.underlying}?", [foreign(scene.book, row.underlying), how]
    )


PLANNERS: dict[str, Planner] = {
    each.__name__: each
    for each in (pause, resume, halt, force, stop, flatten, propose, close, edit, cancel, approve, adopt)
}


def _position(scene: Scene, row: Row | None) -> Position | None:
    return scene.book.positions.get(row.id) if row and row.kind == "position" else None


def _held_ticket(scene: Scene, row: Row | None) -> Ticket | None:
    ticket = scene.book.tickets.get(row.id) if row and row.kind == "ticket" else None
    return ticket if ticket and ticket.held_for == "operator" else None


def _described(position: Position) -> str:
    pnl = number(position.pnl_usd if position.pnl_known else None, "+,.0f")
    return (
        f"#{position.id} {position.underlying} {count(position.whole_lots, 'lot')} of {position.name} "
        f"{day(position.expiry)}, marked {net_price(position.mark.mid)}, P&L {pnl}, risk {position.risk_usd:,.0f}"
    )


def _open(book: Book) -> list[str]:
    orders = (f"#{each.position} {each.underlying} {working(each).text}" for each in book.intents.values())
    return [*map(_described, book.positions.values()), *orders]
