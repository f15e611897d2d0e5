"""The server's standard error, kept off the terminal, free of keys and bounded in size."""

import contextlib
from collections.abc import Collection
from pathlib import Path

from trdrbot.engine.terms.text import one_line, plain

MAX_BYTES = 1_000_000
MAX_LINE_BYTES = 65_536


class ServerLog:
    def __init__(self, path: Path, secrets: Collection[str]) -> None:
        self._path = path
        # Longest first, in case one key contains the other.
        self._secrets = sorted(filter(None, secrets), key=len, reverse=True)
        self._unfinished = b""
        self.last_line = ""

    def redact(self, text: str) -> str:
        text = plain(text)
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        return text

    def feed(self, chunk: bytes) -> None:
        """Only whole lines are written, since a read can end in the middle of a key."""
        *lines, unfinished = (self._unfinished + chunk).split(b"\n")
        self._unfinished = unfinished[: MAX_LINE_BYTES + 1]
        text = b"\n".join(line for line in lines if len(line) <= MAX_LINE_BYTES).decode(errors="replace")
        if text := self.redact(text).rstrip():
            self.last_line = one_line(text.rpartition("\n")[2])
            self.write(text)

    def write(self, text: str) -> None:
        # A full disk must not cost the connection that the exits need.
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a", encoding="utf-8") as file:
                file.write(text + "\n")
            if self._path.stat().st_size > MAX_BYTES:
                self._path.replace(f"{self._path}.1")
