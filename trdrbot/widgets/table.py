"""Columns that give way, least important first, as a pane narrows."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.style import Style

from trdrbot.widgets.ink import BLANK, BOLD, MUTED, Part, Styled, fit, line


class Column(NamedTuple):
    """Columns are let in by `rank`, 0 always. One with `least` may be cut that far to make room.

    `shorten` rewords the end of a cell to fit, where it would otherwise be cut.
    """

    title: str
    right: bool = False
    rank: int = 0
    least: int | None = None
    group: tuple[str, Style] | None = None
    shorten: Callable[[str, int], str] | None = None


def tabulate(
    columns: Sequence[Column], rows: Sequence[Sequence[Part]], width: int
) -> tuple[list[Styled], list[Styled]]:
    """The heading and the rows. A row with too few cells lets its last one run to the edge."""
    cells = [[line(cell) for cell in row] for row in rows]
    gap, widths = 2, _widths(columns, cells, width, 2)
    if any(column.rank == 1 and n not in widths for n, column in enumerate(columns)):
        gap, widths = 1, _widths(columns, cells, width, 1)

    space = line(" " * gap)

    def laid_out(row: Sequence[Styled]) -> Styled:
        last = len(row) - 1 if len(row) < len(columns) else len(row)
        shown = [
            *(_fitted(row[n], size, columns[n]) for n, size in widths.items() if n < last),
            *row[last:],
        ]
        return line(*[part for cell in shown for part in (space, cell)][1:])

    titles = laid_out([line((column.title, MUTED)) for column in columns])
    groups = _groups(columns, widths, gap)
    return [groups, titles] if groups.text.strip() else [titles], [laid_out(row) for row in cells]


def table(columns: Sequence[Column], rows: Sequence[Sequence[Part]], width: int) -> list[Styled]:
    head, body = tabulate(columns, rows, width)
    return head + body


def _fitted(cell: Styled, size: int, column: Column) -> Styled:
    if column.shorten and cell.cell_length > size:
        *lead, (text, style) = cell.runs
        cell = line(*lead, (column.shorten(text, size - cell.cell_length + len(text)), style))
    return fit(cell, size, column.right)


def _widths(columns: Sequence[Column], cells: list[list[Styled]], width: int, gap: int) -> dict[int, int]:
    sized = [row if len(row) == len(columns) else row[:-1] for row in cells]
    wanted = [
        max((row[n].cell_length for row in sized if n < len(row)), default=0) for n in range(len(columns))
    ]
    widths: dict[int, int] = {}
    spare = width + gap
    for rank in sorted({column.rank for column in columns}):
        sizes = {
            n: max(len(column.title), min(wanted[n], column.least or wanted[n]))
            for n, column in enumerate(columns)
            if column.rank == rank and wanted[n]
        }
        if (needed := sum(sizes.values()) + gap * len(sizes)) <= spare or not rank:
            widths, spare = widths | sizes, spare - needed
    for n in sorted(widths, key=lambda n: columns[n].rank):
        more = max(0, min(wanted[n] - widths[n], spare))
        widths[n], spare = widths[n] + more, spare - more
    return dict(sorted(widths.items()))


def _groups(columns: Sequence[Column], widths: dict[int, int], gap: int) -> Styled:
    spans: dict[tuple[str, Style] | None, int] = {}
    for n, size in widths.items():
        spans[columns[n].group] = spans.get(columns[n].group, -gap) + size + gap
    labels = BLANK
    for group, size in spans.items():
        label = line((group[0], group[1] + BOLD), (" " + "─" * size, group[1])) if group else BLANK
        labels = line(labels, fit(label.cropped(size), size), " " * gap)
    return labels.cropped(labels.cell_length - gap)
