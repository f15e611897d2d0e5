"""The pieces that a search assembles: a chain's liquid strikes, and the ramps between them."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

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
# Of two equal prices, take the out-of-the-money legs, which will not be assigned.
_IN_THE_MONEY_PENALTY = 1e-7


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
        credit = self.sell[:, sold] - self.buy[:, bought]
        credit[other] += np.where(outer == NONE, np.nan, sign * span)
        lean = np.where(start - span / 2 > facing * self.forward, 1.0, -1.0) * _IN_THE_MONEY_PENALTY
        swap = (credit[other] + lean > credit[side]) | np.isnan(credit[side])
        right = np.where(swap, other, side)
        level = sign * np.where(swap, credit[other], credit[side])
        quoted = sign * (self.bid[right, sold] - self.ask[right, bought]) + swap * span
        (kept,) = np.nonzero(~np.isnan(level))
        width = np.where(endless, np.inf, span)
        return Ramps(
            inner[kept], outer[kept], right[kept], Side(start[kept], width[kept]), level[kept], quoted[kept]
        )
