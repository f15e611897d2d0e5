"""The pieces that a search assembles: a chain's liquid strikes, and the ramps between them."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from trdrbot.engine.pricing.mixture import edges_of
from trdrbot.engine.pricing.outlook import Outlook
from trdrbot.engine.pricing.quotes import Rows
from trdrbot.engine.pricing.tables import Side
from trdrbot.engine.terms.chain import Floats
from trdrbot.engine.terms.contracts import contract_of

PUT, CALL = 0, 1
LEFT, RIGHT = 0, 1
# As an outer strike: the ramp never ends. As an inner strike: there is no ramp.
NONE = -1
# Strikes further out than this share of the market's distribution are left out of a search.
FAR_TAIL = 0.01
MAX_STRIKES = 180
# A leg sold in the money risks early assignment, so its spread must save this much a share over its twin.
_IN_THE_MONEY_PENALTY = 0.025


class Ramps(NamedTuple):
    """`level` is what each adds to a structure's top after costs, and `quoted` the same at bid and ask."""

    inner: Rows
    outer: Rows
    right: Rows
    side: Side
    level: Floats
    quoted: Floats


class Ladder:
    """The strikes with a tradeable contract, ascending. Prices have a row for puts and one for calls."""

    def __init__(self, outlook: Outlook, avoid: Collection[str]) -> None:
        board, chain = outlook.board, outlook.board.chain
        share = outlook.market.below(board.strike)[0]
        # One more strike on each side, so that a coarse chain keeps its wings.
        lowest = board.strike[(share <= FAR_TAIL) & board.tradeable].max(initial=0.0)
        highest = board.strike[(share >= 1 - FAR_TAIL) & board.tradeable].min(initial=np.inf)
        liquid = board.tradeable & (board.strike >= lowest) & (board.strike <= highest)
        for contract in filter(None, map(contract_of, avoid)):
            if (contract.root, contract.expiry) == (chain.root, chain.expiry):
                liquid &= (np.abs(board.strike - contract.strike) > 1e-6) | (
                    board.is_call != (contract.right == "C")
                )
        if (listed := np.unique(board.strike[liquid])).size > MAX_STRIKES:
            liquid &= np.isin(board.strike, listed[thinned(listed, outlook, MAX_STRIKES)])
        self.strikes, column = np.unique(board.strike[liquid], return_inverse=True)
        self.forward = outlook.market.forward
        # The last column stands for NONE: no contract, and no cost.
        prices = np.full((4, 2, self.strikes.size + 1), np.nan)
        prices[:, :, NONE] = 0.0
        prices[:, board.is_call[liquid].astype(np.intp), column] = [
            each[liquid] for each in (outlook.buy, outlook.sell, board.ask, board.bid)
        ]
        self.buy, self.sell, self.ask, self.bid = prices

    def ramps(self, inner: Rows, outer: Rows, side: int, sign: int, edge: float) -> Ramps:
        """Ramps falling away from `inner` on one side: sold if `sign` is +1, bought if -1.

        A put spread and the call spread on the same strikes pay alike, so each takes the cheaper. Ramps that
        cannot be built are left out. An absent ramp is put at `edge`, the end of the table.
        """
        facing = 1.0 if side == LEFT else -1.0
        start = np.where(inner == NONE, edge, facing * self.strikes[inner])
        span = np.where(outer == NONE, 0.0, start - facing * self.strikes[outer])
        endless = (outer == NONE) & (inner != NONE)
        sold, bought = (inner, outer) if sign > 0 else (outer, inner)
        # Puts make a left ramp as they are. Calls make it with the width added, and the reverse on the right.
        other = 1 - side
        credit = self.sell.take(sold, axis=1) - self.buy.take(bought, axis=1)
        credit[other] += np.where(outer == NONE, np.nan, sign * span)
        short_strike = start if sign > 0 else start - span
        lean = np.where(short_strike > facing * self.forward, _IN_THE_MONEY_PENALTY, -_IN_THE_MONEY_PENALTY)
        swap = (credit[other] + lean > credit[side]) | np.isnan(credit[side])
        right = np.where(swap, other, side)
        level = sign * np.where(swap, credit[other], credit[side])
        quoted = sign * (self.bid[right, sold] - self.ask[right, bought]) + swap * span
        (kept,) = np.nonzero(~np.isnan(level))
        width = np.where(endless, np.inf, span)
        return Ramps(
            inner[kept], outer[kept], right[kept], Side(start[kept], width[kept]), level[kept], quoted[kept]
        )


def thinned(strikes: Floats, outlook: Outlook, most: int) -> Rows:
    """At most `most` of the strikes, spread evenly by probability, with those at the claim's edges."""
    if strikes.size <= most:
        return np.arange(strikes.size)
    share = (outlook.held.below(strikes)[0] + outlook.failed.below(strikes)[0]) / 2
    # A little weight on the count of strikes keeps some wings in reach.
    spacing = share + np.linspace(0, 0.15, strikes.size)
    edges = strikes.searchsorted(edges_of(outlook.claim))
    even = spacing.searchsorted(np.linspace(spacing[0], spacing[-1], most - edges.size))
    return np.unique(np.concatenate((even, edges)).clip(0, strikes.size - 1))
