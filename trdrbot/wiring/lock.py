"""One trader an account. The kernel frees a lock however its holder dies, so none is ever stale."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path

from trdrbot.engine.terms.refusal import BadInput

RETRY_S = 0.02
# The file beside a live journal that holds the id of the account which the operator confirmed.
CONFIRMED = "confirmed"


class Busy(BadInput):
    """Another process holds the lock."""


def beside(journal: Path, suffix: str) -> Path:
    return Path(f"{journal.resolve()}.{suffix}")


@contextmanager
def locked(journal: Path, name: str = "engine", *, wait_s: float = 0.1) -> Iterator[None]:
    """The default wait outlasts another process's look with `held`."""
    try:
        journal.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        descriptor = os.open(beside(journal, f"{name}.lock"), os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise BadInput(f"cannot write in {journal.parent}: {error.strerror}") from None
    try:
        deadline = time.monotonic() + wait_s
        while not _take(descriptor, fcntl.LOCK_EX | (0 if wait_s == inf else fcntl.LOCK_NB)):
            if time.monotonic() >= deadline:
                raise Busy(f"another trdrbot is already running on {journal}")
            time.sleep(RETRY_S)
        yield
    finally:
        os.close(descriptor)


def held(journal: Path, name: str = "engine") -> bool:
    return is_locked(beside(journal, f"{name}.lock"))


def is_locked(file: Path) -> bool:
    try:
        descriptor = os.open(file, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        return not _take(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    finally:
        os.close(descriptor)


def _take(descriptor: int, how: int) -> bool:
    try:
        fcntl.flock(descriptor, how)
    except BlockingIOError:
        return False
    return True
