"""Tables and figures for the command line."""

from collections.abc import Iterable
from typing import Literal

lazy from rich.table import Table
lazy from rich.text import Text

from trdrbot.engine.terms.sessions import exchange_time
from trdrbot.engine.terms.text import plain


def table(headings: str, rows: Iterable[Iterable[object]]) -> Table:
    """Headings are separated by `|`. One ending in `>` is a figure, set to the right. Only those ending
    in `~`, or else the last, may wrap."""
    made, names = Table(box=None, pad_edge=False, header_style="bold"), headings.split("|")
    wraps = [index for index, name in enumerate(names) if name.endswith("~")] or [len(names) - 1]
    for index, name in enumerate(names):
        justify: Literal["left", "right"] = "right" if name.endswith(">") else "left"
        made.add_column(name.rstrip(">~"), justify=justify, no_wrap=index not in wraps, overflow="fold")
    for row in rows:
        made.add_row(*(Text(plain(str(cell))) for cell in row))
    return made


def when(at: float | None) -> str:
    return "never" if at is None else f"{exchange_time(at):%Y-%m-%d %H:%M}"


def usd(amount: float | None, unknown: str = "unknown") -> str:
    return unknown if amount is None else f"{amount:,.0f}"
