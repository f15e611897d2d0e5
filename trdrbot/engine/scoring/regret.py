"""The road not taken: what saying no has cost or saved."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date

import numpy as np
from msgspec import Struct

from trdrbot.engine.scoring.estimates import Estimate, mean_by_week, share, weeks_of
from trdrbot.engine.scoring.outcomes import RoadEnd


class Regret(Struct, frozen=True):
    """What one gate stopped would have made `pnl_usd`: negative means that it saved money.

    With `whole_trades` it left a decision with no trade; without, it stopped one candidate among several.
    """

    gate: str
    whole_trades: bool
    pnl_usd: float
    mean_usd: Estimate
    profitable: Estimate


class Threshold(Struct, frozen=True):
    """The rule "decline when p − q is under `edge`" that best copies the trader. It is fitted in sample.

    `reproduced` is the share of declines that it repeats, and `agreement` the share of all answers.
    `by_default` is the agreement from always giving the commoner answer.
    """

    edge: float
    reproduced: Estimate
    agreement: Estimate
    by_default: float


def regret_by_gate(roads: Iterable[tuple[date, RoadEnd]]) -> tuple[Regret, ...]:
    """Whole trades first, and the greatest saving first."""
    stopped: dict[tuple[str, bool], list[tuple[date, float]]] = defaultdict(list)
    for day, road in roads:
        stopped[road.gate, road.best].append((day, road.pnl_usd))
    regrets = []
    for (gate, best), rows in stopped.items():
        pnl = np.array([usd for _, usd in rows])
        mean = mean_by_week(pnl, weeks_of(day for day, _ in rows))
        regrets.append(Regret(gate, best, float(pnl.sum()), mean, share(int((pnl > 0).sum()), len(pnl))))
    return tuple(sorted(regrets, key=lambda regret: (not regret.whole_trades, regret.pnl_usd)))


def threshold_of(answers: Sequence[tuple[float, bool]]) -> Threshold | None:
    """`answers` pairs p − q with whether it was taken. None until there is one of each answer."""
    edges = np.array([edge for edge, _ in answers])
    taken = np.array([took for _, took in answers], dtype=bool)
    takes, declines = np.sort(edges[taken]), np.sort(edges[~taken])
    if not len(takes) or not len(declines):
        return None
    cuts = np.append(np.unique(edges), 1.0)
    repeated = np.searchsorted(declines, cuts)
    agreed = repeated + len(takes) - np.searchsorted(takes, cuts)
    best = int(agreed.argmax())
    return Threshold(
        float(cuts[best]),
        share(int(repeated[best]), len(declines)),
        share(int(agreed[best]), len(answers)),
        max(len(takes), len(declines)) / len(answers),
    )
