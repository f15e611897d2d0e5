"""Every released format must open whole. These files are never regenerated."""

import json
import lzma

import pytest

from tests.journals.freeze import FOLDER, facts, fields
from trdrbot.store.journal import read_journal
from trdrbot.store.schema import MIGRATIONS
from trdrbot.store.verify import verify
from trdrbot.store.writer import write_journal

FORMATS = range(1, len(MIGRATIONS) + 1)


def frozen(number, part):
    return json.loads((FOLDER / f"format-{number}.json").read_bytes())[part]


@pytest.fixture(params=FORMATS)
def released(request, tmp_path):
    path = tmp_path / "journal.db"
    path.write_bytes(lzma.decompress((FOLDER / f"format-{request.param}.db.xz").read_bytes()))
    return path, frozen(request.param, "facts")


async def test_it_says_what_it_said_when_it_was_written(released):
    path, said = released
    assert await facts(path) == said


async def test_it_says_the_same_after_an_engine_opens_it_with_no_checkpoints(released):
    path, said = released
    async with write_journal(path, survive_power_loss=False) as journal:
        await journal.db.execute("DELETE FROM checkpoints")
        await journal.resume()
    assert await facts(path) == said


async def test_it_verifies(released):
    """A complaint about its checkpoint means that BOOK_SHAPE must rise."""
    async with read_journal(released[0]) as journal:
        found = await verify(journal)
    assert found.decisions_checked and found.problems == []


def test_events_only_gain_optional_fields_within_a_format():
    """This also covers the rare events that the frozen journal does not hold."""
    now = {name.partition(".")[2]: [] for name in fields()}
    for name, shape in fields().items():
        now[name.partition(".")[2]].append(shape)
    for name, was in frozen(len(MIGRATIONS), "fields").items():
        assert any(
            list(shape)[: len(was)] == list(was) and all(was.get(key) for key in shape if shape[key])
            for shape in now.get(name.partition(".")[2], [])
        ), f"{name} changed in a way that needs a migration"
