"""A sitting at the console, from opening it to its end. Bare `trdrbot` comes here without loading typer."""

import gc
import os
import signal
import sys
import threading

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


def open_practice() -> None:
    open_desk(Plan("practice", usual_path("practice", Recipe())), mouse=True)


def open_desk(plan: Plan, mouse: bool) -> None:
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
