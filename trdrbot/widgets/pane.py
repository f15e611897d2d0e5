"""A titled page that scrolls and filters, with a cursor if its rows can be chosen."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.cells import cell_len
from rich.style import Style
from textual.binding import Binding, BindingType
from textual.events import Click
from textual.geometry import Size
from textual.message import Message

from trdrbot.widgets.ink import ACCENT, BLANK, BOLD, KEY, MUTED, WARN, Part, Styled, fit, line, wrap
from trdrbot.widgets.sheet import Sheet

_CURSOR = Style(bgcolor="black")
_ANSI_CURSOR = Style(reverse=True)


def roomy(size: Size) -> bool:
    """Whether there is space for two columns of boxes. Without it, a pane has only a rule above it."""
    return size.width >= 110 and size.height >= 32


@dataclass
class Page:
    """`head` stays put while `body` scrolls. `keys` name the body's rows, where they can be chosen."""

    body: Sequence[Styled] = ()
    head: Sequence[Styled] = ()
    keys: Sequence[Hashable] = ()
    note: Part = ""


def nothing(reason: str, width: int, note: Part = "") -> Page:
    return Page(wrap(reason, width, MUTED), note=note)


class Pane(Sheet, can_focus=True):
    title = ""
    about = ""
    # Whether other panes follow its cursor.
    leads = False
    DEFAULT_CSS = "Pane { width: 1fr; height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", "down", show=False),
        Binding("up,k", "move(-1)", "up", show=False),
        Binding("pagedown", "turn(1)", "page down", show=False),
        Binding("pageup", "turn(-1)", "page up", show=False),
        Binding("home,g", "move(-1000000)", "top", show=False),
        Binding("end,G", "move(1000000)", "bottom", show=False),
    ]

    class Moved(Message):
        pass

    def __init__(self, id: str | None = None, number: int | None = None) -> None:
        super().__init__(id)
        self.number = number
        self.filter = ""
        # Until the operator moves it, the cursor rests on the pane's own first choice.
        self.chosen: Hashable = None
        # A cursor that no other pane is following is hidden, so that it cannot be taken for their subject.
        self.followed = True
        self._page = Page()
        self._page_room = (0, 0)
        self._top = 0
        self._rows = 1

    def page(self, width: int, height: int) -> Page:
        raise NotImplementedError

    def first_choice(self, keys: Sequence[Hashable]) -> Hashable:
        return keys[0]

    @property
    def selected(self) -> Hashable:
        keys = self._page.keys
        return self.chosen if self.chosen in keys else self.first_choice(keys) if keys else None

    @property
    def length(self) -> int:
        """The rows that it would take to show the whole page, frame included."""
        return len(self._page.head) + len(self._page.body) + (2 if roomy(self.app.size) else 1)

    @property
    def text(self) -> str:
        """The chosen row, or else the whole page."""
        page = self._page
        rows = [page.body[page.keys.index(self.selected)]] if page.keys else [*page.head, *page.body]
        return "\n".join(row.text.rstrip() for row in rows)

    def reload(self) -> None:
        """A hidden pane waits until it is seen, unless others follow its cursor."""
        if self.leads or self.size:
            self._read(self._page_room if self._page_room[0] else (80, 20))
        else:
            self._page_room = (0, 0)
        self.redraw()

    def rewind(self) -> None:
        self.chosen, self._top = None, 0

    def action_move(self, rows: int) -> None:
        if keys := self._page.keys:
            self.chosen = keys[max(0, min(keys.index(self.selected) + rows, len(keys) - 1))]
            self.post_message(self.Moved())
        else:
            self._top = max(self._top + rows, 0)  # a click can come before the paint that would mend it
        self.redraw()

    def action_turn(self, pages: int) -> None:
        self.action_move(pages * max(self._rows - 1, 1))

    def on_click(self, event: Click) -> None:
        place = self._top + event.y - 1 - len(self._page.head)
        if self._top <= place < min(len(self._page.keys), self._top + self._rows):
            self.action_move(place - self._page.keys.index(self.selected))

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1)

    def watch_has_focus(self, _has_focus: bool) -> None:
        """No style depends on the focus, so this spares Textual's restyling and its full repaint."""
        self.redraw()

    def lines(self, width: int, height: int) -> list[Styled]:
        boxed = roomy(self.app.size)
        room = (width - (5 if boxed else 3), height - (2 if boxed else 1))
        if room != self._page_room:
            self._read(room)
        page = self._page
        head = page.head if len(page.head) < room[1] else ()
        self._rows = rows = max(room[1] - len(head), 1)
        cursor = page.keys.index(self.selected) if page.keys else None
        if cursor is not None:
            self._top = min(max(self._top, cursor - rows + 1), cursor)
        self._top = top = max(0, min(self._top, len(page.body) - rows))
        inside = [line("  ", fit(each, room[0]), " ") for each in head]
        for n in range(top, top + rows):
            row = fit(page.body[n] if n < len(page.body) else BLANK, room[0])
            inside.append(self._under_cursor(row) if n == cursor else line("  ", row, " "))
        edge = ACCENT if self.has_focus else MUTED
        place = f" {top + 1}-{min(top + rows, len(page.body))} of {len(page.body)} " * (len(page.body) > rows)
        if not boxed:
            return [self._title(width, place, edge), *inside]
        return [
            line(("╭", edge), self._title(width - 2, "", edge), ("╮", edge)),
            *(line(("│", edge), each, ("│", edge)) for each in inside),
            line(("╰" + "─" * (width - 3 - len(place)), edge), (place, MUTED), ("─╯", edge)),
        ]

    def _read(self, room: tuple[int, int]) -> None:
        self._page_room, page = room, self.page(*room)
        if wanted := self.filter.casefold():
            kept = [n for n, row in enumerate(page.body) if wanted in row.text.casefold()]
            page.keys = [page.keys[n] for n in kept] if page.keys else ()
            page.body = [page.body[n] for n in kept] or [line(("Nothing matches the filter.", MUTED))]
        self._page = page

    def _title(self, width: int, place: str, edge: Style) -> Styled:
        name = f"{self.number or ''} {self.title}".strip()
        title = line(
            ("━ " if self.has_focus else "─ ", edge),
            (name, KEY if self.has_focus else BOLD),
            (f" /{self.filter}" if self.filter else "", WARN),
            " ",
        )
        room, note = width - len(place) - 1, line(self._page.note)
        # A note loses whole clauses, last first, before any word is cut.
        while title.cell_length + note.cell_length >= room and ", " in note.text:
            note = note.cropped(cell_len(note.text.rpartition(", ")[0]))
        if note.cell_length:
            title = line(title, note, " ")
        title = fit(title, room) if title.cell_length > room else title
        rule = "━" if self.has_focus else "─"
        return line(title, (rule * (room - title.cell_length), edge), (place, MUTED), (rule, edge))

    def _under_cursor(self, row: Styled) -> Styled:
        if not self.has_focus:
            return line(("> " if self.followed else "  ", MUTED), row, " ")
        marked = line(("> ", KEY), row, " ")
        if self.app.native_ansi_color:
            return line((marked.text, _ANSI_CURSOR))
        return line(*((text, style + _CURSOR) for text, style in marked.runs))


class Reader(Pane):
    """A pane of lines that a screen writes to the size it is given."""

    def __init__(
        self, title: str, about: str, write: Callable[[int, int], Page], number: int | None = None
    ) -> None:
        super().__init__(title.lower().replace(" ", "-"), number)
        self.title, self.about, self._write = title, about, write

    def page(self, width: int, height: int) -> Page:
        return self._write(width, height)
