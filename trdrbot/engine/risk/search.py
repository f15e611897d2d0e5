"""Search an expiry for the structures that suit a view best.

A structure is a left ramp and a right ramp, sold or bought (see `pricing.tables`). EV adds across ramps, so
most pairs are dismissed by one addition. Scores here come from tables; the finalists are then priced exactly.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from trdrbot.engine.pricing.mixture import edges_of
from trdrbot.engine.pricing.outlook import Outlook
from trdrbot.engine.pricing.quotes import Rows
from trdrbot.engine.risk.ramps import CALL, LEFT, NONE, RIGHT, Ladder, Ramps
from trdrbot.engine.risk.scorer import Scorer
from trdrbot.engine.terms.candidates import Purse
from trdrbot.engine.terms.chain import Floats
from trdrbot.engine.terms.contracts import Leg, Legs, Right

KEPT = 4
# Past this many strikes, three- and four-strike structures are swept on a thinned ladder and then refined.
SWEPT_STRIKES = 64
_NEAR_MISS_STRIKES = 16
_BATCH = 16_384
_REFINE_REACH = 4
_REFINE_ROUNDS = 4

SINGLE, VERTICAL, STRADDLE, STRANGLE, BUTTERFLY, CONDOR, BROKEN_BUTTERFLY, BROKEN_CONDOR = range(8)


class Find(NamedTuple):
    """Places on the ladder from the left wing to the right, and whether each ramp is puts or calls."""

    score: float
    sign: int
    places: tuple[int, int, int, int]
    rights: tuple[int, int]


def search_chain(
    outlook: Outlook, purse: Purse, avoid: Collection[str] = (), swept_strikes: int = SWEPT_STRIKES
) -> tuple[list[Legs], int]:
    """The best faithful structure of each of a few kinds, best first, and how many were weighed."""
    ladder = Ladder(outlook, avoid)
    if not ladder.strikes.size:
        return [], 0
    search = _Search(ladder, Scorer(outlook, ladder, purse))
    search.run(outlook, swept_strikes)
    return [_legs(find, ladder, outlook) for _, find in search.ranked()], search.count


class _Search:
    def __init__(self, ladder: Ladder, scorer: Scorer) -> None:
        self.ladder, self.scorer = ladder, scorer
        self.best: dict[int, Find] = {}
        self.count = 0

    def ranked(self) -> list[tuple[int, Find]]:
        return sorted(self.best.items(), key=lambda item: -item[1].score)[:KEPT]

    def run(self, outlook: Outlook, swept_strikes: int) -> None:
        every, absent = np.arange(self.ladder.strikes.size), np.array([NONE])
        sold = [self._between(every, every, side, 1) for side in (LEFT, RIGHT)]
        # One sold ramp is a vertical. Bought and endless, they are long options, straddles and strangles.
        self.count += self._sweep(sold[LEFT], self._ramps(absent, absent, RIGHT, 1), 1, misses=True)
        self.count += self._sweep(self._ramps(absent, absent, LEFT, 1), sold[RIGHT], 1, misses=True)
        inner = np.append(every, NONE)
        lefts, rights = (self._ramps(inner, np.full_like(inner, NONE), side, -1) for side in (LEFT, RIGHT))
        self.count += self._sweep(lefts, rights, -1, misses=True) - 1

        swept = _thinned(self.ladder, outlook, swept_strikes)
        self.count += self._winged(swept, 1) + self._winged(swept, -1)
        if not self.best:
            self._winged(_thinned(self.ladder, outlook, _NEAR_MISS_STRIKES), 1, misses=True)
        elif swept.size < every.size:
            self._refine(every)

    def _winged(self, places: Rows, sign: int, *, misses: bool = False) -> int:
        lefts, rights = (self._between(places, places, side, sign) for side in (LEFT, RIGHT))
        return self._sweep(lefts, rights, sign, misses=misses)

    def _refine(self, every: Rows) -> None:
        """Try every listed strike near each leader's, until none of them moves."""
        tried: set[tuple[int, tuple[int, ...]]] = set()
        for _ in range(_REFINE_ROUNDS):
            leaders = {(find.sign, find.places) for kind, find in self.best.items() if kind >= BUTTERFLY}
            for sign, places in sorted(leaders - tried):
                near = [every[max(0, place - _REFINE_REACH) : place + _REFINE_REACH + 1] for place in places]
                lefts = self._between(near[1], near[0], LEFT, sign)
                self._sweep(lefts, self._between(near[2], near[3], RIGHT, sign), sign)
            tried |= leaders

    def _ramps(self, inner: Rows, outer: Rows, side: int, sign: int) -> Ramps:
        return self.ladder.ramps(inner, outer, side, sign, self.scorer.held[side].start)

    def _between(self, inner: Rows, outer: Rows, side: int, sign: int) -> Ramps:
        first, second = np.nonzero(outer < inner[:, None] if side == LEFT else outer > inner[:, None])
        return self._ramps(inner[first], outer[second], side, sign)

    def _sweep(self, lefts: Ramps, rights: Ramps, sign: int, *, misses: bool = False) -> int:
        """Weigh each left ramp with each right ramp at or above it. `misses` keeps those with no edge too."""
        starts = -rights.side.inner
        first = starts.searchsorted(lefts.side.inner)
        last = np.maximum(first, starts.searchsorted(self.scorer.widest_top(lefts, sign), side="right"))
        left_ev, right_ev = self.scorer.ev(lefts, LEFT, sign), self.scorer.ev(rights, RIGHT, sign)
        if not misses and starts.size:
            best_above = np.append(np.maximum.accumulate(right_ev[::-1])[::-1], -np.inf)
            last = np.where(left_ev + best_above[first] > 0, last, first)
        for left, right in _pairs(first, last):
            if not misses:
                (kept,) = np.nonzero(left_ev.take(left) + right_ev.take(right) > 0)
                left, right = left.take(kept), right.take(kept)
            left, right, score = self.scorer.score(lefts, rights, left, right, sign)
            self._keep(lefts, rights, left, right, score, sign)
        return int((starts.size - first).sum())

    def _keep(self, lefts: Ramps, rights: Ramps, left: Rows, right: Rows, score: Floats, sign: int) -> None:
        if not score.size:
            return
        low, high = lefts.side.width.take(left), rights.side.width.take(right)
        flat = lefts.inner.take(left) != rights.inner.take(right)
        if np.isinf(low[0]) or np.isinf(high[0]):
            kinds = np.where((low == 0) | (high == 0), SINGLE, STRADDLE + flat)
        elif low[0] and high[0]:
            kinds = BUTTERFLY + flat + 2 * (np.abs(low - high) > 1e-6)
        else:
            kinds = np.full(score.size, VERTICAL)
        for kind in np.flatnonzero(np.bincount(kinds)).tolist():
            top = int(np.where(kinds == kind, score, -np.inf).argmax())
            if kind not in self.best or score[top] > self.best[kind].score:
                i, j = left[top], right[top]
                places = int(lefts.outer[i]), int(lefts.inner[i]), int(rights.inner[j]), int(rights.outer[j])
                built = int(lefts.right[i]), int(rights.right[j])
                self.best[kind] = Find(float(score[top]), sign, places, built)


