"""The track record of one journal: what the screen, the report, the MCP server and `scorecard` all draw."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import date
from typing import get_args

from msgspec import Struct
from msgspec.structs import astuple

from trdrbot.engine.book.state import Book, Venue
from trdrbot.engine.events.base import Event
from trdrbot.engine.events.scoring import PositionJudged, StandingNoted, ThesisResolved, ThesisVoided
from trdrbot.engine.events.ticks import DayEnded
from trdrbot.engine.scoring.equity import Day, EquityPoint, Returns, equity_curve
from trdrbot.engine.scoring.estimates import Estimate, share
from trdrbot.engine.scoring.forecasters import Forecaster, forecaster_of
from trdrbot.engine.scoring.ladder import Standing
from trdrbot.engine.scoring.outcomes import PnlSplit
from trdrbot.engine.scoring.regret import Regret, Threshold, regret_by_gate, threshold_of
from trdrbot.engine.scoring.skill import Edge, Scored, Skill, VolSkill, edge_of, skill_of, vol_skill_of
from trdrbot.engine.scoring.verdicts import Verdict
from trdrbot.engine.terms.sessions import day_of, last_session_by
from trdrbot.store.journal import Journal, Stored


class VerdictCell(Struct, frozen=True):
    """`pnl_usd` leaves out trades whose fills are unknown, which are all unscoreable."""

    n: int
    pnl_usd: float


class EvidencePoint(Struct, frozen=True, gc=False):
    day: date
    evidence: float
    earned: str


class Scorecard(Struct, frozen=True, kw_only=True):
    """Restatements are in no figure but `restated`, trust, the verdicts and the road not taken.

    `forecasters` has one line an author. `baselines` are "always up" and "always in range".
    `verdicts` always has all five; `split` sums the `split_n` trades that could be split.
    """

    venue: Venue
    at: float
    standing: Standing
    attribution: Estimate
    open: int
    restated: int
    voided: int
    skill: Skill
    forecasters: tuple[Forecaster, ...]
    sources: dict[str, Skill]
    models: dict[str, Skill]
    baselines: dict[str, Edge]
    vol: VolSkill
    verdicts: dict[Verdict, VerdictCell]
    split: PnlSplit
    split_n: int
    regret: tuple[Regret, ...]
    threshold: Threshold | None
    evidence: tuple[EvidencePoint, ...]
    equity: tuple[EquityPoint, ...]
    returns: Returns
    spend_usd: float


async def scorecard(journal: Journal, seq: int | None = None) -> Scorecard:
    """As of an event, or of the last one."""
    book = await journal.book(seq)

    async def read[E: Event](kind: type[E]) -> list[Stored[E]]:
        return [stored for stored in await journal.of_kind(kind) if stored.seq <= book.seq]

    resolved = [stored.event for stored in await read(ThesisResolved)]
    judged = [stored.event for stored in await read(PositionJudged)]
    notes = await read(StandingNoted)
    counted = [thesis for thesis in resolved if thesis.counts]
    authors = _grouped(counted, lambda author: author)
    restated = Counter(author for author, *_ in _closes(resolved) - _closes(counted))
    for author in (*restated, *(forecast.author for forecast in book.record.awaited())):
        authors.setdefault(author, [])
    standing, splits = book.standing(), [astuple(trade.split) for trade in judged if trade.split]
    equity, returns = equity_curve(_days(await read(DayEnded), notes, book))
    last_notes = {day_of(at): note for _, at, note in notes}
    return Scorecard(
        venue=book.venue,
        at=book.at,
        standing=standing,
        attribution=share(round((standing.attribution or 0) * standing.verdicts), standing.verdicts),
        open=len(book.theses),
        restated=len(resolved) - len(counted),
        voided=len(await read(ThesisVoided)),
        skill=skill_of([*rows for rows in authors.values()]),
        forecasters=tuple(
            forecaster_of(name, rows, book.record, standing, book.at, restated[name])
            for name, rows in sorted(authors.items())
        ),
        sources=_skills(counted, lambda author: author.partition("/")[0]),
        models=_skills(counted, _model_of),
        baselines={
            "always up": edge_of([Scored(t.up.q, t.up.q, t.up.held, t.expiry) for t in counted]),
            "always in range": edge_of(
                [Scored(t.in_range.q, t.in_range.q, t.in_range.held, t.expiry) for t in counted]
            ),
        },
        vol=vol_skill_of([(thesis.expiry, thesis.vols) for thesis in counted if thesis.vols]),
        verdicts={verdict: _cell(judged, verdict) for verdict in get_args(Verdict)},
        split=PnlSplit(*map(sum, zip(*splits, strict=True))),
        split_n=len(splits),
        regret=regret_by_gate((thesis.expiry, road) for thesis in resolved for road in thesis.roads),
        threshold=threshold_of([(t.p - t.q, t.taken) for t in counted if t.taken is not None]),
        evidence=tuple(EvidencePoint(day, note.evidence, note.earned) for day, note in last_notes.items()),
        equity=equity,
        returns=returns,
        spend_usd=book.desk.spend_usd,
    )


def _closes(theses: Sequence[ThesisResolved]) -> set[tuple[str, str, date]]:
    return {(thesis.author, thesis.underlying, thesis.expiry) for thesis in theses}


def _grouped(theses: Sequence[ThesisResolved], name_of: Callable[[str], str]) -> dict[str, list[Scored]]:
    groups = defaultdict(list)
    for thesis in theses:
        groups[name_of(thesis.author)].append(Scored(thesis.p, thesis.q, thesis.held, thesis.expiry))
    return groups


def _skills(theses: Sequence[ThesisResolved], name_of: Callable[[str], str]) -> dict[str, Skill]:
    return {name: skill_of(rows) for name, rows in sorted(_grouped(theses, name_of).items())}


def _cell(judged: Sequence[PositionJudged], verdict: Verdict) -> VerdictCell:
    amounts = [trade.pnl_usd or 0.0 for trade in judged if trade.verdict == verdict]
    return VerdictCell(len(amounts), sum(amounts, 0.0))


def _days(ends: Sequence[Stored[DayEnded]], notes: Sequence[Stored[StandingNoted]], book: Book) -> list[Day]:
    """A day's model spend is in the scorer's first note after its close. The last day's may have none yet."""
    times = [note.at for note in notes]
    spends = [*(note.event.spend_usd for note in notes), book.desk.spend_usd]
    days = []
    for _, _, end in ends:
        spend_usd = spends[bisect_left(times, last_session_by(end.day).closes)]
        days.append(Day(end.day, end.equity, end.pnl_usd, end.growth, end.benchmark, spend_usd))
    return days


def _model_of(author: str) -> str:
    """A client chooses its own name, so it never joins the line of a model that it is named after."""
    source, _, model = author.partition("/")
    return model if model and source != "mcp" else author
