"""A view weighed against a chain, as the candidates, sizing and payoff panes show it."""

from dataclasses import dataclass

from trdrbot.engine.terms.candidates import Candidate, Purse, Weighing
from trdrbot.engine.terms.thesis import Thesis, View


@dataclass(frozen=True)
class Curves:
    """Densities and each candidate's payoff at `prices`. A candidate with no price has no payoff."""

    spot: float
    prices: list[float]
    market: list[float]
    thesis: list[float]
    payoffs: list[list[float] | None]


@dataclass(frozen=True)
class Workings:
    thesis: Thesis
    view: View
    purse: Purse | None
    weighing: Weighing
    curves: Curves | None = None


@dataclass
class Bench:
    """What the three panes share. `missing` says why there are no workings."""

    workings: Workings | None = None
    missing: str = ""
    place: int | None = None
    indicative: bool = False

    @property
    def candidate(self) -> Candidate | None:
        candidates = self.workings.weighing.candidates if self.workings else ()
        return candidates[self.place] if self.place is not None and self.place < len(candidates) else None


def letter(place: int) -> str:
    return chr(ord("A") + place % 26)
