"""A widget that sends only the lines that changed, since it is watched over SSH."""

from itertools import takewhile

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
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
        before, self.shown = self.shown, self._fitted(size)
        changes = [
            Region(0, y, size.width - _same_ending(old, new), 1)
            for y, (old, new) in enumerate(zip(before, self.shown, strict=True))
            if old != new
        ]
        if changes:
            self.refresh(*changes)

    def render_lines(self, crop: Region) -> list[Strip]:
        if (size := self.size) != self._shown_size:
            self._shown_size, self.shown = size, self._fitted(size)
        self._paper = self.rich_style
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        """Each change of style costs some forty bytes, so a gap takes the style before it."""
        row, merged = self.shown[y], list[Run]()
        for text, ink in row.runs:
            if merged and (ink is merged[-1][1] or (text.isspace() and _same_paper(ink, merged[-1][1]))):
                merged[-1] = merged[-1][0] + text, merged[-1][1]
            else:
                merged.append((text, ink))
        return Strip([Segment(text, self._paper + ink) for text, ink in merged], row.cell_length)

    def _fitted(self, size: Size) -> list[Styled]:
        lines = self.lines(*size)[: size.height]
        return [fit(each, size.width) for each in lines + [BLANK] * (size.height - len(lines))]


def _same_paper(one: Style, other: Style) -> bool:
    return one.bgcolor == other.bgcolor and not (one.reverse or other.reverse)


def _same_ending(old: Styled, new: Styled) -> int:
    """In cells. Textual sends a line from the widget's left edge, so only its end can be spared."""
    pairs = zip(reversed(old.runs), reversed(new.runs), strict=False)
    return sum(cell_len(was[0]) for was, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
