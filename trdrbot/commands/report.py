"""`trdrbot report`."""

from pathlib import Path
from typing import Annotated

import typer

from trdrbot.commands.common import (
    STANDARD_OUTPUT,
    AsJson,
    JournalPath,
    WhichBroker,
    ask_journal,
    output_file,
    print_json,
)
lazy from trdrbot.reports.page import write_page
lazy from trdrbot.store.journal import Journal


def report(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="- is standard output.")
    ] = Path("trdrbot-report.html"),
    journal: JournalPath = None,
    broker: WhichBroker = None,
    as_json: AsJson = False,
) -> None:
    """Write the track record and every trade's story as one HTML file, which needs no network."""

    async def run(opened: Journal) -> tuple[Path, int]:
        return opened.path, await write_page(opened, out)

    with output_file(output, as_json) as out:
        read, trades = ask_journal(journal, broker, run)
    if as_json:
        print_json(
            {"file": output.absolute(), "journal": read, "trades": trades, "bytes": output.stat().st_size}
        )
    elif output != STANDARD_OUTPUT:
        print(f"Wrote {output} from {read}.")
