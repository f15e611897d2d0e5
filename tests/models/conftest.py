import pytest

from trdrbot.engine.desk.models import client


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(client, "RETRY_PAUSE_S", 0.0)
