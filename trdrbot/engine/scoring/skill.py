"""How good a set of resolved forecasts was, on its own and against the market's odds."""

from collections.abc import Sequence
from datetime import date

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from trdrbot.engine.scoring.calibration import BINS, Calibration
from trdrbot.engine.scoring.estimates import (
    Estimate,
    Weeks,
    mean_by_week,
    ratio_by_week,
    share_by_week,
    weeks_of,
)
from trdrbot.engine.scoring.outcomes import Vols
from trdrbot.engine.terms.chain import Floats


class Scored(Struct, frozen=True, gc=False):
    p: float
    q: float
    held: bool
    resolves: date


class Bin(Struct, frozen=True):
    """One point of a reliability diagram: forecasts of about `stated` came true `observed` of the time."""

    stated: float
    observed: Estimate


class Edge(Struct, frozen=True):
    """`edge` is `hit_rate` less `market`, the mean of the market's odds on the same claims."""

    n: int = 0
    market: float | None = None
    hit_rate: Estimate = Estimate()
    edge: Estimate = Estimate()


class Skill(Edge, frozen=True):
    """`brier` is `reliability` − `resolution` + `uncertainty` + `within_bins`, which binning leaves over.

    `skill` is the share of the market's Brier score that was saved: zero for repeating the market.
    """

    stated: float | None = None
    brier: Estimate = Estimate()
    market_brier: Estimate = Estimate()
    skill: Estimate = Estimate()
    reliability: float | None = None
    resolution: float | None = None
    uncertainty: float | None = None
    within_bins: float | None = None
    bins: tuple[Bin, ...] = ()


class VolSkill(Struct, frozen=True):
    """Mean absolute misses of realised vol. `saved` is implied vol's miss less the forecast's."""

    error: Estimate
    implied_error: Estimate
    saved: Estimate


def edge_of(rows: Sequence[Scored]) -> Edge:
    return _edge(*_columns(rows)[1:]) if rows else Edge()


def skill_of(rows: Sequence[Scored]) -> Skill:
    if not rows:
        return Skill()
    p, q, held, weeks = _columns(rows)
    ours, markets = (p - held) ** 2, (q - held) ** 2
    slot = np.minimum((p * BINS).astype(int), BINS - 1)
    calibration = Calibration(
        count=np.bincount(slot, minlength=BINS).tolist(),
        stated=np.bincount(slot, p, BINS).tolist(),
        held=np.bincount(slot[held > 0], minlength=BINS).tolist(),
    )
    base = float(held.mean())
    resolution = sum(n * (hits / n - base) ** 2 for n, _, hits in calibration.filled()) / len(rows)
    reliability, uncertainty = calibration.reliability or 0.0, base * (1 - base)
    return Skill(
        **asdict(_edge(q, held, weeks)),
        stated=float(p.mean()),
        brier=mean_by_week(ours, weeks),
        market_brier=mean_by_week(markets, weeks),
        skill=ratio_by_week(markets - ours, markets, weeks),
        reliability=reliability,
        resolution=resolution,
        uncertainty=uncertainty,
        within_bins=float(ours.mean()) - (reliability - resolution + uncertainty),
        bins=tuple(
            Bin(float(p[inside].mean()), share_by_week(held[inside], weeks[inside]))
            for inside in (slot == n for n in np.unique(slot))
        ),
    )


def vol_skill_of(rows: Sequence[tuple[date, Vols]]) -> VolSkill:
    weeks = weeks_of(day for day, _ in rows)
    ours = np.array([abs(vols.forecast - vols.realised) for _, vols in rows])
    markets = np.array([abs(vols.implied - vols.realised) for _, vols in rows])
    return VolSkill(*(mean_by_week(errors, weeks) for errors in (ours, markets, markets - ours)))


def _columns(rows: Sequence[Scored]) -> tuple[Floats, Floats, Floats, Weeks]:
    return (
        np.array([row.p for row in rows]),
        np.array([row.q for row in rows]),
        np.array([row.held for row in rows], dtype=float),
        weeks_of(row.resolves for row in rows),
    )


def _edge(q: Floats, held: Floats, weeks: Weeks) -> Edge:
    beaten = mean_by_week(held - q, weeks)
    return Edge(len(q), float(q.mean()), share_by_week(held, weeks), beaten)
