"""Lines of styled text. Every word on the screen passes through `line`, so none is ever markup or an escape.

Colours are the sixteen ANSI names, which each theme maps to its own. A state is always a word as well.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size
from rich.style import Style
from textual.content import Content

from trdrbot.engine.terms.text import plain

PLAIN = Style()
BOLD = Style(bold=True)
MUTED = Style(dim=True)
GOOD = Style(color="green")
BAD = Style(color="red")
WARN = Style(color="yellow")
ACCENT = Style(color="blue")
FACT = Style(color="cyan")
MODEL = Style(color="magenta")
KEY = ACCENT + BOLD
ALARM = BAD + BOLD

LABEL = 10
Run = tuple[str, Style]


@dataclass(slots=True)
class Styled:
    """One line. Textual's own strips are some ten times dearer to make, so only what is sent becomes one."""

    runs: list[Run]
    cell_length: int

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.runs)

    def cropped(self, width: int) -> Styled:
        runs, left = [], width
        for text, style in self.runs:
            if left > 0:
                size = cell_len(text)
                runs.append((text if size <= left else set_cell_size(text, left), style))
                left -= size
        return Styled(runs, min(width, self.cell_length))


Part = str | Run | Styled
BLANK = Styled([], 0)


def line(*parts: Part) -> Styled:
    runs: list[Run] = []
    cells = 0
    for part in parts:
        if isinstance(part, Styled):
            runs += part.runs
            cells += part.cell_length
            continue
        text, style = (part, PLAIN) if isinstance(part, str) else part
        if not text.isprintable():
            text = plain(text).replace("\n", " ").replace("\t", " ")
        if text:
            runs.append((text, style))
            cells += len(text) if text.isascii() else cell_len(text)
    return Styled(runs, cells)


def joined(parts: Iterable[Part], gap: Part = "  ") -> Styled:
    spaced = [each for part in map(line, parts) if part.cell_length for each in (gap, part)]
    return line(*spaced[1:])


def fit(styled: Styled, width: int, right: bool = False) -> Styled:
    """Exactly `width` cells, with an ellipsis if anything was cut."""
    spare = width - styled.cell_length
    if spare <= 0:
        return styled if not spare else line(styled.cropped(width - 1), ("…", MUTED)) if width > 0 else BLANK
    padding = (" " * spare, PLAIN)
    return Styled([padding, *styled.runs] if right else [*styled.runs, padding], width)


def what_fits(parts: Iterable[tuple[int, Part]], width: int, gap: str = "  ") -> Styled:
    """The parts in order, less those of the highest rank until the rest fit."""
    kept = [(rank, styled) for rank, part in parts if (styled := line(part)).cell_length]
    while len(kept) > 1 and sum(styled.cell_length + len(gap) for _, styled in kept) - len(gap) > width:
        del kept[max(range(len(kept)), key=lambda place: (kept[place][0], place))]
    return joined((styled for _, styled in kept), gap)


def wrap(text: str, width: int, style: Style = PLAIN, lead: Part = "") -> list[Styled]:
    """A paragraph that hangs from `lead`."""
    first = line(lead)
    room, text = max(width - first.cell_length, 8), plain(text).expandtabs(4)
    short = text.isascii() and len(text) <= room and "\n" not in text
    rows = [text] if short else [row.plain.rstrip() for row in Content(text).wrap(room)]
    return [line(" " * first.cell_length if n else first, (row, style)) for n, row in enumerate(rows or [""])]


def labelled(label: str, text: str, width: int, style: Style = PLAIN) -> list[Styled]:
    return wrap(text, width, style, (f"{label:<{LABEL - 1}} ", MUTED))


def heading(text: str, width: int, style: Style = BOLD) -> list[Styled]:
    title = line((text, style), " ")
    return [BLANK, line(title, ("─" * (width - title.cell_length), MUTED))]
