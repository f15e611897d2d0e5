"""Right or lucky: the track record."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Grid

from trdrbot.screens.dialogs import Words
from trdrbot.screens.steered import Steered
from trdrbot.store.scorecard import Scorecard, scorecard
from trdrbot.widgets import record_plots as plots
from trdrbot.widgets.ink import FACT, wrap
from trdrbot.widgets.pane import Page, Reader, nothing
from trdrbot.widgets.record_tables import figures_page

PLANTED = "Any edge in this made-up market is planted. It says nothing of real ones."
_PANES: dict[str, tuple[Callable[[Scorecard, int, int], Page], str]] = {
    "Equity": (
        plots.equity_page,
        "Dollars made since the first day, after fees and model spend, against holding the benchmark.",
    ),
    "Evidence": (
        plots.evidence_page,
        "What $1 has become by betting every thesis at the market's odds. Without skill it reaches 20 about "
        "one time in 20 at most. The rules across it are what the tiers ask for.",
    ),
    "Calibration": (
        plots.calibration_page,
        "How often claims held against the probability that was stated, with 95% intervals. Honest odds lie "
        "on the diagonal.",
    ),
    "Verdicts": (
        plots.verdicts_page,
        "Whether the view held, crossed with whether the trade paid: trades, and dollars. A lucky profit earns "
        "no size. Attribution is the share of verdicts that are neither lucky nor unscoreable.",
    ),
    "Figures": (
        figures_page,
        "Edge is how much more often claims held than the market's odds said, with a 95% interval. Trust is "
        "the share of an author's claimed edge that has been real. In the road not taken, a loss is money "
        "that the gate saved.",
    ),
}


class RecordScreen(Steered):
    DEFAULT_CSS = """
    RecordScreen Grid { grid-size: 2 3; grid-rows: 7fr 7fr 6fr; }
    RecordScreen.-narrow Grid { grid-gutter: 0 1; }
    RecordScreen.-wide Grid { grid-rows: 1fr; }
    RecordScreen #figures { column-span: 2; }
    """

    _card: Scorecard | None = None
    _read_for: object = None

    def panes(self) -> ComposeResult:
        if self.scene.book.feed == "practice":
            yield Words(lambda width: wrap(PLANTED, width, FACT, " "))
        with Grid():
            for number, (title, (draw, about)) in enumerate(_PANES.items(), 1):
                yield Reader(title, about, self._drawn_by(draw), number)

    def follow(self) -> None:
        """It is read again only when a day has ended or something has been scored."""
        super().follow()
        book = self.scene.book
        state = (book.performance.ended_day, book.record.merits())
        if state != self._read_for:
            self._read_for = state
            self.load("record", lambda journal: scorecard(journal, book.seq), self._show)

    def _show(self, card: Scorecard) -> None:
        self._card = card
        self.reload_panes()

    def _drawn_by(self, draw: Callable[[Scorecard, int, int], Page]) -> Callable[[int, int], Page]:
        return lambda width, height: (
            draw(self._card, width, height) if self._card else nothing("Reading…", width)
        )
