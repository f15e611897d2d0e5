"""One trader an account. The kernel frees the lock however its holder dies, so none is ever stale."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trdrbot.engine.terms.refusal import BadInput


class Busy(BadInput):
    """Another process holds the lock."""


@contextmanager
def locked(journal: Path, name: str = "engine", *, wait: bool = False) -> Iterator[None]:
    try:
        journal.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        descriptor = os.open(f"{journal.resolve()}.{name}.lock", os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise BadInput(f"cannot write in {journal.parent}: {error.strerror}") from None
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            raise Busy(f"another trdrbot is already running on {journal}") from None
        yield
    finally:
        os.close(descriptor)
