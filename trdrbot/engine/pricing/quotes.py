"""Which of a chain's quotes can be believed, and which can be traded on."""

import numpy as np
from numpy.typing import NDArray

from trdrbot.engine.terms.chain import Chain
from trdrbot.engine.terms.contracts import Leg
from trdrbot.engine.terms.market import Quote
from trdrbot.engine.terms.prices import MAX_PRICE, STALE_AFTER_S
from trdrbot.engine.terms.refusal import Refusal
from trdrbot.engine.terms.sessions import MINUTE_S

# A quote is absurdly wide when its spread passes both: cheap options are always wide in proportion.
WIDE_SPREAD = 0.25
WIDE_SHARE_OF_MID = 0.75

Rows = NDArray[np.intp]


class Board:
    """A chain's quotes, judged, with the freshest row standing for a contract that is listed twice.

    A `priced` row has a bid and an ask in order, and a `sound` one is also fresh. Only a `tradeable` one,
    with a buyer and a sane spread, can be a leg.
    """

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self.adjusted = any(map(str.isdigit, chain.root))
        order = np.lexsort((-chain.quoted_at, chain.is_call, chain.strike))
        order = order[(chain.strike[order] > 0) & (chain.strike[order] < MAX_PRICE)]
        strike, is_call = chain.strike[order], chain.is_call[order]
        first = np.ones(order.size, dtype=bool)
        first[1:] = (strike[1:] != strike[:-1]) | (is_call[1:] != is_call[:-1])
        order = order[first]
        self.strike, self.is_call = strike[first], is_call[first]
        bid, ask, self.quoted_at = chain.bid[order], chain.ask[order], chain.quoted_at[order]
        self.priced = (bid >= 0) & (ask >= bid) & (ask > 0) & (ask < MAX_PRICE)
        self.bid, self.ask = bid, ask
        with np.errstate(invalid="ignore", over="ignore"):
            self.mid, self.spread = (bid + ask) / 2, ask - bid
        self.sound = self.priced & (np.abs(chain.at - self.quoted_at) <= STALE_AFTER_S)
        self._widest = np.maximum(WIDE_SPREAD, WIDE_SHARE_OF_MID * self.mid)
        self.tradeable = self.sound & (bid > 0) & (self.spread <= self._widest + 1e-9)

    def row(self, leg: Leg) -> int | None:
        if leg.expiry == self.chain.expiry:
            first = int(self.strike.searchsorted(leg.strike - 1e-6))
            for row in range(first, min(first + 2, self.strike.size)):
                if self.strike[row] < leg.strike + 1e-6 and self.is_call[row] == (leg.right == "C"):
                    return row
        return None

    def quote(self, row: int) -> Quote:
        return Quote(float(self.bid[row]), float(self.ask[row]), float(self.quoted_at[row]))

    def fault(self, row: int) -> Refusal | None:
        """Why this row cannot be a leg."""
        if self.tradeable[row]:
            return None
        quote = self.quote(row)
        observed = f"{quote.bid:.2f}/{quote.ask:.2f}"
        if not self.priced[row]:
            problem, wanted = "a crossed" if quote.bid > quote.ask > 0 else "no", "a bid at or under an ask"
            problem += " quote"
        elif not self.sound[row]:
            problem, wanted = "a stale quote", f"a quote from the last {STALE_AFTER_S // MINUTE_S} minutes"
            age_s = self.chain.at - quote.at
            observed = f"{age_s / MINUTE_S:,.0f} minutes old" if np.isfinite(age_s) else "no timestamp"
        elif not quote.bid:
            problem, wanted = "no bid", "a bid above zero"
        else:
            problem, wanted = "too wide a quote", f"a spread of {self._widest[row]:.2f} or less"
        contract = f"the {self.strike[row]:.10g} {'call' if self.is_call[row] else 'put'}"
        return Refusal("quote", f"{contract} has {problem}", observed, wanted, f"{wanted} on {contract}")
