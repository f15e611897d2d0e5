"""`trdrbot positions`."""

from trdrbot.commands.common import AsJson, JournalPath, WhichBroker, ask_journal, print_json, show
from trdrbot.commands.wording import table, usd, when
lazy from trdrbot.engine.book.state import Book
lazy from trdrbot.engine.portfolio import distances, statement
lazy from trdrbot.engine.terms.prices import net_price


def positions(journal: JournalPath = None, broker: WhichBroker = None, as_json: AsJson = False) -> None:
    """Show the book: open positions with their nearest exit, working orders, and foreign holdings."""
    book = ask_journal(journal, broker, lambda opened: opened.book())
    if as_json:
        print_json(statement(book))
    else:
        _show(book)


def _show(book: Book) -> None:
    state = "HALTED" if book.halted else "PAUSED" if book.paused else "entries on"
    show(
        f"{book.venue.upper()}, {state}, last tick {when(book.ticked_at or None)} New York",
        f"Equity {usd(book.account.equity if book.account else None)}, at risk {usd(book.risk_usd())}, "
        f"tier {book.standing().tier}",
    )
    rows = []
    for p in book.positions.values():
        nearest = distances(book, p)[0]
        leaving = f"CLOSING: {p.closing}" if p.closing else f"{nearest.reason} {nearest.rule}"
        held = f"{f'{p.whole_lots}×' if p.intact else 'part of'} {p.underlying} {p.name}"
        pnl = f"{p.pnl_usd:+,.0f}" if p.pnl_known else "unknown"
        rows.append((p.id, held, f"{p.expiry:%d %b}", pnl, usd(p.risk_usd), leaving))
    show(table("#>|Position~|Expiry|P&L>|Risk>|Nearest exit", rows) if rows else "No open positions.")
    for intent in book.intents.values():
        order = (
            f"{intent.order.state} at {net_price(intent.order.request.limit)}"
            if intent.order
            else "between orders"
        )
        verb = "open" if intent.ticket else "close"
        show(
            f"Working: #{intent.position} {verb} {intent.remaining} {intent.underlying} {intent.name}, {order}"
        )
    for ticket in book.tickets.values():
        show(f"Ticket #{ticket.id} {ticket.underlying}: {book.decisions[ticket.id].reason}")
    for symbol, quantity in book.foreign.items():
        show(f"Not opened by trdrbot: {quantity:+d} {symbol}")
