"""The options that choose a desk, shared by the console and `run`."""

from pathlib import Path
from typing import Annotated

import typer
lazy from msgspec.structs import replace

from trdrbot.commands.common import BrokerName
from trdrbot.engine.feeds.vendor.hints import Hints
from trdrbot.engine.terms.refusal import BadInput
lazy from trdrbot.wiring.plan import Plan, Recipe, usual_path

Broker = Annotated[BrokerName, typer.Option("--broker", help="Practice needs no keys. Live is real money.")]
Data = Annotated[
    list[Path] | None,
    typer.Option("--data", metavar="PATH", help="Play recorded chains on the practice desk. Repeatable."),
]
Seed = Annotated[int | None, typer.Option(min=0, max=2**32 - 1, help="Which practice market. Default: 1.")]
Edge = Annotated[
    float | None, typer.Option(min=0, max=1, help="The practice headlines' planted signal. Default: 0.5.")
]
Speed = Annotated[
    float | None, typer.Option(min=1, max=100_000, help="Practice market seconds a second. Default: 300.")
]


def plan_from(
    broker: BrokerName,
    files: tuple[list[Path] | None, list[Path] | None, list[Path] | None],
    hints: Hints,
    seed: int | None,
    edge: float | None,
    speed: float | None,
) -> Plan:
    """`files` are the chains, the bars and the headlines."""
    data, bars, headlines = (tuple(str(path.resolve()) for path in paths or ()) for paths in files)
    if not data and (bars or headlines or hints != Hints()):
        raise BadInput("the options for vendor files need --data")
    for name, value in {"data": data or None, "seed": seed, "edge": edge, "speed": speed}.items():
        if value is not None and broker != BrokerName.practice:
            raise BadInput(f"--{name} is for the practice desk, not for --broker {broker}")
        if value != value:
            raise BadInput(f"--{name} must be a number")
    if data and edge is not None:
        raise BadInput("--edge plants a signal in the practice market, so leave it out with recorded chains")
    chosen = {name: value for name, value in (("seed", seed), ("edge", edge)) if value is not None}
    recipe = replace(
        Recipe(data=data, bars=bars, headlines=headlines, hints=hints if data else None), **chosen
    )
    plan = Plan(broker.value, usual_path(broker.value, recipe), recipe)
    return replace(plan, speed=speed or plan.speed)
