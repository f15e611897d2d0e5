"""Rows out, as CSV or JSON Lines."""

import csv
from collections.abc import AsyncIterator, Callable
from datetime import date
from typing import TextIO

from msgspec import Struct, json
from msgspec.structs import astuple

from trdrbot.engine.terms.text import plain
from trdrbot.reports import rows
from trdrbot.store.journal import Journal

_TABLES: dict[str, tuple[type[Struct], Callable[[Journal], AsyncIterator[Struct]]]] = {
    "trades": (rows.Trade, rows.trades),
    "theses": (rows.ThesisRow, rows.theses),
    "events": (rows.EventRow, rows.events),
}
# Some locales' spreadsheets take the full-width signs too.
_FORMULA = tuple("=+-@＝＋－＠")


def cell(value: object) -> object:
    """Text that a spreadsheet would run gets a leading apostrophe. Numbers stay numbers, whatever their sign."""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, dict):
        value = json.encode(value).decode()
    if not isinstance(value, str):
        return value
    text = " ".join(plain(value).split())
    return f"'{text}" if text.startswith(_FORMULA) else text


async def export(
    journal: Journal, table: str, out: TextIO, *, as_csv: bool, unresolved: bool
) -> tuple[int, int]:
    """How many rows were written, and how many theses were left out for having no outcome."""
    kind, read = _TABLES[table]
    writer, written, left_out = csv.writer(out, lineterminator="\n"), 0, 0
    # One snapshot, however long this takes and whatever a running engine adds meanwhile.
    await journal.rows("BEGIN")
    if as_csv:
        writer.writerow(kind.__struct_fields__)
    async for row in read(journal):
        if isinstance(row, rows.ThesisRow) and row.held is None and not unresolved:
            left_out += 1
            continue
        written += 1
        if as_csv:
            writer.writerow(map(cell, astuple(row)))
        else:
            out.write(json.encode(row).decode() + "\n")
    return written, left_out
