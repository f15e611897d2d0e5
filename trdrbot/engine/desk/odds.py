"""The market's odds, from quotes fresh enough to hold a forecaster to."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from trdrbot.engine.pricing.distribution import Distribution, fit_board
from trdrbot.engine.pricing.quotes import STALE_AFTER_S, Board
from trdrbot.engine.terms.market import CorporateAction, Spot
from trdrbot.engine.terms.refusal import Refusal
from trdrbot.engine.terms.sessions import MINUTE_S, day_of

# Trying again later may cure a refusal by this gate.
NOT_YET = "fresh quotes"
# A forward may stand this far from the spot, a year, before the quotes are taken to be lagging.
MOST_CARRY = 0.06


class Priced(NamedTuple):
    board: Board
    market: Distribution
    spot: float


def price(
    board: Board, spot: Spot | None, now: float, actions: Sequence[CorporateAction]
) -> Priced | Refusal:
    """Centred on the live spot: anyone who sees the spot move could otherwise beat odds that lag it."""
    chain = board.chain
    if not spot or now - spot.at > STALE_AFTER_S:
        return Refusal(NOT_YET, f"{chain.underlying} has no fresh price")
    if now - chain.at > STALE_AFTER_S or 2 * board.sound.sum() < board.priced.sum():
        return Refusal(NOT_YET, "the chain's quotes are stale")
    market = fit_board(board)
    if isinstance(market, Refusal):
        return market
    if chain.feed == "indicative" or now - np.median(board.quoted_at[board.sound]) > MINUTE_S:
        centre = spot.price - _dividends(actions, day_of(now), chain.expiry)
        slack = centre * MOST_CARRY * market.years
        forward = min(max(market.forward, centre - slack), centre + slack)
        market = market.moved(forward / market.forward - 1, None)
    return Priced(board, market, spot.price)


def _dividends(actions: Sequence[CorporateAction], today: date, expiry: date) -> float:
    return sum(each.amount for each in actions if each.kind == "dividend" and today < each.ex_date <= expiry)
