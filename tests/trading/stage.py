"""The real engine on the practice exchange, with the test in the desk's seats."""

from collections import Counter

from msgspec.structs import replace

from tests.trading.disk import Disk
from tests.trading.market import EXPIRY, MONDAY, ScriptedMarket, option
from trdrbot.engine.book.decisions import Answer
from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.broker.practice.exchange import PracticeExchange
from trdrbot.engine.clock import SimulatedClock
from trdrbot.engine.controls import Controls
from trdrbot.engine.engine import Engine
from trdrbot.engine.events.control import Started
from trdrbot.engine.events.desk import ThesisRegistered
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.pricing.distribution import fit_market
from trdrbot.engine.scheduler import Scheduler
from trdrbot.engine.terms.contracts import Leg
from trdrbot.engine.terms.exits import ExitRules, edit_rules
from trdrbot.engine.terms.limits import Limits
from trdrbot.engine.terms.orders import OrderLeg
from trdrbot.engine.terms.sessions import moment
from trdrbot.engine.terms.thesis import Claim, Invalidation, Proposal, Thesis
from trdrbot.engine.trading.dossiers import Dossiers
from trdrbot.engine.trading.floor import Floor

P95, P100, C100, C105 = option("P", 95), option("P", 100), option("C", 100), option("C", 105)
# Each with the claim that it expresses, while the underlying is at 101.
PUT_CREDIT = "-1 P 100, +1 P 95", Claim("above", 99)
LOWER_PUT_CREDIT = "-1 P 99, +1 P 94", Claim("above", 98)
CALL_DEBIT = "+1 C 100, -1 C 105", Claim("above", 102)
CALL_CREDIT = "-1 C 100, +1 C 105", Claim("below", 102)
LONG_CALL = "+1 C 100", Claim("above", 102)
CONDOR = "+1 P 95, -1 P 98, -1 C 104, +1 C 107", Claim("between", 97, 105)


def structure(text, expiry=EXPIRY):
    legs = (leg.split() for leg in text.split(","))
    return tuple(Leg(int(ratio), right, float(strike), expiry) for ratio, right, strike in legs)


def register(ledger, stated, spot, odds):
    thesis = Thesis(
        id=ledger.book.desk.last_thesis + 1,
        at=ledger.now(),
        stated=stated,
        market_probability=odds,
        spot=spot,
        implied_vol=0.3,
        market_up=0.5,
        market_range=(Claim("between", spot - 3, spot + 3), 0.5),
    )
    ledger.record(ThesisRegistered(thesis))
    return thesis.id


class IdleDesk:
    watched = ()

    def observe(self, spots):
        pass

    def due(self):
        return False


def build_engine(ledger, broker, market, desk, venue="practice", limits=None):
    ledger.record(Started(venue, market.feed, market.daily, limits or Limits()))
    dossiers = Dossiers(ledger, broker, "XYZ")
    return Engine(ledger, broker, market, dossiers, Floor(ledger, broker, dossiers), desk)


class Line:
    """The way to the broker. Put a function in `instead` to stand in for a call; it gets the real one first."""

    def __init__(self, exchange):
        self.exchange = exchange
        self.instead = {}
        self.calls = []

    def __getattr__(self, name):
        real = getattr(self.exchange, name)

        async def call(*values):
            self.calls.append((self.exchange.clock.now(), name, *values))
            return await (self.instead[name](real, *values) if name in self.instead else real(*values))

        return call

    def fail(self, name, error=None, *, after=False):
        """With `after`, the broker does the thing and only its reply is lost."""

        async def failing(real, *values):
            if after:
                await real(*values)
            raise error or BrokerError("502 bad gateway")

        self.instead[name] = failing

    def distort(self, name, change):
        async def distorted(real, *values):
            return change(await real(*values))

        self.instead[name] = distorted

    def mend(self):
        self.instead.clear()


