"""What every seat's routine works with."""

from dataclasses import dataclass
from pathlib import Path

from trdrbot.engine.desk.inbox import Inbox
from trdrbot.engine.desk.library import Library
from trdrbot.engine.desk.seats import Seats
from trdrbot.engine.desk.settings import DeskSettings
from trdrbot.engine.ledger import Ledger


@dataclass(frozen=True)
class Office:
    """`universe` has had the blocklist taken out. `wiki` is the folder that the desk writes to."""

    ledger: Ledger
    settings: DeskSettings
    universe: tuple[str, ...]
    wiki: Path
    library: Library
    seats: Seats
    inbox: Inbox
