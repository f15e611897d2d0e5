"""A widget that sends only the cells that changed, since it is watched over SSH."""

from collections.abc import Iterable

from rich.segment import Segment
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from trdrbot.widgets.ink import BLANK, fit


class Sheet(Widget):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.shown: list[Strip] = []
        self._shown_size = Size(0, 0)

    def lines(self, width: int, height: int) -> list[Strip]:
        raise NotImplementedError

    def redraw(self) -> None:
        size = self.size
        if size != self._shown_size or not size:
            # Hidden, or about to be laid out: it is drawn when it is next seen.
            self._shown_size = Size(0, 0)
            self.refresh()
            return
        before, self.shown = self.shown, self._fitted(size)
        changes = [
            Region.from_corners(_alike(old, new), y, size.width - _alike(reversed(old), reversed(new)), y + 1)
            for y, (old, new) in enumerate(zip(before, self.shown, strict=True))
            if old != new
        ]
        if changes := [region for region in changes if region.width > 0]:
            self.refresh(*changes)

    def render_lines(self, crop: Region) -> list[Strip]:
        if (size := self.size) != self._shown_size:
            self._shown_size, self.shown = size, self._fitted(size)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        return self.shown[y].apply_style(self.rich_style)

    def _fitted(self, size: Size) -> list[Strip]:
        lines = self.lines(*size)[: size.height]
        return [fit(each, size.width).simplify() for each in lines + [BLANK] * (size.height - len(lines))]


def _alike(old: Iterable[Segment], new: Iterable[Segment]) -> int:
    """How many cells pass before two lines first differ."""
    cells = 0
    for was, now in zip(old, new, strict=False):
        if was != now:
            break
        cells += was.cell_length
    return cells
