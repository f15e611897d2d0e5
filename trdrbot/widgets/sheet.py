"""A widget that sends only the cells that changed, since it is watched over SSH."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

from rich.cells import cell_len
from rich.segment import Segment
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from trdrbot.widgets.ink import BLANK, PLAIN, Run, Styled, fit


class Sheet(Widget):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.shown: list[Styled] = []
        self._shown_size = Size(0, 0)
        self._paper = PLAIN

    def lines(self, width: int, height: int) -> list[Styled]:
        raise NotImplementedError

    def redraw(self) -> None:
        size = self.size
        if size != self._shown_size or not size:
            # Hidden, or about to be laid out: it is drawn when it is next seen.
            self._shown_size = Size(0, 0)
            self.refresh()
            return
        before, self.shown, changes = self.shown, self._fitted(size), []
        for y, (old, new) in enumerate(zip(before, self.shown, strict=True)):
            if old != new:
                left, right = _alike(old.runs, new.runs), _alike(old.runs[::-1], new.runs[::-1])
                changes.append(Region(left, y, size.width - left - right, 1))
        if changes:
            self.refresh(*changes)

    def render_lines(self, crop: Region) -> list[Strip]:
        if (size := self.size) != self._shown_size:
            self._shown_size, self.shown = size, self._fitted(size)
        self._paper = self.rich_style
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        row, paper = self.shown[y], self._paper
        alike = groupby(row.runs, key=itemgetter(1))
        return Strip(
            [Segment("".join(text for text, _ in runs), paper + ink) for ink, runs in alike], row.cell_length
        )

    def _fitted(self, size: Size) -> list[Styled]:
        lines = self.lines(*size)[: size.height]
        return [fit(each, size.width) for each in lines + [BLANK] * (size.height - len(lines))]


def _alike(old: Iterable[Run], new: Iterable[Run]) -> int:
    """How many cells pass before two lines first differ."""
    cells = 0
    for was, now in zip(old, new, strict=False):
        if was != now:
            break
        cells += cell_len(was[0])
    return cells
