"""Stated probabilities against what happened, in ten bins."""

from msgspec import Struct, field

BINS = 10


class Calibration(Struct):
    """For each bin: how many forecasts, the sum of their probabilities, and how many held."""

    count: list[int] = field(default_factory=lambda: [0] * BINS)
    stated: list[float] = field(default_factory=lambda: [0.0] * BINS)
    held: list[int] = field(default_factory=lambda: [0] * BINS)

    @property
    def n(self) -> int:
        return sum(self.count)

    def observe(self, p: float, held: bool) -> None:
        slot = min(int(p * BINS), BINS - 1)
        self.count[slot] += 1
        self.stated[slot] += p
        self.held[slot] += held

    def filled(self) -> list[tuple[int, float, int]]:
        return [row for row in zip(self.count, self.stated, self.held, strict=True) if row[0]]

    @property
    def reliability(self) -> float | None:
        """The calibration term of Murphy's partition of the Brier score. Zero is perfect."""
        n = self.n
        return sum((stated - held) ** 2 / count for count, stated, held in self.filled()) / n if n else None
