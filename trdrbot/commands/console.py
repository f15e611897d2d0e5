"""`trdrbot` with no command."""

import gc
import os
import signal
import sys
import threading
from typing import Annotated

import typer

from trdrbot.commands.common import BrokerName
from trdrbot.commands.options import desk, vendor
from trdrbot.engine.feeds.vendor.hints import Hints
from trdrbot.engine.terms.refusal import BadInput
lazy from trdrbot.app import open_console
lazy from trdrbot.hosting import standby
lazy from trdrbot.hosting.headless import raise_failure
lazy from trdrbot.hosting.live import confirm
lazy from trdrbot.hosting.setup import load_setup
lazy from trdrbot.hosting.thread import EngineThread
lazy from trdrbot.wiring.plan import Plan, Recipe, usual_path

# Dying in mid-step is safe, so there is a limit to how long a tidy end is worth waiting for.
LEAVE_S = 60.0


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
    _open(desk.plan_from(broker, (data, bars, headlines), hints, seed, edge, speed), mouse=not no_mouse)


def open_practice() -> None:
    _open(Plan("practice", usual_path("practice", Recipe())), mouse=True)


def _open(plan: Plan, mouse: bool) -> None:
    setup, on_terminal = None, sys.stdin.isatty() and sys.stdout.isatty()
    if plan.venue == "live" or not on_terminal:
        # Otherwise the settings are read on the engine's thread, after the first paint.
        setup = load_setup(plan)
    if not on_terminal:
        raise BadInput("the console needs a terminal: use `trdrbot run` without one, or `ssh -t`")
    if setup:
        confirm(plan, setup)
    # Starting up makes next to no garbage, so the console collects none until it has painted.
    gc.disable()
    engine = EngineThread(plan, setup)

    def await_hang_up() -> None:
        number = signal.sigwait({signal.SIGHUP})
        # The screen cannot be closed politely: its writes to a dead terminal block for good.
        engine.leave(LEAVE_S)
        os._exit(128 + number)

    # Not a handler: that runs on the main thread, which a stalled terminal may have blocked.
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP})
    threading.Thread(target=await_hang_up, name="hang-up", daemon=True).start()
    # The screen then gets its turn quickly while the engine computes.
    sys.setswitchinterval(0.001)
    try:
        open_console(plan.journal, engine, venue=plan.venue, mouse=mouse)
    finally:
        engine.leave(LEAVE_S)
    _report(engine)


def _report(engine: EngineThread) -> None:
    raise_failure(engine)
    if engine.ending == "left" and not engine.plan.simulated:
        venue = engine.plan.venue
        if not standby.is_alive(engine.plan.journal):
            raise OSError(
                f"no standby is running, so nothing guards positions: `trdrbot run --broker {venue}`"
            )
        print(
            f"The {venue} engine is still running, with no screen. "
            f"`trdrbot --broker {venue}` returns to it, and `trdrbot stop` ends it."
        )
    elif engine.ending in ("stopped", "yielded"):
        print(f"{engine.latest.status.capitalize()}.")