def _pairs(first: Rows, last: Rows) -> Iterator[tuple[Rows, Rows]]:
    """Each i with each j from first[i] up to last[i], in batches that stay in the processor's cache."""
    counts = last - first
    ends = np.cumsum(counts)
    begin, done = 0, 0
    while ends.size and done < ends[-1]:
        stop = max(begin + 1, int(ends.searchsorted(done + _BATCH, side="right")))
        batch = slice(begin, stop)
        shift = np.repeat(last[batch] - ends[batch], counts[batch])
        yield np.repeat(np.arange(begin, stop), counts[batch]), np.arange(done, ends[stop - 1]) + shift
        begin, done = stop, int(ends[stop - 1])


def _thinned(ladder: Ladder, outlook: Outlook, most: int) -> Rows:
    """About `most` strikes, spread evenly by probability, with those at the claim's edges."""
    strikes = ladder.strikes
    if strikes.size <= most:
        return np.arange(strikes.size)
    share = (outlook.held.below(strikes)[0] + outlook.failed.below(strikes)[0]) / 2
    # A little weight on the count of strikes keeps some wings in reach.
    spacing = share + np.linspace(0, 0.15, strikes.size)
    even = spacing.searchsorted(np.linspace(spacing[0], spacing[-1], most))
    edges = strikes.searchsorted(edges_of(outlook.claim))
    return np.unique(np.concatenate((even, edges)).clip(0, strikes.size - 1))


def _legs(find: Find, ladder: Ladder, outlook: Outlook) -> Legs:
    ratios: Counter[tuple[float, Right]] = Counter()
    for index, (place, ratio) in enumerate(zip(find.places, (1, -1, -1, 1), strict=True)):
        if place != NONE:
            right: Right = "C" if find.rights[index // 2] == CALL else "P"
            ratios[float(ladder.strikes[place]), right] += find.sign * ratio
    expiry = outlook.board.chain.expiry
    return tuple(Leg(ratio, right, strike, expiry) for (strike, right), ratio in ratios.items())
