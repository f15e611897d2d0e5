"""What the seats have cost, and how wide each prompt's bands and zones have been."""

from collections.abc import Iterable
from statistics import median

from msgspec import Struct

from trdrbot.engine.events.desk import Consulted, ProposalDropped, ProposalParked, ThesisRegistered
from trdrbot.engine.terms.thesis import Proposal

Arrival = ThesisRegistered | ProposalParked | ProposalDropped


class Spend(Struct):
    """`unpriced` calls are in `estimated_usd`, not `cost_usd`. A reply read back from disk is no call."""

    seat: str
    model: str
    questions: int = 0
    calls: int = 0
    failed: int = 0
    unpriced: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cached_share: float | None = None
    cost_usd: float = 0.0
    estimated_usd: float = 0.0


class Widths(Struct, frozen=True):
    """Medians, in percent of the middle of the band or zone. None means that the prompt gave none."""

    source: str
    prompt: str
    proposals: int
    bands: int
    band_pct: float | None
    zones: int
    zone_pct: float | None


def spend(consultations: Iterable[Consulted]) -> list[Spend]:
    rows: dict[tuple[str, str], Spend] = {}

    def row_of(seat: str, model: str) -> Spend:
        return rows.setdefault((seat, model), Spend(seat, model))

    for asked in consultations:
        row_of(asked.seat, asked.by.partition("/")[2]).questions += 1
        for model, usd in asked.estimates_usd.items():
            row_of(asked.seat, model).estimated_usd += usd
        for call in (call for call in asked.calls if not call.from_cache):
            row = row_of(asked.seat, call.model)
            row.calls += 1
            row.failed += call.failure is not None
            row.unpriced += call.cost_usd is None
            row.input_tokens += call.prompt_tokens
            row.output_tokens += call.output_tokens
            row.cached_tokens += call.cached_tokens
            row.cached_share = row.cached_tokens / row.input_tokens if row.input_tokens else None
            row.cost_usd += call.cost_usd or 0.0
    return [rows[key] for key in sorted(rows)]


def widths(arrivals: Iterable[Arrival]) -> list[Widths]:
    """Dropped proposals count too, since a band that has collapsed is never registered."""
    groups: dict[tuple[str, str], list[Proposal]] = {}
    for event in arrivals:
        if isinstance(event, ProposalParked):
            stated = event.parked.proposal
        elif event.parked:
            continue
        else:
            stated = event.proposal if isinstance(event, ProposalDropped) else event.thesis.stated
        groups.setdefault((stated.author.partition("/")[0], stated.prompt), []).append(stated)
    found = []
    for (source, prompt), group in groups.items():
        bands = [(each.claim.level, each.claim.upper) for each in group if each.claim.upper]
        zones = [(each.zone.low, each.zone.high) for each in group if each.zone]
        found.append(Widths(source, prompt, len(group), len(bands), _pct(bands), len(zones), _pct(zones)))
    return found


def _pct(ranges: list[tuple[float, float]]) -> float | None:
    widths = [200 * (high - low) / (high + low) for low, high in ranges if min(low, high) > 0]
    return median(widths) if widths else None
