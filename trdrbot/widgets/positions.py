"""What is held, on its way, waiting for approval, or somebody else's."""

from collections.abc import Callable, Iterator

from trdrbot.engine.book.orders import Intent, Ticket
from trdrbot.engine.book.positions import Position
from trdrbot.engine.book.state import Book
from trdrbot.engine.portfolio import Distance
from trdrbot.engine.terms.contracts import contract_of, name_behind
from trdrbot.engine.terms.prices import mid_and_natural, net_price
from trdrbot.engine.terms.sessions import DAY_S, day_of
from trdrbot.widgets.figures import clock, day, gain, mind, number, span, structure, terse
from trdrbot.widgets.ink import ACCENT, ALARM, BOLD, MUTED, PLAIN, WARN, Part, Styled, line
from trdrbot.widgets.pane import Page, Pane, nothing
from trdrbot.widgets.scene import Row, Scene
from trdrbot.widgets.table import Column, tabulate

COLUMNS = (
    Column("Sym"),
    Column("#", True, 5),
    Column("Qty", True),
    Column("Structure", least=20, shorten=terse),
    Column("Expiry", True, 8),
    Column("DTE", True, 1),
    Column("Entry", True, 4),
    Column("Mark", True, 3),
    Column("P&L", True),
    Column("of risk", True, 9),
    Column("Risk", True, 1),
    Column("Spot", True, 2),
    Column("Delta", True, 6),
    Column("Theta", True, 6),
    Column("Vega", True, 6),
    Column("Nearest exit", least=19),
    Column("By", least=10),
    Column("Ahead", rank=10),
)


class PositionsPane(Pane):
    title = "Positions"
    leads = True
    about = (
        "Open positions, nearest exit first, marked at mid. Distance to a level is in percent of the spot and "
        "in daily standard deviations; to a stop or target, in percent of the premium. A breach must be seen "
        "on several quotes before it fires. Tickets that wait for you, working orders and holdings that "
        "trdrbot did not open are listed here too."
    )

    def __init__(self, scene: Callable[[], Scene], number: int) -> None:
        super().__init__("positions", number)
        self._scene = scene

    def page(self, width: int, height: int) -> Page:
        scene = self._scene()
        rows = dict(_rows(scene))
        if not rows:
            return nothing(
                "Nothing is held." if scene.book.account else "The account has not been read.", width
            )
        head, body = tabulate(COLUMNS, list(rows.values()), width)
        note = line(
            (f"{len(scene.book.positions)} open, nearest exit first", MUTED),
            (", indicative quotes" if scene.book.feed == "indicative" else "", WARN),
        )
        return Page(body, head if scene.book.positions else (), list(rows), note)


def _rows(scene: Scene) -> Iterator[tuple[Row, list[Part]]]:
    book = scene.book
    for ticket in book.tickets.values():
        yield Row("ticket", ticket.id, ticket.underlying), [(ticket.underlying, BOLD), _ticket(ticket)]

    def urgency(position: Position) -> tuple[bool, bool, float]:
        nearest = scene.distances[position.id][0]
        return not position.closing, not nearest.prints, nearest.away_days

    for position in sorted(book.positions.values(), key=urgency):
        yield Row("position", position.id, position.underlying), _position(scene, position)
    for intent in book.intents.values():
        yield Row("order", intent.position, intent.underlying), [(intent.underlying, BOLD), working(intent)]
    for name in dict.fromkeys(map(name_behind, book.foreign)):
        yield Row("foreign", 0, name), [(name, BOLD), line(("FOREIGN ", WARN), foreign(book, name))]


