"""The real engine, holding ten spreads, behind the real server and the face."""

from contextlib import asynccontextmanager

from tests.alpaca.face import Face
from tests.alpaca.trades import put_spread
from trdrbot.engine.broker.practice.exchange import PracticeExchange
from trdrbot.engine.broker.practice.generated import GeneratedMarket
from trdrbot.engine.clock import SimulatedClock
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.timetable import TICK_S
from trdrbot.engine.trading import foreign
from trdrbot.settings import Settings
from trdrbot.store.writer import write_journal
from trdrbot.wiring.assembly import assemble

POSITIONS = 10


async def next_tick(engine, timetable):
    clock = engine.ledger.clock
    clock.at = timetable.next_tick(clock.at)
    await engine.tick()
    await engine.ledger.commit()


@asynccontextmanager
async def ten_positions(folder, **face_options):
    market = GeneratedMarket(1)
    clock = SimulatedClock(market.starts + TICK_S)
    exchange = PracticeExchange(market, clock)
    for name in range(POSITIONS):
        exchange.trade_by_hand(put_spread(exchange, name), 1)
    with Face(exchange, **face_options) as face:
        async with (
            face.connect(folder / "server.log") as broker,
            write_journal(folder / "journal.db") as journal,
        ):
            ledger = Ledger(await journal.book(), clock, journal)
            settings = Settings(desk={"models": "rules"})
            desk = {"venue": "practice", "universe": market.underlyings, "seed": 1, "folder": folder}
            engine = assemble(ledger, broker, market, settings, **desk)
            # The reconciler believes a holding on its second sighting.
            for _ in range(2):
                await next_tick(engine, market)
            for name in market.underlyings[:POSITIONS]:
                await foreign.adopt(ledger, broker, name)
            assert len(ledger.book.positions) == POSITIONS
            yield engine, face
