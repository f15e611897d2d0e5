"""The gates and the sizing, estimated from tables for thousands of structures at once."""

from typing import NamedTuple

import numpy as np

from trdrbot.engine.pricing.outlook import Outlook
from trdrbot.engine.pricing.quotes import Rows
from trdrbot.engine.pricing.tables import CELLS, Side, figures, tabulate
from trdrbot.engine.risk import sizing
from trdrbot.engine.risk.faithful import MAX_LUCKY, MIN_GAP, MIN_WIN_IF_HELD
from trdrbot.engine.risk.ramps import NONE, Ladder, Ramps
from trdrbot.engine.risk.sieve import Terms
from trdrbot.engine.terms.candidates import Purse
from trdrbot.engine.terms.chain import Floats
from trdrbot.engine.terms.contracts import MULTIPLIER
from trdrbot.engine.terms.tiers import TIERS

# A second wing, or a leg sold to cap the profit, is idle if worth under this share of the premium.
LEAST_LEG = 0.10
# A reverse condor sells both its wings. The cheaper may be worth this little, as the other earns the growth.
LEAST_WING = 0.02
# More legs mean more to fill, watch and close, so they must add this share of growth.
EARNS_ITS_LEGS = 0.10
# Where each band of scores begins. Under the first, a structure has no edge.
HAS_EDGE, FITS_ONE_LOT, SIZES = BANDS = (-1.0, -0.5, 0.0)

# The best structure often sits right on a gate. Stay inside by the tables' error.
_MARGIN = 0.003
# A long option's stake may be this many times the estimate, so it is solved for the most promising.
_MOST_SHORTFALL, _SOLVED = 1.3, 48


class Wings(NamedTuple):
    """Ramps, and what each adds to a structure, a share.

    `evs` has a row for each sized distribution. `mean` and mean `square` are of the payoff at the market's
    odds, and `cap` is the market's value of the option that would end the ramp's profit.
    """

    ramps: Ramps
    evs: Floats
    mean: Floats
    square: Floats
    cap: Floats


