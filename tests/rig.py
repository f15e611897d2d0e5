"""The real engine on the practice exchange, with a clock and a journal that a test controls."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

from trdrbot.engine.broker.practice.exchange import PracticeExchange
from trdrbot.engine.broker.practice.generated import GeneratedMarket
from trdrbot.engine.clock import SimulatedClock
from trdrbot.engine.controls import Controls
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.scheduler import Scheduler
from trdrbot.settings import Settings
from trdrbot.store.writer import JournalWriter, write_journal
from trdrbot.wiring.assembly import assemble


@dataclass
class Rig:
    journal: JournalWriter
    market: object
    exchange: PracticeExchange
    clock: SimulatedClock
    scheduler: Scheduler

    def __post_init__(self):
        self.engine = self.scheduler.engine
        self.ledger = self.engine.ledger
        self.book = self.ledger.book
        self.obey = Controls(self.scheduler).obey

    async def run(self, seconds):
        until = self.clock.now() + seconds
        await self.scheduler.run(until)
        self.clock.at = max(self.clock.at, until)

    async def events(self, *kinds):
        await self.ledger.commit()
        return [stored.event async for stored in self.journal.events() if isinstance(stored.event, kinds)]


@asynccontextmanager
async def rig(
    folder, *, market=None, exchange=None, broker=None, settings=None, lockstep=True, venue="practice"
):
    """Pass an earlier rig's `exchange` to restart the engine. `broker` stands between the two, for faults."""
    market = market or GeneratedMarket(1, 0.5)
    clock = exchange.clock if exchange else SimulatedClock(market.next_tick(market.starts - 1))
    exchange = exchange or PracticeExchange(market, clock)
    async with write_journal(folder / "journal.db", survive_power_loss=False) as journal:
        engine = assemble(
            Ledger(await journal.book(), clock, journal),
            broker(exchange) if broker else exchange,
            market,
            settings or Settings(),
            venue=venue,
            universe=market.underlyings,
            seed=1,
            folder=folder,
        )
        yield Rig(journal, market, exchange, clock, Scheduler(engine, lockstep=lockstep))
