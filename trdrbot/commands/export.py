"""`trdrbot export`."""

from enum import StrEnum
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
lazy from trdrbot.reports.export import export as write
lazy from trdrbot.store.journal import Journal


class Table(StrEnum):
    trades = "trades"
    theses = "theses"
    events = "events"


class Format(StrEnum):
    csv = "csv"
    jsonl = "jsonl"


def export(
    table: Annotated[Table, typer.Argument(help="What to write.")] = Table.trades,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Default: trdrbot-TABLE.FORMAT. - is standard output."
        ),
    ] = None,
    style: Annotated[
        Format | None, typer.Option("--format", help="Default: by FILE's ending, or else csv.")
    ] = None,
    unresolved: Annotated[bool, typer.Option("--all", help="Also theses that have no outcome.")] = False,
    journal: JournalPath = None,
    broker: WhichBroker = None,
    as_json: AsJson = False,
) -> None:
    """Write trades, theses or events as CSV or JSON Lines. The CSV is safe to open in a spreadsheet."""
    by_ending = output and output.suffix.lower() in (".jsonl", ".ndjson", ".json")
    style = style or (Format.jsonl if by_ending else Format.csv)
    path, as_csv = output or Path(f"trdrbot-{table}.{style}"), style == Format.csv

    async def run(opened: Journal) -> tuple[int, int]:
        return await write(opened, table, out, as_csv=as_csv, unresolved=unresolved)

    with output_file(path, as_json) as out:
        rows, left_out = ask_journal(journal, broker, run)
    if as_json:
        print_json(
            {"file": path.absolute(), "table": table, "format": style, "rows": rows, "left_out": left_out}
        )
    elif path != STANDARD_OUTPUT:
        more = f" Left out {left_out:,} with no outcome; --all includes them." * bool(left_out)
        print(f"Wrote {rows:,} row{'s' * (rows != 1)} to {path}.{more}")
