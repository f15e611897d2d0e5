"""When to tick."""

from typing import Protocol

from trdrbot.engine.terms.sessions import MINUTE_S, next_session

TICK_S = 60
CLOSED_TICK_S = 15 * MINUTE_S
# Free market data runs fifteen minutes late, so the official close is not known sooner.
WRAP_UP_AFTER_S = 20 * MINUTE_S


class Timetable(Protocol):
    @property
    def daily(self) -> bool: ...

    def next_tick(self, after: float) -> float | None: ...


class ExchangeHours:
    """A real account's timetable: each minute of a session, and now and then between sessions."""

    daily = False

    def next_tick(self, after: float) -> float:
        opens = next_session(after).opens
        every = TICK_S if opens <= after else CLOSED_TICK_S
        return (after // every + 1) * every
