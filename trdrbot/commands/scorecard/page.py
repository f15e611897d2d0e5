"""A scorecard in 80 columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec.structs import asdict
from rich.console import RenderableType
from rich.text import Text

from trdrbot.commands.wording import table
from trdrbot.engine.scoring.estimates import Estimate
from trdrbot.engine.scoring.forecasters import Forecaster
from trdrbot.engine.scoring.ladder import Standing
from trdrbot.engine.scoring.log import LoggedForecaster
from trdrbot.engine.scoring.skill import Edge, Skill
from trdrbot.engine.terms.figures import figure
from trdrbot.engine.terms.text import one_line
lazy from trdrbot.store.scorecard import Scorecard

_KEY = "Ranges are 95% intervals. Skill is the share of the market's Brier score saved."


def of_journal(card: Scorecard) -> Iterator[RenderableType]:
    standing = card.standing
    cut = "" if standing.tier == standing.earned else f" (earned {standing.earned}, cut by drawdown)"
    yield Text(f"{card.venue}: tier {standing.tier}{cut}, peak {standing.peak_tier}", "bold")
    yield (
        f"Evidence {standing.evidence:.2f} from {standing.resolved:,} resolved theses; "
        f"{card.open} open, {card.restated:,} restated, {card.voided:,} unscoreable."
    )
    yield _needs(standing)
    if card.skill.n:
        yield from _forecasts(card)
    if standing.verdicts:
        yield from _trades(card)
    if card.regret:
        yield from _roads(card)
    if (returns := card.returns).days:
        yield _heading(f"Equity over {returns.days:,} sessions")
        yield (
            f"{figure(returns.trading, '+.2%')} after fees, {figure(returns.net, '+.2%')} after "
            f"${card.spend_usd:,.2f} of model spend.\nBuy and hold {figure(returns.buy_and_hold, '+.2%')}. "
            f"Worst drawdown {figure(returns.max_drawdown, '.2%')}."
        )


def of_log(forecasters: Sequence[LoggedForecaster]) -> Iterator[RenderableType]:
    yield _table(
        ("Forecaster", "Resolved", "Trust", "Evidence", "Tier", "Peak"),
        (
            (f.name, f"{f.resolved:,}", _trust(f), f"{f.evidence:.2f}", f.tier, f.peak_tier)
            for f in forecasters
        ),
    )
    yield _heading("Against the market")
    yield _skills("Forecaster", {each.name: each.skill for each in forecasters})
    yield _KEY
    for each in forecasters:
        yield _heading(each.name)
        refused = "".join(f", {n:,} refused on {gate}" for gate, n in each.refused.items())
        yield f"{each.rows:,} rows: {each.resolved:,} scored, {each.repeated:,} repeats{refused}."
        if each.verdicts:
            yield "Trades: " + ", ".join(f"{n:,} {name}" for name, n in sorted(each.verdicts.items())) + "."
        else:
            yield "No scored row has a pnl. The tiers above establish need trades."
        yield _needs(each.standing)


def _forecasts(card: Scorecard) -> Iterator[RenderableType]:
    skill, vol = card.skill, card.vol
    yield _heading("Against the market")
    yield _skills("", {"all theses": skill, **card.baselines})
    yield _KEY + "\n"
    yield _skills("Source", card.sources)
    yield ""
    yield _skills("Model", card.models)
    yield ""
    yield _table(
        ("Author", "n", "Trust"),
        ((f.name, f"{f.resolved + f.restated:,}", _trust(f)) for f in card.forecasters),
    )
    yield _heading("Calibration")
    yield (
        f"Brier {_ranged(skill.brier, '.3f')}; the market's {_ranged(skill.market_brier, '.3f')}.\n"
        f"Reliability {skill.reliability:.3f}, resolution {skill.resolution:.3f}, "
        f"uncertainty {skill.uncertainty:.3f}; n {skill.n:,}."
    )
    yield _table(
        ("Said", "n", "Held"),
        ((f"{bin.stated:.0%}", f"{bin.observed.n:,}", _ranged(bin.observed, ".0%")) for bin in skill.bins),
    )
    if vol.error.n:
        yield (
            f"Vol forecasts missed by {vol.error.value:.1%} and implied vol by {vol.implied_error.value:.1%}"
            f".\nSaved {_ranged(vol.saved, '+.1%')}; n {vol.error.n:,}."
        )


def _trades(card: Scorecard) -> Iterator[RenderableType]:
    cell = {name: f"{name} {each.n:,} ({each.pnl_usd:+,.0f})" for name, each in card.verdicts.items()}
    yield _heading("Verdicts")
    yield _table(
        ("", "Profit", "Loss"),
        (
            ("View held", cell["earned"], cell["structure wrong"]),
            ("View failed", cell["lucky"], cell["view wrong"]),
        ),
    )
    yield f"Attribution {_ranged(card.attribution, '.0%')} of {card.attribution.n:,}; {cell['unscoreable']}."
    if card.split_n:
        causes = ", ".join(f"{cause} {round(usd):+,}" for cause, usd in asdict(card.split).items())
        yield f"P&L of {card.split_n:,} trades by cause:\n{causes}."


def _roads(card: Scorecard) -> Iterator[RenderableType]:
    yield _heading("The road not taken")
    yield _table(
        ("Stopped by", "What", "n", "Would make $", "Each"),
        (
            (
                regret.gate,
                "trade" if regret.whole_trades else "candidate",
                f"{regret.mean_usd.n:,}",
                f"{regret.pnl_usd:+,.0f}",
                _ranged(regret.mean_usd, "+,.0f"),
            )
            for regret in card.regret
        ),
    )
    yield "Held to expiry, and one lot where none sized. A trade's loss is money saved."
    if not all(regret.whole_trades for regret in card.regret):
        yield "Candidates were rivals for one trade, so their sum was never on offer."
    if rule := card.threshold:
        yield (
            f"Declining any edge under {rule.edge * 100:.1f} points repeats {rule.reproduced.value:.0%} of "
            f"{rule.reproduced.n:,} declines, and {_ranged(rule.agreement, '.0%')} of all "
            f"{rule.agreement.n:,} answers. Always giving the commoner answer repeats {rule.by_default:.0%}."
        )


def _skills(title: str, rows: Mapping[str, Edge]) -> RenderableType:
    return _table(
        (title, "n", "Market", "Held", "Skill"),
        (
            (
                name,
                f"{row.n:,}",
                figure(row.market, ".0%"),
                _ranged(row.hit_rate, ".0%"),
                _ranged(row.skill, "+.0%") if isinstance(row, Skill) else "",
            )
            for name, row in rows.items()
        ),
    )


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> RenderableType:
    """A name, cut short where it would crowd out the figures after it."""
    return table(
        "|".join((heads[0], *(f"{head}>" for head in heads[1:]))),
        ((one_line(name, 48 if len(heads) < 4 else 22), *cells) for name, *cells in rows),
    )


def _heading(text: str) -> Text:
    return Text("\n" + one_line(text, 80), "bold")


def _needs(standing: Standing) -> str:
    if standing.next_tier is None:
        return "This is the top tier."
    return f"For {standing.next_tier}: {'; '.join(map(str, standing.needs))}."


def _trust(forecaster: Forecaster) -> str:
    return _ranged(Estimate(forecaster.trust, forecaster.resolved, *forecaster.trust_interval), ".2f")


def _ranged(estimate: Estimate, style: str) -> str:
    interval = "" if estimate.low is None else f" ({estimate.low:{style}} to {estimate.high:{style}})"
    return figure(estimate.value, style) + interval
