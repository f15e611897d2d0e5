"""Which forecasts may be scored at all."""

from datetime import date
from functools import lru_cache

from trdrbot.engine.terms.refusal import Refusal
from trdrbot.engine.terms.sessions import session_after

MIN_Q, MAX_Q = 0.05, 0.95
MIN_P, MAX_P = 0.01, 0.99


def clipped(p: float) -> float:
    return min(max(p, MIN_P), MAX_P)


def odds_refusal(q: float) -> Refusal | None:
    if MIN_Q <= q <= MAX_Q:
        return None
    limit = f"{MIN_Q:.0%} to {MAX_Q:.0%}"
    return Refusal("market odds", f"the market's odds of {q:.1%} are outside {limit}", f"{q:.1%}", limit)


@lru_cache(maxsize=4096)
def horizon_refusal(made: date, resolves: date) -> Refusal | None:
    earliest = session_after(session_after(made).day).day
    if resolves >= earliest:
        return None
    return Refusal("horizon", "the horizon is under two sessions", str(resolves), f"{earliest} or later")
