"""The geometry of the report's charts. The templates draw it as SVG."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from itertools import groupby
from math import ceil, floor, log10

from msgspec import Struct
from msgspec.structs import replace

from trdrbot.engine.scoring.equity import EquityPoint
from trdrbot.engine.terms.sessions import exchange_time
from trdrbot.engine.terms.tiers import LADDER
from trdrbot.store.scorecard import EvidencePoint

WIDTH, HALF = 960, 460
# Room for the labels.
LEFT, RIGHT, TOP, BOTTOM = 76, 64, 10, 26
DIGIT = 8
# Equity that spans more than this multiple is drawn on a log scale.
LOG_PAST = 10

Ticks = list[tuple[float, str]]
Series = Sequence[tuple[float, float | None]]


class Plot(Struct, frozen=True):
    """In pixels. `paths` holds an SVG path under each style's name; `rules` are labelled level lines."""

    width: int
    height: int
    left: int
    right: int
    across: Ticks
    up: Ticks
    paths: dict[str, str]
    rules: Ticks
    log: bool = False


def equity(points: Sequence[EquityPoint]) -> Plot:
    series: dict[str, Series] = {"hold": [(p.day.toordinal(), p.buy_and_hold) for p in points]}
    if any(abs(p.trading - p.net) > 0.005 for p in points):
        series["gross"] = [(p.day.toordinal(), p.trading) for p in points]
    series["ours"] = [(p.day.toordinal(), p.net) for p in points]
    values = _values(series)
    if not 0 < min(values) < max(values) / LOG_PAST:
        return _plot(series, _days(points), _round_ticks(values, ",.0f", 1), WIDTH, 300)
    series = {style: [(day, usd and log10(usd)) for day, usd in line] for style, line in series.items()}
    return replace(_plot(series, _days(points), _power_ticks(_values(series)), WIDTH, 300), log=True)


def drawdown(points: Sequence[EquityPoint]) -> Plot:
    falls = [(p.day.toordinal(), -p.drawdown) for p in points]
    series = {"fall": [(falls[0][0], 0.0), *falls, (falls[-1][0], 0.0)]}
    return _plot(series, _days(points), _round_ticks([*_values(series), -0.002], ".1%", 0.001, 3), WIDTH, 150)


def evidence(points: Sequence[EvidencePoint]) -> Plot:
    """On a log scale, since a bankroll multiplies."""
    series = {"ours": [(p.day.toordinal(), log10(max(p.evidence, 1e-9))) for p in points]}
    ticks = _power_ticks([-0.1, 1.5, *_values(series)])
    rules = [(log10(tier.evidence), tier.name) for tier in LADDER if tier.evidence]
    return _plot(series, _days(points), ticks, WIDTH, 240, rules)


def life(path: Sequence[tuple[float, float, float]], levels: Ticks, entry: float) -> tuple[Plot, Plot]:
    """A position's underlying against the claim, and its mid against its entry. Nights take no room."""

    def label(index: float) -> str:
        return f"{exchange_time(path[int(index)][0]):%d %b %H:%M}"

    def drawn(column: int, rules: Ticks) -> Plot:
        series = {"ours": [(index, point[column]) for index, point in enumerate(path)]}
        up = _round_ticks([*_values(series), *(level for level, _ in rules)], ",.2f", 0.01, 3)
        return _plot(series, _even_ticks(0, len(path) - 1, 2, label), up, HALF, 150, rules)

    return drawn(1, levels), drawn(2, [(entry, "entry")])


def _plot(
    series: Mapping[str, Series],
    across: Ticks,
    up: Ticks,
    width: int,
    height: int,
    rules: Ticks | None = None,
) -> Plot:
    left = max(LEFT, *(DIGIT * len(label) for _, label in up))
    x, y = _scale(across, left, width - RIGHT), _scale(up, height - BOTTOM, TOP)
    paths = {}
    for style, points in series.items():
        # An unknown value breaks the line, and `h0` keeps a lone point visible.
        runs = (run for known, run in groupby(points, lambda point: point[1] is not None) if known)
        paths[style] = "".join(
            "M" + " ".join(f"{x(at):g},{y(value or 0.0):g}" for at, value in run) + "h0" for run in runs
        )
    return Plot(
        width,
        height,
        left,
        width - RIGHT,
        [(x(at), label) for at, label in across],
        [(y(value), label) for value, label in up],
        paths,
        [(y(value), label) for value, label in rules or ()],
    )


def _scale(ticks: Ticks, start: int, stop: int) -> Callable[[float], float]:
    low, span = ticks[0][0], ticks[-1][0] - ticks[0][0]
    return lambda value: round(start + (stop - start) * ((value - low) / span if span else 0.5), 1)


def _values(series: Mapping[str, Series]) -> list[float]:
    return [value for points in series.values() for _, value in points if value is not None]


def _round_ticks(values: Sequence[float], style: str, least_step: float, steps: int = 5) -> Ticks:
    rough = max((max(values) - min(values)) / steps, least_step)
    power = 10.0 ** floor(log10(rough))
    step = next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= rough)
    return [
        (n * step, format(n * step, style))
        for n in range(floor(min(values) / step), ceil(max(values) / step) + 1)
    ]


def _power_ticks(logs: Sequence[float]) -> Ticks:
    return [(power, f"{10.0**power:,.15g}") for power in range(floor(min(logs)), ceil(max(logs)) + 1)]


def _even_ticks(first: int, last: int, steps: int, label: Callable[[int], str]) -> Ticks:
    places = sorted({first + (last - first) * n // steps for n in range(steps + 1)})
    return [(place, label(place)) for place in places]


def _days(points: Sequence[EquityPoint | EvidencePoint]) -> Ticks:
    first, last = points[0].day.toordinal(), points[-1].day.toordinal()
    style = "%b %Y" if last - first > 250 else "%d %b"
    return _even_ticks(first, last, 5, lambda day: date.fromordinal(day).strftime(style))
