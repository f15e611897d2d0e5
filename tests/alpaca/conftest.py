import pytest
import pytest_asyncio

from tests.alpaca.face import Face
from tests.alpaca.routes import Routes
from trdrbot.engine.broker.alpaca.broker import AlpacaBroker
from trdrbot.engine.broker.alpaca.tools import Tools
from trdrbot.engine.broker.practice.exchange import PracticeExchange
from trdrbot.engine.broker.practice.generated import GeneratedMarket
from trdrbot.engine.clock import SimulatedClock
from trdrbot.engine.terms.sessions import HOUR_S


@pytest.fixture(scope="session")
def market():
    return GeneratedMarket(1)


@pytest.fixture
def exchange(market):
    return PracticeExchange(market, SimulatedClock(market.starts + HOUR_S), partial_share=0)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def shared(market, tmp_path_factory):
    """One server process for every test that leaves it alive, since a start takes seconds."""
    log = tmp_path_factory.mktemp("alpaca") / "server.log"
    with Face(PracticeExchange(market, SimulatedClock(market.starts))) as face:
        async with face.connect(log) as broker:
            yield face, broker.tools.connection, log


@pytest.fixture
def face(shared, exchange):
    face = shared[0]
    face.routes = Routes(exchange, page_size=40, opra=False)
    for leftovers in (face.seen, face.faults, face.violations, face.released):
        leftovers.clear()
    yield face
    face.released.set()
    assert not face.violations


@pytest.fixture
def broker(shared, face, exchange):
    return AlpacaBroker(Tools(shared[1], exchange.clock), exchange.clock, "indicative", live=False)
