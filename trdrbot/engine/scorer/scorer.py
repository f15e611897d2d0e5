"""The scorer's run: read what is due, then record all that it settles in one batch."""

from datetime import date

from trdrbot.engine.book.decisions import Road
from trdrbot.engine.book.inbox import Entry
from trdrbot.engine.book.positions import Position
from trdrbot.engine.broker.port import BrokerError, MarketData
from trdrbot.engine.events.base import Event
from trdrbot.engine.events.control import Ran
from trdrbot.engine.events.scoring import PositionJudged, StandingNoted, ThesisResolved, ThesisVoided
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.pricing.payoff import payoff
from trdrbot.engine.scorer.horizon import Closes, Horizon, is_due, upset_by
from trdrbot.engine.scorer.split import split_pnl
from trdrbot.engine.scoring.outcomes import Baseline, RoadEnd
from trdrbot.engine.scoring.verdicts import verdict_of
from trdrbot.engine.terms.sessions import day_of, session_after
from trdrbot.engine.terms.text import one_line
from trdrbot.engine.terms.thesis import Thesis

_TRADED = ("ticketed", "held", "superseded", "closed")


class Scorer:
    def __init__(self, ledger: Ledger, data: MarketData) -> None:
        self._ledger, self._data = ledger, data
        self._looked_on: date | None = None
        self._noted_on: date | None = None

    async def run(self) -> None:
        """Call it as often as you like: with nothing due it reads and records only once a day."""
        ledger, book = self._ledger, self._ledger.book
        now = ledger.now()
        today = day_of(now)
        theses = {id: entry.thesis for id, entry in book.theses.items()}
        theses |= {closed.thesis.id: closed.thesis for closed in book.closed.values() if closed.thesis}
        due = {id for id, thesis in theses.items() if is_due(thesis, now)}
        if not due and self._looked_on == today:
            return
        horizons, error = await self._horizons(theses, due, today)
        was = book.standing().earned
        settled = self._settle(horizons)
        if settled or self._noted_on != today:
            standing, self._noted_on = book.standing(), today
            ledger.record(StandingNoted(standing.evidence, standing.earned, was, book.desk.spend_usd))
        waiting = [theses[id].stated for id in due - horizons.keys()]
        # A close takes a while to be published, so only one still missing the next day is a fault.
        late = sorted({f"{each.underlying} on {each.expiry}" for each in waiting if each.expiry < today})
        error = error or (f"waiting for the official close of {', '.join(late)}" if late else "")
        offered = settled + len(waiting)
        ledger.record(Ran("scorer", offered, settled, one_line(error), session_after(today).closes))

    async def _horizons(
        self, theses: dict[int, Thesis], due: set[int], today: date
    ) -> tuple[dict[int, Horizon], str]:
        """The horizons that are known, by thesis, and the last failed read."""
        underlyings = sorted({thesis.stated.underlying for thesis in theses.values()})
        try:
            actions = await self._data.corporate_actions(underlyings) if underlyings else []
        except BrokerError as failure:
            return {}, f"cannot rule out a split or merger: {failure}"
        self._looked_on = today
        closes, horizons, error = Closes(self._data, today), {}, ""
        for id, thesis in theses.items():
            try:
                horizon = upset_by(thesis, actions, today)
                horizon = horizon or (await closes.horizon(thesis) if id in due else None)
            except BrokerError as failure:
                error = f"cannot read the close of {thesis.stated.underlying}: {failure}"
                continue
            if horizon:
                horizons[id] = horizon
        return horizons, error

    def _settle(self, horizons: dict[int, Horizon]) -> int:
        """Reads the book afresh and never awaits, so that overlapping runs still score each thing once."""
        book = self._ledger.book
        events: list[Event] = [
            _resolution(entry, horizons[id], book.limits.fee_usd)
            for id, entry in sorted(book.theses.items())
            if id in horizons
        ]
        events += [
            _judgement(position, position.thesis, horizons[position.thesis.id])
            for position in book.closed.values()
            if position.thesis and position.thesis.id in horizons
        ]
        for event in events:
            self._ledger.record(event)
        return len(events)


def _resolution(entry: Entry, horizon: Horizon, fee_usd: float) -> Event:
    thesis, stated, close = entry.thesis, entry.thesis.stated, horizon.close
    if close is None:
        return ThesisVoided(thesis.id, horizon.unscoreable)
    band, band_odds = thesis.market_range
    traded = entry.status in _TRADED
    return ThesisResolved(
        thesis=thesis.id,
        author=stated.author,
        underlying=stated.underlying,
        expiry=stated.expiry,
        p=stated.probability,
        q=thesis.market_probability,
        close=close,
        held=stated.claim.holds(close),
        up=Baseline(thesis.market_up, close > thesis.spot),
        in_range=Baseline(band_odds, band.holds(close)),
        counts=thesis.restates is None,
        taken=True if traded else {"refused": True, "declined": False}.get(entry.status),
        vols=horizon.vols,
        # A refusal that a later decision overturned cost nothing.
        roads=tuple(_road_end(road, close, fee_usd) for road in entry.roads if not (traded and road.best)),
    )


def _road_end(road: Road, close: float, fee_usd: float) -> RoadEnd:
    """Bought at bid and ask and held to expiry: at its size, or as one lot if it never had one."""
    lots, contracts = road.lots or 1, sum(abs(leg.ratio) for leg in road.legs)
    lot_usd = float(payoff(road.legs, road.net_debit_usd, close)) - contracts * fee_usd
    return RoadEnd(road.gate, road.best, lots, round(lots * lot_usd, 2))


def _judgement(position: Position, thesis: Thesis, horizon: Horizon) -> PositionJudged:
    stated = thesis.stated
    close = None if position.adjusted_on or position.suspended else horizon.close
    pnl_usd = position.cash_usd if position.pnl_known else None
    verdict = verdict_of(None if close is None else stated.claim.holds(close), pnl_usd)
    split = None if close is None or pnl_usd is None else split_pnl(position, close, thesis.implied_vol)
    return PositionJudged(position.id, thesis.id, stated.author, stated.underlying, verdict, pnl_usd, split)
