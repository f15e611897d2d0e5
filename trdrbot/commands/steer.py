"""`pause`, `resume`, `halt`, `force`, `close`, `flatten` and `stop`: steer an engine from another shell."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from trdrbot.commands.common import AsJson, BrokerName, Desk, RunningBroker, engine_journal, print_json
from trdrbot.commands.options.source import Source
from trdrbot.engine import commands
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.text import one_line
lazy from trdrbot.hosting.steering import steer


def pause(broker: RunningBroker = None, journal: Desk = None, as_json: AsJson = False) -> None:
    """Make no new decisions. Exits keep running, and the pause survives a restart."""
    _steer(commands.Pause(), broker, journal, as_json)


def resume(broker: RunningBroker = None, journal: Desk = None, as_json: AsJson = False) -> None:
    """Lift a pause or a halt."""
    _steer(commands.Resume(), broker, journal, as_json)


def halt(broker: RunningBroker = None, journal: Desk = None, as_json: AsJson = False) -> None:
    """Stop entries, and withdraw those that are working. Exits keep running."""
    _steer(commands.Halt(), broker, journal, as_json)


def force(
    source: Annotated[Source | None, typer.Argument(help="Run this source of theses first.")] = None,
    broker: RunningBroker = None,
    journal: Desk = None,
    as_json: AsJson = False,
) -> None:
    """Run a decide cycle now. It may cost model spend, and may trade."""
    _steer(commands.Force(source.value if source else None), broker, journal, as_json)


def close(
    position: Annotated[int, typer.Argument(min=1, max=2**53, help="Its number in `trdrbot positions`.")],
    broker: RunningBroker = None,
    journal: Desk = None,
    as_json: AsJson = False,
) -> None:
    """Close one position."""
    _steer(commands.Close(position), broker, journal, as_json)


def flatten(
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    broker: RunningBroker = None,
    journal: Desk = None,
    as_json: AsJson = False,
) -> None:
    """Halt entries, and close every position that trdrbot manages."""
    if not yes and not (sys.stdin.isatty() and typer.prompt('Type "flatten"', err=True) == "flatten"):
        raise BadInput('nothing was done: type "flatten" when asked, or pass --yes')
    _steer(commands.Flatten(), broker, journal, as_json)


def stop(broker: RunningBroker = None, journal: Desk = None, as_json: AsJson = False) -> None:
    """End the engine and its standby. Open positions are then unguarded."""
    _steer(commands.Stop(), broker, journal, as_json)


def _steer(command: commands.Command, broker: BrokerName | None, journal: Path | None, as_json: bool) -> None:
    path = engine_journal(journal, broker)
    reply = steer(path, command)
    if as_json:
        print_json({"ok": reply.ok, "text": reply.text, "journal": path})
    else:
        print(f"{one_line(path.parent.name)}: {one_line(reply.text, 1000)}")
    raise typer.Exit(0 if reply.ok else 1)
