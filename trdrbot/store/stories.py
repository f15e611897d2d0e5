"""A decision's whole story, gathered from the journal: what it saw, what it said, and what happened next."""

from msgspec import Struct

from trdrbot.engine.book.decisions import Decision, Outcome
from trdrbot.engine.book.state import Line
from trdrbot.engine.events.base import Event
from trdrbot.engine.events.deciding import Decided, Weighed
from trdrbot.engine.events.desk import Consulted, ThesisRegistered
from trdrbot.engine.events.orders import OrderFilled, OrderMoved, OrderSent
from trdrbot.engine.events.positions import (
    ExitFired,
    HoldingChanged,
    PositionAdopted,
    PositionClosed,
    RulesChanged,
)
from trdrbot.engine.events.scoring import PositionJudged, ThesisResolved, ThesisVoided
from trdrbot.engine.events.ticks import Ticked
from trdrbot.engine.terms.prices import net_price
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.thesis import Thesis
from trdrbot.store.journal import Journal, Stored

_AFTERWARDS = (
    OrderSent, OrderFilled, OrderMoved, ExitFired, RulesChanged, HoldingChanged, PositionClosed, PositionJudged,
)  # fmt: skip
PATH_POINTS = 200


class Story(Struct, frozen=True):
    """`seq` is the decision's place in the journal. A failed decision has nothing `weighed`.

    `later_spot` is the underlying's latest known price while the thesis is still open, with its time.
    """

    seq: int
    decision: Decision
    thesis: Thesis
    weighed: Weighed | None
    consulted: Consulted | None
    afterwards: list[Line]
    resolved: ThesisResolved | None
    judged: PositionJudged | None
    later_spot: tuple[float, float] | None


def said_no(decision: Decision) -> str:
    """Who is answerable for the outcome."""
    if decision.outcome == "refused" and decision.refusal:
        return f"the {decision.refusal.gate} gate (code)"
    return decision.by + (" (rule-based)" if decision.by.endswith("/rules") else "")


async def decision_ids(journal: Journal, until_seq: int | None = None) -> list[int]:
    found = await journal.rows(
        "SELECT DISTINCT ref FROM events WHERE kind = 'Decided' AND ref IS NOT NULL AND seq <= ? ORDER BY ref",
        until_seq or await journal.last_seq(),
    )
    return [number for (number,) in found]


async def decisions(
    journal: Journal, outcome: Outcome | None = None, last: int | None = None
) -> list[Decision]:
    """Oldest first, each as it finally stood."""
    numbers = await decision_ids(journal)
    first = numbers[-last:][0] if numbers and last and not outcome else 0
    found = await journal.select("kind = 'Decided' AND ref >= ? ORDER BY ref, seq", first)
    final = {s.event.decision.id: s.event.decision for s in found if isinstance(s.event, Decided)}
    return [decision for decision in final.values() if outcome in (None, decision.outcome)][-(last or 0) :]


async def why(journal: Journal, number: int, until_seq: int | None = None) -> Story:
    """With `until_seq`, only what was known at that point of a replay."""
    until = until_seq or await journal.last_seq()

    async def known(ref: int | None, *kinds: type[Event]) -> list[Stored[Event]]:
        found = await journal.of_kind(*kinds, ref=ref) if ref and 0 < ref < 2**63 else []
        return [stored for stored in found if stored.seq <= until]

    def latest[E: Event](kind: type[E]) -> E | None:
        return next((stored.event for stored in reversed(told) if isinstance(stored.event, kind)), None)

    told = await known(number, Decided, Weighed, *_AFTERWARDS)
    if not (decided := latest(Decided)):
        raise BadInput(f"there is no decision #{number} in {journal.path}")
    decision = decided.decision
    told += await known(decision.thesis, ThesisRegistered, ThesisResolved, ThesisVoided)
    told += await known(decision.consultation, Consulted)
    registered, resolved = latest(ThesisRegistered), latest(ThesisResolved)
    assert registered
    return Story(
        seq=next(stored.seq for stored in told if isinstance(stored.event, Decided)),
        decision=decision,
        thesis=registered.thesis,
        weighed=latest(Weighed),
        consulted=latest(Consulted),
        afterwards=[line for stored in sorted(told) if (line := _line(stored.at, stored.event))],
        resolved=resolved,
        judged=latest(PositionJudged),
        later_spot=None if resolved else await _later_spot(journal, decision, until),
    )


