"""From a proposal to a thesis: check it, attach the market's odds, and see what it repeats."""

import math
from collections.abc import Collection
from datetime import date

from msgspec import structs

from trdrbot.engine.book.inbox import Entry
from trdrbot.engine.book.state import Book
from trdrbot.engine.desk.library import sessions_to
from trdrbot.engine.desk.odds import Priced
from trdrbot.engine.events.desk import ThesisRegistered
from trdrbot.engine.pricing.centring import odds_to_beat
from trdrbot.engine.pricing.distribution import NEGLIGIBLE, unquoted
from trdrbot.engine.pricing.mixture import Distribution
from trdrbot.engine.terms.contracts import TICKER
from trdrbot.engine.terms.prices import MAX_PRICE
from trdrbot.engine.terms.sessions import day_of
from trdrbot.engine.terms.thesis import (
    MAX_DRIFT,
    MAX_Q,
    MAX_VOL,
    MIN_Q,
    MIN_SESSIONS,
    MIN_VOL,
    Claim,
    Invalidation,
    Proposal,
    Thesis,
    clipped,
)

MAX_OPEN = 1000
MAX_HORIZON_DAYS = 370


def flaw(stated: Proposal, today: date, blocklist: Collection[str]) -> str | None:
    """What is wrong with it that needs no quotes to see."""
    claim, wrong, zone = stated.claim, stated.invalidation, stated.zone
    prices = (claim.level, claim.upper, wrong.below, wrong.above, *(structs.astuple(zone) if zone else ()))
    if not TICKER.fullmatch(stated.underlying):
        return "the underlying is not a ticker"
    if stated.underlying in blocklist:
        return f"{stated.underlying} is on the blocklist"
    if not stated.reason or not stated.author:
        return "a thesis needs a reason and an author"
    if not 0 <= stated.probability <= 1:
        return "the probability must be from 0% to 100%"
    if not all(price is None or 0 < price < MAX_PRICE for price in prices):
        return "every level must be a price above zero"
    if (claim.upper is None) != (claim.kind in ("above", "below")):
        return "above and below take one level; between and outside take two"
    if claim.upper is not None and claim.upper <= claim.level:
        return "the range has no width"
    if not abs(stated.drift or 0) < MAX_DRIFT or not (stated.vol is None or MIN_VOL <= stated.vol <= MAX_VOL):
        return f"drift must be within ±{MAX_DRIFT:.0%}, and vol from {MIN_VOL:.0%} to {MAX_VOL:.0%}"
    if (stated.expiry - today).days > MAX_HORIZON_DAYS:
        return "the horizon is over a year away"
    if sessions_to(today, stated.expiry) < MIN_SESSIONS:
        return f"the horizon is under {MIN_SESSIONS} sessions away"
    if zone and not (zone.low < zone.high and not zone.low <= zone.cancel <= zone.high):
        return "the zone needs some width, and a cancel level outside it"
    # No price on the way shows that a big move will not come.
    if wrong == Invalidation() and claim.kind != "outside":
        return "a thesis needs a level at which it is wrong"
    if (claim.kind == "above" and wrong.above) or (claim.kind == "below" and wrong.below):
        return "its invalidation is on the side where the claim holds"
    return None


def registered(
    book: Book, now: float, stated: Proposal, priced: Priced, parked: int
) -> ThesisRegistered | str:
    """The event that registers it, or why it cannot be."""
    market, spot, p = priced.on_spot, priced.spot, clipped(stated.probability)
    q = odds_to_beat(stated.claim, p, priced.market, market)
    if not MIN_Q <= q <= MAX_Q:
        return f"the market gives it {q:.0%}, outside {MIN_Q:.0%} to {MAX_Q:.0%}"
    if guess := unquoted(priced.board, priced.market, stated.claim):
        return guess.reason
    if stated.invalidation.breached(spot):
        return f"it is already wrong: the spot is {spot:.2f}"
    if len(book.theses) >= MAX_OPEN:
        return f"{MAX_OPEN} theses are already open"
    stated = structs.replace(stated, probability=p)
    if p < q:
        stated, q = _opposite(stated, spot), 1 - q
    siblings = [e for e in book.theses.values() if _close_of(e.thesis.stated) == _close_of(stated)]
    if twin := next((entry for entry in siblings if _repeats(entry, stated, now)), None):
        return f"it repeats thesis {twin.thesis.id}"
    scored = next((entry for entry in siblings if entry.thesis.restates is None), None)
    band = Claim("between", *(round(market.forward * math.exp(side * market.width), 2) for side in (-1, 1)))
    thesis = Thesis(
        id=book.desk.last_thesis + 1,
        at=now,
        stated=stated,
        market_probability=q,
        spot=spot,
        implied_vol=market.implied_vol,
        market_up=market.probability(Claim("above", spot)),
        market_range=(band, market.probability(band)),
        restates=scored.thesis.id if scored else None,
    )
    return ThesisRegistered(thesis, _implied_ratio(scored, stated.claim, market) if scored else None, parked)


def _close_of(stated: Proposal) -> tuple[str, date]:
    return stated.underlying, stated.expiry


def _repeats(entry: Entry, stated: Proposal, now: float) -> bool:
    earlier = entry.thesis.stated
    fresh = entry.status == "waiting" or day_of(entry.thesis.at) == day_of(now)
    return fresh and (earlier.author, earlier.claim) == (stated.author, stated.claim)


def _opposite(stated: Proposal, spot: float) -> Proposal:
    """The author's invalidation guarded the other side, so it is mirrored about the spot."""
    claim, wrong = stated.claim.opposite(), stated.invalidation
    if claim.upper is None:
        below, above = (level and round(spot**2 / level, 2) for level in (wrong.above, wrong.below))
    elif claim.kind == "between":
        width = claim.upper - claim.level
        below, above = max(min(claim.level, spot) - width / 2, spot / 2), max(claim.upper, spot) + width / 2
    else:
        below = above = None
    return structs.replace(
        stated, claim=claim, probability=1 - stated.probability, invalidation=Invalidation(below, above)
    )


def _implied_ratio(scored: Entry, claim: Claim, market: Distribution) -> float:
    """The odds ratio that the scored thesis gives this claim: its own if the same, under 1 if opposed."""
    first, ratio = scored.thesis.stated.claim, scored.odds_ratio
    if not NEGLIGIBLE < (odds := market.probability(first)) < 1 - NEGLIGIBLE:
        return 1.0
    p = market.reweighted(first, scored.probability(odds)).probability(claim)
    q = market.probability(claim)
    return min(ratio, p * (1 - q) / (q * (1 - p)))
