"""One author's line on a scorecard."""

from collections.abc import Sequence

from msgspec import Struct

from trdrbot.engine.scoring.ladder import Standing
from trdrbot.engine.scoring.record import Record
from trdrbot.engine.scoring.skill import Scored, Skill, skill_of
from trdrbot.engine.scoring.trust import Trust


class Forecaster(Struct, frozen=True):
    """Trust and skill are the author's own. Evidence and the tiers are those of the account it speaks for.

    Trust rests on the `resolved` theses and on `restated` others, which repeated another author's.
    """

    name: str
    resolved: int
    trust: float
    trust_interval: tuple[float, float]
    evidence: float
    tier: str
    peak_tier: str
    skill: Skill
    restated: int


def forecaster_of(
    name: str, rows: Sequence[Scored], record: Record, standing: Standing, at: float, restated: int = 0
) -> Forecaster:
    return Forecaster(
        name,
        len(rows),
        record.trust(name, at),
        record.authors.get(name, Trust(at)).interval(at),
        standing.evidence,
        standing.tier,
        standing.peak_tier,
        skill_of(rows),
        restated,
    )
