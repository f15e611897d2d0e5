"""The exchange's calendar. Times are UTC epoch seconds; dates are New York's."""

from datetime import date, datetime, time, timedelta
from functools import lru_cache
from math import floor
from zoneinfo import ZoneInfo

from msgspec import Struct
lazy import holidays  # 50 ms that commands which only read a journal need not pay

NEW_YORK = ZoneInfo("America/New_York")
MINUTE_S = 60
HOUR_S = 3600
DAY_S = 86_400
YEAR_S = 365 * DAY_S
ONE_DAY = timedelta(days=1)


class Session(Struct, frozen=True):
    day: date
    opens: float
    closes: float


def exchange_time(at: float) -> datetime:
    return datetime.fromtimestamp(at, NEW_YORK)


def moment(day: date, hour: int = 0, minute: int = 0) -> float:
    return datetime.combine(day, time(hour, minute), NEW_YORK).timestamp()


def day_of(at: float) -> date:
    return _day_of_hour(floor(at) // HOUR_S)


@lru_cache(maxsize=4096)
def _day_of_hour(hour: int) -> date:
    return exchange_time(hour * HOUR_S).date()


@lru_cache(maxsize=128)
def _closures(year: int) -> tuple[frozenset[date], frozenset[date]]:
    closed, half = (
        frozenset(holidays.financial_holidays("XNYS", years=year, categories=(kind,)))
        for kind in ("public", "half_day")
    )
    return closed, half


@lru_cache(maxsize=8192)
def session_on(day: date) -> Session | None:
    closed, half = _closures(day.year)
    if day.weekday() >= 5 or day in closed:
        return None
    return Session(day, moment(day, 9, 30), moment(day, 13 if day in half else 16))


def open_session(at: float) -> Session | None:
    """The session trading at this moment, if any."""
    session = session_on(day_of(at))
    return session if session and session.opens <= at < session.closes else None


def session_after(day: date) -> Session:
    while not (session := session_on(day := day + ONE_DAY)):
        pass
    return session


def session_before(day: date) -> Session:
    while not (session := session_on(day := day - ONE_DAY)):
        pass
    return session


def next_session(at: float) -> Session:
    """The session trading now, or else the next to open."""
    session = session_on(day_of(at))
    return session if session and at < session.closes else session_after(day_of(at))


def last_session_by(day: date) -> Session:
    """That day's session, or the one before when it is a weekend or holiday."""
    return session_on(day) or session_before(day)


def sessions_between(start: date, end: date) -> int:
    """Sessions after `start`, up to and including `end`."""
    return sum(session_on(start + ONE_DAY * n) is not None for n in range(1, (end - start).days + 1))


def years_to(expiry: date, at: float) -> float:
    """Calendar years to the expiry's close, floored at a minute so that expiry day still prices."""
    return max(last_session_by(expiry).closes - at, MINUTE_S) / YEAR_S
