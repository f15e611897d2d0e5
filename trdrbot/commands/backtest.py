"""`trdrbot backtest`."""

import gc
import os
import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import date
lazy import asyncio

import typer

from trdrbot.commands.common import AsJson, print_json, show
from trdrbot.commands.options import backtest as options
from trdrbot.commands.options import desk, vendor
from trdrbot.commands.progress import progress
from trdrbot.commands.wording import table, usd
from trdrbot.engine.feeds.vendor.hints import Hints
from trdrbot.engine.terms.figures import figure
from trdrbot.engine.terms.text import one_line
lazy from trdrbot.reports.conditions import caveats
lazy from trdrbot.settings import load_settings
lazy from trdrbot.wiring import backtest as runner
lazy from trdrbot.wiring.plan import Recipe
lazy from trdrbot.wiring.result import Result


@vendor.takes_hints
def backtest(
    paths: options.Paths = None,
    days: options.Days = None,
    seed: desk.Seed = None,
    edge: desk.Edge = None,
    cash: options.Cash = 100_000,
    data: options.MorePaths = None,
    bars: vendor.BarFiles = None,
    headlines: vendor.HeadlineFiles = None,
    as_json: AsJson = False,
    *,
    hints: Hints,
) -> None:
    """Run the engine at full speed. Run again after a crash or Ctrl-C, it resumes."""
    files = ((paths or []) + (data or []), bars, headlines)
    result = _run(options.recipe_from(files, hints, seed, edge, days, cash))
    if as_json:
        return print_json(result)
    show(table(f"Backtest|{result.first_day} to {result.last_day}", _lines(result)))
    # Printed whole, so that it can be pasted.
    return print(f"\ntrdrbot report --journal {shlex.quote(result.journal)}")


def _run(recipe: Recipe) -> Result:
    settings, screen = load_settings(), ExitStack()
    playing = interrupted = False

    def say_how_to_resume() -> None:
        screen.close()
        print("trdrbot: interrupted. The same command resumes it.", file=sys.stderr)

    def interrupt(*_: object) -> None:
        """The first Ctrl-C waits for the session's end, from where a resumed run repeats exactly."""
        nonlocal interrupted
        if interrupted or not playing:
            # The journal survives a crash at any point, and unwinding in mid-write would only be noisy.
            say_how_to_resume()
            os._exit(130)
        interrupted = True
        if settings.desk.models_in_simulation:
            print("trdrbot: finishing this session. Ctrl-C again stops at once.", file=sys.stderr)

    def on_session(day: date, done: int, total: int) -> None:
        nonlocal playing
        if interrupted:
            say_how_to_resume()
            raise typer.Exit(130)
        playing = True
        advance(str(day), done, total)

    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        with screen:
            advance = screen.enter_context(progress("loading"))
            run = runner.backtest(recipe, settings, on_session)
            # The libraries are loaded now, and stay: the collector need not look through them, even at exit.
            gc.freeze()
            return asyncio.run(run)
    finally:
        signal.signal(signal.SIGINT, usual)


def _lines(result: Result) -> Iterator[tuple[str, str]]:
    yield (
        "Equity",
        f"{usd(result.equity_start)} to {usd(result.equity_end)} ({figure(result.gain, '+.2%')}) after fees. "
        f"Buy and hold {figure(result.buy_and_hold, '+.2%')}. "
        f"Worst drawdown {figure(result.max_drawdown, '.2%')}.",
    )
    if result.dropped_for:
        yield (
            "Ideas",
            f"{result.dropped:,} dropped before a decision, most often: {one_line(result.dropped_for)}.",
        )
    yield (
        "Decisions",
        f"{result.decisions:,}: {result.traded:,} traded, {result.declined:,} declined, "
        f"{result.refused:,} refused, {result.failed:,} failed.",
    )
    yield (
        "Positions",
        f"{result.opened:,} opened, {result.closed:,} closed, {result.still_open:,} still open and valued at "
        f"mid. {result.orders:,} orders.",
    )
    yield "Verdicts", (", ".join(f"{n:,} {name}" for name, n in result.verdicts.items() if n) or "None") + "."
    yield (
        "Record",
        f"Evidence {result.evidence:.2f} from {result.resolved:,} resolved theses. "
        f"Tier {result.tier}, peak {result.peak_tier}.",
    )
    if result.model_spend_usd:
        yield "Models", f"${result.model_spend_usd:,.2f} spent."
    yield "", ""
    yield from caveats(result)
    resumed = ", resumed from an earlier run" * result.resumed
    yield "Run", f"{result.ticks:,} ticks at {result.ticks_per_second:,.0f} a second{resumed}."
