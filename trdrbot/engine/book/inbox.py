"""Registered theses, from arrival until their horizon is scored."""

from typing import Literal

from msgspec import Struct

from trdrbot.engine.book.decisions import Road
from trdrbot.engine.terms.thesis import Thesis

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
