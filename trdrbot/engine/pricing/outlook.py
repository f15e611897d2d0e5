"""One view set against one chain: everything that pricing a structure needs."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from trdrbot.engine.pricing.distribution import under_view
from trdrbot.engine.pricing.mixture import Distribution
from trdrbot.engine.pricing.quotes import Board
from trdrbot.engine.terms.chain import Floats
from trdrbot.engine.terms.refusal import BadInput, Refusal
from trdrbot.engine.terms.thesis import Claim, View, clipped


@dataclass(frozen=True, slots=True, eq=False)
class Outlook:
    """`claim` is the side that the view favours, so `thesis_prob` is never under `market_prob`.

    `held` and `failed` are the market's distribution given each outcome of the claim; any probability for
    the claim is a mix of the two. `stated` is the thesis with its drift and vol, where it states either.
    `buy` and `sell` are all-in prices a share for each row of the board.
    """

    board: Board
    claim: Claim
    opposite: bool
    market_prob: float
    thesis_prob: float
    market: Distribution
    held: Distribution
    failed: Distribution
    stated: Distribution | None
    buy: Floats
    sell: Floats

    def as_stated(self, probability: float) -> float:
        """A probability of the favoured side, as one of the claim that the view named."""
        return 1 - probability if self.opposite else probability


def outlook_of(board: Board, market: Distribution, view: View, fee_per_share: float) -> Outlook | Refusal:
    market_prob = market.probability(view.claim)
    prob = market_prob
    if view.probability is not None:
        prob = clipped(view.probability)
    claim = view.claim
    if opposite := prob < market_prob:
        claim, prob, market_prob = claim.opposite(), 1 - prob, 1 - market_prob
    try:
        held, failed = (under_view(market, View(claim, outcome)) for outcome in (1.0, 0.0))
        thesis = under_view(market, replace(view, claim=claim, probability=prob))
    except BadInput as error:
        return Refusal("odds", str(error), would_flip="a claim that could go either way")
    stated = None if view.drift is None and view.vol is None else thesis
    # The worse of quote and fitted value, so that a search cannot mine a stale quote.
    fitted = market.option_values(board.strike, board.is_call)
    friction = board.spread / 2 + 2 * fee_per_share
    with np.errstate(invalid="ignore"):
        buy, sell = np.maximum(board.ask, fitted) + friction, np.minimum(board.bid, fitted) - friction
    return Outlook(board, claim, opposite, market_prob, prob, market, held, failed, stated, buy, sell)
