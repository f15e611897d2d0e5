"""A distribution as look-up tables, for pricing structures by the million.

Every common structure is a flat top with a ramp down on each side, or that shape upside down. A butterfly's
top has no width, a vertical lacks one ramp, and a strangle's ramps never end. So its odds need only the two
breakevens, each looked up in one tail. The upper tail is tabled on negated prices, so both read alike.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trdrbot.engine.pricing.mixture import Distribution
from trdrbot.engine.pricing.quotes import Rows
from trdrbot.engine.terms.chain import Floats

CELLS = 4096
_EXACT_POINTS = 160


@dataclass(frozen=True, slots=True)
class Tail:
    """At each cell: the chance of a close beyond it, and the expected distance beyond. Cell 0 is never."""

    start: float
    step: float
    share: Floats
    depth: Floats

    def cells(self, prices: Floats) -> Rows:
        return np.asarray(((prices - (self.start - self.step / 2)) * (1 / self.step)).astype(np.intp))

    def depth_at(self, cells: Rows, prices: Floats) -> Floats:
        return np.asarray(self.depth.take(cells) + self.share.take(cells) * prices)

    def value(self, prices: Floats) -> Floats:
        """An option's expected payoff at each strike. A strike at -inf is worth nothing."""
        prices = np.maximum(prices, self.start)
        return self.depth_at(self.cells(prices), prices)

    def square(self, prices: Floats) -> Floats:
        """The mean square of an option's payoff at each strike: twice the area under `value`."""
        grid = self.start + self.step * np.arange(CELLS)
        values = self.depth + self.share * grid
        return np.asarray(np.interp(prices, grid, self.step * (2 * values.cumsum() - values)))

    def mixed(self, other: Tail, share: float) -> Tail:
        return Tail(
            self.start,
            self.step,
            share * self.share + (1 - share) * other.share,
            share * self.depth + (1 - share) * other.depth,
        )


class Table(NamedTuple):
    lower: Tail
    upper: Tail

    def mixed(self, other: Table, share: float) -> Table:
        """`share` of this distribution and the rest of the other."""
        return Table(self.lower.mixed(other.lower, share), self.upper.mixed(other.upper, share))

    def coarse(self, stride: int) -> tuple[Floats, Floats]:
        """A price for every `stride` cells, and the chance of a close among them."""
        chances = np.diff(self.lower.share[::stride], append=1.0)
        return self.lower.start + self.lower.step * stride * (np.arange(chances.size) + 0.5), chances


def tabulate(distribution: Distribution, low: float, high: float) -> Table:
    """For strikes and breakevens strictly between `low` and `high`, to about 0.1 points of probability."""
    forward, scale = distribution.forward, distribution.forward * distribution.width
    ends = np.arcsinh((np.array([low, high]) - forward) / scale)
    exact = forward + scale * np.sinh(np.linspace(ends[0], ends[1], _EXACT_POINTS))
    if distribution.tilt is not None:
        exact = np.sort(np.concatenate((exact, distribution.tilt[0].clip(low, high))))
    shares, moments = distribution.below(np.append(exact, distribution.ceiling))
    step = (high - low) / (CELLS - 1)
    prices = low + step * np.arange(CELLS)
    share = np.interp(prices, exact, shares[:-1])
    put = low * shares[0] - moments[0]
    call = high * shares[-2] - moments[-2] + moments[-1] - high
    return Table(_tail(prices, step, share, put), _tail(-prices[::-1], step, 1 - share[::-1], call))


def _tail(prices: Floats, step: float, share: Floats, first_depth: float) -> Tail:
    # Each cell keeps its tangent's intercept, so that a look-up is one multiply and one add.
    depth = first_depth + step * (np.cumsum(share) - (share + share[0]) / 2) - share * prices
    share[0] = depth[0] = 0.0
    return Tail(float(prices[0]), step, share, depth)


class Side(NamedTuple):
    """One ramp of each structure, in its tail's terms: where it starts, and how far it falls."""

    inner: Floats
    width: Floats

    def breakeven(self, tail: Tail, top: Floats) -> tuple[Rows, Floats]:
        """The cell and price where a top this high has fallen to nothing. Cell 0 if it never does."""
        price = self.inner - top
        return tail.cells(price) * (top < self.width), price


class Figures(NamedTuple):
    """A share. `gain` and `loss` are expected amounts, so their difference is the EV."""

    p_profit: Floats
    gain: Floats
    loss: Floats


def figures(table: Table, left: Side, right: Side, top: Floats, sign: int) -> Figures:
    """Structures that pay `sign × (top − ramps)`: +1 is a condor sold for `top`, -1 one bought for it."""
    outside, beyond, ramps = np.zeros((3, top.size))
    for tail, side in ((table.lower, left), (table.upper, right)):
        cells, price = side.breakeven(tail, top)
        floor = tail.value(side.inner - side.width)
        outside += tail.share.take(cells)
        beyond += np.maximum(tail.depth_at(cells, price) - floor, 0.0)
        ramps += tail.value(side.inner) - floor
    within = top - ramps + beyond
    return Figures(1 - outside, within, beyond) if sign > 0 else Figures(outside, beyond, within)
