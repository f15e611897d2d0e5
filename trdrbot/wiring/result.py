"""What a backtest came to."""

from collections import Counter
from datetime import date
from typing import cast

from trdrbot.engine.book.state import Book
from trdrbot.engine.desk.models.endpoint import knowledge_cutoff
from trdrbot.engine.events.desk import ProposalDropped
from trdrbot.engine.scorer.horizon import is_due
from trdrbot.engine.terms.sessions import Session, sessions_between
from trdrbot.engine.timetable import Timetable
from trdrbot.reports.conditions import Conditions, exit_checks
from trdrbot.store.journal import Journal
from trdrbot.store.scorecard import scorecard
from trdrbot.wiring.plan import Recipe
lazy from trdrbot.engine.broker.recorded import RecordedMarket

_COUNTED = ("decisions", "traded", "declined", "refused", "failed", "opened", "closed", "orders")


class Result(Conditions, frozen=True, kw_only=True):
    """`gain`, `buy_and_hold` and `max_drawdown` are fractions. `equity_end` has open positions at mid.

    `dropped` counts the ideas that never became theses, and `dropped_for` gives their commonest reason.
    """

    journal: str
    first_day: date
    last_day: date
    ticks: int
    ticks_per_second: float
    resumed: bool
    dropped: int
    dropped_for: str | None
    decisions: int
    traded: int
    declined: int
    refused: int
    failed: int
    opened: int
    closed: int
    still_open: int
    orders: int
    equity_start: float
    equity_end: float | None
    gain: float | None
    buy_and_hold: float | None
    max_drawdown: float | None
    resolved: int
    verdicts: dict[str, int]
    evidence: float
    tier: str
    peak_tier: str
    model_spend_usd: float


async def result_of(
    journal: Journal,
    book: Book,
    recipe: Recipe,
    market: Timetable,
    sessions: list[Session],
    *,
    ticks_per_second: float,
    resumed: bool,
) -> Result:
    card = await scorecard(journal)
    recorded = cast("RecordedMarket", market) if recipe.data else None
    first_day, last_day = sessions[0].day, sessions[-1].day
    hindsight = {model: knowledge_cutoff(model) for model in book.desk.hindsight}
    dropped = Counter(stored.event.reason for stored in await journal.of_kind(ProposalDropped))
    return Result(
        journal=str(journal.path),
        first_day=first_day,
        last_day=last_day,
        ticks=book.ticks,
        ticks_per_second=round(ticks_per_second, 1),
        resumed=resumed,
        dropped=dropped.total(),
        dropped_for=max(dropped, key=dropped.__getitem__, default=None),
        still_open=len(book.positions),
        equity_start=recipe.cash,
        equity_end=round(book.account.equity, 2) if book.account else None,
        gain=book.account.equity / recipe.cash - 1 if book.account else None,
        buy_and_hold=card.returns.buy_and_hold,
        max_drawdown=card.returns.max_drawdown,
        resolved=card.standing.resolved,
        verdicts={name: cell.n for name, cell in card.verdicts.items()},
        evidence=card.standing.evidence,
        tier=card.standing.tier,
        peak_tier=card.standing.peak_tier,
        model_spend_usd=card.spend_usd,
        edge=None if recorded else recipe.edge,
        sessions=len(sessions),
        sessions_missing=sessions_between(first_day, last_day) + 1 - len(sessions),
        exit_checks=await exit_checks(journal),
        closes_from=recorded.closes_from if recorded else "generated",
        skipped=recorded.skipped if recorded else {},
        unresolved=card.open,
        overdue=sum(is_due(entry.thesis, book.at) for entry in book.theses.values()),
        voided=card.voided,
        predates_cutoff=any(hindsight.values()) or (None if hindsight else False),
        hindsight=hindsight,
        **{name: book.counts.get(name, 0) for name in _COUNTED},
    )
