"""A ledger with a scorer, and theses and trades put into it by the engine's own events."""

from datetime import date

from trdrbot.engine.book.decisions import Decision
from trdrbot.engine.book.orders import Ticket
from trdrbot.engine.book.state import Book
from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.clock import SimulatedClock
from trdrbot.engine.events.deciding import Decided
from trdrbot.engine.events.desk import ThesisRegistered
from trdrbot.engine.events.orders import IntentEnded, IntentFormed, OrderFilled, OrderSent
from trdrbot.engine.events.positions import PositionClosed
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.pricing import black
from trdrbot.engine.scorer import Scorer
from trdrbot.engine.terms.contracts import Contract, contract_of
from trdrbot.engine.terms.exits import ExitRules
from trdrbot.engine.terms.market import Bar, Quote, Spot
from trdrbot.engine.terms.orders import OrderLeg, OrderRequest
from trdrbot.engine.terms.prices import mid_and_natural
from trdrbot.engine.terms.sessions import moment, years_to
from trdrbot.engine.terms.thesis import Claim, Invalidation, Proposal, Thesis

MONDAY, FRIDAY = date(2027, 3, 1), date(2027, 3, 5)
ABOVE = Claim("above", 100)


class Data:
    """Official closes by day, and bars that are those closes over `adjusted_by`."""

    def __init__(self):
        self.closes, self.actions, self.adjusted_by, self.broken, self.reads = {}, [], {}, set(), 0

    def _read(self, what):
        self.reads += 1
        if what in self.broken:
            raise BrokerError(f"{what} timed out")

    async def official_close(self, underlying, day):
        self._read(underlying)
        return self.closes.get(day)

    async def bars(self, underlying, start):
        self._read("bars")
        days = sorted(day for day in self.closes if day >= start)
        return [Bar(day, self.closes[day] / self.adjusted_by.get(day, 1)) for day in days]

    async def corporate_actions(self, underlyings):
        self._read("actions")
        return self.actions


def calls(*legs, expiry=FRIDAY):
    return tuple(OrderLeg(Contract("XYZ", expiry, "C", strike).symbol, ratio) for ratio, strike in legs)


class Bench:
    def __init__(self, journal):
        self.journal, self.data, self.book = journal, Data(), Book()
        self.clock = SimulatedClock(moment(MONDAY, 11))
        self.ledger = Ledger(self.book, self.clock, journal)
        self.scorer = Scorer(self.ledger, self.data)

    def register(self, claim=ABOVE, p=0.6, *, expiry=FRIDAY, name="XYZ", restates=None, **stated):
        stated = {"author": "research/rules", "reason": "a view", "invalidation": Invalidation()} | stated
        thesis = Thesis(
            id=self.book.desk.last_thesis + 1,
            at=self.clock.at,
            stated=Proposal(underlying=name, expiry=expiry, claim=claim, probability=p, **stated),
            market_probability=0.5,
            spot=100.0,
            implied_vol=0.3,
            market_up=0.49,
            market_range=(Claim("between", 97, 103), 0.68),
            restates=restates,
        )
        self.ledger.record(ThesisRegistered(thesis))
        return thesis

    def decide(self, thesis, outcome, roads=(), ticket=None):
        decision = Decision(
            id=self.book.last_decision + 1,
            at=self.clock.at,
            thesis=thesis.id,
            underlying="XYZ",
            outcome=outcome,
            reason="",
            by="trader/rules",
        )
        self.ledger.record(Decided(decision, roads, ticket))

    def open(self, thesis, legs, lots=2):
        ticket = Ticket(
            id=self.book.last_decision + 1,
            at=self.clock.at,
            thesis=thesis,
            name="calls",
            legs=legs,
            quantity=lots,
            worst=9.0,
            lot_risk_usd=900.0,
            rules=ExitRules(),
        )
        self.decide(thesis, "traded", ticket=ticket)
        self._fill(IntentFormed(ticket.id, "in"), legs, lots, 100.0, 0.3)
        return self.book.positions[ticket.id]

    def sell(self, position, spot, vol=0.3, lots=None):
        legs = tuple(OrderLeg(leg.symbol, -leg.ratio) for leg in position.legs)
        lots = lots or position.whole_lots
        self._fill(IntentFormed(position.id, "out", legs, lots), legs, lots, spot, vol)
        if not position.holdings:
            self.flat(position)

    def flat(self, position):
        self.ledger.record(PositionClosed(position.id, position.cash_usd if position.pnl_known else None))

    def _fill(self, intent, legs, lots, spot, vol):
        """At bid and ask, a cent either side of the model's price."""
        at, quotes = self.clock.at, []
        for contract in (contract_of(leg.symbol) for leg in legs):
            mid = float(black.price(True, spot, contract.strike, years_to(contract.expiry, at), vol))
            quotes.append(Quote(mid - 0.01, mid + 0.01, at))
        price, names = mid_and_natural(legs, quotes)[1], (intent.position, intent.intent)
        request = OrderRequest(intent.intent, legs, lots, price, not intent.legs)
        sent = OrderSent(*names, request, Spot(spot, at), quotes)
        for event in (intent, sent, OrderFilled(*names, lots, price), IntentEnded(*names)):
            self.ledger.record(event)

    async def score(self, day=FRIDAY, hour=17):
        self.clock.at = moment(day, hour)
        await self.scorer.run()
        await self.ledger.commit()

    async def stored(self, kind):
        return [stored.event for stored in await self.journal.of_kind(kind)]
