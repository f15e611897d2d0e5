"""The two lines at the top of every screen: whose money, whether it is guarded, and how much is at risk."""

from collections.abc import Callable
from dataclasses import dataclass

from rich.style import Style

from trdrbot.engine.book.state import Venue
from trdrbot.engine.terms.sessions import HOUR_S, MINUTE_S, day_of, open_session
from trdrbot.engine.terms.tiers import TIERS
from trdrbot.widgets.figures import UNKNOWN, clock, count, gain, number, span, stamp, thousands
from trdrbot.widgets.ink import (
    ACCENT,
    ALARM,
    BAD,
    BOLD,
    FACT,
    GOOD,
    MODEL,
    MUTED,
    WARN,
    Part,
    Styled,
    line,
    what_fits,
)
from trdrbot.widgets.scene import Scene
from trdrbot.widgets.sheet import Sheet

_VENUES = {"practice": FACT, "backtest": FACT, "paper": WARN, "live": BAD}
_Ranked = list[tuple[int, Part]]


@dataclass(frozen=True)
class Status:
    """`live` is None on a journal alone; `past` is the moment that a replay shows; `doing` is the engine's own word.

    `edge` is the strength of a generated market's planted signal, where it is known.
    """

    venue: Venue
    now: float
    live: Scene | None
    past: Scene | None = None
    doing: str = ""
    starting: bool = False
    speed: float | None = None
    deciding: bool = False
    edge: float | None = None


def badge(word: str, style: Style) -> tuple[str, Style]:
    return f" {word.upper()} ", style + Style(bold=True, reverse=True)


def venue_badge(venue: Venue) -> tuple[str, Style]:
    return badge(venue, _VENUES[venue])


class StatusBar(Sheet):
    DEFAULT_CSS = "StatusBar { height: 2; dock: top; }"

    def __init__(self, status: Callable[[], Status]) -> None:
        super().__init__()
        self._status = status

    def lines(self, width: int, height: int) -> list[Styled]:
        status, gap = self._status(), "   " if width >= 130 else "  "
        live, past = status.live, status.past
        warnings = _warnings(live) if live else []
        parts: _Ranked = [(0, venue_badge(status.venue))]
        if past:
            parts += [
                (0, badge("replay", MODEL)),
                (0, (f"{stamp(past.now)} ET", BOLD)),
                (3, ("read-only", MUTED)),
            ]
            parts += [(1, line(("live: ", MUTED), _state(status, live)))] if live else []
        elif live:
            brief = width < 100 and any(line(part).cell_length for _, part in warnings)
            parts += [(0, _state(status, live)), *(_clockwork(status, live, brief) if live.book.seq else ())]
        parts += warnings
        scene = past or live
        account = _account(scene, width) if scene and scene.book.seq else []
        if scene and scene.book.seq:
            account.append((3, (_market(status, scene, width), FACT)))
        return [what_fits(parts, width, gap), line(" ", what_fits(account, width - 1, gap))]


def _market(status: Status, scene: Scene, width: int) -> str:
    """Beside the profits, since a generated market's are planted."""
    if scene.book.feed == "recorded":
        return f"{day_of(scene.now).year} quotes"
    if scene.book.feed != "practice":
        return ""
    if status.edge is None:
        return "made-up market"
    return "planted edge" if status.edge and width < 100 else f"planted edge {status.edge:g}"


def _state(status: Status, scene: Scene) -> Part:
    book = scene.book
    if status.starting:
        return "STARTING", ACCENT + BOLD
    if not book.running:
        return "STOPPED", ALARM
    if book.halted or book.paused:
        return "HALTED" if book.halted else "PAUSED", WARN + BOLD
    if book.cool_off_until > scene.now:
        return f"COOL-OFF to {clock(book.cool_off_until)}", WARN + BOLD
    return "ADVISORY" if book.advisory else "RUNNING", GOOD + BOLD


def _clockwork(status: Status, scene: Scene, brief: bool) -> _Ranked:
    book, now = scene.book, status.now
    session, age_s = open_session(now), max(0.0, now - book.ticked_at)
    late = any(each.name == "exits" for each in scene.unwell)
    if book.simulated:
        checked = clock(book.ticked_at)
    else:
        # In steps, since a line redrawn every second would be most of what an idle console sends.
        checked = f"<{age_s // 5 * 5 + 5:.0f}s ago" if age_s < 1.5 * MINUTE_S else f"{span(age_s)} ago"
    wait_s = book.desk.next_cycle_at - now
    return [
        (2, f"{clock(now) if brief else stamp(now)} ET"),
        (6, (f"closes in {_exactly(session.closes - now)}", MUTED)) if session else (3, ("closed", WARN)),
        (1, (f"exits checked {checked if book.ticks else 'never'}", ALARM if late else MUTED)),
        (3, (f"{status.speed:,.0f}×" if status.speed else "", ACCENT)),
        (4, ("deciding" if status.deciding else f"decide in {span(wait_s)}" if wait_s > 0 else "", MUTED)),
        (5, (f"deadline {book.limits.deadline:%d %b}" if book.limits.deadline else "", WARN)),
    ]


def _exactly(seconds: float) -> str:
    hours, rest = divmod(seconds, HOUR_S)
    return f"{hours:.0f}h{rest // MINUTE_S:02.0f}m" if hours else span(rest)


def _warnings(scene: Scene) -> _Ranked:
    book = scene.book
    unwell = sum(each.name.removeprefix("alert/") not in book.alerts for each in scene.unwell)
    held = sum(ticket.held_for == "operator" for ticket in book.tickets.values())
    return [
        (0, (f"! {count(len(book.alerts), 'alert')}" if book.alerts else "", ALARM)),
        (0, (f"! {unwell} unwell" if unwell else "", WARN + BOLD)),
        (1, (f"{held} to approve" if held else "", WARN + BOLD)),
        (2, ("broker differs" if book.mismatch else "", WARN)),
    ]


def _account(scene: Scene, width: int) -> _Ranked:
    book, greeks, standing = scene.book, scene.book_greeks, scene.book.standing()
    equity, performance = book.account.equity if book.account else None, book.performance
    cap = None if equity is None else equity * TIERS[standing.tier].book_cap
    held = book.positions.values()
    open_usd = sum(each.pnl_usd for each in held) if all(each.pnl_known for each in held) else None

    def figure(rank: int, name: str, value: Part) -> tuple[int, Part]:
        return rank, line((f"{name} ", MUTED), value)

    return [
        figure(
            0,
            "Eq",
            (number(equity) + UNKNOWN * bool(book.doubt and book.account), WARN if book.doubt else BOLD),
        ),
        figure(0, "day", gain(performance.day_pnl_usd)),
        figure(4, "open", gain(open_usd)),
        figure(0, "risk", f"{number(book.risk_usd())}/{number(cap)}"),
        figure(1, "Δ$", thousands(greeks.delta_usd if greeks else None)),
        figure(2, "theta" if width >= 130 else "Θ", number(greeks.theta if greeks else None, "+,.0f")),
        figure(2, "vega", number(greeks.vega if greeks else None, "+,.0f")),
        figure(5, "tier", f"{standing.tier} (n={standing.resolved})"),
        figure(6, "evidence", f"{standing.evidence:.2f}"),
        figure(7, "drawdown", f"{performance.drawdown:.1%}"),
        figure(8, "models today", f"${book.desk.spend_today_usd:.2f}"),
    ]
