"""The track record's figures, each with its sample size and a 95% interval where there is one."""

from trdrbot.engine.scoring.estimates import Estimate
from trdrbot.engine.scoring.forecasters import Forecaster
from trdrbot.engine.scoring.skill import Edge, Skill
from trdrbot.store.scorecard import Scorecard
from trdrbot.widgets.figures import author, gain, mind, number, percent
from trdrbot.widgets.ink import BOLD, MUTED, WARN, Part, Styled, heading, line, wrap
from trdrbot.widgets.pane import Page
from trdrbot.widgets.table import Column, table

SKILL = (
    Column("", least=22),
    Column("n", True),
    Column("Held", True, 2),
    Column("Market", True, 2),
    Column("Edge"),
    Column("Trust", rank=1),
    Column("Brier (mkt)", True, 3),
    Column("Skill", rank=4),
)
ROADS = (
    Column("Stopped by"),
    Column("What", rank=2),
    Column("n", True),
    Column("Would have made", True),
    Column("Each", rank=1),
)


def estimate(figure: Estimate, form: str, counted: bool = True) -> str:
    known = figure.low is not None and figure.high is not None
    reach = f" ({number(figure.low, form)} to {number(figure.high, form)})" if known else ""
    return number(figure.value, form) + reach + (f" n={figure.n}" if counted else "")


def figures_page(card: Scorecard, width: int, height: int) -> Page:
    standing = card.standing
    cut = f", cut from {standing.earned} by drawdown" if standing.tier != standing.earned else ""
    needs = (
        f"{standing.next_tier}: {'; '.join(map(str, standing.needs))}"
        if standing.next_tier
        else "none higher"
    )
    lines = wrap(needs, width, WARN, line(("Tier ", MUTED), (standing.tier + cut, BOLD), (", next ", MUTED)))
    rows = [_row(author(each.name), each.skill, _trust(each)) for each in card.forecasters]
    rows += [_row(f"baseline: {name}", edge) for name, edge in card.baselines.items()]
    rows += [_row(f"all from {name}", skill) for name, skill in card.sources.items()]
    rows += [_row(f"all by {mind(name)}", skill) for name, skill in card.models.items()]
    lines += [
        *table(SKILL, [_row("everyone", card.skill), *rows], width),
        *_vol(card, width),
        *_roads(card, width),
    ]
    counts = f"{standing.resolved} resolved, {card.open} open, {card.restated} restated, {card.voided} void"
    return Page(lines, note=(counts, MUTED))


def _trust(who: Forecaster) -> str:
    """Its sample is its own: a restated thesis counts toward trust, and not toward skill."""
    low, high = who.trust_interval
    return f"{who.trust:.2f} ({low:.2f}-{high:.2f}) n={who.resolved + who.restated}"


def _row(name: str, edge: Edge, trust: str = "") -> list[Part]:
    skill = edge if isinstance(edge, Skill) and edge.n else None
    return [
        name,
        str(edge.n),
        percent(edge.hit_rate.value),
        percent(edge.market),
        estimate(edge.edge, "+.0%", counted=False),
        trust,
        f"{number(skill.brier.value, '.3f')} ({number(skill.market_brier.value, '.3f')})" if skill else "",
        estimate(skill.skill, "+.0%", counted=False) if skill else "",
    ]


def _vol(card: Scorecard, width: int) -> list[Styled]:
    if not (vol := card.vol).error.n:
        return []
    text = f"Missed realised vol by {estimate(vol.error, '.1%')}; implied vol, by {estimate(vol.implied_error, '.1%')}."
    return [*heading("Vol forecasts", width), *wrap(text, width)]


def _roads(card: Scorecard, width: int) -> list[Styled]:
    rows: list[list[Part]] = [
        [
            each.gate,
            "trades" if each.whole_trades else "candidates",
            str(each.mean_usd.n),
            gain(each.pnl_usd),
            estimate(each.mean_usd, "+,.0f", counted=False),
        ]
        for each in card.regret
    ]
    lines = [*heading("The road not taken", width), *table(ROADS, rows, width)] if rows else []
    if rule := card.threshold:
        lines += wrap(
            f"Declining any edge under {rule.edge:.0%} repeats {estimate(rule.reproduced, '.0%')} "
            "of the trader's declines, fitted in sample.",
            width,
        )
    return lines
