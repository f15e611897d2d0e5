"""Find the engine that a command is meant for, and get the command to it."""

import asyncio
from pathlib import Path

from trdrbot import places
from trdrbot.engine.commands import Command, Halt, Pause, Reply, Resume, Stop
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.hosting import mailbox, standby
from trdrbot.wiring.lock import locked
lazy from trdrbot.engine.clock import SimulatedClock, WallClock
lazy from trdrbot.engine.events.control import Switched
lazy from trdrbot.engine.ledger import Ledger
lazy from trdrbot.store.journal import read_journal
lazy from trdrbot.store.writer import write_journal


def running_journal() -> Path:
    """The journal of the one engine that is running or, with none, the usual one."""
    found = [
        each for each in sorted(places.data_folder().glob(f"*/{places.JOURNAL}")) if mailbox.running(each)
    ]
    if len(found) > 1:
        names = " and ".join(each.parent.name for each in found)
        raise BadInput(f"engines are running on {names}: say which with --broker or --journal")
    return found[0] if found else places.usual_journal()


def steer(journal: Path, command: Command) -> Reply:
    try:
        return mailbox.send(journal, command)
    except mailbox.NoEngine as absent:
        if isinstance(command, Stop) and standby.on_duty(journal):
            standby.dismiss(journal)
            return Reply(True, "No engine was running, and no standby will start one")
        if isinstance(command, Pause | Halt | Resume) and journal.is_file():
            with locked(journal):
                return asyncio.run(_switch(journal, command))
        raise BadInput(f"nothing was done: {absent}") from None


async def _switch(path: Path, command: Pause | Halt | Resume) -> Reply:
    """Set the switches in the journal itself, for the next start."""
    async with read_journal(path) as opened:
        book = await opened.book()
    if book.venue == "backtest" or not book.began_at:
        raise BadInput(
            f"nothing was done: no engine is running, and {path} is not a desk that can be steered"
        )
    switched, state = {
        Pause: (Switched(True, book.halted), "paused"),
        Halt: (Switched(book.paused, True), "halted"),
        Resume: (Switched(False, False), "allowed"),
    }[type(command)]
    async with write_journal(path) as journal:
        ledger = Ledger(book, SimulatedClock(book.at) if book.simulated else WallClock(), journal)
        ledger.record(switched)
        await ledger.commit()
    return Reply(
        True, f"No engine is running. Entries will be {state} when the {book.venue} desk next starts"
    )
