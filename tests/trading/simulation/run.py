"""One seed's days: the real engine and journal, crashed and restarted, against an exchange that outlives it."""

import asyncio
from collections import Counter, defaultdict
from datetime import timedelta
from unittest.mock import patch

from tests.trading.disk import Disk, disk_full
from tests.trading.simulation.audit import Audit, shorts
from tests.trading.simulation.faults import FaultyBroker
from tests.trading.simulation.weather import Weather
from tests.trading.simulation.world import BusyDesk, WanderingMarket
from tests.trading.stage import build_engine
from trdrbot.engine import commands
from trdrbot.engine.broker.practice.exchange import PracticeExchange
from trdrbot.engine.controls import Controls
from trdrbot.engine.events.catalogue import decoder
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.scheduler import Scheduler
from trdrbot.engine.terms.limits import Limits
from trdrbot.engine.terms.orders import OrderLeg
from trdrbot.engine.terms.sessions import exchange_time, next_session, open_session, session_after
from trdrbot.store.verify import verify

DAYS_A_SEED = 5
COUNTED = (
    "ThesisRegistered", "ThesisResolved", "ThesisVoided", "PositionJudged", "HoldingChanged", "ExitFired", "Decided",
)  # fmt: skip
LIMITS = Limits(cool_off_minutes=10)


