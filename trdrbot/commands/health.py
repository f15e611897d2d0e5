"""`trdrbot health`."""

import time

import typer

from trdrbot.commands.common import AsJson, JournalPath, WhichBroker, ask_journal, print_json, show
from trdrbot.commands.wording import table, when
lazy from trdrbot.engine.health import BAD, assess


def health(journal: JournalPath = None, broker: WhichBroker = None, as_json: AsJson = False) -> None:
    """Did each subsystem run and produce? Exits 1 when one is EMPTY, LATE or FAILED."""
    book = ask_journal(journal, broker, lambda opened: opened.book())
    subsystems = assess(book, book.at if book.simulated else time.time())
    bad = [each for each in subsystems if each.state in BAD]
    if as_json:
        print_json({"ok": not bad, "venue": book.venue, "subsystems": subsystems})
    else:
        # Thirty gates that pass would bury the rest; --json lists each.
        gates = [each for each in subsystems if each.name.startswith("gate/") and each not in bad]
        listed = (each for each in subsystems if each not in gates)
        rows = ((s.name, s.state, s.runs, f"{s.offered} → {s.produced}", when(s.last_output)) for s in listed)
        show(
            f"{book.venue.upper()}: {len(bad) or 'nothing'} to look at",
            table("Subsystem|State|Runs>|Last in → out>|Last output", rows),
            f"{len(gates)} gates are ok.",
        )
        show(*(f"\n{each.name} is {each.state}: {each.cause}\n{each.advice}" for each in bad))
    raise typer.Exit(1 if bad else 0)
