"""Options of every command that reads vendor files."""

import math
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trdrbot.engine.terms.refusal import BadInput

if TYPE_CHECKING:
    from trdrbot.engine.feeds.vendor.hints import Hints

_PANEL = "Vendor files"

Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="OURS=THEIRS",
        help="Name a column of an unknown layout, such as bid=BestBid. Repeatable.",
        rich_help_panel=_PANEL,
    ),
]
SpotPrice = Annotated[
    float | None,
    typer.Option("--spot", help="The underlying's price, for a file that has none.", rich_help_panel=_PANEL),
]
QuoteDate = Annotated[
    datetime | None,
    typer.Option(
        "--date",
        formats=["%Y-%m-%d"],
        help="The quotes' date, for a file that has none.",
        rich_help_panel=_PANEL,
    ),
]
Underlying = Annotated[
    str | None,
    typer.Option(
        "--underlying",
        help="The underlying to use, or the name of one that the file leaves out.",
        rich_help_panel=_PANEL,
    ),
]
DayFirst = Annotated[
    bool | None,
    typer.Option(
        "--day-first/--month-first",
        help="How to read a date such as 01/02/2027.",
        show_default=False,
        rich_help_panel=_PANEL,
    ),
]
BarFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--bars", help="Daily bars, for history and official closes. Repeatable.", rich_help_panel=_PANEL
    ),
]
HeadlineFiles = Annotated[
    list[Path] | None,
    typer.Option("--headlines", help="Dated headlines. Repeatable.", rich_help_panel=_PANEL),
]


def hints_from(
    columns: list[str] | None = None,
    spot: float | None = None,
    date: datetime | None = None,
    underlying: str | None = None,
    day_first: bool | None = None,
) -> "Hints":
    from trdrbot.engine.feeds.vendor.hints import Hints

    pairs = []
    for column in columns or ():
        ours, _, theirs = (part.strip() for part in column.partition("="))
        if not ours or not theirs:
            raise BadInput(f"--column {column!r}: write it as OURS=THEIRS, such as bid=BestBid")
        pairs.append((ours.lower(), theirs))
    if spot is not None and not 0 < spot < math.inf:
        raise BadInput(f"--spot {spot}: a price must be above zero")
    day = date.date() if date else None
    return Hints(columns=tuple(pairs), spot=spot, date=day, underlying=underlying, day_first=day_first)
