"""`trdrbot simulate` for a reader, in 80 columns."""

from collections.abc import Iterator, Sequence

import numpy as np
from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from trdrbot.commands.simulate.report import ASSUMES, greeks_of, outturn, price_range, warning
from trdrbot.engine.pricing.payoff import payoff
from trdrbot.engine.pricing.quotes import Board
from trdrbot.engine.risk.weighing import nearest_miss
from trdrbot.engine.terms.candidates import Candidate, Facts, Odds, Weighing
from trdrbot.engine.terms.chain import Chain
from trdrbot.engine.terms.figures import figure
from trdrbot.engine.terms.refusal import Refusal
from trdrbot.engine.terms.sessions import exchange_time
from trdrbot.engine.terms.text import one_line
from trdrbot.engine.terms.thesis import View

PLOT_COLUMNS, PLOT_ROWS = 66, 11


def page(chain: Chain, view: View, weighing: Weighing) -> Iterator[RenderableType]:
    yield from _heading(chain, view, weighing)
    if caution := warning(board := Board(chain), view):
        yield Text(caution, "yellow")
    numbered = [(str(number), each) for number, each in enumerate(weighing.candidates, 1)]
    if numbered:
        yield _title("Candidates")
        rows = [(n, each.name, each.proposed_by, _verdict(each)) for n, each in numbered]
        yield _table(("#", "Structure", "From", "Size"), rows, words=4)
    if facts := [(n, *_facts(each.facts)) for n, each in numbered if each.facts]:
        yield _title("Facts", "dollars a lot at bid and ask, before fees")
        yield _table(("#", "Net", "Max loss", "Max profit", "Breakevens"), facts)
    if models := [(n, *row) for n, each in numbered if (row := _models(each))]:
        yield _title("Models", ASSUMES)
        names = ("P(profit)", "EV", "Mean win", "Mean loss", "Market P", "Market EV", "Past P")
        yield _table(("#", *names), models)
    if refusals := [(n, _why(each.refused)) for n, each in numbered if each.refused]:
        yield _title("Refused")
        yield _table((), refusals, words=2)
    if weighing.refused:
        yield _title("No trade", weighing.refused.reason if numbered else _why(weighing.refused))
    with_facts = [each for each in weighing.candidates if each.facts]
    shown = nearest_miss(with_facts) if weighing.winner is None else weighing.candidates[weighing.winner]
    if shown:
        yield from _detail(board, shown)


def _heading(chain: Chain, view: View, weighing: Weighing) -> Iterator[RenderableType]:
    quoted = f"{chain.feed} quotes of {exchange_time(chain.at):%Y-%m-%d %H:%M} ET"
    yield Text(f"{one_line(chain.underlying, 12)} {chain.spot:,.2f}, expiry {chain.expiry}, {quoted}", "bold")
    parts = [f"Close {view.claim}:"]
    if weighing.market_prob is not None:
        parts.append(f"market {weighing.market_prob:.1%},")
    yours = view.probability if weighing.thesis_prob is None else weighing.thesis_prob
    parts.append("no view" if view.probability is None else f"view {yours:.1%}")
    shape = "" if view.drift is None else f", drift {view.drift:+.1%}"
    shape += "" if view.vol is None else f", vol {view.vol:.1%}"
    yield (
        " ".join(parts)
        + shape
        + (f". Searched {weighing.searched:,} structures." if weighing.searched else "")
    )
    if yours is not None and weighing.market_prob is not None and yours < weighing.market_prob - 1e-9:
        yield f"That is under the market's odds, so the view traded is a close {view.claim.opposite()}."


def _detail(board: Board, candidate: Candidate) -> Iterator[RenderableType]:
    lead = f"Winner: {candidate.contracts} × " if candidate.contracts else "Not sized: "
    yield _title(lead + candidate.name)
    yield ", ".join(map(str, candidate.legs))
    if sizing := candidate.sizing:
        steps = [
            (
                step.name,
                step.working,
                "" if step.usd is None else f"${step.usd:,.0f}",
                "binds" * (step.name == sizing.bound_by),
            )
            for step in sizing.steps
        ]
        yield _table((), steps, words=2)
    if greeks := greeks_of(board, candidate):
        yield _title("Greeks", "a lot")
        figures = (greeks.delta, greeks.gamma, greeks.theta, greeks.vega, greeks.rho)
        names = ("Delta, shares", "Gamma", "Theta, $/day", "Vega, $/point", "Rho, $/point")
        yield _table(names, [[f"{each:+,.2f}" for each in figures]], words=0)
    if grid := outturn(board, candidate):
        yield _title("P&L by price and date", "dollars a lot, each leg's vol unchanged")
        days = [*map(str, grid.dates[:-1]), "at expiry"]
        rows = [(day, *(f"{round(usd):+,}" for usd in row)) for day, row in zip(days, grid.pnl, strict=True)]
        yield _table(("", *(f"{price:.10g}" for price in grid.prices)), rows)
    if candidate.facts and np.isfinite(board.chain.spot):
        yield _title("Payoff at expiry", "dollars a lot")
        yield _plot(board.chain, candidate, candidate.facts)


