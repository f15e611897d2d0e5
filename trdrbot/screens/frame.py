"""What every screen has: the status bar, the notice line, the keys, and the ways to look around."""

from collections.abc import Callable, Iterator
from typing import ClassVar

from textual._styles_cache import StylesCache
from textual.actions import parse
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.events import Resize
from textual.geometry import Size
from textual.screen import Screen

from trdrbot.engine.terms.refusal import BadInput
from trdrbot.screens.dialogs import Filter, Help
from trdrbot.screens.link import Link, Question
from trdrbot.screens.palette import Palette
from trdrbot.widgets.ink import Styled, heading, wrap
from trdrbot.widgets.keys import KeyBar, key_sheet
from trdrbot.widgets.notice import LEAST_COLUMNS, LEAST_ROWS, Notice, TooSmall
from trdrbot.widgets.pane import Pane, roomy
from trdrbot.widgets.scene import Scene
from trdrbot.widgets.status import Status, StatusBar


class Frame(Screen[None], inherit_bindings=False):
    """A method `why_not_ACTION` gives the reason that a key is off, or nothing while it works."""

    DEFAULT_CSS = """
    Frame { layers: base cover; overflow: hidden; }
    Frame > #foot { dock: bottom; height: auto; }
    Frame Pane.-maximized {
        display: block !important; width: 1fr !important; min-height: 100% !important; max-height: 100% !important;
    }
    """
    ALLOW_IN_MAXIMIZED_VIEW = "StatusBar, #foot, TooSmall"
    AUTO_FOCUS = "Pane"
    ESCAPE_TO_MINIMIZE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "app.focus_next", "next pane", show=False),
        Binding("shift+tab", "app.focus_previous", "previous pane", show=False),
        *(
            Binding(str(n), f"pick({n})", "pick a pane", key_display="1-8", show=False, system=n > 1)
            for n in range(1, 9)
        ),
        Binding("z", "zoom", "zoom", tooltip="fill the screen with this pane, or put it back"),
        Binding("slash", "filter", "filter", tooltip="show only this pane's rows that hold some text"),
        Binding("y", "copy", "copy", tooltip="this row or page, to the clipboard", show=False),
        Binding("colon,ctrl+p", "commands", "commands", tooltip="find any of these by name"),
        Binding("T", "app.switch_theme", "theme", tooltip="dark, light, or the terminal's own", show=False),
        Binding("question_mark", "help", "help"),
        Binding("escape", "back", "back", tooltip="undo a zoom or a filter, or leave this screen"),
        Binding(
            "q,ctrl+q,ctrl+c",
            "app.quit",
            "quit",
            tooltip="paper and live trade on; practice ends",
            show=False,
        ),
    ]

    def __init__(self, link: Link, past: Scene | None = None) -> None:
        super().__init__()
        self.link = link
        self.past = past
        self._bar, self._notice = StatusBar(self._status), Notice(self._status)
        self._keys = KeyBar(self._offered)
        self._suit(self.app.size)

    @property
    def scene(self) -> Scene:
        return self.past or self.link.scene

    @property
    def pane(self) -> Pane | None:
        return self.focused if isinstance(self.focused, Pane) else None

    def panes(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield self._bar
        yield from self.panes()
        yield Vertical(self._notice, self._keys, id="foot")
        yield TooSmall(self._status)

    def on_resize(self, event: Resize) -> None:
        self._suit(event.size)
        self.query_one(TooSmall).display = event.size.width < LEAST_COLUMNS or event.size.height < LEAST_ROWS

    def on_screen_resume(self) -> None:
        # Textual memoises a method of each widget's line cache, which keeps the lines of a thousand dead widgets.
        StylesCache.get_inner_outer.cache_clear()
        self.follow()

    def follow(self) -> None:
        """Catch up with the book."""
        self.redraw_bars()

    def redraw_bars(self) -> None:
        for bar in (self._bar, self._notice, self._keys):
            bar.redraw()

    def reload_panes(self) -> None:
        for pane in self.query(Pane):
            pane.reload()
        self.redraw_bars()

    def count_second(self) -> None:
        self._bar.redraw()

    def flash(self, text: str, ok: bool = False, seconds: float = 8) -> None:
        self._notice.flash(text, ok, seconds)

    def load[T](self, group: str, question: Question[T], then: Callable[[T], None]) -> None:
        """Only the latest question of a group is answered."""

        async def work() -> None:
            try:
                then(await self.link.ask(question))
            except BadInput as error:
                self.flash(str(error))

        self.run_worker(work, group=group, exclusive=True)  # type: ignore[arg-type]

    def keys(self) -> Iterator[Binding]:
        """This screen's own first. A key that it rebinds hides the one that it inherits."""
        seen = set()
        for kind in type(self).__mro__[: type(self).__mro__.index(Frame) + 1]:
            for binding in vars(kind).get("BINDINGS", ()):
                if binding.key not in seen and not binding.system:
                    seen.add(binding.key)
                    yield binding

    def worded(self, key: Binding) -> Binding:
        """The key as the bar should name it just now."""
        return key

    def why_not(self, action: str) -> str:
        _, name, arguments = parse(action)
        reason: Callable[..., str] | None = getattr(self, f"why_not_{name}", None)
        return reason(*arguments) if reason else ""

    def why_not_zoom(self) -> str:
        return "" if self.pane else "move to a pane first, with tab"

    why_not_filter = why_not_copy = why_not_zoom

    def why_not_back(self) -> str:
        first = self is self.app.screen_stack[1]
        return "this is the first screen, and q quits" if first and not self._can_undo() else ""

    def action_pick(self, number: int) -> None:
        if pane := next((pane for pane in self.query(Pane) if pane.number == number), None):
            self.show_pane(pane, zoomed=bool(self.maximized) or not pane.display)

    def show_pane(self, pane: Pane, zoomed: bool) -> None:
        if zoomed:
            self.maximize(pane, container=False)
        self.set_focus(pane, scroll_visible=False)

    def action_zoom(self) -> None:
        if self.maximized:
            self.minimize()
        elif self.pane:
            self.show_pane(self.pane, zoomed=True)

    def action_filter(self) -> None:
        if pane := self.pane:
            self.app.push_screen(Filter(pane.filter, lambda text: self._narrow(pane, text)))

    def action_copy(self) -> None:
        if self.pane:
            self.app.copy_to_clipboard(self.pane.text)
            self.flash("Copied, if this terminal lets programs set the clipboard", ok=True)

    def action_back(self) -> None:
        if self.pane and self.pane.filter:
            self._narrow(self.pane, "")
        elif self.maximized:
            self.minimize()
        else:
            self.dismiss()

    def action_commands(self) -> None:
        named = [key for key in self.keys() if key.tooltip and key.action != "commands"]
        self.app.push_screen(Palette(self, named, self.why_not))

    def action_help(self) -> None:
        pane = self.pane

        def write(width: int) -> list[Styled]:
            about = [*heading(pane.title, width)[1:], *wrap(pane.about, width)] if pane else []
            moves = [binding for binding in Pane.BINDINGS if isinstance(binding, Binding)]
            return [*about, *heading("Keys", width), *key_sheet([*self.keys(), *moves], width, self.why_not)]

        self.app.push_screen(Help(write))

    def _suit(self, size: Size) -> None:
        self.set_class(roomy(size), "-wide")
        self.set_class(not roomy(size), "-narrow")

    def _narrow(self, pane: Pane, text: str) -> None:
        pane.filter = text
        pane.reload()
        pane.post_message(pane.Moved())
        self.redraw_bars()

    def _can_undo(self) -> bool:
        return bool(self.maximized or (self.pane and self.pane.filter))

    def _status(self) -> Status:
        return self.link.status(self.past)

    def _offered(self) -> list[Binding]:
        working = [self.worded(key) for key in self.keys() if key.show and not self.why_not(key.action)]
        return working if working[-1].action == "back" else [*working, Binding("q", "", "quit")]
