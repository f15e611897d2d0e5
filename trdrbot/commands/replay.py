"""`trdrbot replay`."""

import sys
from typing import Annotated

import typer

from trdrbot.commands.common import (
    AsJson,
    JournalPath,
    WhichBroker,
    ask_journal,
    journal_path,
    print_json,
    show,
)
from trdrbot.engine.terms.refusal import BadInput
lazy from trdrbot.app import open_console
lazy from trdrbot.store.verify import verify as check


def replay(
    verify: Annotated[
        bool,
        typer.Option(
            "--verify", help="Recompute every decision from its stored inputs, and check the books."
        ),
    ] = False,
    journal: JournalPath = None,
    broker: WhichBroker = None,
    as_json: AsJson = False,
) -> None:
    """Step through a journal in the console, read-only; or verify it."""
    if not verify:
        book = ask_journal(journal, broker, lambda opened: opened.book())
        if as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise BadInput("stepping through a replay needs a terminal; --verify does not")
        open_console(journal_path(journal, broker), None, venue=book.venue, start_in_replay=True)
        return
    result = ask_journal(journal, broker, check)
    if as_json:
        print_json(result)
    else:
        counts = f"{result.decisions_checked:,} decisions, {result.orders_checked:,} orders, {result.events:,} events"
        show(f"{'Verified' if result.ok else 'NOT verified'}: {counts}", *result.problems)
    raise typer.Exit(0 if result.ok else 1)