class Run:
    """It is also the engine's clock: the world moves on whenever the engine waits."""

    flat_out = False
    cash = 100_000.0

    def __init__(self, seed):
        self.tally, self.clock = Counter(days=DAYS_A_SEED), self
        last = first = next_session(next_session(1.8e9).opens + timedelta(days=seed % 365).total_seconds())
        for _ in range(DAYS_A_SEED - 1):
            last = session_after(last.day)
        self.at, self._calm_from = first.opens, last.closes - 1800
        # The next morning is calm, so that everything can be settled and compared.
        self._ends = session_after(last.day).opens + 2700
        self.market = WanderingMarket(seed, first.opens - 86_400, self._ends + 4 * 86_400)
        self.exchange = PracticeExchange(self.market, self, cash=self.cash, seed=seed, partial_share=0.3)
        self.weather = Weather(seed, self, self.tally)
        self.broker, self.disk = FaultyBroker(self), Disk()
        self.desk = BusyDesk(seed, self.market, self, self.tally)
        self.audit = Audit(self)
        self.disk.around_commit = self._around_commit
        self._disk_mended_at, self._day, self._reconciled = 0.0, None, None
        self._will_refuse = False

    def now(self):
        return self.at

    def when(self):
        return f"{exchange_time(self.at):%Y-%m-%d %H:%M:%S}"

    def _around_commit(self, side):
        self.weather.crash_point(f"{side} commit")
        if side == "after" and self.weather.strikes("commit stored but reported failed", 0.05):
            raise disk_full()

    async def wait(self, until, wake):
        self.weather.check_alive()
        self.desk.deliver()
        for _ in range(3 if self.scheduler._tasks else 0):
            await asyncio.sleep(0)
        self.weather.check_alive()
        if (line := self.book.activity[-1]).topic == "reconcile" and line is not self._reconciled:
            self._reconciled = line
            await self.audit.reconcile_again()
        if wake.is_set():
            return
        stops = (until, self.desk.reply_at, *(at for at, _ in self.broker.in_flight))
        self.at = max(self.at, min(stops))
        self.broker.catch_up()
        self.weather.change(busy=any(intent.order for intent in self.book.intents.values()))
        if self.at >= self._calm_from:
            self.weather.stormy, self.desk.due = False, lambda: False
        elif open_session(self.at):
            await self._meddle()
        self.disk.full = self.at < self._disk_mended_at

    async def _meddle(self):
        """What the disk, the broker and the operator do of their own accord."""
        draw, book = self.weather.draw, self.book
        if self.weather.strikes("full disk", 0.2):
            self._disk_mended_at = self.at + draw.choice((20, 120, 600))
        session = open_session(self.at)
        if session.day != self._day:
            self._day, self._will_refuse = session.day, draw.random() < 0.1
            if book.halted:
                await self.obey(commands.Resume())
        if self._will_refuse and self.at >= session.closes - 6300:
            self._will_refuse = False
            if any(each.expiry == session.day and shorts(each.holdings) for each in book.positions.values()):
                self.broker.refusing_on = session.day
                self.tally["fault: every order refused through an expiry"] += 1
        if not book.positions or draw.random() > (
            0.03 if any(i.order for i in book.intents.values()) else 0.005
        ):
            return
        position, held = draw.choice(list(book.positions.values())), self.exchange.ledger().quantities()
        mine = {leg.symbol: held[leg.symbol] for leg in position.legs if leg.symbol in held}
        deed = draw.choice(
            ("assign", "assign", "assign", "leg", "whole", "close", "cancel", "halt", "flatten")
        )
        if deed == "assign" and shorts(mine):
            symbol = draw.choice(shorts(mine))
            self.exchange.assign(symbol, draw.randint(1, -mine[symbol]))
        elif deed in ("leg", "whole") and mine:
            self.exchange.fee_usd = 0.0  # the broker's activities leave fees out
            for symbol in shorts(mine)[:1] if deed == "leg" else mine:
                self.exchange.trade_by_hand(
                    (OrderLeg(symbol, -1 if mine[symbol] > 0 else 1),), abs(mine[symbol])
                )
            self.exchange.fee_usd = LIMITS.fee_usd
        elif deed in ("close", "cancel", "halt", "flatten"):
            self.tally[f"operator: {deed}"] += 1
            command = {"close": commands.Close, "cancel": commands.CancelOrder}.get(deed)
            await self.obey(command(position.id) if command else getattr(commands, deed.title())())

    async def _live(self):
        """One process's life."""
        self.journal = await self.disk.journal()
        self.ledger = Ledger(await self.journal.book(), self, self.journal)
        self.book = self.ledger.book
        self.engine = self.desk.engine = build_engine(
            self.ledger, self.broker, self.market, self.desk, "paper", LIMITS
        )
        self.scheduler = Scheduler(self.engine, lockstep=False)
        self.obey = Controls(self.scheduler).obey
        self.scheduler.on_step = lambda: self.weather.dead or self.audit.after_step()
        self.audit.restarted()
        await self.scheduler.run(self._ends)

    async def play(self):
        # Frequent checkpoints make restarts quick, and put them to the test.
        with patch("trdrbot.store.writer.CHECKPOINT_EVERY", 120):
            while True:
                try:
                    await self._live()
                except asyncio.CancelledError:
                    if not self.weather.dead:
                        raise
                if not self.weather.dead:
                    break
                # Writes that the dead process had begun must find it dead before another starts.
                for _ in range(5):
                    await asyncio.sleep(0)
                self.weather.dead = False
                self.at += self.weather.draw.choice((1, 5, 30, 240))
                self.broker.catch_up()
        assert (await verify(self.journal)).problems == []
        events = defaultdict(list)
        query = f"SELECT kind, body FROM events WHERE kind IN {COUNTED}"
        for kind, body in self.disk.sqlite.execute(query):
            events[kind].append(decoder(kind).decode(body))
        self.audit.at_the_end(events)
        self._count(events)
        return self.tally

    def _count(self, events):
        tally, orders = self.tally, self.exchange.ledger().orders.values()
        tally.update(
            {
                f"trade: {name}": self.book.counts.get(name, 0)
                for name in ("decisions", "opened", "closed", "orders")
            }
        )
        tally.update({"ticks": self.book.ticks, "theses scored": len(events["ThesisResolved"])})
        tally["fault: partial fill"] += sum(
            0 < order.fills[0].lots < order.request.quantity for order in orders if order.fills
        )
        tally.update(f"exit: {event.reason or 'called off'}" for event in events["ExitFired"])
        tally.update(f"reconciled: {event.cause}" for event in events["HoldingChanged"])
        refusals = (event.decision.refusal for event in events["Decided"])
        tally.update(f"refused: {refusal.gate}" for refusal in refusals if refusal)


async def simulate(seeds):
    tally = Counter()
    for seed in seeds:
        try:
            tally += await Run(seed).play()
        except Exception as error:
            error.add_note(
                f"Seed {seed}. Run it again: python -m tests.trading.simulation --first {seed} --days {DAYS_A_SEED}"
            )
            raise
    return tally


def report(tally):
    return "\n".join(f"{count:>12,}  {what}" for what, count in sorted(tally.items()))
