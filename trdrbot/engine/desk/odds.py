"""The market's odds, from quotes fresh enough to hold a forecaster to."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from trdrbot.engine.pricing.centring import centred
from trdrbot.engine.pricing.distribution import fit_board
from trdrbot.engine.pricing.mixture import Distribution
from trdrbot.engine.pricing.quotes import Board
from trdrbot.engine.terms.market import CorporateAction, Spot
from trdrbot.engine.terms.prices import STALE_AFTER_S
from trdrbot.engine.terms.refusal import Refusal
from trdrbot.engine.terms.sessions import day_of

# Trying again later may cure a refusal by this gate.
NOT_YET = "fresh quotes"


class Priced(NamedTuple):
    """`market` is as quoted, which is what fills. `on_spot` is the same shape about the live spot."""

    board: Board
    market: Distribution
    on_spot: Distribution
    spot: float


def price(
    board: Board, spot: Spot | None, now: float, actions: Sequence[CorporateAction]
) -> Priced | Refusal:
    chain = board.chain
    if not spot or now - spot.at > STALE_AFTER_S:
        return Refusal(NOT_YET, f"{chain.underlying} has no fresh price")
    if now - chain.at > STALE_AFTER_S or 2 * board.sound.sum() < board.priced.sum():
        return Refusal(NOT_YET, "the chain's quotes are stale")
    market = fit_board(board)
    if isinstance(market, Refusal):
        return market
    on_spot = centred(board, market, spot, _dividends(actions, day_of(now), chain.expiry))
    return Priced(board, market, on_spot, spot.price)


def _dividends(actions: Sequence[CorporateAction], today: date, expiry: date) -> float:
    return sum(each.amount for each in actions if each.kind == "dividend" and today < each.ex_date <= expiry)
