"""Search an expiry for the structures that suit a view best.

A structure is a left ramp and a right ramp, sold or bought (see `pricing.tables`). Simple kinds come first,
and set the score that more legs must beat. Scores come from tables; the finalists are then priced exactly.
"""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from trdrbot.engine.pricing.outlook import Outlook
from trdrbot.engine.pricing.quotes import Rows
from trdrbot.engine.risk.estimator import (
    BANDS,
    EARNS_ITS_LEGS,
    FITS_ONE_LOT,
    HAS_EDGE,
    SIZES,
    Estimator,
    Wings,
)
from trdrbot.engine.risk.ramps import CALL, LEFT, NONE, PUT, RIGHT, Ladder, Ramps, thinned
from trdrbot.engine.risk.sieve import pairs, sift
from trdrbot.engine.terms.candidates import Purse
from trdrbot.engine.terms.chain import Floats
from trdrbot.engine.terms.contracts import Leg, Legs, Right

KEPT = 4
# A winged structure further behind the leader than this is not pursued.
RUNNER_UP = 0.9
# A first look at this many strikes finds a leader to prune by, or else the near misses.
_FIRST_LOOK = 20
_HAIRCUT, _WARY_HAIRCUT = 0.98, 0.9

SINGLE, DEBIT, CREDIT, STRADDLE, STRANGLE, BUTTERFLY, CONDOR, BROKEN_BUTTERFLY, BROKEN_CONDOR = range(9)


class Find(NamedTuple):
    """Places on the ladder from the left wing to the right, and whether each ramp is puts or calls."""

    score: float
    sign: int
    places: tuple[int, int, int, int]
    rights: tuple[int, int]


class Found(NamedTuple):
    """The best faithful structure of each of a few kinds, best first, with the first one's score."""

    structures: list[Legs]
    searched: int
    score: float

    def fell_short(self, growth: float) -> bool:
        """Whether exact sizing gave less than the estimate promised."""
        return self.score > FITS_ONE_LOT and growth <= max(0.0, 0.95 * self.score)


def search_chain(outlook: Outlook, purse: Purse, avoid: Collection[str], *, wary: bool = False) -> Found:
    """A `wary` search counts on less of each estimated stake."""
    ladder = Ladder(outlook, avoid)
    if not ladder.strikes.size:
        return Found([], 0, -np.inf)
    search = _Search(Estimator(outlook, ladder, purse, _WARY_HAIRCUT if wary else _HAIRCUT))
    every = np.arange(ladder.strikes.size)
    sold, bought = search.spreads(every, 1), search.spreads(every, -1)
    longs = search.longs(every)
    search.verticals(*sold)
    count = search.sweep(*longs, -1, misses=True)
    search.raise_bar(over=CREDIT)
    search.raise_bar(over=STRANGLE)
    if every.size > 2 * _FIRST_LOOK or search.leader < HAS_EDGE:
        few = thinned(ladder.strikes, outlook, _FIRST_LOOK)
        for sign in (1, -1):
            search.sweep(*search.spreads(few, sign), sign, misses=True)
    # Two of the pairs have neither ramp.
    count += search.sweep(*sold, 1) + search.sweep(*bought, -1) - 2
    ranked = sorted(search.best.values(), key=lambda find: -find.score)[:KEPT]
    return Found([_legs(find, ladder, outlook) for find in ranked], count, search.leader)


