"""`trdrbot import`: check vendor files and say what they hold."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
lazy from msgspec.structs import asdict

from trdrbot.commands.common import AsJson, print_json, show
from trdrbot.commands.options import vendor
from trdrbot.engine.feeds.vendor.hints import Hints
from trdrbot.engine.terms.text import one_line
lazy from trdrbot.engine.feeds.vendor.reader import read_tape
lazy from trdrbot.engine.feeds.vendor.summary import Summary, summarise


@vendor.takes_hints
def import_files(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Chain files, or folders of them.")],
    as_json: AsJson = False,
    *,
    hints: Hints,
) -> None:
    """Check and summarise vendor files. Nothing is copied: other commands read them where they lie."""
    incomplete: list[str] = []
    summary = summarise(read_tape(paths, hints, incomplete))
    if as_json:
        return print_json(asdict(summary) | {"incomplete": incomplete})
    show(*_lines(summary))
    if incomplete:
        print("\nNot read. Other commands refuse the folder until these are completed or moved:")
        print(*(f"  {one_line(problem, 600)}" for problem in incomplete), sep="\n")
    return None


def _lines(summary: Summary) -> list[str]:
    lines = [f"Usable quotes: {summary.quotes:,} of {summary.rows:,}"]
    lines += [f"  skipped, {reason}: {count:,}" for reason, count in summary.skipped.items()]
    lines += [f"Underlyings: {_some(summary.underlyings)}", f"Expiries: {summary.expiries:,}"]
    if summary.days:
        pace = "one snapshot a day" if summary.daily else "intraday"
        lines.append(f"Days: {summary.days:,}, {summary.first_day} to {summary.last_day}, {pace}")
    if summary.missing_days:
        lines.append(f"Sessions with no quotes: {_some(summary.missing_days)}")
    if summary.closed_days:
        lines.append(f"Quoted while the market was closed: {_some(summary.closed_days)}")
    if not summary.quotes and next(iter(summary.skipped), None) == "zero ask":
        lines.append(
            "Nothing is offered for sale, as in a file saved after hours. Save it during the session."
        )
    if summary.days_without_spot:
        lines.append(f"Days with no spot: {summary.days_without_spot:,}; pass --spot or --column spot=NAME")
    if summary.morning_settled:
        lines.append(f"Morning-settled quotes, which are priced but not traded: {summary.morning_settled:,}")
    return lines


def _some(items: Sequence[object], most: int = 10) -> str:
    return ", ".join(map(str, items[:most])) + (
        f" and {len(items) - most:,} more" if len(items) > most else ""
    )
