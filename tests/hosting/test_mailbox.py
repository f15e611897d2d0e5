import asyncio
import fcntl
import subprocess
import sys

import pytest

from tests.hosting.processes import until
from trdrbot.engine.commands import Close, EditRules, Flatten, Pause, Reply
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.hosting import mailbox
from trdrbot.hosting.mailbox import Mailbox
from trdrbot.wiring.lock import beside, locked


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "journal.db"


@pytest.fixture
def box(journal):
    with locked(journal):
        yield Mailbox(journal)


def letters(journal):
    return list(beside(journal, "mailbox").iterdir())


async def sending(journal, command):
    task = asyncio.create_task(mailbox.send_async(journal, command))
    await asyncio.sleep(0)
    return task


async def test_commands_arrive_once_in_order_and_privately(journal, box):
    senders = [await sending(journal, Close(number)) for number in range(5)]
    assert {path.stat().st_mode & 0o077 for path in (beside(journal, "mailbox"), *letters(journal))} == {0}
    collected = list(box.collect())
    assert [command for command, _ in collected] == [Close(number) for number in range(5)]
    assert not list(box.collect())
    for command, taken in collected:
        box.answer(taken, Reply(True, "closing", command.position))
    assert [reply.id for reply in await asyncio.gather(*senders)] == [0, 1, 2, 3, 4]
    assert not letters(journal)


def test_no_engine_is_bad_input_and_leaves_nothing(journal, tmp_path):
    with pytest.raises(BadInput, match="no engine is running"):
        mailbox.send(journal, Pause())
    assert not list(tmp_path.glob("journal*"))


def test_a_backtest_takes_no_commands(journal):
    with locked(journal), pytest.raises(BadInput, match="no engine is running"):
        mailbox.send(journal, Pause())


def test_a_command_that_nobody_picks_up_is_withdrawn(journal, box, monkeypatch):
    monkeypatch.setattr(mailbox, "PICK_UP_S", 0.05)
    with pytest.raises(BadInput, match="withdrawn"):
        mailbox.send(journal, Flatten())
    assert not letters(journal)


async def test_a_suspended_senders_command_expires(journal, box, monkeypatch):
    monkeypatch.setattr(mailbox, "PICK_UP_S", -1)
    with monkeypatch.context() as asleep:
        asleep.setattr(mailbox, "_withdraw", lambda _: False)
        sender = await sending(journal, Flatten())
    assert not list(box.collect())
    assert await sender == Reply(False, "Not done: it waited too long")


def test_a_killed_senders_command_never_fires(journal, box):
    sender = subprocess.Popen([sys.executable, "-m", "trdrbot", "flatten", "--yes", "--journal", journal])
    until(lambda: [path for path in letters(journal) if path.suffix == ".asked"])
    sender.kill()
    sender.wait()
    assert not list(box.collect())
    assert not letters(journal)


async def test_what_a_dead_engine_took_is_reported_unknown_and_not_repeated(journal, box):
    sender = await sending(journal, Flatten())
    assert len(list(box.collect())) == 1
    assert not list(Mailbox(journal).collect())
    reply = await sender
    assert not reply.ok
    assert "no answer" in reply.text


@pytest.mark.parametrize(
    "body",
    [b"", b"\xff\x00", b"[" * 100_000, b" " * 2**20, b'{"command": {"type": "Sell"}, "expires": 1e18}'],
    ids=["empty", "binary", "deep", "huge", "unknown"],
)
async def test_a_malformed_file_harms_nothing(journal, box, body):
    (beside(journal, "mailbox") / "1.asked").mkdir()
    with (beside(journal, "mailbox") / "0.asked").open("wb", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.write(body)
        sender = await sending(journal, Pause())
        assert [command for command, _ in box.collect()] == [Pause()]
    sender.cancel()


def test_a_huge_command_is_refused(journal, box):
    with pytest.raises(BadInput, match="over 256 kB"):
        mailbox.send(journal, EditRules(1, "x" * 300_000))
