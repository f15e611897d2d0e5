"""The lookout, which is code: it marks chart levels, says when one is touched, and gates nothing."""

from collections.abc import Mapping
from contextlib import suppress

from trdrbot.engine.book.desk import Observation
from trdrbot.engine.book.state import Book
from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.desk.library import A_WEEK
from trdrbot.engine.desk.office import Office
from trdrbot.engine.events.control import Ran
from trdrbot.engine.events.desk import LevelsMarked, Observed
from trdrbot.engine.terms.market import Bar
from trdrbot.engine.terms.sessions import HOUR_S, next_session

TOUCH_LASTS_S = 2 * HOUR_S
# The week's realised vol against the month's.
QUIET, TURBULENT = 0.5, 1.6

Bounds = tuple[float | None, float | None]


async def mark_levels(office: Office) -> None:
    ledger = office.ledger
    names = dict.fromkeys([*office.universe, *(each.underlying for each in ledger.book.positions.values())])
    until, levels, seen = next_session(ledger.now()).closes, {}, []
    for name in names:
        with suppress(BrokerError):
            bars, figures = await office.library.history(name)
            if bars:
                levels[name] = _levels(bars)
            if figures and not QUIET < (ratio := figures.week_vol / figures.vol) < TURBULENT:
                text = f"the week's moves are {ratio:.1f} times the month's"
                seen.append(Observation(name, "quiet" if ratio < 1 else "turbulent", text, until))
    for event in (LevelsMarked(levels), *map(Observed, seen), Ran("lookout", len(names), len(levels))):
        ledger.record(event)


def _levels(bars: list[Bar]) -> dict[str, float]:
    highs, lows = [bar.high or bar.close for bar in bars], [bar.low or bar.close for bar in bars]
    month = {"month's high": max(highs), "month's low": min(lows)}
    week = {"week's high": max(highs[-A_WEEK:]), "week's low": min(lows[-A_WEEK:])}
    return month | {name: level for name, level in week.items() if level not in month.values()}


def note_touches(office: Office, underlying: str, spot: float) -> None:
    for name, level in list(office.ledger.book.desk.levels.get(underlying, {}).items()):
        if spot >= level if name.endswith("high") else spot <= level:
            text = f"traded at the {name}, {level:.2f}"
            until = office.ledger.now() + TOUCH_LASTS_S
            office.ledger.record(Observed(Observation(underlying, "level", text, until), name))


def price_alerts(book: Book, spots: Mapping[str, float]) -> dict[str, Bounds]:
    """The nearest price each way that matters: a held name's untouched levels, and the edges of zones."""
    floors: dict[str, list[float]] = {}
    ceilings: dict[str, list[float]] = {}
    for position in book.positions.values():
        for name, level in book.desk.levels.get(position.underlying, {}).items():
            (ceilings if name.endswith("high") else floors).setdefault(position.underlying, []).append(level)
    for parked in book.desk.parked.values():
        zone, name = parked.proposal.zone, parked.proposal.underlying
        if zone and name in spots:
            if spots[name] > zone.high:
                floors.setdefault(name, []).append(zone.high)
            elif spots[name] < zone.low:
                ceilings.setdefault(name, []).append(zone.low)
    return {
        name: (max(floors.get(name, ()), default=None), min(ceilings.get(name, ()), default=None))
        for name in floors | ceilings
    }
