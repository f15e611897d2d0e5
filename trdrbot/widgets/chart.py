"""Lines drawn in braille dots and areas in blocks, as plain rows of text that any page can hold."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from rich.style import Style

from trdrbot.widgets.ink import MUTED, PLAIN, Run, Styled, line

Point = tuple[float, float]
GUTTER = 9
_DOTS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))
_BLOCKS = " ▁▂▃▄▅▆▇█"


class Chart:
    """Whatever is drawn last is on top. `width` includes the gutter that holds the labels."""

    def __init__(self, xs: Sequence[float], ys: Sequence[float], width: int, height: int) -> None:
        self.columns, self.rows = max(width - GUTTER, 2), max(height, 2)
        self.left, self.right = _extent(xs)
        self.low, self.high = _extent(ys)
        self._cells: dict[tuple[int, int], tuple[str, Style]] = {}
        self._labels: dict[int, str] = {}

    def column(self, x: float) -> int:
        return self._dot(x, self.low)[0] // 2

    def level(self, y: float, label: str, style: Style | None = None) -> None:
        """Label a height, and with a `style` rule it across. The first label on a row keeps it."""
        row = self._dot(self.left, y)[1] // 4
        self._labels.setdefault(row, label)
        if style is not None:
            self._cells.update({(column, row): ("╌", style) for column in range(self.columns)})

    def mark(self, x: float, y: float, text: str, style: Style) -> None:
        across, down = self._dot(x, y)
        self._cells.update({(across // 2 + n, down // 4): (sign, style) for n, sign in enumerate(text)})

    def trace(self, points: Sequence[Point], style: Style | Callable[[float], Style]) -> None:
        # Two points to a dot's width are all that can be seen.
        every = max(1, len(points) // (self.columns * 4))
        dots = [(*self._dot(x, y), y) for x, y in (points[0], *points[::every], points[-1])]
        for (x0, y0, _), (x1, y1, y) in pairwise(dots):
            steps, ink = max(abs(x1 - x0), abs(y1 - y0), 1), style(y) if callable(style) else style
            for step in range(1, steps + 1):
                across, down = x0 + round((x1 - x0) * step / steps), y0 + round((y1 - y0) * step / steps)
                cell = across // 2, down // 4
                under = ord(self._cells.get(cell, " ")[0]) - 0x2800
                bits = (under if 0 <= under <= 0xFF else 0) | _DOTS[across % 2][down % 4]
                self._cells[cell] = chr(0x2800 + bits), ink

    def lines(self) -> list[Styled]:
        cells, columns, empty = self._cells, range(self.columns), (" ", PLAIN)
        return [
            _row(self._labels.get(row, ""), [cells.get((column, row), empty) for column in columns])
            for row in range(self.rows)
        ]

    def axis(self, labels: Sequence[tuple[float, str]]) -> Styled:
        """Each label is centred on its place, and left out if an earlier one is in the way."""
        cells = [" "] * self.columns
        for x, label in labels:
            start = max(0, min(self.column(x) - len(label) // 2, self.columns - len(label)))
            if not "".join(cells[max(start - 1, 0) : start + len(label) + 1]).strip():
                cells[start : start + len(label)] = label
        return line(" " * GUTTER, ("".join(cells), MUTED))

    def _dot(self, x: float, y: float) -> tuple[int, int]:
        across = (x - self.left) / (self.right - self.left)
        down = (self.high - y) / (self.high - self.low)
        return round(_share(across) * (self.columns * 2 - 1)), round(_share(down) * (self.rows * 4 - 1))


def area(label: str, shares: Sequence[float], rows: int, styles: Sequence[Style]) -> list[Styled]:
    """One column for each share of the full height, in its own style."""
    columns = list(zip((round(_share(share) * rows * 8) for share in shares), styles, strict=True))
    return [
        _row(
            "" if row else label,
            [(_BLOCKS[max(0, min(eighths - row * 8, 8))], ink) for eighths, ink in columns],
        )
        for row in reversed(range(rows))
    ]


def _row(label: str, cells: list[Run]) -> Styled:
    gutter = f"{label[: GUTTER - 2]:>{GUTTER - 2}} {'┤' if label else '│'}", MUTED
    return Styled([gutter, *cells], GUTTER + len(cells))


def _extent(values: Sequence[float]) -> tuple[float, float]:
    low, high = min(values), max(values)
    return (low, high) if high > low else (low - 1, high + 1)


def _share(value: float) -> float:
    return max(0.0, min(value, 1.0))
