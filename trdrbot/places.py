"""Where settings and journals live."""

import os
from pathlib import Path

import platformdirs

JOURNAL = "journal.db"


def _home() -> Path | None:
    return Path(home).expanduser().resolve() if (home := os.environ.get("TRDRBOT_HOME")) else None


def settings_file() -> Path:
    return (_home() or platformdirs.user_config_path("trdrbot")) / "settings.toml"


def data_folder() -> Path:
    return _home() or platformdirs.user_data_path("trdrbot")


def journal_of(desk: str) -> Path:
    """Each desk has a folder to itself: `practice`, `paper`, `live`, or `backtests/NAME`."""
    return data_folder() / desk / JOURNAL


def usual_journal() -> Path:
    """The journal meant when none is named: a real account's if there is one, else the latest written."""
    for desk in ("live", "paper"):
        if journal_of(desk).exists():
            return journal_of(desk)
    written = [*data_folder().glob(f"*/{JOURNAL}*"), *data_folder().glob(f"backtests/*/{JOURNAL}*")]
    # A running engine writes to the write-ahead log; a reader touches only the empty one and its index.
    logs = [file for file in written if file.suffix in (".db", ".db-wal") and file.stat().st_size]
    return max(logs, key=os.path.getmtime).with_name(JOURNAL) if logs else journal_of("practice")
