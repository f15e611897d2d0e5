"""The limit price of each attempt. Prices are signed, so conceding is always going up."""

from math import ceil, floor

from trdrbot.engine.book.orders import Intent
from trdrbot.engine.book.positions import structure_of
from trdrbot.engine.book.state import Book
from trdrbot.engine.terms.market import Quote
from trdrbot.engine.terms.prices import mid_and_natural
from trdrbot.engine.terms.worth import worth_bounds

STEP_S = 10
# A step costs each order four requests, and the broker allows 200 a minute.
STEP_S_AN_ORDER = 2
ENTRY_STEPS = 4
# An exit reaches the bid and ask at this step, and concedes more after it.
EXIT_STEPS = 3
# However long it walks, an exit gives away no more than this share of its price, or this many cents.
MOST_CONCEDED = 0.25
LEAST_ROOM = 0.10
MOST_CONCEDED_ON_SHARES = 0.02


def step_s(book: Book) -> int:
    return max(STEP_S, STEP_S_AN_ORDER * len(book.intents))


def _cents_up(price: float) -> float:
    return ceil(price * 100 - 1e-6) / 100


def entry_limit(intent: Intent, quotes: list[Quote]) -> float:
    """From mid to the ticket's worst price, and never past it."""
    assert intent.ticket
    mid, worst = mid_and_natural(intent.legs, quotes)[0], intent.ticket.worst
    return min(worst, _cents_up(mid + (worst - mid) * intent.attempts / (ENTRY_STEPS - 1)))


def most_worth_paying(intent: Intent) -> float:
    """Closing for more than this loses more than holding to expiry ever could."""
    legs = structure_of(intent.legs)
    if len(intent.legs) == 1 and intent.legs[0].ratio < 0:
        return -0.01
    return worth_bounds(legs)[1] if legs else float("inf")


def exit_limit(intent: Intent, quotes: list[Quote], stale: bool) -> float:
    """From mid, through the bid and ask, and on. On `stale` quotes the market could be anywhere."""
    mid, natural = mid_and_natural(intent.legs, quotes)
    beyond = intent.steps + 1 - EXIT_STEPS
    if beyond <= 0:
        limit = mid + (natural - mid) * intent.steps / (EXIT_STEPS - 1)
    elif structure_of(intent.legs):
        room = max(LEAST_ROOM, MOST_CONCEDED * abs(natural))
        limit = natural + room * (beyond / 5 if stale else min(1, beyond / 5))
    else:
        limit = natural + MOST_CONCEDED_ON_SHARES * abs(natural) * min(1, beyond / 10)
    ceiling = most_worth_paying(intent)
    return _cents_up(limit) if _cents_up(limit) <= ceiling else floor(ceiling * 100 + 1e-6) / 100
