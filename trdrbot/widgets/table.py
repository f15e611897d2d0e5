"""Columns that give way, least important first, as a pane narrows."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.style import Style
from textual.strip import Strip

from trdrbot.widgets.ink import BLANK, BOLD, MUTED, Part, fit, joined, line

GAP = 2


class Column(NamedTuple):
    """The highest `rank` is dropped first, and 0 never. A column with `least` is cut that far beforehand."""

    title: str
    right: bool = False
    rank: int = 0
    least: int | None = None
    group: tuple[str, Style] | None = None


def tabulate(
    columns: Sequence[Column], rows: Sequence[Sequence[Part]], width: int
) -> tuple[list[Strip], list[Strip]]:
    """The heading and the rows. A row with too few cells lets its last one run to the edge."""
    cells = [[line(cell) for cell in row] for row in rows]
    widths = _widths(columns, cells, width)

    def laid_out(row: Sequence[Strip]) -> Strip:
        last = len(row) - 1 if len(row) < len(columns) else len(row)
        shown = [fit(row[n], size, columns[n].right) for n, size in widths.items() if n < last]
        return joined([*shown, *row[last:]], " " * GAP)

    titles = laid_out([line((column.title, MUTED)) for column in columns])
    groups = _groups(columns, widths)
    return [groups, titles] if groups.text.strip() else [titles], [laid_out(row) for row in cells]


def table(columns: Sequence[Column], rows: Sequence[Sequence[Part]], width: int) -> list[Strip]:
    head, body = tabulate(columns, rows, width)
    return head + body


def _widths(columns: Sequence[Column], cells: list[list[Strip]], width: int) -> dict[int, int]:
    sized = [row if len(row) == len(columns) else row[:-1] for row in cells]
    wanted = {
        n: max([len(column.title), *(row[n].cell_length for row in sized if n < len(row))])
        for n, column in enumerate(columns)
    }
    widths = {n: min(size, columns[n].least or size) for n, size in wanted.items() if size}

    def spare() -> int:
        return width + GAP - sum(size + GAP for size in widths.values())

    while spare() < 0 and columns[worst := max(widths, key=lambda n: (columns[n].rank, n))].rank:
        del widths[worst]
    for n in widths:
        widths[n] = min(wanted[n], widths[n] + max(spare(), 0))
    return widths


def _groups(columns: Sequence[Column], widths: dict[int, int]) -> Strip:
    spans: dict[tuple[str, Style] | None, int] = {}
    for n, size in widths.items():
        spans[columns[n].group] = spans.get(columns[n].group, -GAP) + size + GAP
    labels = BLANK
    for group, size in spans.items():
        label = line((group[0], group[1] + BOLD), (" " + "─" * size, group[1])) if group else BLANK
        labels = line(labels, label.adjust_cell_length(size), " " * GAP)
    return labels.crop(0, labels.cell_length - GAP)
