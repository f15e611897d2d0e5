"""Commands from other processes, as files beside the journal.

A sender locks its request for as long as it waits. The engine claims a request by renaming it, and a sender
withdraws one by deleting it, so exactly one of the two succeeds.
"""

import asyncio
import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import msgspec
from msgspec import Struct, json

from trdrbot.engine.commands import Command, Reply
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.text import one_line
from trdrbot.hosting.turns import WANT
from trdrbot.wiring.lock import beside, held, is_locked

# Long enough for an engine that is only now starting.
PICK_UP_S = 30.0
ANSWER_S = 120.0
POLL_S = 0.03
MAX_BYTES = 256 * 1024


class NoEngine(BadInput):
    """Nothing is running on the journal, so the command was not carried out."""


class _Request(Struct, frozen=True):
    command: Command
    # In case its sender is suspended, and so can neither wait nor withdraw it. The clock is the machine's.
    expires: float


def running(journal: Path) -> bool:
    """A backtest holds its lock too, but has no mailbox."""
    return beside(journal, "mailbox").is_dir() and (held(journal) or held(journal, WANT))


def send(journal: Path, command: Command) -> Reply:
    """The engine's reply. Raises `BadInput` only when the command did not run and never will."""
    return asyncio.run(send_async(journal, command))


async def send_async(journal: Path, command: Command) -> Reply:
    if not running(journal):
        raise NoEngine(f"no engine is running on {journal}: start `trdrbot` or `trdrbot run`")
    body = json.encode(_Request(command, time.monotonic() + PICK_UP_S))
    if len(body) > MAX_BYTES:
        raise BadInput(f"the command is over {MAX_BYTES // 1024} kB")
    draft = beside(journal, "mailbox") / f"{time.time_ns()}-{uuid4().hex}.draft"
    asked, taken, answered = (draft.with_suffix(suffix) for suffix in (".asked", ".taken", ".answered"))
    try:
        with open(draft, "xb", opener=_private) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.write(body)
            file.flush()
            draft.rename(asked)
            began = time.monotonic()
            while not answered.exists():
                waited_s = time.monotonic() - began
                if (waited_s > PICK_UP_S or not running(journal)) and _withdraw(asked):
                    raise BadInput(f"no engine on {journal} picked the command up, so it is withdrawn")
                # An engine that died holding it is followed by one that drops it.
                dropped = not asked.exists() and not taken.exists()
                if (dropped or waited_s > ANSWER_S or not running(journal)) and not answered.exists():
                    return Reply(
                        False, "The engine took the command but gave no answer: check before repeating"
                    )
                await asyncio.sleep(POLL_S)
        return json.decode(answered.read_bytes(), type=Reply)
    finally:
        for leftover in (draft, asked, taken, answered):
            leftover.unlink(missing_ok=True)


def _private(path: str | Path, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _withdraw(asked: Path) -> bool:
    try:
        asked.unlink()
    except FileNotFoundError:
        return False
    return True


class Mailbox:
    """The engine's end. Only the holder of the journal's lock collects."""

    def __init__(self, journal: Path) -> None:
        self._folder = beside(journal, "mailbox")
        self._folder.mkdir(exist_ok=True, mode=0o700)
        self._folder.chmod(0o700)
        # What an engine that died had taken may or may not have been done, so it is never done again.
        for taken in self._folder.glob("*.taken"):
            with suppress(OSError):
                taken.unlink()

    def collect(self) -> Iterator[tuple[Command, Path]]:
        """Each waiting command, oldest first, with the path to `answer` it by."""
        for asked in sorted(self._folder.glob("*.asked")):
            taken = asked.with_suffix(".taken")
            with suppress(OSError):
                asked.rename(taken)
                if not taken.is_file() or not is_locked(taken):
                    taken.unlink()
                elif command := self._read(taken):
                    yield command, taken

    def _read(self, taken: Path) -> Command | None:
        try:
            with taken.open("rb") as file:
                request = json.decode(file.read(MAX_BYTES), type=_Request)
            if time.monotonic() <= request.expires:
                return request.command
            fault = "it waited too long"
        except (msgspec.MsgspecError, ValueError, RecursionError, BadInput) as error:
            fault = one_line(str(error))
        self.answer(taken, Reply(False, f"Not done: {fault}"))
        return None

    def answer(self, taken: Path, reply: Reply) -> None:
        draft = taken.with_suffix(".draft")
        with suppress(OSError):
            if is_locked(taken):
                with open(draft, "wb", opener=_private) as file:
                    file.write(json.encode(reply))
                draft.rename(taken.with_suffix(".answered"))
        with suppress(OSError):
            taken.unlink()
