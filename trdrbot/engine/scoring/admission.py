"""Which forecasts may be scored at all."""

from datetime import date
from functools import lru_cache

from trdrbot.engine.terms.refusal import Refusal
from trdrbot.engine.terms.sessions import session_after
from trdrbot.engine.terms.thesis import MAX_Q, MIN_Q, MIN_SESSIONS


def odds_refusal(q: float) -> Refusal | None:
    if MIN_Q <= q <= MAX_Q:
        return None
    limit = f"{MIN_Q:.0%} to {MAX_Q:.0%}"
    return Refusal("market odds", f"the market's odds of {q:.1%} are outside {limit}", f"{q:.1%}", limit)


@lru_cache(maxsize=4096)
def horizon_refusal(made: date, resolves: date) -> Refusal | None:
    earliest = made
    for _ in range(MIN_SESSIONS):
        earliest = session_after(earliest).day
    if resolves >= earliest:
        return None
    reason = f"the horizon is under {MIN_SESSIONS} sessions"
    return Refusal("horizon", reason, str(resolves), f"{earliest} or later")
