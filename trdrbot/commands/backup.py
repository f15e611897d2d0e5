"""`trdrbot backup`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from trdrbot.commands.common import AsJson, JournalPath, WhichBroker, ask_journal, print_json
lazy from trdrbot.store.backup import back_up
lazy from trdrbot.store.journal import Journal


def backup(
    dest: Annotated[
        Path | None,
        typer.Argument(
            help="A new file, or a folder. Default: backups/ beside the journal.", show_default=False
        ),
    ] = None,
    journal: JournalPath = None,
    broker: WhichBroker = None,
    as_json: AsJson = False,
) -> None:
    """Copy a journal and check the copy. Safe while the engine runs; it never overwrites."""
    made = ask_journal(journal, broker, lambda opened: back_up(opened, _destination(opened, dest)))
    if as_json:
        print_json(made)
    else:
        print(
            f"Copied {made.events:,} events ({made.bytes / 1e6:,.1f} MB) to {made.backup}, and checked the copy."
        )


def _destination(journal: Journal, dest: Path | None) -> Path:
    desk = journal.path.resolve().parent
    if dest is None:
        dest = desk / "backups"
        dest.mkdir(exist_ok=True, mode=0o700)
    now = datetime.now(UTC)
    return (
        dest / f"{desk.name}-{now:%Y%m%dT%H%M%S}.{now.microsecond // 1000:03d}Z.db" if dest.is_dir() else dest
    )
