"""What a simulated result rests on, so that nobody reads more into it than the data allows."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from itertools import accumulate

from msgspec import Struct

from trdrbot.engine.events.ticks import Ticked
from trdrbot.engine.terms.prices import STALE_AFTER_S
from trdrbot.engine.terms.sessions import DAY_S, HOUR_S, MINUTE_S
from trdrbot.engine.terms.text import one_line
from trdrbot.store.journal import PAGE, Journal

# A finished backtest keeps its conditions in its journal under this name.
NOTE = "conditions"


class ExitChecks(Struct, frozen=True):
    """Position-ticks: `marked` had usable quotes for every leg, and `spot_only` just the underlying's price.

    Gaps are between one position's marks, nights included. `typical_gap_s` is their median.
    """

    due: int
    marked: int
    spot_only: int
    typical_gap_s: float | None
    longest_gap_s: float | None


class Conditions(Struct, frozen=True, kw_only=True):
    """`edge` is None on recorded data. `overdue` counts the `unresolved` theses whose close was never seen.

    `hindsight` gives the knowledge cut-off of each model that may remember these days. A cut-off, and so
    `predates_cutoff`, is None when it is unknown.
    """

    edge: float | None
    sessions: int
    sessions_missing: int
    exit_checks: ExitChecks
    closes_from: str
    skipped: dict[str, int]
    unresolved: int
    overdue: int
    voided: int
    predates_cutoff: bool | None
    hindsight: dict[str, date | None]


async def exit_checks(journal: Journal) -> ExitChecks:
    due = marked = spot_only = 0
    marked_at: dict[int, float] = {}
    gaps: Counter[float] = Counter()
    for start in range(0, await journal.last_seq(), PAGE):
        for _, at, tick in await journal.select(
            "seq > ? AND seq <= ? AND +kind = 'Ticked'", start, start + PAGE
        ):
            assert isinstance(tick, Ticked)
            due += tick.watched
            for mark in tick.marks:
                if at - mark.at > STALE_AFTER_S:
                    spot_only += 1
                    continue
                marked += 1
                if before := marked_at.get(mark.position):
                    gaps[at - before] += 1
                marked_at[mark.position] = at
    lengths, half = sorted(gaps), gaps.total() / 2
    running = zip(lengths, accumulate(gaps[length] for length in lengths), strict=True)
    median = next((length for length, count in running if count >= half), None)
    return ExitChecks(due, marked, spot_only, median, max(lengths, default=None))


def caveats(conditions: Conditions) -> Iterator[tuple[str, str]]:
    """A topic and a sentence for each."""
    if conditions.edge is not None:
        yield (
            "Market",
            f"Generated, with a planted edge of {conditions.edge:g}. It says nothing of real markets.",
        )
    else:
        missing = conditions.sessions_missing
        yield (
            "Market",
            f"Recorded. Sessions: {conditions.sessions:,} played, {missing:,} missing between them.",
        )
        closes = "snapshot prices where no bar was given, which may not be the close. Pass --bars."
        yield "Closes", "From " + ("daily bars." if conditions.closes_from == "bars" else closes)
        reasons = ", ".join(f"{n:,} {reason}" for reason, n in Counter(conditions.skipped).most_common())
        yield "Rows skipped", f"{reasons or 'None'}."
    yield "Exits", _exits(conditions.exit_checks)
    yield (
        "Theses",
        f"{conditions.unresolved:,} unresolved ({conditions.overdue:,} for want of a close), "
        f"{conditions.voided:,} unscoreable.",
    )
    for model, cutoff in conditions.hindsight.items():
        name = one_line(model, 80)
        known = f"The run predates {name}'s knowledge cut-off ({cutoff})"
        unknown = f"{name}'s knowledge cut-off is unknown"
        yield "Hindsight", f"{known if cutoff else unknown}: it may remember what happened."


def _exits(checks: ExitChecks) -> str:
    if not checks.due:
        return "No position was open at any tick, so none was checked."
    text = f"Checked on option quotes at {checks.marked:,} of {checks.due:,} position-ticks"
    if checks.spot_only:
        text += f", and on the underlying alone at {checks.spot_only:,}"
    if checks.typical_gap_s and checks.longest_gap_s:
        text += (
            f". Typically {_span(checks.typical_gap_s)} between looks, at most {_span(checks.longest_gap_s)}"
        )
    return text + "."


def _span(seconds: float) -> str:
    units = ((DAY_S, "day"), (HOUR_S, "hour"), (MINUTE_S, "minute"))
    size, unit = next((each for each in units if seconds >= each[0]), (1, "second"))
    count = round(seconds / size, 1)
    return f"{count:g} {unit}{'s' * (count != 1)}"
