"""Theses whose horizon is still ahead, and what became of each."""

from collections.abc import Callable, Hashable, Sequence

from trdrbot.engine.book.inbox import Entry
from trdrbot.widgets.figures import day, mind, percent, state, when
from trdrbot.widgets.ink import BOLD, MUTED, Part, line
from trdrbot.widgets.pane import Page, Pane, nothing
from trdrbot.widgets.scene import Scene
from trdrbot.widgets.table import Column, tabulate

COLUMNS = (
    Column("Status"),
    Column("Sym"),
    Column("Claim", least=14),
    Column("On", True, 1),
    Column("p (mkt)", True),
    Column("Source", rank=3),
    Column("By", least=10),
    Column("Added", True, 4),
    Column("Why", rank=5, least=40),
)


class InboxPane(Pane):
    title = "Inbox"
    leads = True
    about = (
        "Every thesis until its horizon, waiting ones first and then the newest. p is its author's "
        "probability, with the market's in brackets. Declined is the trader's no, refused is a gate's, and "
        "failed is an error. Traded or not, each one is scored."
    )

    def __init__(self, scene: Callable[[], Scene], number: int) -> None:
        super().__init__("inbox", number)
        self._scene = scene

    def first_choice(self, keys: Sequence[Hashable]) -> Hashable:
        """The one decided last, so that the panes below have something to show."""
        decided: dict[Hashable, int] = {
            n: entry.decision or 0 for n, entry in self._scene().book.theses.items()
        }
        return max(keys, key=lambda key: decided.get(key, 0))

    def page(self, width: int, height: int) -> Page:
        scene = self._scene()
        entries = sorted(scene.book.theses.values(), key=lambda e: (e.status != "waiting", -e.thesis.id))
        waiting, parked = sum(entry.status == "waiting" for entry in entries), len(scene.book.desk.parked)
        note = (f"{waiting} waiting of {len(entries)}" + f", {parked} parked" * bool(parked), MUTED)
        if not entries:
            return nothing("No open thesis.", width, note)
        head, body = tabulate(COLUMNS, [_row(entry, scene.now) for entry in entries], width)
        return Page(body, head, [entry.thesis.id for entry in entries], note)


def _row(entry: Entry, now: float) -> list[Part]:
    thesis, stated = entry.thesis, entry.thesis.stated
    return [
        state(entry.status),
        (stated.underlying, BOLD),
        str(stated.claim),
        day(stated.expiry),
        line(percent(stated.probability), (f" ({percent(thesis.market_probability)})", MUTED)),
        thesis.source,
        (mind(stated.author), MUTED),
        (when(thesis.at, now), MUTED),
        entry.note or stated.reason,
    ]
