"""`trdrbot import`: check vendor files and say what they hold."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trdrbot.commands import vendor_options as vendor
from trdrbot.commands.common import AsJson, print_json, show

if TYPE_CHECKING:
    from trdrbot.engine.feeds.vendor.summary import Summary


def import_files(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Chain files, or folders of them.")],
    columns: vendor.Columns = None,
    spot: vendor.SpotPrice = None,
    date: vendor.QuoteDate = None,
    underlying: vendor.Underlying = None,
    day_first: vendor.DayFirst = None,
    as_json: AsJson = False,
) -> None:
    """Check and summarise vendor files. Nothing is copied: other commands read them where they lie."""
    from trdrbot.engine.feeds.vendor.reader import read_tape
    from trdrbot.engine.feeds.vendor.summary import summarise

    summary = summarise(read_tape(paths, vendor.hints_from(columns, spot, date, underlying, day_first)))
    if as_json:
        print_json(summary)
    else:
        show(*_lines(summary))


def _lines(summary: "Summary") -> list[str]:
    lines = [f"Usable quotes: {summary.quotes:,} of {summary.rows:,}"]
    lines += [f"  skipped, {reason}: {count:,}" for reason, count in summary.skipped.items()]
    lines += [f"Underlyings: {_some(summary.underlyings)}", f"Expiries: {summary.expiries:,}"]
    if summary.days:
        pace = "one snapshot a day" if summary.daily else "intraday"
        lines.append(f"Days: {summary.days:,}, {summary.first_day} to {summary.last_day}, {pace}")
    if summary.missing_days:
        lines.append(f"Sessions with no quotes: {_some([str(day) for day in summary.missing_days])}")
    if summary.days_without_spot:
        lines.append(f"Days with no spot: {summary.days_without_spot:,}; pass --spot or --column spot=NAME")
    if summary.morning_settled:
        lines.append(f"Morning-settled quotes, which are priced but not traded: {summary.morning_settled:,}")
    return lines


def _some(items: list[str], most: int = 10) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")
