"""Whose turn it is to hold the engine's lock. A newcomer holds `want`, and the owner yields between steps."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from math import inf
from pathlib import Path

from trdrbot.wiring.lock import Busy, held, locked

WANT = "want"
# Held by `trdrbot run` for its whole life, so that it gets the engine back before any standby does.
SERVICE = "service"
# An owner's step can wait on a broker's server that is starting, and then on a call or two.
YIELD_S = 120.0


@contextmanager
def take_over(journal: Path) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            with locked(journal, WANT, wait_s=YIELD_S):
                stack.enter_context(locked(journal, wait_s=YIELD_S))
        except Busy as busy:
            raise Busy(f"{busy}, and has not handed over in {YIELD_S:g} s: is it suspended?") from None
        yield


@contextmanager
def wait_turn(journal: Path, *after: str) -> Iterator[None]:
    """Block until the engine is free, and nobody holds one of the locks named in `after`."""
    while True:
        with locked(journal, wait_s=inf):
            if not any(held(journal, name) for name in after):
                yield
                return
        time.sleep(0.1)
