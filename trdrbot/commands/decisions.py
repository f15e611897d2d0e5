"""`trdrbot decisions`."""

from enum import StrEnum
from typing import Annotated, cast

import typer

from trdrbot.commands.common import AsJson, JournalPath, WhichBroker, ask_journal, print_json, show
from trdrbot.commands.wording import table, when

SHOWN = 30


class Only(StrEnum):
    traded = "traded"
    declined = "declined"
    refused = "refused"
    failed = "failed"


def decisions(
    outcome: Annotated[Only | None, typer.Option(help="Only decisions with this outcome.")] = None,
    last: Annotated[
        int | None, typer.Option(min=1, help=f"How many. Default: {SHOWN}, or all with --json.")
    ] = None,
    journal: JournalPath = None,
    broker: WhichBroker = None,
    as_json: AsJson = False,
) -> None:
    """List decisions: traded, declined (the trader), refused (a gate) or failed (an error)."""
    from trdrbot.engine.book.decisions import Outcome
    from trdrbot.store import stories

    last = last or (None if as_json else SHOWN)
    found = ask_journal(
        journal, broker, lambda opened: stories.decisions(opened, cast("Outcome | None", outcome), last)
    )
    if as_json:
        print_json({"decisions": found})
    elif not found:
        show("No decisions yet.")
    else:
        rows = (
            (d.id, when(d.at)[5:], d.underlying, d.outcome, d.by.removeprefix("trader/"), d.reason)
            for d in found
        )
        show(table("#>|New York|Symbol|Outcome|By|Reason", rows))