class _Search:
    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator
        self.best: dict[int, Find] = {}
        self.bar = -np.inf

    @property
    def leader(self) -> float:
        return max((find.score for find in self.best.values()), default=-np.inf)

    def raise_bar(self, over: int) -> None:
        """Later kinds must beat those up to `over`: by a share of growth, or else by a whole band."""
        if scores := [find.score for kind, find in self.best.items() if kind <= over]:
            if (leader := max(scores)) > SIZES:
                self.bar = leader * (1 + EARNS_ITS_LEGS)
            else:
                self.bar = next(floor for floor in BANDS if floor >= leader)
        self.best = {kind: find for kind, find in self.best.items() if kind <= over or find.score > self.bar}

    def spreads(self, places: Rows, sign: int) -> tuple[Wings, Wings]:
        """Every ramp between two of these strikes. Sold, one ramp alone is a vertical."""
        below, above = places < places[:, None], places > places[:, None]
        lefts, rights = (places[np.array(np.nonzero(grid))] for grid in (below, above))
        return self._wings(lefts, rights, sign, or_none=sign > 0)

    def longs(self, places: Rows) -> tuple[Wings, Wings]:
        """Bought and endless, ramps are long options, straddles and strangles."""
        ends = np.array((places, np.full_like(places, NONE)))
        return self._wings(ends, ends, -1, or_none=True)

    def _wings(self, lefts: Rows, rights: Rows, sign: int, *, or_none: bool) -> tuple[Wings, Wings]:
        """From rows of inner and outer strikes, the inner rising. No ramp is furthest out on each side."""
        if or_none:
            none = np.full((2, 1), NONE)
            lefts, rights = np.concatenate((none, lefts), axis=1), np.concatenate((rights, none), axis=1)
        wings = self.estimator.wings
        return wings(lefts[0], lefts[1], LEFT, sign), wings(rights[0], rights[1], RIGHT, sign)

    def verticals(self, lefts: Wings, rights: Wings) -> None:
        left, right = np.arange(lefts.mean.size), np.arange(rights.mean.size)
        self._weigh(lefts, rights, np.append(left, 0 * right), np.append(0 * left + right[-1], right), 1)

    def sweep(self, lefts: Wings, rights: Wings, sign: int, *, misses: bool = False) -> int:
        """Weigh each left ramp with each right one at or above it. `misses` keeps what cannot trade too."""
        starts = -rights.ramps.side.inner
        first = starts.searchsorted(lefts.ramps.side.inner)
        last = starts.searchsorted(self.estimator.widest_top(lefts.ramps, sign), side="right")
        if misses:
            self._weigh(lefts, rights, *pairs(first, last), sign)
        else:
            bar = max(self.bar, RUNNER_UP * self.leader) if self.leader > SIZES else self.bar
            for left, right in sift(first, last, *self.estimator.hurdles(lefts, rights, sign, bar)):
                self._weigh(lefts, rights, left, right, sign, bar)
        return int((starts.size - first).sum())

    def _weigh(
        self, lefts: Wings, rights: Wings, left: Rows, right: Rows, sign: int, bar: float = -np.inf
    ) -> None:
        left, right, score = self.estimator.score(lefts, rights, left, right, sign, bar)
        if (over := score > self.bar).any():
            self._keep(lefts.ramps, rights.ramps, left[over], right[over], score[over], sign)

    def _keep(self, lefts: Ramps, rights: Ramps, left: Rows, right: Rows, score: Floats, sign: int) -> None:
        low, high = lefts.side.width.take(left), rights.side.width.take(right)
        both, flat = (low > 0) & (high > 0), lefts.inner.take(left) != rights.inner.take(right)
        if low[0] + high[0] == np.inf:
            kinds = np.where(both, STRADDLE + flat, SINGLE)
        else:
            credit = np.where(low > 0, lefts.right.take(left) == PUT, rights.right.take(right) == CALL)
            kinds = np.where(both, BUTTERFLY + flat + 2 * (np.abs(low - high) > 1e-6), DEBIT + credit)
        for kind in np.flatnonzero(np.bincount(kinds)).tolist():
            top = int(np.where(kinds == kind, score, -np.inf).argmax())
            if kind not in self.best or score[top] > self.best[kind].score:
                i, j = left[top], right[top]
                places = int(lefts.outer[i]), int(lefts.inner[i]), int(rights.inner[j]), int(rights.outer[j])
                built = int(lefts.right[i]), int(rights.right[j])
                self.best[kind] = Find(float(score[top]), sign, places, built)


def _legs(find: Find, ladder: Ladder, outlook: Outlook) -> Legs:
    ratios: Counter[tuple[float, Right]] = Counter()
    for index, (place, ratio) in enumerate(zip(find.places, (1, -1, -1, 1), strict=True)):
        if place != NONE:
            right: Right = "C" if find.rights[index // 2] == CALL else "P"
            ratios[float(ladder.strikes[place]), right] += find.sign * ratio
    expiry = outlook.board.chain.expiry
    return tuple(Leg(ratio, right, strike, expiry) for (strike, right), ratio in ratios.items())
