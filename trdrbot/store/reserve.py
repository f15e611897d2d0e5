"""Disk space set aside beside the journal, so that exits can still be committed once the disk is full."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

RESERVE_BYTES = 8 * 2**20


class Reserve:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._held = path.is_file() and path.stat().st_size == RESERVE_BYTES
        self._refill()

    def release(self) -> bool:
        """False when there was nothing left to give."""
        held, self._held = self._held, False
        with suppress(OSError):
            self._path.unlink()
        return held

    def warning(self) -> str | None:
        self._refill()
        return None if self._held else "the disk is nearly full: no entries, so that exits have the room left"

    def _refill(self) -> None:
        try:
            if not self._held and shutil.disk_usage(self._path.parent).free >= 3 * RESERVE_BYTES:
                # Random, since some file systems store zeros in no space at all.
                self._path.write_bytes(os.urandom(RESERVE_BYTES))
                self._held = True
        except OSError:
            self.release()
