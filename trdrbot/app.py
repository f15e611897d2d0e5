"""The console's wiring: one link to the engine, a stack of screens, and the clock that keeps them current."""

import asyncio
import gc
import os
import sys
import traceback
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from textual.actions import ActionParseResult
from textual.app import App
from textual.dom import DOMNode
from textual.events import Event, Key, Paste
from textual.widgets import Input
from textual.worker import WorkerFailed

from trdrbot import places
from trdrbot.engine.book.state import Venue
from trdrbot.screens.board import Board
from trdrbot.screens.frame import Frame
from trdrbot.screens.link import Link
from trdrbot.widgets import themes
lazy from trdrbot.hosting.thread import EngineThread
lazy from trdrbot.screens.replay import ReplayScreen

POLL_S = 0.25
WELCOME_S = 40
THEMES = (themes.DARK.name, themes.LIGHT.name, "ansi-dark")
_SLOW_MODULES = ("trdrbot.screens.what_if", "trdrbot.screens.record", "trdrbot.screens.why")


class Console(App[None], inherit_bindings=False):
    TITLE = "trdrbot"
    ALLOW_SELECT = False
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    Field, Field:focus { background: $panel; background-tint: transparent; }
    Field:ansi { text-style: underline; }
    """

    def __init__(self, link: Link, start_in_replay: bool = False) -> None:
        # With the terminal's own colours in force, NO_COLOR removes them rather than turning them to greys.
        super().__init__(ansi_color="NO_COLOR" in os.environ or None)
        self.link = link
        self.crash: BaseException | None = None
        self._start_in_replay = start_in_replay
        self._loading_slow_modules = False
        self._first_launch = not link.journal.exists()
        self.animation_level = "none"
        self.ansi_theme_dark, self.ansi_theme_light = themes.DARK_INKS, themes.LIGHT_INKS
        for theme in (themes.DARK, themes.LIGHT):
            self.register_theme(theme)
        self.theme = self._first_theme()

    @property
    def frame(self) -> Frame | None:
        """The screen on show, under any dialog."""
        return next((screen for screen in reversed(self.screen_stack) if isinstance(screen, Frame)), None)

    async def on_mount(self) -> None:
        if self._start_in_replay:
            await self.push_screen(ReplayScreen(self.link))
        else:
            await self.push_screen(Board(self.link))
        self.screen.call_after_refresh(self._begin)

    async def on_event(self, event: Event) -> None:
        if not isinstance(event, Key | Paste):
            await super().on_event(event)
        elif self.return_code is None and self.screen_stack:
            await self._take(event)

    async def _take(self, typed: Key | Paste) -> None:
        """Each key is done with before the next. A slow link delivers them in bursts, and Textual would pass
        a whole burst to whatever had the focus before the first one opened or closed a dialog."""
        await self.screen._mounted_event.wait()
        self.app_focus = True
        text = typed.text if isinstance(typed, Paste) else typed.is_printable and typed.character
        if text and isinstance(field := self.focused, Input):
            field.replace(" ".join(text.splitlines()), *field.selection)
        elif isinstance(typed, Key) and not await self._check_bindings(typed.key, priority=True):
            await self._check_bindings(typed.key)

    async def run_action(
        self,
        action: str | ActionParseResult,
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        """Keys and the palette both come through here, so one that is off always says why."""
        frame = default_namespace
        if isinstance(frame, Frame) and isinstance(action, str) and (reason := frame.why_not(action)):
            frame.flash(f"Not now: {reason}")
            return True
        return await super().run_action(action, default_namespace, namespaces)

    def action_switch_theme(self) -> None:
        self.theme = THEMES[(THEMES.index(self.theme) + 1) % len(THEMES)]
        # It is only a preference, so a folder that cannot be written is no reason to stop.
        with suppress(OSError):
            _theme_file().write_text(self.theme)

    def _first_theme(self) -> str:
        if self.no_color or self.console.color_system == "standard":
            return THEMES[-1]
        with suppress(OSError, ValueError):
            return THEMES[THEMES.index(_theme_file().read_text())]
        return THEMES[0]

    def _begin(self) -> None:
        gc.enable()
        if self.link.engine:
            self.link.engine.start()
        self.set_interval(POLL_S, self._poll)
        self._poll()

    def _poll(self) -> None:
        link, frame = self.link, self.frame
        changed, published = link.poll(), link.published
        if published and (published.ended or published.failure):
            self.exit()
        elif frame and changed:
            frame.follow()
            if self._first_launch and published and published.speed:
                self._welcome(frame)
        elif frame and frame is self.screen:
            frame.count_second()
        # After the engine's own imports: two threads loading numpy at once can each see it half made.
        if not self._loading_slow_modules and not link.starting:
            self._loading_slow_modules = True
            self.run_worker(self._load_slow_modules())

    def _welcome(self, frame: Frame) -> None:
        """Once a new practice desk has traded its history, and slows to be watched."""
        self._first_launch = False
        market = "Recorded quotes" if self.link.edge is None else "A made-up market"
        planted = " with a planted signal" if self.link.edge else ""
        frame.flash(f"{market}{planted}. w explains a row; t has the verdicts.", ok=True, seconds=WELCOME_S)

    async def _load_slow_modules(self) -> None:
        for name in _SLOW_MODULES:
            await asyncio.to_thread(import_module, name)
        # The libraries' objects live for good, and a full collection that walked them would hold up a key.
        gc.freeze()
        self.link.priced = True
        self._poll()

    def _handle_exception(self, error: Exception) -> None:
        """Textual's own report prints every local variable, and the engine's keys are in this process."""
        self.crash = self.crash or (error.error if isinstance(error, WorkerFailed) else error)
        self.exit(return_code=1)


def crash_report(error: BaseException) -> str:
    """Where it happened and what kind it was. The message is left out, since it may quote anything."""
    frames = traceback.extract_tb(error.__traceback__)
    places_passed = [f"  {frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
    return "\n".join([f"trdrbot: the console crashed with {type(error).__name__}, at:", *places_passed])


def open_console(
    journal: Path,
    engine: EngineThread | None,
    *,
    venue: Venue,
    start_in_replay: bool = False,
    mouse: bool = True,
) -> None:
    """Returns when the operator quits or the engine ends. A crash is reported, and exits with status 1."""
    link = Link(journal, engine, venue)
    link.read_last_book()
    console = Console(link, start_in_replay or engine is None)
    console.run(mouse=mouse)
    if console.crash:
        print(crash_report(console.crash), file=sys.stderr)
        raise SystemExit(1)


def _theme_file() -> Path:
    return places.data_folder() / "theme"
