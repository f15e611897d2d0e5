"""`trdrbot usage`."""

import time

from trdrbot.commands.common import AsJson, JournalPath, WhichBroker, ask_journal, print_json, show
from trdrbot.commands.wording import table
lazy from trdrbot.engine.book.state import Book
lazy from trdrbot.engine.desk.usage import Arrival, Spend, Widths, spend, widths
lazy from trdrbot.engine.events.desk import Consulted, ProposalDropped, ProposalParked, ThesisRegistered
lazy from trdrbot.engine.terms.sessions import day_of
lazy from trdrbot.store.journal import Journal


def usage(journal: JournalPath = None, broker: WhichBroker = None, as_json: AsJson = False) -> None:
    """Model spend by seat and model, and the width of bands and zones by prompt."""
    book, seats, prompts = ask_journal(journal, broker, _read)
    desk = book.desk
    today_usd = desk.spent_on(day_of(book.at if book.simulated else time.time()))
    if as_json:
        totals = {"today_usd": today_usd, "total_usd": desk.spend_usd, "hindsight": desk.hindsight}
        print_json({**totals, "seats": seats, "prompts": prompts})
        return
    show(
        f"{book.venue.upper()}: ${today_usd:,.2f} spent today, ${desk.spend_usd:,.2f} in all\n",
        table("Seat|Model|Asked>|Calls>|Failed>|In>|Cached>|Out>|Cost>", map(_spend_row, seats)),
        "",
        table(
            "Source|Prompt|Proposals>|Bands>|Median width>|Zones>|Median width>", map(_widths_row, prompts)
        ),
    )
    if any(row.estimated_usd for row in seats):
        show("\n~ An estimate, counted in the totals: a model with no listed price pays Claude's dearest.")
    if desk.hindsight:
        show(f"\n{', '.join(desk.hindsight)} may remember these days, so this run is no evidence of skill.")


async def _read(journal: Journal) -> tuple[Book, list[Spend], list[Widths]]:
    asked = [stored.event for stored in await journal.of_kind(Consulted)]
    kinds: tuple[type[Arrival], ...] = ThesisRegistered, ProposalParked, ProposalDropped
    arrivals = await journal.of_kind(*kinds)
    return await journal.book(), spend(asked), widths(stored.event for stored in arrivals)


def _spend_row(row: Spend) -> tuple[object, ...]:
    cached = "-" if row.cached_share is None else f"{row.cached_share:.0%}"
    cost = "unpriced" if row.unpriced else f"${row.cost_usd:,.2f}"
    if row.estimated_usd:
        cost = f"~${row.cost_usd + row.estimated_usd:,.2f}"
    tokens = f"{row.input_tokens:,}", cached, f"{row.output_tokens:,}"
    return row.seat, row.model, row.questions, row.calls, row.failed, *tokens, cost


def _widths_row(row: Widths) -> tuple[object, ...]:
    band, zone = ("-" if pct is None else f"{pct:.1f}%" for pct in (row.band_pct, row.zone_pct))
    return row.source, row.prompt or "-", row.proposals, row.bands, band, row.zones, zone