def _plot(chain: Chain, candidate: Candidate, facts: Facts) -> Text:
    """Bars from the zero line, so that profit and loss read without colour."""
    low, high = price_range(chain, candidate)
    pnl = payoff(candidate.legs, facts.net_debit, np.linspace(low, high, PLOT_COLUMNS))
    corners = payoff(candidate.legs, facts.net_debit, [low, high, *(leg.strike for leg in candidate.legs)])
    most, least = max(corners.max(), 0.0), min(corners.min(), 0.0)
    step = max(most - least, 1.0) / (PLOT_ROWS - 1)
    top, bottom = max(round(most / step), most > 0), min(round(least / step), -int(least < 0))
    labels = {top: f"{most:+,.0f}", bottom: f"{least:+,.0f}", 0: "0"}
    plot = Text(no_wrap=True)
    for level in range(int(top), int(bottom) - 1, -1):
        reach = pnl / most * top if level > 0 else pnl / least * -bottom if level else pnl * 0
        full, half = ("█", "▄") if level > 0 else ("▒", "░")
        bars = "".join(
            full if h > abs(level) - 0.25 else half if h > abs(level) - 0.75 else " " for h in reach
        )
        plot.append(f"{labels.get(level, ''):>10} {'│' if level else '┼'}")
        plot.append(
            (bars.rstrip() if level else "─" * PLOT_COLUMNS) + "\n",
            "green" if level > 0 else "red" if level else "",
        )
    ticks = "".join(
        f"{low + (high - low) * column / (PLOT_COLUMNS - 1):<12,.2f}" for column in range(0, 61, 12)
    )
    spot_column = round((chain.spot - low) / (high - low) * (PLOT_COLUMNS - 1))
    pointer = f"{'spot ▲':>{13 + spot_column}}"
    return plot.append(f"{'':12}{ticks.rstrip()}\n{pointer}")


def _title(title: str, note: str = "") -> Text:
    return Text.assemble("\n", (title, "bold"), f": {note}" if note else "")


def _table(names: Sequence[str], rows: Sequence[Sequence[str]], words: int = 1) -> Table:
    """The first `words` columns are text, and the rest are figures."""
    columns = [
        Column(name, justify="left" if index < words else "right", overflow="fold", header_style="dim")
        for index, name in enumerate(names or [""] * len(rows[0]))
    ]
    table = Table(*columns, box=None, pad_edge=False, show_header=bool(names))
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def _verdict(candidate: Candidate) -> str:
    if candidate.refused:
        return f"none ({candidate.refused.gate})"
    return f"{candidate.contracts} lot{'s' * (candidate.contracts != 1)}"


def _why(refusal: Refusal) -> str:
    return refusal.reason + (f". It would take {refusal.would_flip}." if refusal.would_flip else "")


def _facts(facts: Facts) -> tuple[str, ...]:
    net = f"{abs(facts.net_debit):,.2f} {'debit' if facts.net_debit >= 0 else 'credit'}"
    limits = ("unbounded" if usd is None else f"{usd:,.2f}" for usd in (facts.max_loss, facts.max_profit))
    return net, *limits, ", ".join(f"{price:.2f}" for price in facts.breakevens) or "none"


def _models(candidate: Candidate) -> tuple[str, ...]:
    if not (thesis := candidate.thesis) or not (market := candidate.market):
        return ()
    past = figure(candidate.history_p_profit, ".1%")
    return *_odds(thesis), f"{thesis.mean_win:,.0f}", f"{thesis.mean_loss:,.0f}", *_odds(market), past


def _odds(odds: Odds) -> tuple[str, str]:
    return f"{odds.p_profit:.1%}", f"{odds.ev:+,.2f}"
