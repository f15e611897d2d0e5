"""Which pairs of a left and a right ramp are worth scoring, out of tens of millions."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from trdrbot.engine.pricing.quotes import Rows
from trdrbot.engine.terms.chain import Floats

# A figure for each left ramp, and one for each right ramp.
Terms = tuple[Floats, Floats]

# A block's comparisons stay in the processor's cache; a batch is enough to be worth a round of scoring.
_BLOCK = 65_536
_BATCH = 8192


def pairs(first: Rows, last: Rows) -> tuple[Rows, Rows]:
    """Each left i with each right j from first[i] up to last[i]."""
    counts = np.maximum(last - first, 0)
    left = np.arange(counts.size).repeat(counts)
    return left, np.arange(left.size) + (last - counts.cumsum()).repeat(counts)


def sift(
    first: Rows, last: Rows, sums: Sequence[Terms], products: Sequence[Terms]
) -> Iterator[tuple[Rows, Rows]]:
    """Those of `pairs` for which every test is over zero, in batches.

    One of `sums` tests x[i] + y[j], and one of `products` the dot product of columns i and j.
    `first` never falls.
    """
    lefts, rights = _hopeful(first, last, sums)
    if not lefts.size:
        return
    first, last = rights.searchsorted(first[lefts]), rights.searchsorted(last[lefts])
    bounds = [(x[lefts, None], -y[rights]) for x, y in sums]
    factors = [(x.T[lefts], y.take(rights, axis=1)) for x, y in products]
    found: list[tuple[Rows, Rows]] = []
    begin = waiting = 0
    while begin < lefts.size:
        rows = slice(begin, begin + max(1, _BLOCK // max(1, rights.size - int(first[begin]))))
        columns = slice(first[begin], last[rows].max())
        tests = chain(
            (x[rows] @ y[:, columns] > 0 for x, y in factors), (x[rows] > y[columns] for x, y in bounds)
        )
        passed = next(tests)
        # Most blocks are empty after the first test.
        while passed.any() and (test := next(tests, None)) is not None:
            passed &= test
        i, j = np.divmod(np.flatnonzero(passed), max(1, passed.shape[1]))
        i, j = i + begin, j + columns.start
        inside = (first[i] <= j) & (j < last[i])
        found.append((lefts[i[inside]], rights[j[inside]]))
        begin, waiting = rows.stop, waiting + found[-1][0].size
        if waiting >= _BATCH or (waiting and begin >= lefts.size):
            yield np.concatenate([i for i, _ in found]), np.concatenate([j for _, j in found])
            found, waiting = [], 0


def _hopeful(first: Rows, last: Rows, sums: Sequence[Terms]) -> tuple[Rows, Rows]:
    """The ramps that pass each test with the best partner that they could have."""
    left = first < last
    right = np.ones(last.max(initial=0), dtype=bool)
    reached = first.searchsorted(np.arange(right.size), side="right")
    for x, y in sums:
        best_right = np.maximum.accumulate(np.where(right, y[: right.size], -np.inf)[::-1])[::-1]
        left &= x + np.append(best_right, -np.inf).take(first, mode="clip") > 0
        if not left.any():
            break
        best_left = np.maximum.accumulate(np.append(-np.inf, np.where(left, x, -np.inf)))
        right &= y[: right.size] + best_left[reached] > 0
    return np.flatnonzero(left), np.flatnonzero(right)
