"""The track record's four pictures: equity, evidence, calibration and the verdict grid."""

from math import log10

from msgspec.structs import asdict

from trdrbot.engine.scoring.verdicts import Verdict
from trdrbot.engine.terms.tiers import LADDER
from trdrbot.store.scorecard import Scorecard
from trdrbot.widgets.chart import Chart
from trdrbot.widgets.figures import day, gain, number, state, thousands
from trdrbot.widgets.ink import ACCENT, BOLD, MODEL, MUTED, WARN, Part, heading, line, what_fits, wrap
from trdrbot.widgets.pane import Page, nothing
from trdrbot.widgets.record_tables import estimate
from trdrbot.widgets.table import Column, table

_GRID: dict[str, tuple[Verdict, Verdict]] = {
    "held": ("earned", "structure wrong"),
    "failed": ("lucky", "view wrong"),
}


def equity_page(card: Scorecard, width: int, height: int) -> Page:
    if len(points := card.equity) < 2:
        return nothing("It takes two closes to draw.", width)
    opening = points[-1].net / (1 + (card.returns.net or 0.0)) if points[-1].net > 0 else points[0].net
    net = [(n, point.net - opening) for n, point in enumerate(points)]
    held = [
        (n, point.buy_and_hold - opening) for n, point in enumerate(points) if point.buy_and_hold is not None
    ]
    chart = Chart((0, len(points) - 1), [0, *(usd for _, usd in net + held)], width, height - 2)
    chart.level(0, "0", MUTED)
    for usd in (chart.high, chart.low):
        chart.level(usd, thousands(usd))
    if held:
        chart.trace(held, WARN + MUTED)
    chart.trace(net, ACCENT + BOLD)
    returns = card.returns
    legend: list[tuple[int, Part]] = [
        (0, (f"net {number(returns.net, '+.1%')}", ACCENT + BOLD)),
        (0, (f"buy and hold {number(returns.buy_and_hold, '+.1%')}", WARN + MUTED)),
        (1, (f"worst drawdown {number(returns.max_drawdown, '.1%')}", MUTED)),
    ]
    ends = chart.axis([(chart.left, day(points[0].day)), (chart.right, day(points[-1].day))])
    note = (f"{returns.days} days, after fees and ${card.spend_usd:,.2f} of models", MUTED)
    return Page([*chart.lines(), ends, what_fits(legend, width)], note=note)


def evidence_page(card: Scorecard, width: int, height: int) -> Page:
    standing = card.standing
    note = line(f"{standing.evidence:.2f}", (f" n={standing.resolved}, log scale", MUTED))
    if len(points := card.evidence) < 2:
        return nothing("No thesis has reached its horizon.", width, note)
    path = [(n, log10(max(point.evidence, 1e-3))) for n, point in enumerate(points)]
    gates = {tier.evidence: tier.name for tier in LADDER if tier.evidence}
    ahead = next((gate for gate in gates if gate > standing.evidence), max(gates))
    chart = Chart((0, len(points) - 1), [0, log10(ahead), *(y for _, y in path)], width, height - 1)
    for gate in gates:
        if log10(gate) <= chart.high:
            chart.level(log10(gate), f"{gate:g}", MUTED)
            chart.mark(0, log10(gate), f"{gates[gate]} ", MUTED)
    for y in (0, chart.low):
        chart.level(y, f"{10**y:.2g}")
    chart.trace(path, MODEL)
    ends = chart.axis([(chart.left, day(points[0].day)), (chart.right, day(points[-1].day))])
    return Page([*chart.lines(), ends], note=note)


def calibration_page(card: Scorecard, width: int, height: int) -> Page:
    skill = card.skill
    if not skill.bins:
        return nothing("No thesis has reached its horizon.", width)
    chart = Chart((0, 1), (0, 1), width, height - 1)
    for share, label in ((1, "100%"), (0, "0%"), (0.5, "held")):
        chart.level(share, label)
    chart.trace([(0, 0), (1, 1)], MUTED)
    for each in skill.bins:
        seen = each.observed
        if seen.low is not None and seen.high is not None:
            chart.trace([(each.stated, seen.low), (each.stated, seen.high)], ACCENT)
        chart.mark(each.stated, seen.value or 0.0, "●", ACCENT + BOLD)
    note = (f"n={skill.n}, reliability {number(skill.reliability, '.3f')}", MUTED)
    return Page([*chart.lines(), chart.axis([(0, "0%"), (0.5, "stated"), (1, "100%")])], note=note)


def verdicts_page(card: Scorecard, width: int, height: int) -> Page:
    rows: list[list[Part]] = []
    for view, pair in _GRID.items():
        cells = [card.verdicts[verdict] for verdict in pair]
        rows.append([(view, MUTED), *map(state, pair)])
        rows.append(["", *(line((f"{cell.n} ", BOLD), gain(cell.pnl_usd)) for cell in cells)])
    lines = table((Column("View"), Column("Profit"), Column("Loss")), rows, width)
    lines += wrap(estimate(card.attribution, ".0%"), width, lead=("Attribution ", MUTED))
    if card.split_n:
        parts, reach = asdict(card.split), max(min(width - 20, 40), 1)
        largest = max(*map(abs, parts.values()), 1)
        lines += heading(f"Where the P&L came from, n={card.split_n}", width, MUTED)[height < 13 :]
        for name, usd in parts.items():
            text, ink = gain(usd)
            lines.append(line(f"{name:<10}", (f"{text:>8} " + "■" * round(abs(usd) / largest * reach), ink)))
    unscoreable = card.verdicts["unscoreable"].n
    return Page(lines, note=(f"n={card.standing.verdicts}, {unscoreable} unscoreable", MUTED))