def _position(scene: Scene, position: Position) -> list[Part]:
    greeks, risk, mark = scene.greeks[position.id], position.risk_usd, position.mark
    pnl = position.pnl_usd if position.pnl_known else None
    dossier, today = scene.book.dossiers.get(position.underlying), day_of(scene.now)
    ahead = [each for each in dossier.actions if today <= each.ex_date <= position.expiry] if dossier else []
    return [
        (position.underlying, BOLD),
        (str(position.id), MUTED),
        f"{position.whole_lots}×" if position.intact else ("part", WARN),
        structure(position.name),
        day(position.expiry),
        str((position.expiry - today).days),
        net_price(position.entry),
        net_price(mark.mid),
        gain(pnl),
        gain(pnl / risk if pnl is not None and risk else None, "+.0%"),
        number(risk),
        f"{mark.spot.price:,.2f}",
        *(
            number(each, "+,.0f")
            for each in ((greeks.delta, greeks.theta, greeks.vega) if greeks else [None] * 3)
        ),
        _exit(scene, position),
        (mind(position.thesis.stated.author) if position.thesis else "adopted", MUTED),
        (", ".join(f"{each.kind} {day(each.ex_date)}" for each in ahead), WARN),
    ]


def bid_and_ask(position: Position) -> str:
    """The structure's own market, from crossing every leg's spread each way. A credit's is quoted as positive."""
    mid, natural = mid_and_natural(position.legs, position.mark.quotes)
    return f"{abs(mid) - (natural - mid):z.2f}/{abs(mid) + (natural - mid):.2f}"


def _exit(scene: Scene, position: Position) -> Part:
    if position.closing:
        return f"CLOSING {position.closing}", ALARM
    if position.suspended:
        return "RULES SUSPENDED", ALARM
    nearest = scene.distances[position.id][0]
    name = nearest.rule if nearest.reason in ("level", "invalidation") else nearest.reason
    if nearest.prints:
        return line(distance(nearest), " ", name)
    if age_s := scene.stale_s(position):
        return line((f"STALE {span(age_s)} ", WARN + BOLD), name)
    return line(name, " ", distance(nearest))


def distance(rule: Distance) -> Styled:
    if rule.prints:
        return line((f"BREACH {rule.prints} of {rule.needs}", ALARM))
    near = WARN if rule.away_days < 1 and rule.reason != "target" else PLAIN
    if rule.reason in ("level", "invalidation"):
        return line((f"{number(rule.away_pct, '.1f')}% {number(rule.away_sigmas, '.1f')}σ", near))
    if rule.away_pct is not None:
        return line((f"{rule.away_pct:.0f}% away", near))
    if rule.away_days == float("inf"):
        return line()
    return line((f"in {span(rule.away_days * DAY_S)}" if rule.away_days > 0 else "due", near))


def working(intent: Intent) -> Styled:
    order, alone = intent.order, contract_of(intent.name)
    name = (
        f"{alone.strike:.10g} {'call' if alone.right == 'C' else 'put'}" if alone else structure(intent.name)
    )
    state = "withdrawn" if intent.withdrawn else order.state if order else "to send"
    return line(
        (f"ORDER {state} ", ALARM if state == "unknown" else ACCENT),
        f"{'open' if intent.ticket else 'close'} {intent.quantity} × {name}",
        f" at {net_price(order.request.limit)}" if order else "",
        f", {intent.filled} filled",
        (f", sent {clock(order.sent_at)}" if order else "", MUTED),
        (f", rejected: {intent.rejection}" if intent.rejection else "", WARN),
    )


def _ticket(ticket: Ticket) -> Styled:
    state = "APPROVE?" if ticket.held_for == "operator" else "TICKET"
    return line((f"{state} ", WARN + BOLD), terms(ticket), (f", {mind(ticket.thesis.stated.author)}", MUTED))


def terms(ticket: Ticket) -> str:
    risk = number(ticket.quantity * ticket.lot_risk_usd)
    what = f"{ticket.quantity} × {structure(ticket.name)} {day(ticket.expiry)}"
    return f"{what} at {net_price(ticket.worst)}, risk {risk}"


def holding(symbol: str, quantity: int) -> str:
    held = contract_of(symbol)
    return f"{quantity:+,} " + (f"{held.strike:.10g}{held.right} {day(held.expiry)}" if held else "shares")


def foreign(book: Book, underlying: str) -> str:
    risk = book.foreign_risk_usd.get(underlying)
    held = [holding(symbol, n) for symbol, n in book.foreign.items() if name_behind(symbol) == underlying]
    return f"risk {number(risk)}, not traded by trdrbot: {', '.join(held)}"
