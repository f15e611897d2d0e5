"""`trdrbot decisions`."""

from enum import StrEnum
from typing import Annotated, cast

import typer

from trdrbot.commands.common import AsJson, JournalPath, WhichBroker, ask_journal, print_json, show
from trdrbot.commands.wording import table, when
lazy from trdrbot.engine.book.decisions import Decision, Outcome
lazy from trdrbot.store import stories
lazy from trdrbot.store.journal import Journal

SHOWN = 20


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
    last = last or (None if as_json else SHOWN)

    async def read(opened: Journal) -> tuple[str, list[Decision]]:
        found = await stories.decisions(opened, cast("Outcome | None", outcome), last)
        return (await opened.book()).venue, found

    venue, found = ask_journal(journal, broker, read)
    if as_json:
        print_json({"venue": venue, "decisions": found})
    elif not found:
        show(f"{venue.upper()}: {f'none {outcome}' if outcome else 'no decisions'} yet.")
    else:
        rows = ((d.id, when(d.at)[5:], d.underlying, d.outcome, _who(d.by), d.reason) for d in found)
        which = f"the latest {last}" if len(found) == last else f"all {len(found):,}"
        show(
            f"{venue.upper()}: {which}, to {when(found[-1].at)[:10]}. `trdrbot why N` explains one.",
            table("#>|New York|Symbol|Outcome|By|Reason", rows),
        )


def _who(by: str) -> str:
    """Short, to leave the reason room in 80 columns."""
    return by.removeprefix("trader/").removeprefix("claude-")
