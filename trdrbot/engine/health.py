"""Did each subsystem run, and did it produce? A heartbeat is not an output."""

from typing import Literal

from msgspec import Struct

from trdrbot.engine.book.pulse import Pulse
from trdrbot.engine.book.state import Book
from trdrbot.engine.terms.sessions import MINUTE_S, exchange_time

State = Literal["ok", "quiet", "EMPTY", "LATE", "FAILED"]
BAD: tuple[State, ...] = ("FAILED", "LATE", "EMPTY")
FAILURES = 3
LATE_AFTER_S = 3 * MINUTE_S
# A cycle can wait minutes on a slow model and its fallbacks.
DESK_LATE_AFTER_S = 20 * MINUTE_S

# By name, or by the part before the slash: runs in a row with work and no output, and what to do about it.
CARE: dict[str, tuple[int, str]] = {
    "reconciler": (3, "Compare `trdrbot positions` with the broker's app, and run `trdrbot doctor`."),
    "exits": (3, "No quotes are reaching the exit rules. Run `trdrbot doctor`, and watch positions by hand."),
    "decide timer": (1, "A cycle is stuck, most likely on a model or feed. Exits are unaffected."),
    "scorer": (8, "An official close is missing. In a backtest, add daily bars with --bars."),
    "source": (5, "See what it rejects with `trdrbot sources`, and check its feeds."),
    # A quiet hour on the wire is normal; a whole session is not.
    "feed/news": (26, "Run `trdrbot doctor` to check the broker's news."),
    "feed": (5, "Run `trdrbot doctor`. Switch the feed off in the settings if it has changed."),
    "seat": (5, "Run `trdrbot doctor` to check the key and the model, and `trdrbot usage` for the budget."),
    "prompt cache": (5, "Calls are paying full price: the prompt may be too short for this model to cache."),
    "gate": (25, "It has refused everything for a long time. Read its figure and limit with `trdrbot why`."),
}
_OTHERWISE = (10, "See engine.log, beside the journal.")


class Subsystem(Struct, frozen=True):
    """`offered` and `produced` are the last run's."""

    name: str
    state: State
    runs: int
    offered: int
    produced: int
    last_run: float | None
    last_output: float | None
    cause: str
    advice: str


def assess(book: Book, now: float) -> list[Subsystem]:
    """Worst first. A simulation's `now` is the book's own time."""
    found = [_subsystem(book, name, pulse, now) for name, pulse in book.pulses.items()]
    # A cycle that hangs records nothing, so only its timer can tell.
    if book.ticks and "decide cycle" not in book.alerts:
        timer = _subsystem(book, "decide timer", Pulse(due_by=book.desk.next_cycle_at or book.began_at), now)
        if timer.state == "LATE":
            found.append(timer)
    for key, alert in book.alerts.items():
        if key not in book.pulses:
            advice = "This clears by itself once the cause is gone."
            found.append(Subsystem(f"alert/{key}", "FAILED", 0, 0, 0, alert.at, None, alert.text, advice))
    order = (*BAD, "ok", "quiet")
    return sorted(found, key=lambda each: (order.index(each.state), each.name.startswith("gate/"), each.name))


def _subsystem(book: Book, name: str, pulse: Pulse, now: float) -> Subsystem:
    patience, advice = CARE.get(name) or CARE.get(name.partition("/")[0], _OTHERWISE)
    grace_s = LATE_AFTER_S if name in ("reconciler", "exits") else DESK_LATE_AFTER_S
    # An engine that was stopped with nothing open owes nobody a run, and nor does a market with no quotes.
    owed = bool(book.running or book.positions or book.intents) and not book.daily
    state: State
    if pulse.failures >= FAILURES or name in book.alerts:
        state, cause = "FAILED", pulse.error
    elif owed and pulse.due_by is not None and now > pulse.due_by + grace_s:
        state, cause = "LATE", f"was due at {exchange_time(pulse.due_by):%a %H:%M}"
        if now > (book.next_tick_at or now) + LATE_AFTER_S:
            advice = "The engine is not ticking, so nothing guards open positions. Start `trdrbot`."
    elif pulse.barren >= patience and pulse.offered:
        state, cause = "EMPTY", f"{pulse.barren} runs in a row had work and made nothing"
    else:
        state, advice = "ok" if pulse.offered or pulse.produced or pulse.error else "quiet", ""
        cause = (
            f"the last run failed: {pulse.error}" if pulse.error else "" if state == "ok" else "nothing to do"
        )
    return Subsystem(
        name,
        state,
        pulse.runs,
        pulse.offered,
        pulse.produced,
        pulse.last_run,
        pulse.last_output,
        cause,
        advice,
    )