async def _later_spot(journal: Journal, decision: Decision, until: int) -> tuple[float, float] | None:
    book, name = await journal.book(until), decision.underlying
    if decision.thesis not in book.theses:
        return None
    seen = [(p.mark.spot.at, p.mark.spot.price) for p in book.positions.values() if p.underlying == name]
    seen += [(e.thesis.at, e.thesis.spot) for e in book.theses.values() if e.thesis.stated.underlying == name]
    seen += await _briefed_spot(journal, name, decision.consultation or 0, book.desk.last_consultation)
    return max((each for each in seen if each[0] > decision.at), default=None)


async def _briefed_spot(journal: Journal, name: str, after: int, last: int) -> list[tuple[float, float]]:
    """Ticks store only what is held, but a source's brief states the spot of each name that it shows.

    Outside text in a brief is kept to one line, so it cannot pass for a name's heading.
    """
    lead = f"\n## {name}\nSpot "
    found = await journal.rows(
        """SELECT at, json_extract(CAST(body AS TEXT), '$.brief') AS brief FROM events
        WHERE kind = 'Consulted' AND ref > ? AND ref <= ? AND instr(brief, ?) ORDER BY ref DESC LIMIT 1""",
        after,
        last,
        lead,
    )
    return [(at, float(brief.partition(lead)[2].partition(",")[0])) for at, brief in found]


def _line(at: float, event: Event) -> Line | None:
    match event:
        case OrderSent(request=request):
            verb = "open" if request.opening else "close"
            return Line(at, "order", f"{verb} {request.quantity} at {net_price(request.limit)}")
        case OrderFilled():
            return Line(at, "fill", f"{event.filled} filled at {net_price(event.price)}")
        case OrderMoved(state="rejected"):
            return Line(at, "order", f"rejected: {event.reason}")
        case ExitFired():
            return Line(at, "exit", f"{event.reason}: {event.note}" if event.reason else event.note)
        case RulesChanged():
            return Line(at, "rules", f"set by {event.by}: {event.rules}")
        case HoldingChanged():
            return Line(at, "reconcile", f"{event.quantity:+d} {event.symbol} {event.cause}")
        case PositionClosed():
            return Line(
                at, "closed", "at an unknown price" if event.pnl_usd is None else f"{event.pnl_usd:+,.0f}"
            )
        case ThesisResolved():
            return Line(
                at, "horizon", f"closed at {event.close:,.2f}: the view {'held' if event.held else 'failed'}"
            )
        case ThesisVoided():
            return Line(at, "horizon", f"unscoreable: {event.reason}")
        case PositionJudged():
            return Line(at, "verdict", event.verdict)
    return None


async def price_path(
    journal: Journal, position: int, until_seq: int | None = None
) -> list[tuple[float, float, float]]:
    """Time, spot and the structure's mid over a position's life, thinned to a plot's worth of points."""
    life = await journal.of_kind(OrderFilled, PositionAdopted, PositionClosed, ref=position)
    if not life:
        return []
    first, last = life[0].seq, until_seq or await journal.last_seq()
    if isinstance(life[-1].event, PositionClosed):
        last = min(last, life[-1].seq)
    stride = max(1, (last - first) // PATH_POINTS)
    ticks = await journal.select(
        """seq IN (
            WITH RECURSIVE stops(n) AS (SELECT ?1 UNION ALL SELECT n + ?3 FROM stops WHERE n < ?2)
            SELECT (SELECT seq FROM events WHERE seq <= min(n, ?2) AND +kind = 'Ticked' ORDER BY seq DESC LIMIT 1)
            FROM stops
        ) ORDER BY seq""",
        first,
        last,
        stride,
    )
    marks = ((s.at, mark) for s in ticks if isinstance(s.event, Ticked) for mark in s.event.marks)
    return [(at, mark.spot.price, mark.mid) for at, mark in marks if mark.position == position]
