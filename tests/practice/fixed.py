"""A market whose prices the test sets, and an exchange on it."""

from datetime import date

from trdrbot.engine.broker.practice.exchange import PracticeExchange
from trdrbot.engine.clock import SimulatedClock
from trdrbot.engine.terms.contracts import Contract
from trdrbot.engine.terms.market import Quote, Spot
from trdrbot.engine.terms.orders import OrderLeg, OrderRequest
from trdrbot.engine.terms.sessions import moment, session_on

MONDAY = date(2027, 1, 4)
TUESDAY = date(2027, 1, 5)
FRIDAY = date(2027, 1, 8)


def option(right, strike, root="XYZ", expiry=FRIDAY):
    return Contract(root, expiry, right, strike).symbol


P95, P100, C100, C105 = option("P", 95), option("P", 100), option("C", 100), option("C", 105)
PUT_CREDIT = {P100: -1, P95: 1}
CALL_CREDIT = {C100: -1, C105: 1}


class FixedMarket:
    feed = "practice"
    daily = False

    def __init__(self):
        self.prices = {P95: (0.70, 0.80), P100: (2.00, 2.10), C100: (3.00, 3.20), C105: (0.90, 1.00)}
        self.spots = {"XYZ": 101.0}
        self.closes = {}
        self.actions = []
        self.stamped = None

    def underlying_of(self, root):
        return "SPX" if root == "SPXW" else root

    def spot(self, underlying, at):
        return Spot(self.spots[underlying], at) if underlying in self.spots else None

    def quotes(self, symbols, at):
        return {s: Quote(*self.prices[s], self.stamped or at) for s in symbols if s in self.prices}

    def official_close(self, underlying, day, at):
        return self.closes.get((underlying, day)) if at >= session_on(day).closes else None

    def corporate_actions(self, underlying, at):
        return [action for action in self.actions if action.underlying == underlying]


def exchange_at_ten(market=None, **options):
    clock = SimulatedClock(moment(MONDAY, 10))
    return PracticeExchange(market or FixedMarket(), clock, **{"partial_share": 0.0, **options})


def legs_of(ratios):
    return tuple(OrderLeg(symbol, ratio) for symbol, ratio in ratios.items())


def opening(ratios, limit, quantity=1, client_id="in"):
    return OrderRequest(client_id, legs_of(ratios), quantity, limit, True)


def closing(held, limit, quantity=1, client_id="out"):
    return OrderRequest(client_id, legs_of({s: -ratio for s, ratio in held.items()}), quantity, limit, False)


def held(exchange):
    return exchange.ledger().quantities()
