"""`trdrbot` with no command."""

from typing import Annotated

import typer

from trdrbot.commands.common import BrokerName
from trdrbot.commands.options import desk, vendor
from trdrbot.engine.feeds.vendor.hints import Hints
from trdrbot.engine.terms.refusal import BadInput
lazy from trdrbot.commands.sitting import open_desk


@vendor.takes_hints
def console(
    context: typer.Context,
    broker: desk.Broker = BrokerName.practice,
    data: desk.Data = None,
    seed: desk.Seed = None,
    edge: desk.Edge = None,
    speed: desk.Speed = None,
    no_mouse: Annotated[bool, typer.Option("--no-mouse", help="Leave the mouse to the terminal.")] = False,
    bars: vendor.BarFiles = None,
    headlines: vendor.HeadlineFiles = None,
    *,
    hints: Hints,
) -> None:
    """An options-trading agent that can tell being right from being lucky. With no command, the console."""
    if command := context.invoked_subcommand:
        # These are the console's options. Ignoring one would give the command another desk or market.
        raise BadInput(f"put the options after the command: trdrbot {command} [OPTIONS]")
    open_desk(desk.plan_from(broker, (data, bars, headlines), hints, seed, edge, speed), mouse=not no_mouse)
