"""`trdrbot backtest`."""

from pathlib import Path
from typing import Annotated

import typer

from trdrbot.commands import vendor_options as vendor
from trdrbot.commands.common import AsJson, print_json, show


def backtest(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Recorded chains. With none, the practice market.")
    ] = None,
    days: Annotated[
        int | None, typer.Option(min=1, max=10_000, help="Sessions. Default: 20, or all recorded.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 1,
    edge: Annotated[float, typer.Option(min=0, max=1, help="The practice headlines' planted signal.")] = 0.5,
    bars: vendor.BarFiles = None,
    headlines: vendor.HeadlineFiles = None,
    column: vendor.Columns = None,
    spot: vendor.SpotPrice = None,
    date: vendor.QuoteDate = None,
    underlying: vendor.Underlying = None,
    day_first: vendor.DayFirst = None,
    as_json: AsJson = False,
) -> None:
    """Run the engine at full speed. Run again after a crash or Ctrl-C, it resumes."""
    import asyncio

    from trdrbot.settings import load_settings
    from trdrbot.wiring import backtest as runner
    from trdrbot.wiring.plan import Recipe

    data, bar_files, headline_files = (
        tuple(str(p.resolve()) for p in x or ()) for x in (paths, bars, headlines)
    )
    hints = vendor.hints_from(column, spot, date, underlying, day_first)
    recipe = Recipe(
        seed,
        edge,
        days=days or (None if data else 20),
        data=data,
        bars=bar_files,
        headlines=headline_files,
        hints=hints,
    )
    result = asyncio.run(runner.backtest(recipe, load_settings()))
    if as_json:
        print_json(result)
    else:
        show(str(result))
