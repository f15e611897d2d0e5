"""Proposals that wait or were dropped, and registered theses from arrival until their horizon is scored."""

from typing import Literal

from msgspec import Struct

from trdrbot.engine.book.decisions import Road
from trdrbot.engine.terms.thesis import Proposal, Thesis

Status = Literal[
    "waiting", "declined", "refused", "failed", "ticketed", "held", "superseded", "closed", "expired"
]


class Entry(Struct, kw_only=True):
    """`odds_ratio` is the edge that may be traded: for a restatement, no more than the scored one."""

    thesis: Thesis
    odds_ratio: float
    status: Status = "waiting"
    note: str = ""
    decision: int | None = None
    bounces: int = 0
    failures: int = 0
    roads: tuple[Road, ...] = ()

    def probability(self, market_probability: float) -> float:
        """What its edge makes of the market's odds."""
        raised = self.odds_ratio * market_probability
        return raised / (1 - market_probability + raised)


class Parked(Struct, frozen=True):
    """Not yet registered, so not yet scored: it waits for fresh quotes, or for its zone, until `until`."""

    id: int
    at: float
    until: float
    proposal: Proposal
    waits_for: str


class Dropped(Struct, frozen=True):
    """Never registered, so never scored."""

    at: float
    proposal: Proposal
    reason: str
