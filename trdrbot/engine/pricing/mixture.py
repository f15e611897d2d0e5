"""The distribution of a close: a mixture of lognormals, in closed form."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

from trdrbot.engine.pricing.black import ROOT_2PI
from trdrbot.engine.terms.chain import Floats
from trdrbot.engine.terms.thesis import Claim


def edges_of(claim: Claim) -> Floats:
    return np.array([claim.level] if claim.upper is None else [claim.level, claim.upper], dtype=np.float64)


def held_regions(claim: Claim) -> NDArray[np.bool_]:
    """Whether the claim holds in each stretch of prices that its edges divide."""
    first = claim.kind in ("below", "outside")
    return np.array([first, not first] if claim.upper is None else [first, not first, first])


@dataclass(frozen=True, eq=False)
class Distribution:
    """Kernel i has mean `means[i]` and log standard deviation `widths[i]`.

    A view multiplies the density by `tilts`, one for each stretch that `edges` divide. `forward` and the
    at-the-money `implied_vol` describe the mixture before that. `discount` is today's price of $1 at expiry.
    """

    forward: float
    implied_vol: float
    years: float
    discount: float
    weights: Floats
    means: Floats
    widths: Floats
    tilt: tuple[Floats, Floats] | None = None

    @property
    def width(self) -> float:
        """One standard deviation of the log close, as the money prices it."""
        return float(self.implied_vol * self.years**0.5)

    @cached_property
    def ceiling(self) -> float:
        """A price that the close passes with no probability worth counting."""
        return float((self.means * np.exp(np.minimum(self.widths * (7 + self.widths / 2), 20))).max())

    def below(self, points: Floats) -> tuple[Floats, Floats]:
        """P(close ≤ x) and E[close; close ≤ x] at each x. Every other figure follows from these two."""
        if self.tilt is None:
            return self._untilted(points)
        edges, tilts = self.tilt
        region = edges.searchsorted(points)
        untilted = np.array(self._untilted(np.concatenate((edges, points))))
        carried = np.zeros((2, tilts.size))
        carried[:, 1:] = ((tilts[:-1] - tilts[1:]) * untilted[:, : edges.size]).cumsum(axis=1)
        share, moment = carried[:, region] + tilts[region] * untilted[:, edges.size :]
        return share, moment

    def probability(self, claim: Claim) -> float:
        shares = self.below(edges_of(claim))[0].tolist()
        inner = shares[1] - shares[0] if claim.upper is not None else 1 - shares[0]
        return min(1.0, max(0.0, float(inner if claim.kind in ("above", "between") else 1 - inner)))

    def quantile(self, share: float) -> float:
        low, high = float((self.means * np.exp(-self.widths * (7 + self.widths / 2))).min()), self.ceiling
        for _ in range(4):
            points = low * (high / low) ** np.linspace(0, 1, 17)
            shares = self.below(points)[0]
            above = min(max(int(shares.searchsorted(share)), 1), 16)
            low, high = points[above - 1], points[above]
        return float(np.interp(share, shares, points))

    def density(self, prices: ArrayLike) -> Floats:
        points = np.maximum(np.asarray(prices, dtype=np.float64), 1e-12)
        score = self._scores(points)
        height: Floats = np.exp(-0.5 * score * score) @ (self.weights / self.widths) / (ROOT_2PI * points)
        return height if self.tilt is None else height * self.tilt[1][self.tilt[0].searchsorted(points)]

    def option_values(self, strikes: Floats, is_call: NDArray[np.bool_]) -> Floats:
        """Each option's expected payoff a share, undiscounted."""
        share, moment = self.below(np.append(strikes, self.ceiling))
        puts = strikes * share[:-1] - moment[:-1]
        return np.asarray(np.maximum(puts + is_call * (moment[-1] - strikes), 0.0))

    def moved(self, drift: float | None, vol: float | None) -> Distribution:
        """The same shape, skew included, stretched to `vol` and with its mean moved by `drift`."""
        stretch = 1.0 if vol is None else vol / self.implied_vol
        widths = self.widths * stretch
        centres = stretch * self._centres + widths**2 / 2
        means = np.exp(np.maximum(centres - centres.max(), -200))
        forward = self.forward * (1 + (drift or 0.0))
        means *= forward / (self.weights @ means)
        return replace(
            self, forward=forward, implied_vol=self.implied_vol * stretch, means=means, widths=widths
        )

    def reweighted(self, claim: Claim, probability: float) -> Distribution:
        """The mixture scaled inside and outside the claim, so that the claim has this probability."""
        before = replace(self, tilt=None).probability(claim)
        tilts = np.where(held_regions(claim), probability / before, (1 - probability) / (1 - before))
        return replace(self, tilt=(edges_of(claim), tilts))

    @cached_property
    def _centres(self) -> Floats:
        return np.log(self.means) - self.widths**2 / 2

    def _scores(self, points: Floats) -> Floats:
        return np.asarray((np.log(np.maximum(points, 1e-300))[..., None] - self._centres) / self.widths)

    def _untilted(self, points: Floats) -> tuple[Floats, Floats]:
        score = self._scores(points)
        return ndtr(score) @ self.weights, ndtr(score - self.widths) @ (self.weights * self.means)
