"""The options that `backtest` and `sweep` share."""

from pathlib import Path
from typing import Annotated

import typer
lazy from msgspec.structs import replace

from trdrbot.commands.common import BrokerName
from trdrbot.commands.options.desk import plan_from
from trdrbot.engine.feeds.vendor.hints import Hints
from trdrbot.engine.terms.refusal import BadInput
lazy from trdrbot.wiring.plan import Recipe

USUAL_DAYS = 20

Paths = Annotated[
    list[Path] | None,
    typer.Argument(help="Recorded chains. With none, the practice market.", show_default=False),
]
MorePaths = Annotated[list[Path] | None, typer.Option("--data", help="The same as a PATH. Repeatable.")]
Days = Annotated[
    int | None, typer.Option(min=1, max=10_000, help=f"Sessions. Default: {USUAL_DAYS}, or all recorded.")
]
Cash = Annotated[float, typer.Option(min=100, max=1e10, metavar="USD", help="The account's opening cash.")]


def recipe_from(
    files: tuple[list[Path], list[Path] | None, list[Path] | None],
    hints: Hints,
    seed: int | None,
    edge: float | None,
    days: int | None,
    cash: float,
) -> Recipe:
    """The market that the console would play with these options."""
    if cash != cash:
        raise BadInput("--cash must be a number")
    recipe = plan_from(BrokerName.practice, files, hints, seed, edge, None).recipe
    return replace(recipe, cash=cash, days=days or (None if recipe.data else USUAL_DAYS))
