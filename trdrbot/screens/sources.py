"""Where theses come from, with a key to run each source now."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid

from trdrbot.screens import plans
from trdrbot.screens.steered import Steered
from trdrbot.widgets import sources
from trdrbot.widgets.pane import Page, Reader
from trdrbot.widgets.scene import Scene

_PANES: dict[str, tuple[Callable[[Scene, int], Page], str]] = {
    "Regime": (
        sources.regime_page,
        "Research's page for the day, and the note that it hands on. Unverified.",
    ),
    "Funnel": (
        sources.funnel_page,
        "How many nominees were left after each stage, and where and why each stopped.",
    ),
    "Muse": (
        sources.muse_page,
        "The latest causal chains, each with the sceptic's attack on it. Unverified.",
    ),
    "Not in the inbox": (
        sources.outside_page,
        "Proposals that wait for the open or for their zone, and those that were dropped. Neither is scored.",
    ),
}


class SourcesScreen(Steered):
    DEFAULT_CSS = """
    SourcesScreen Grid { grid-size: 1 4; grid-rows: 6fr 7fr 4fr 3fr; }
    SourcesScreen.-wide Grid { grid-size: 2 2; grid-rows: 3fr 2fr; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "run_source('research')", "research", tooltip="run it now"),
        Binding("d", "run_source('discovery')", "discovery", tooltip="run it now"),
        Binding("m", "run_source('muse')", "muse", tooltip="run it now"),
    ]

    def panes(self) -> ComposeResult:
        with Grid():
            for number, (title, (write, about)) in enumerate(_PANES.items(), 1):
                yield Reader(title, about, self._written_by(write), number)

    def follow(self) -> None:
        self.reload_panes()

    def why_not_run_source(self, source: str) -> str:
        return self.unsteerable()

    def action_run_source(self, source: str) -> None:
        self.carry_out(plans.force(self.scene, None, source))

    def _written_by(self, write: Callable[[Scene, int], Page]) -> Callable[[int, int], Page]:
        return lambda width, _: write(self.scene, width)
