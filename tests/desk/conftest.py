import pytest

from tests.desk.bench import quiet
from trdrbot.engine.desk.models import client


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(client, "RETRY_PAUSE_S", 0.0)


@pytest.fixture
async def desk(tmp_path):
    async with quiet(tmp_path) as running:
        yield running
