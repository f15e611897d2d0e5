"""What became of a thesis's underlying. Nothing is guessed: without the official close, it waits."""

import math
from datetime import date
from itertools import pairwise

from msgspec import Struct

from trdrbot.engine.broker.port import MarketData
from trdrbot.engine.scoring.outcomes import Vols
from trdrbot.engine.terms.market import Bar, CorporateAction
from trdrbot.engine.terms.sessions import day_of, last_session_by, years_to
from trdrbot.engine.terms.thesis import Thesis

# A delisted name never gets its close, and must not hold its stake for ever.
GIVE_UP_DAYS = 60
# How far back a broker lists corporate actions.
_ACTION_DAYS = 10
# Beyond this, adjusted and official closes differ by more than a dividend or a late correction.
_SPLIT_GAP = 0.15


class Horizon(Struct, frozen=True):
    """Either the official close, or why there will never be one to judge by."""

    close: float | None = None
    unscoreable: str = ""
    vols: Vols | None = None


def is_due(thesis: Thesis, now: float) -> bool:
    return now >= last_session_by(thesis.stated.expiry).closes


def upset_by(thesis: Thesis, actions: list[CorporateAction], today: date) -> Horizon | None:
    """After a split or a merger, the claim's levels no longer mean what they did."""
    stated = thesis.stated
    for action in actions:
        ours = action.underlying == stated.underlying and action.kind in ("split", "merger")
        if ours and day_of(thesis.at) < action.ex_date <= min(today, stated.expiry):
            return Horizon(unscoreable=f"a {action.kind} on {action.ex_date}")
    return None


class Closes:
    """One run's reads, each made once however many theses share it."""

    def __init__(self, data: MarketData, today: date) -> None:
        self._data, self._today = data, today
        self._official: dict[tuple[str, date], float | None] = {}

    async def horizon(self, thesis: Thesis) -> Horizon | None:
        """None means not known yet."""
        underlying, made = thesis.stated.underlying, day_of(thesis.at)
        last = last_session_by(thesis.stated.expiry).day
        if (close := await self._close(underlying, last)) is None:
            overdue = (self._today - last).days > GIVE_UP_DAYS
            return Horizon(unscoreable=f"no official close in {GIVE_UP_DAYS} days") if overdue else None
        # A split while the engine was stopped may have left the broker's list by now.
        long_ago = (self._today - made).days > _ACTION_DAYS
        bars = await self._data.bars(underlying, made) if long_ago or thesis.stated.vol else []
        bars = [bar for bar in bars if made <= bar.day <= last and bar.close > 0]
        # Bars are adjusted for splits after the horizon too, so put them back in the claim's units.
        scale = close / bars[-1].close if bars and bars[-1].day == last else 1.0
        if long_ago and bars:
            first = await self._close(underlying, bars[0].day)
            if first and abs(math.log(bars[0].close * scale / first)) > _SPLIT_GAP:
                return Horizon(unscoreable="a split before its horizon")
        return Horizon(close, vols=_vols(thesis, [bar for bar in bars if bar.day < last], scale, close))

    async def _close(self, underlying: str, day: date) -> float | None:
        if (underlying, day) not in self._official:
            close = await self._data.official_close(underlying, day)
            self._official[underlying, day] = close if close and 0 < close < math.inf else None
        return self._official[underlying, day]


def _vols(thesis: Thesis, before: list[Bar], scale: float, close: float) -> Vols | None:
    """Realised close to close from the registered spot, over calendar time as implied vol is."""
    if thesis.stated.vol is None or not before:
        return None
    path = [thesis.spot, *(bar.close * scale for bar in before), close]
    variance = sum(math.log(after / earlier) ** 2 for earlier, after in pairwise(path))
    realised = math.sqrt(variance / years_to(thesis.stated.expiry, thesis.at))
    return Vols(thesis.stated.vol, thesis.implied_vol, realised)