class Estimator:
    def __init__(self, outlook: Outlook, ladder: Ladder, purse: Purse, haircut: float) -> None:
        """`haircut` is the share of an estimated log-optimal stake to count on."""
        self._ladder, self._haircut = ladder, haircut
        # The tables must hold every breakeven, so a debit is limited to five standard deviations.
        self._reach = reach = 5 * outlook.market.width * outlook.market.forward
        low, high = ladder.strikes[0] - 1.01 * reach, ladder.strikes[-1] + 1.01 * reach
        self._held, self._failed = tabulate(outlook.held, low, high), tabulate(outlook.failed, low, high)
        market = self._held.mixed(self._failed, outlook.market_prob)
        claim_prob = sizing.trusted(outlook.thesis_prob, outlook.market_prob, purse.trust)
        self._sized = [self._held.mixed(self._failed, claim_prob)]
        if outlook.stated:
            self._sized.append(tabulate(outlook.stated, low, high).mixed(market, purse.trust))
        # For each tail, the option at each strike. The last column stands for NONE.
        self._options = np.zeros((2, 2 + len(self._sized), ladder.strikes.size + 1))
        for side, strikes in enumerate((ladder.strikes, -ladder.strikes)):
            values = [table[side].value(strikes) for table in (market, *self._sized)]
            self._options[side, :, :NONE] = [market[side].square(strikes), *values]
        self._most_if_failed = min(1 - MIN_GAP, MAX_LUCKY / (1 - outlook.thesis_prob)) - _MARGIN
        self._equity = purse.equity / MULTIPLIER
        self._fraction = TIERS[purse.tier].kelly
        self._room = min(sizing.caps_usd(purse).values()) / MULTIPLIER

    def wings(self, inner: Rows, outer: Rows, side: int, sign: int) -> Wings:
        ramps = self._ladder.ramps(inner, outer, side, sign, self._held[side].start)
        near, far = (self._options[side].take(places, axis=1) for places in (ramps.inner, ramps.outer))
        between = near - far
        square, mean, values = between[0], between[1], between[2:]
        endless = ramps.outer == NONE
        square -= 2 * np.where(endless, 0.0, ramps.side.width) * far[1]
        cap = self._options[1 - side, 1].take(ramps.inner) if sign > 0 else far[1]
        return Wings(ramps, sign * (ramps.level - values), mean, square, np.where(endless, np.inf, cap))

    def widest_top(self, lefts: Ramps, sign: int) -> Floats:
        """The highest price to which a faithful structure's flat middle can run from each left ramp.

        Sold, the middle always profits, so it may hold only so much of the claim's failing. Bought, it always
        loses, so it must hold under half of the claim's holding.
        """
        tail, most = (
            (self._failed.lower, self._most_if_failed) if sign > 0 else (self._held.lower, MIN_WIN_IF_HELD)
        )
        cells = tail.share.searchsorted(tail.share.take(tail.cells(lefts.side.inner)) + most + _MARGIN)
        return np.where(cells < CELLS, tail.start + tail.step * cells, np.inf)

    def hurdles(self, lefts: Wings, rights: Wings, sign: int, bar: float) -> tuple[list[Terms], list[Terms]]:
        """Tests for `sift` that any pair passes if it can be traded and scores over `bar`."""
        low, high = -sign * lefts.ramps.quoted, -sign * rights.ramps.quoted
        losses = [(low, high)]
        if sign > 0:
            losses = [(low + lefts.ramps.side.width, high), (low, high + rights.ramps.side.width)]
        sums = [(self._room + 1e-9 - x, -y) for x, y in losses]
        sums = [(x, y) for x, y in sums if x.min(initial=np.inf) + y.min(initial=np.inf) <= 0]
        # At the cap, growth is under EV times the lots that fit.
        rate = max(bar, 0.0) * self._equity / max(self._room, 1e-9)
        # Below it, growth is a multiple of EV² over variance, and lots a multiple of EV over variance.
        growth = bar / (self._haircut * self._fraction * (1 - self._fraction / 2))
        lot = 1 / (self._haircut * self._equity * (self._fraction if bar >= SIZES else sizing.ONE_LOT_KELLY))
        tests = [(growth, 2), (lot, 1)] if bar > SIZES else [(lot, 1)]
        products = []
        for left, right in zip(lefts.evs, rights.evs, strict=True):
            sums += [(left - rate * x, right - rate * y) for x, y in losses]
            for ratio, power in tests:
                # (left + right) ** power − ratio × variance, multiplied out.
                left_part, right_part = (ratio * (each.square - each.mean**2) for each in (lefts, rights))
                rows = (
                    left**power - left_part,
                    np.ones_like(left),
                    2 * (power - 1) * left,
                    2 * ratio * lefts.mean,
                )
                columns = np.ones_like(right), right**power - right_part, right, rights.mean
                products.append((np.array(rows), np.array(columns)))
        return sums, products

    def score(
        self, lefts: Wings, rights: Wings, left: Rows, right: Rows, sign: int, bar: float
    ) -> tuple[Rows, Rows, Floats]:
        """The faithful pairs with no idle leg, and how good each is. Some that are under `bar` are left out.

        Over 0, a score is expected log growth at the permitted size. In the bands below, higher is nearer to
        a trade.
        """
        quoted = lefts.ramps.quoted.take(left) + rights.ramps.quoted.take(right)
        widths = lefts.ramps.side.width.take(left), rights.ramps.side.width.take(right)
        width, both = np.maximum(*widths), np.minimum(*widths) > 0
        max_loss = np.maximum(width - quoted if sign > 0 else quoted, 1e-9)
        premium = np.minimum(quoted, width - quoted)

        means = lefts.mean.take(left), rights.mean.take(right)
        cap = np.minimum(lefts.cap.take(left), rights.cap.take(right))
        busy = np.where(both, np.minimum(*means), cap) >= LEAST_LEG * premium
        if sign < 0:
            busy &= cap >= LEAST_WING * premium

        variance = lefts.square.take(left) + rights.square.take(right) - (means[0] + means[1]) ** 2
        variance = np.maximum(variance, 1e-12)
        if bar > SIZES:
            # Whole lots leave most pairs under the bar, and that shows without the tables.
            ev = (lefts.evs.take(left, axis=1) + rights.evs.take(right, axis=1)).min(axis=0)
            busy &= self._growth(self._haircut * max_loss * ev / variance, max_loss, ev, variance) > bar

        kept = np.flatnonzero(busy)
        left, right = left.take(kept), right.take(kept)
        top = lefts.ramps.level.take(left) + rights.ramps.level.take(right)
        low, high = _taken(lefts.ramps.side, left), _taken(rights.ramps.side, right)
        faithful = self._faithful(low, high, top, sign)
        left, right, top, kept = left[faithful], right[faithful], top[faithful], kept[faithful]
        if not kept.size:
            return left, right, top
        low, high = _taken(low, faithful), _taken(high, faithful)
        width, both, max_loss, variance = width[kept], both[kept], max_loss[kept], variance[kept]
        priced = [figures(table, low, high, top, sign) for table in self._sized]
        ev = np.minimum.reduce([gain - loss for _, gain, loss in priced])
        kelly = np.minimum.reduce([p * (1 - loss / np.maximum(gain, 1e-12)) for p, gain, loss in priced])
        kelly *= 1 - _MARGIN
        # EV over the market's variance is the log-optimal stake for two outcomes, and near it for more.
        optimal = self._haircut * max_loss * ev / variance
        if np.isinf(width[0]):
            bold = self._growth(np.minimum(kelly, _MOST_SHORTFALL * optimal), max_loss, ev, variance)
            rows = np.argsort(-bold / (1 + EARNS_ITS_LEGS * both), kind="stable")[:_SOLVED]
            if (rows := rows[bold[rows] > SIZES]).size:
                lots = self._optimal_lots(_taken(low, rows), _taken(high, rows), top[rows], ev[rows])
                optimal[rows] = self._haircut * max_loss[rows] * lots
        full = np.minimum(kelly, optimal)
        growth = self._growth(full, max_loss, ev, variance)
        fits = np.minimum(sizing.ONE_LOT_KELLY * full * self._equity, self._room + 1e-9) >= max_loss
        unsized = np.where(
            ev > 0,
            np.where(fits, FITS_ONE_LOT, HAS_EDGE) + 0.5 / (1 + max_loss),
            HAS_EDGE + ev / (priced[0].gain + priced[0].loss),
        )
        return left, right, np.where(growth > 0, growth, unsized)

    def _growth(self, full_kelly: Floats, max_loss: Floats, ev: Floats, variance: Floats) -> Floats:
        """Expected log growth, to second order, of the whole lots that are permitted."""
        stake = np.clip(self._fraction * self._equity * full_kelly, 0.0, self._room + 1e-9)
        share = np.floor(stake / max_loss) / self._equity
        return np.asarray(share * (ev - share * variance / 2))

    def _optimal_lots(self, low: Side, high: Side, debit: Floats, ev: Floats) -> Floats:
        """Log-optimal lots for each dollar of equity a share, for long options, whose tails defeat the estimate.

        At the optimum n, EV = n × E[x² / (1 + n x)], which is solved by putting each answer back in.
        """
        answers = []
        for prices, chances in (table.coarse(32) for table in self._sized):
            pnl = np.clip(low.inner[:, None] - prices, 0.0, low.width[:, None]) - debit[:, None]
            pnl += np.clip(high.inner[:, None] + prices, 0.0, high.width[:, None])
            lots, square = np.zeros_like(ev), pnl * pnl
            for _ in range(5):
                lots = np.minimum(ev / (square / (1 + lots[:, None] * pnl) @ chances), 0.9 / debit)
            answers.append(lots)
        return np.asarray(np.minimum.reduce(answers))

    def _faithful(self, low: Side, high: Side, top: Floats, sign: int) -> Rows:
        below, above = low.breakeven(self._held.lower, top)[0], high.breakeven(self._held.upper, top)[0]
        held, failed = (
            table.lower.share.take(below, mode="clip") + table.upper.share.take(above, mode="clip")
            for table in (self._held, self._failed)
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