class Stage:
    """It opens at 10:00 on a Monday, with the underlying at 101 and the options eleven days from expiry."""

    def __init__(self, day=MONDAY, cash=500_000.0):
        self.market, self.disk = ScriptedMarket(), Disk()
        self.clock = SimulatedClock(moment(day, 10))
        self.exchange = PracticeExchange(self.market, self.clock, cash=cash, partial_share=0.0)
        self.line, self.desk = Line(self.exchange), IdleDesk()

    async def start(self, *, venue="practice", lockstep=True, **limits):
        """Or restart, from what the journal has committed."""
        self.journal = await self.disk.journal()
        self.ledger = Ledger(await self.journal.book(), self.clock, self.journal)
        self.book = self.ledger.book
        self.engine = build_engine(self.ledger, self.line, self.market, self.desk, venue, Limits(**limits))
        self.scheduler = Scheduler(self.engine, lockstep=lockstep)
        self.obey = Controls(self.scheduler).obey
        await self.run(0)
        return self

    async def run(self, seconds):
        until = self.clock.now() + seconds
        await self.scheduler.run(until)
        self.clock.at = max(self.clock.at, until)

    async def ticks(self, count=1):
        """Stops right after the last of them."""
        await self.run((self.clock.now() // 60 + count) * 60 - self.clock.now())

    async def skip_to(self, day, hour, minute=0):
        """As if the engine had been off. It ticks once on arriving."""
        self.clock.at = moment(day, hour, minute)
        await self.run(0)

    def thesis(self, claim=PUT_CREDIT[1], underlying="XYZ", expiry=EXPIRY, **stated):
        chain = self.market.chain(underlying, expiry, self.clock.now())
        stated = {"author": "operator", "reason": "a test", "invalidation": Invalidation(), **stated}
        proposal = Proposal(underlying=underlying, expiry=expiry, claim=claim, probability=0.95, **stated)
        return register(self.ledger, proposal, chain.spot, fit_market(chain).probability(claim))

    async def decide(self, trade=PUT_CREDIT, rules="", lots=5, thesis=None, **stated):
        """`lots` caps the size as an approval does; zero leaves it to sizing."""
        legs, claim = trade
        answer = Answer(
            by="operator",
            take=True,
            structures=(structure(legs, stated.get("expiry", EXPIRY)),),
            rules=edit_rules(ExitRules(), rules) if rules else ExitRules(),
            search=False,
            approved_lots=lots,
        )
        return await self.engine.floor.decide(thesis or self.thesis(claim, **stated), answer)

    async def open(self, *how, **more):
        """A whole position, a minute later."""
        decision = await self.decide(*how, **more)
        assert decision.outcome == "traded", decision.reason
        await self.run(60)
        return self.book.positions[decision.id]

    def show_holdings(self, holdings):
        self.line.distort("survey", lambda read: replace(read, holdings=holdings))

    def by_hand(self, ratios, quantity, prices=None):
        self.exchange.trade_by_hand(tuple(OrderLeg(*leg) for leg in ratios.items()), quantity, prices)

    @property
    def held(self):
        return self.exchange.ledger().quantities()

    @property
    def working(self):
        return [order.request for order in self.exchange.ledger().working()]

    @property
    def sent(self):
        return [call[2] for call in self.line.calls if call[1] == "submit"]

    @property
    def closes(self):
        return [request for request in self.sent if not request.opening]

    def fill(self, lots):
        (request,) = self.working
        self.exchange.force_fill(request.client_id, lots)

    def filled_closes(self):
        """What our closing orders traded, in order, as changes by symbol."""
        trades = {}
        for entry in self.exchange.ledger().entries:
            if "-x" in entry.client_id:
                trades.setdefault(entry.client_id, Counter())[entry.symbol] += entry.quantity
        return [dict(trade) for trade in trades.values()]

    async def events(self, *kinds):
        await self.ledger.commit()
        return [stored.event async for stored in self.journal.events() if isinstance(stored.event, kinds)]
