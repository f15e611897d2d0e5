"""Lines of styled text. Every word on the screen passes through `line`, so none is ever markup or an escape.

Colours are the sixteen ANSI names, which each theme maps to its own. A state is always a word as well.
"""

from collections.abc import Iterable

from rich.segment import Segment
from rich.style import Style
from textual.content import Content
from textual.strip import Strip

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

Part = str | tuple[str, Style] | Strip
BLANK = Strip([])
LABEL = 10


def line(*parts: Part) -> Strip:
    segments: list[Segment] = []
    for part in parts:
        if isinstance(part, Strip):
            segments.extend(part)
            continue
        text, style = (part, PLAIN) if isinstance(part, str) else part
        if text:
            segments.append(Segment(text if text.isprintable() else _printable(text), style))
    return Strip(segments)


def _printable(text: str) -> str:
    return plain(text).replace("\n", " ").replace("\t", " ")


def joined(parts: Iterable[Part], gap: Part = "  ") -> Strip:
    spaced = [each for part in map(line, parts) if part.cell_length for each in (gap, part)]
    return line(*spaced[1:])


def fit(strip: Strip, width: int, right: bool = False) -> Strip:
    """Exactly `width` cells, with an ellipsis if anything was cut."""
    spare = width - strip.cell_length
    if spare < 0:
        return line(strip.crop(0, width - 1), ("…", MUTED)) if width > 0 else BLANK
    return line(" " * spare, strip) if right else line(strip, " " * spare)


def what_fits(parts: Iterable[tuple[int, Part]], width: int, gap: str = "  ") -> Strip:
    """The parts in order, less those of the highest rank until the rest fit."""
    kept = [(rank, strip) for rank, part in parts if (strip := line(part)).cell_length]
    while len(kept) > 1 and sum(strip.cell_length + len(gap) for _, strip in kept) - len(gap) > width:
        del kept[max(range(len(kept)), key=lambda place: (kept[place][0], place))]
    return joined((strip for _, strip in kept), gap)


def wrap(text: str, width: int, style: Style = PLAIN, lead: Part = "") -> list[Strip]:
    """A paragraph that hangs from `lead`."""
    first = line(lead)
    room, text = max(width - first.cell_length, 8), plain(text).expandtabs(4)
    short = text.isascii() and len(text) <= room and "\n" not in text
    rows = [text] if short else [row.plain.rstrip() for row in Content(text).wrap(room)]
    return [line(" " * first.cell_length if n else first, (row, style)) for n, row in enumerate(rows or [""])]


def labelled(label: str, text: str, width: int, style: Style = PLAIN) -> list[Strip]:
    return wrap(text, width, style, (f"{label:<{LABEL - 1}} ", MUTED))


def heading(text: str, width: int, style: Style = BOLD) -> list[Strip]:
    title = line((text, style), " ")
    return [BLANK, line(title, ("─" * (width - title.cell_length), MUTED))]
