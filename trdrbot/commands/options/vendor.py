"""Options of every command that reads vendor files."""

import functools
import inspect
import math
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from trdrbot.engine.feeds.vendor.hints import Hints
from trdrbot.engine.terms.refusal import BadInput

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


def _hints(
    *,
    columns: Columns = None,
    spot: SpotPrice = None,
    date: QuoteDate = None,
    underlying: Underlying = None,
    day_first: DayFirst = None,
) -> Hints:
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


def takes_hints(command: Callable[..., None]) -> Callable[..., None]:
    """Typer has no groups of options: this shows it those of `_hints` in place of the command's `hints`."""
    options, signature = inspect.signature(_hints).parameters, inspect.signature(command)

    @functools.wraps(command)
    def with_options(**given: Any) -> None:
        command(hints=_hints(**{name: given.pop(name) for name in options}), **given)

    others = [each for each in signature.parameters.values() if each.name != "hints"]
    vars(with_options)["__signature__"] = signature.replace(parameters=[*others, *options.values()])
    return with_options
