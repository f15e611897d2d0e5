"""Trust: how much of an author's claimed edge has been real.

A claim holds with probability q + λ(p − q). Trust is the posterior mean of λ, from a flat prior on 0 to 1.
"""

from math import exp, log

from msgspec import Struct, field

from trdrbot.engine.terms.sessions import DAY_S

HALF_LIFE_S = 120 * DAY_S
UNTESTED = 0.5
_GRID = tuple(step / 20 for step in range(21))


class Trust(Struct, array_like=True):
    """`fit` is the log likelihood of each λ, faded to the moment `at`."""

    at: float
    fit: list[float] = field(default_factory=lambda: [0.0] * len(_GRID))

    def observe(self, p: float, q: float, held: bool, at: float) -> None:
        edge = (p - q) / q if held else (q - p) / (1 - q)
        kept = self._kept(at)
        self.fit = [fit * kept + log(1 + share * edge) for fit, share in zip(self.fit, _GRID, strict=True)]
        self.at = max(self.at, at)

    def mean(self, at: float) -> float:
        weights = self._weights(at)
        return sum(weight * share for weight, share in zip(weights, _GRID, strict=True)) / sum(weights)

    def interval(self, at: float) -> tuple[float, float]:
        """The grid points that enclose the middle 95% of the posterior."""
        weights = self._weights(at)
        total, below, inside = sum(weights), 0.0, []
        for weight, share in zip(weights, _GRID, strict=True):
            if below <= 0.975 * total and below + weight >= 0.025 * total:
                inside.append(share)
            below += weight
        half_step = _GRID[1] / 2
        return max(0.0, inside[0] - half_step), min(1.0, inside[-1] + half_step)

    def _kept(self, at: float) -> float:
        return float(0.5 ** (max(0.0, at - self.at) / HALF_LIFE_S))

    def _weights(self, at: float) -> list[float]:
        kept, best = self._kept(at), max(self.fit)
        return [exp((fit - best) * kept) for fit in self.fit]
