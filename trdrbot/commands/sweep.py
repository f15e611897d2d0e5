"""`trdrbot sweep`."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import Annotated

import typer
lazy from msgspec.structs import astuple
lazy from rich.console import RenderableType
lazy from rich.text import Text

from trdrbot.commands.common import AsJson, print_json, show
from trdrbot.commands.options import backtest as options
from trdrbot.commands.options import vendor
from trdrbot.commands.progress import progress
from trdrbot.commands.wording import table
from trdrbot.engine.feeds.vendor.hints import Hints
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.text import one_line
lazy from trdrbot.settings import load_settings
lazy from trdrbot.wiring import executors
lazy from trdrbot.wiring import sweep as runner
lazy from trdrbot.wiring.sweep import Cell
lazy from trdrbot.wiring.trials import trials_of

_ROWS = {
    "gain": ("Return", "+.2%"),
    "buy_and_hold": ("Buy and hold", "+.2%"),
    "max_drawdown": ("Worst drawdown", ".2%"),
    "evidence": ("Evidence", ".2f"),
    "opened": ("Trades", ",.0f"),
    "resolved": ("Resolved theses", ",.0f"),
}


@vendor.takes_hints
def sweep(
    paths: options.Paths = None,
    seeds: Annotated[int, typer.Option(min=1, help="Seeds for each mix of settings.")] = 10,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="The first seed.")] = 1,
    edge: Annotated[
        list[float] | None,
        typer.Option(min=0, max=1, help="The practice headlines' planted signal. Repeatable. Default: 0.5."),
    ] = None,
    sets: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=A,B", help="Such as limits.daily_loss_pct=1,2. Repeatable."),
    ] = None,
    days: options.Days = None,
    cash: options.Cash = 100_000,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=256, help="Local processes. Default: one a core.")
    ] = None,
    dask: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    data: options.MorePaths = None,
    bars: vendor.BarFiles = None,
    headlines: vendor.HeadlineFiles = None,
    as_json: AsJson = False,
    *,
    hints: Hints,
) -> None:
    """Backtest the house analyst over many seeds and settings, and show how the results spread."""
    if dask and jobs:
        raise BadInput("--jobs counts local processes, so leave it out with --dask")
    files = ((paths or []) + (data or []), bars, headlines)
    edges: list[float | None] = [*dict.fromkeys(edge)] if edge else [None]
    recipes = [options.recipe_from(files, hints, seed, each, days, cash) for each in edges]
    trials = trials_of(recipes, seeds, load_settings(), sets or ())
    jobs = min(jobs or os.cpu_count() or 1, len(trials))
    with (
        executors.dask_cluster(dask) if dask else executors.local_processes(jobs) as executor,
        progress("trials") as advance,
    ):
        advance("trials", 0, len(trials))
        swept = runner.sweep(trials, executor, lambda done: advance("trials", done, len(trials)))
    if as_json:
        print_json(swept)
    else:
        market = (
            "Every seed replays the same recorded days, so these are not independent samples."
            if recipes[0].data
            else "The market is generated and its edge is planted: this says nothing of real markets."
        )
        show(
            f"{swept.trials:,} trials of the house analyst, {swept.failures:,} failed.\n{market}",
            *(line for cell in swept.cells for line in _telling(cell)),
        )
        if len(swept.cells) > 1:
            show(f"\nThe best of {len(swept.cells):,} mixes is partly luck: try it on other seeds or days.")
    raise typer.Exit(int(swept.failures > 0))


def _telling(cell: Cell) -> Iterator[RenderableType]:
    mix = one_line(", ".join(f"{name}={value}" for name, value in cell.varied.items())) or "Your settings"
    yield Text(f"\n{mix}: {cell.trials:,} trials, {cell.failures:,} failed", "bold")
    for error, count in Counter(run.error for run in cell.runs if run.error).most_common(3):
        yield f"{count:,} failed with {error}"
    if cell.lost_money.value is None:
        return
    yield table(
        "|Lowest>|25%>|Median>|75%>|Highest>|Mean>",
        (
            (label, *(format(figure, style) for figure in astuple(spread)[1:]))
            for name, (label, style) in _ROWS.items()
            if (spread := cell.spreads[name])
        ),
    )
    reached = ", ".join(f"{tier} {each.value:.0%}" for tier, each in [*cell.reached.items()][1:])
    yield f"Of {cell.lost_money.n:,}: {cell.lost_money.value:.0%} lost money. Reached {reached}."
