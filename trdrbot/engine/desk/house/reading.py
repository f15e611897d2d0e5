"""How the house reads: a headline by counting words, and a name by its realised vol."""

import math
import re
from collections.abc import Iterable

from trdrbot.engine.desk.briefs import Horizon, Stock
from trdrbot.engine.desk.library import A_WEEK, NEAR_SESSIONS, SESSIONS_A_YEAR
from trdrbot.engine.terms.market import Headline
from trdrbot.engine.terms.thesis import Proposal

# News fades, and a stake is locked until its horizon, so longer claims earn a record far more slowly.
SHORTEST = 4
# Only to place an invalidation, for a name with no history yet.
ASSUMED_VOL = 0.25

_GOOD = re.compile(
    r"\b(beats?|tops|rais(es|ed)|lifts|boosts|wins?|won|upgrade[sd]?|approv(al|es|ed)|surg(e|es|ed)|soars?"
    r"|jumps?|strong(er)?|record|exceeds|outperforms?|accelerates|rebounds?|breakthrough)\b"
)
_BAD = re.compile(
    r"\b(miss(es|ed)?|cuts?|lowers|slashes|los(es|s|ses)|lost|downgrade[sd]?|recalls?|slump(s|ed)?|plunges?"
    r"|weak(er)?|warn(s|ing)|probe|lawsuit|fraud|bankruptcy|halts|delays|disappoints|layoffs)\b"
)


def tone(headline: Headline) -> int:
    """1 for good news, -1 for bad, 0 for neither. A cut outweighs the good thing that was cut."""
    text = headline.text.lower()
    balance = len(_GOOD.findall(text)) - 1.5 * len(_BAD.findall(text))
    return (balance > 0) - (balance < 0)


def telling(headlines: Iterable[Headline], underlying: str) -> list[Headline]:
    return [each for each in headlines if underlying in each.symbols and tone(each)]


def against(stated: Proposal, headlines: Iterable[Headline]) -> Headline | None:
    """The latest telling headline, if it leans the other way from a one-sided claim."""
    side, news = {"above": 1, "below": -1}.get(stated.claim.kind, 0), telling(headlines, stated.underlying)
    return news[-1] if news and tone(news[-1]) == -side else None


def free_horizon(stock: Stock) -> Horizon | None:
    """The nearest unclaimed close about a week out. Where none is listed there, the nearest to a week."""
    usual = [each for each in stock.horizons if SHORTEST <= each.sessions <= NEAR_SESSIONS]
    choices = usual or sorted(stock.horizons, key=lambda each: abs(each.sessions - A_WEEK))[:1]
    return next((each for each in choices if not each.claimed), None)


def deviation(stock: Stock, sessions: int) -> float:
    """One standard deviation of the price over that many sessions, in dollars."""
    vol = stock.figures.vol if stock.figures else ASSUMED_VOL
    return stock.spot * min(vol * math.sqrt(sessions / SESSIONS_A_YEAR), 0.25)
