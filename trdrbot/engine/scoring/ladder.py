"""Which tier a record has earned, and what the next one still needs."""

from collections.abc import Iterator

from msgspec import Struct

from trdrbot.engine.terms.figures import figure
from trdrbot.engine.terms.tiers import LADDER, Tier

MIN_VERDICTS = 5
DRAWDOWN_ONE_TIER = 0.15
DRAWDOWN_TO_BOTTOM = 0.25


class Need(Struct, frozen=True):
    """A gate not yet passed. Reliability must fall to `wanted`; the others must rise to it."""

    gate: str
    observed: float | None
    wanted: float

    def __str__(self) -> str:
        style = {"attribution": ".0%", "reliability": ".3f", "evidence": ".2f"}.get(self.gate, ".0f")
        gate = "trades with a verdict" if self.gate == "verdicts" else self.gate
        side = "at most " if self.gate == "reliability" else ""
        return f"{gate} {figure(self.observed, style)}, needs {side}{self.wanted:{style}}"


class Merits(Struct, frozen=True):
    """What the ladder looks at. `verdicts` is the attribution rate's sample size."""

    resolved: int
    evidence: float
    attribution: float | None
    verdicts: int
    reliability: float | None

    def lacks(self, tier: Tier) -> Iterator[Need]:
        if tier.evidence is not None and self.evidence < tier.evidence:
            yield Need("evidence", self.evidence, tier.evidence)
        if self.resolved < tier.resolved:
            yield Need("resolved", self.resolved, tier.resolved)
        if tier.attribution is not None:
            if self.attribution is None or self.verdicts < MIN_VERDICTS:
                yield Need("verdicts", self.verdicts, MIN_VERDICTS)
            elif self.attribution < tier.attribution:
                yield Need("attribution", self.attribution, tier.attribution)
        if tier.reliability is not None and (self.reliability is None or self.reliability > tier.reliability):
            yield Need("reliability", self.reliability, tier.reliability)

    def rung(self) -> int:
        """The earned tier's place on the ladder."""
        rung = 0
        while rung + 1 < len(LADDER) and next(self.lacks(LADDER[rung + 1]), None) is None:
            rung += 1
        return rung


class Standing(Merits, frozen=True):
    """`tier` is the one in force: `earned`, less the drawdown rule. `needs` are those of `next_tier`."""

    earned: str
    tier: str
    peak_tier: str
    next_tier: str | None
    needs: tuple[Need, ...]


def rung_in_force(earned: int, drawdown: float) -> int:
    """`drawdown` is the share of peak equity that has been lost."""
    if drawdown >= DRAWDOWN_TO_BOTTOM:
        return 0
    return max(0, earned - 1) if drawdown >= DRAWDOWN_ONE_TIER else earned
