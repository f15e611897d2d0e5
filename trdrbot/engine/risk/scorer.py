"""The gates and the sizing, estimated from tables for thousands of structures at once."""

import numpy as np

from trdrbot.engine.pricing.outlook import Outlook
from trdrbot.engine.pricing.quotes import Rows
from trdrbot.engine.pricing.tables import CELLS, Figures, Side, figures, tabulate
from trdrbot.engine.risk import sizing
from trdrbot.engine.risk.faithful import MAX_LUCKY, MIN_GAP, MIN_WIN_IF_HELD
from trdrbot.engine.risk.ramps import Ladder, Ramps
from trdrbot.engine.terms.candidates import Purse
from trdrbot.engine.terms.chain import Floats
from trdrbot.engine.terms.contracts import MULTIPLIER
from trdrbot.engine.terms.tiers import TIERS

# The best structure often sits right on a gate, or on a whole lot. Stay inside by the tables' error.
_MARGIN = 0.003
_HAIRCUT = 0.97


class Scorer:
    def __init__(self, outlook: Outlook, ladder: Ladder, purse: Purse) -> None:
        # The tables must hold every breakeven, so a debit is limited to five standard deviations.
        self._reach = reach = 5 * outlook.market.width * outlook.market.forward
        low, high = ladder.strikes[0] - 1.01 * reach, ladder.strikes[-1] + 1.01 * reach
        self.held, self._failed = tabulate(outlook.held, low, high), tabulate(outlook.failed, low, high)
        claim_prob = sizing.trusted(outlook.thesis_prob, outlook.market_prob, purse.trust)
        self._sized = [self.held.mixed(self._failed, claim_prob)]
        if outlook.stated:
            market = self.held.mixed(self._failed, outlook.market_prob)
            self._sized.append(tabulate(outlook.stated, low, high).mixed(market, purse.trust))
        self._most_if_failed = min(1 - MIN_GAP, MAX_LUCKY / (1 - outlook.thesis_prob)) - _MARGIN
        self._equity = purse.equity / MULTIPLIER
        self._fraction = TIERS[purse.tier].kelly
        self._room = min(sizing.caps_usd(purse).values()) / MULTIPLIER

    def ev(self, ramps: Ramps, side: int, sign: int) -> Floats:
        """What each ramp adds to a structure's EV a share, on the claim alone."""
        tail, (inner, width) = self._sized[0][side], ramps.side
        return sign * (ramps.level - tail.value(inner) + tail.value(inner - width))

    def widest_top(self, lefts: Ramps, sign: int) -> Floats:
        """The highest price to which a faithful structure's flat middle can run from each left ramp.

        Sold, the middle always profits, so it may hold only so much of the claim's failing. Bought, it always
        loses, so it must hold under half of the claim's holding.
        """
        tail, most = (
            (self._failed.lower, self._most_if_failed) if sign > 0 else (self.held.lower, MIN_WIN_IF_HELD)
        )
        rising = np.maximum.accumulate(tail.share)
        cells = rising.searchsorted(rising.take(tail.cells(lefts.side.inner)) + most + _MARGIN)
        return np.where(cells < CELLS, tail.start + tail.step * cells, np.inf)

    def score(
        self, lefts: Ramps, rights: Ramps, left: Rows, right: Rows, sign: int
    ) -> tuple[Rows, Rows, Floats]:
        """The faithful pairs, and how good each is.

        Over 0, a score is expected log growth at the permitted size. From -1 to 0 the structure has an edge
        but one lot is too much. Under -1 it has none. In each band, higher is nearer to a trade.
        """
        top = lefts.level.take(left) + rights.level.take(right)
        low, high = _taken(lefts.side, left), _taken(rights.side, right)
        kept = self._faithful(low, high, top, sign)
        left, right, top = left.take(kept), right.take(kept), top.take(kept)
        if not kept.size:
            return left, right, top
        low, high = _taken(low, kept), _taken(high, kept)
        quoted = lefts.quoted.take(left) + rights.quoted.take(right)
        width = np.maximum(low.width, high.width)
        max_loss = np.maximum(width - quoted if sign > 0 else quoted, 1e-9)
        max_win = np.maximum(top if sign > 0 else width - top, 1e-9)

        priced = [figures(table, low, high, top, sign) for table in self._sized]
        ev = np.minimum.reduce([gain - loss for _, gain, loss in priced])
        kelly = np.minimum.reduce([_kelly(each, max_loss, max_win) for each in priced])
        lots = np.floor(np.minimum(self._fraction * self._equity * kelly, self._room) / max_loss)
        # To second order, a stake of a given share of Kelly earns its EV less half that share of it.
        growth = (
            lots * ev / self._equity * (1 - lots * max_loss / (2 * self._equity * np.maximum(kelly, 1e-12)))
        )
        fits = np.minimum(sizing.ONE_LOT_KELLY * self._equity * kelly, self._room) >= max_loss
        unsized = np.where(
            ev > 0, fits / 2 + 0.5 / (1 + max_loss) - 1, ev / (priced[0].gain + priced[0].loss) - 1
        )
        return left, right, np.where(lots > 0, growth, unsized)

    def _faithful(self, low: Side, high: Side, top: Floats, sign: int) -> Rows:
        below, above = low.breakeven(self.held.lower, top)[0], high.breakeven(self.held.upper, top)[0]
        held, failed = (
            table.lower.share.take(below, mode="clip") + table.upper.share.take(above, mode="clip")
            for table in (self.held, self._failed)
        )
        if sign > 0:
            held, failed = 1 - held, 1 - failed
        faithful = (held > MIN_WIN_IF_HELD + _MARGIN) & (failed <= self._most_if_failed)
        faithful &= (held - failed >= MIN_GAP + _MARGIN) & (top > 0)
        if sign < 0:
            faithful &= top < self._reach
        return np.flatnonzero(faithful)


def _taken(side: Side, rows: Rows) -> Side:
    return Side(side.inner.take(rows), side.width.take(rows))


def _kelly(priced: Figures, max_loss: Floats, max_win: Floats) -> Floats:
    """Kelly, cut to a rough log-optimal stake: the less alike the wins or the losses, the smaller that is."""
    p, gain, loss = priced
    gain, p = np.maximum(gain, 1e-12), p.clip(1e-9, 1 - 1e-9)
    headroom = max_loss * (1 - p) / np.maximum(loss, 1e-12)
    unevenness = 0.8 * (1 - p) * (1 - gain / (p * max_win)) ** 2 + 0.7 * p * np.maximum(headroom - 1, 0.0)
    return np.asarray(_HAIRCUT * p * (1 - loss / gain) * np.minimum(1.0, headroom / (1 + unevenness)))
