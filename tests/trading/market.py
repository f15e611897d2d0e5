"""A small market for the engine's tests: Black's prices around a spot, and any quote set by hand."""

from datetime import date, timedelta
from math import ceil, erf, floor, log, sqrt

import numpy as np

from trdrbot.engine.terms.chain import Chain
from trdrbot.engine.terms.contracts import Contract, contract_of
from trdrbot.engine.terms.market import Quote, Spot
from trdrbot.engine.terms.sessions import last_session_by, next_session, years_to

MONDAY = date(2027, 1, 4)
EXPIRY = MONDAY + timedelta(days=11)
VOL = 0.3


def option(right, strike, root="XYZ", expiry=EXPIRY):
    return Contract(root, expiry, right, strike).symbol


def bid_and_ask(spot, strike, is_call, years):
    deviation = VOL * sqrt(years)
    d1 = log(spot / strike) / deviation + deviation / 2
    call = spot * (1 + erf(d1 / sqrt(2))) / 2 - strike * (1 + erf((d1 - deviation) / sqrt(2))) / 2
    value = call if is_call else call - spot + strike
    tick = 5 if value > 2.9 else 1
    bid, ask = floor((value - 0.02) * 100 / tick), ceil((value + 0.02) * 100 / tick)
    return max(0, bid) * tick / 100, ask * tick / 100


class ScriptedMarket:
    """`prices` overrides a contract's quote with (bid, ask), (bid, ask, stamp), or None for no quote."""

    feed = "practice"
    daily = False
    strike_step = 1.0
    strikes_each_side = 14

    def __init__(self):
        self.spots = {}
        self.prices = {}
        self.actions = []

    def price(self, underlying, at):
        return self.spots.get(underlying, 101.0)

    def next_tick(self, after):
        opens = next_session(after).opens
        minute = (after // 60 + 1) * 60
        return opens if after < opens else max(minute, next_session(minute).opens)

    def underlying_of(self, root):
        return root.rstrip("0123456789")

    def spot(self, underlying, at):
        price = self.price(underlying, at)
        return None if price is None else Spot(price, at)

    def quotes(self, symbols, at):
        return {symbol: quote for symbol in symbols if (quote := self._quote(symbol, at))}

    def _quote(self, symbol, at):
        if symbol in self.prices:
            return self.prices[symbol] and Quote(*(*self.prices[symbol], at)[:3])
        contract = contract_of(symbol)
        spot, years = self.price(contract.root, at) or 101.0, years_to(contract.expiry, at)
        return Quote(*bid_and_ask(spot, contract.strike, contract.right == "C", years), at)

    def chain(self, underlying, expiry, at):
        spot, years, step = self.price(underlying, at), years_to(expiry, at), self.strike_step
        reach = range(-self.strikes_each_side, self.strikes_each_side + 1)
        rows = [(step * (round(spot / step) + n), is_call) for is_call in (True, False) for n in reach]
        strike, is_call = (np.array(column) for column in zip(*rows, strict=True))
        bid, ask = np.array([bid_and_ask(spot, *row, years) for row in rows]).T
        stamps, interest = np.full(len(rows), at), np.full(len(rows), 5000.0)
        head = (underlying, underlying, expiry, at, spot, self.feed)
        return Chain(*head, strike, is_call, bid.copy(), ask.copy(), stamps, interest, interest)

    def bars(self, underlying, start, at):
        return []

    def official_close(self, underlying, day, at):
        closes = last_session_by(day).closes
        return self.price(underlying, closes) if at >= closes else None

    def corporate_actions(self, underlying, at):
        return [action for action in self.actions if action.underlying == underlying]
