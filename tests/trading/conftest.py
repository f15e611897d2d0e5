import pytest

from tests.trading.stage import Stage
from trdrbot.store.verify import verify


@pytest.fixture
async def stage():
    """Whatever a test does to it, its journal must verify at the end."""
    stage = await Stage().start()
    yield stage
    await stage.ledger.commit()
    assert (await verify(stage.journal)).problems == []
