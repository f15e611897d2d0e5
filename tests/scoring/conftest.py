import pytest

from tests.scoring.bench import Bench
from trdrbot.store.writer import write_journal


@pytest.fixture
async def bench(tmp_path):
    async with write_journal(tmp_path / "journal.db", survive_power_loss=False) as journal:
        yield Bench(journal)
