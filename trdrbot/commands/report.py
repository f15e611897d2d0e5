"""`trdrbot report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trdrbot.commands.common import AsJson, JournalPath, WhichBroker, ask_journal, print_json

if TYPE_CHECKING:
    from trdrbot.store.journal import Journal


def report(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE")] = Path("trdrbot-report.html"),
    journal: JournalPath = None,
    broker: WhichBroker = None,
    as_json: AsJson = False,
) -> None:
    """Write the track record and every trade's story as one HTML file, which needs no network."""
    from trdrbot.reports.page import write_page
    from trdrbot.store.drafts import drafted

    async def run(opened: "Journal") -> tuple[Path, int]:
        with drafted(output, overwrite=True) as draft, draft.open("w", encoding="utf-8") as out:
            return opened.path, await write_page(opened, out)

    read, trades = ask_journal(journal, broker, run)
    if as_json:
        print_json(
            {"file": output.absolute(), "journal": read, "trades": trades, "bytes": output.stat().st_size}
        )
    else:
        print(f"Wrote {output} from {read}.")
