"""The broker as the engine meets it: the practice exchange behind a line that misbehaves in storms."""

import asyncio
from collections import Counter

from msgspec.structs import replace

from trdrbot.engine.broker.port import BrokerError, OrderRejected
from trdrbot.engine.terms.contracts import contract_of
from trdrbot.engine.terms.market import Quote, Spot
from trdrbot.engine.terms.sessions import day_of

NAN = float("nan")


class Crash(asyncio.CancelledError):
    """Like `kill -9`, nothing in the engine can catch it."""


class FaultyBroker:
    def __init__(self, run):
        self._run, self._exchange, self._clock = run, run.exchange, run.clock
        self._strikes = run.weather.strikes
        self._draw = run.weather.draw
        # Paper accounts list assignments and expiries a day late.
        self._paper = self._draw.random() < 0.5
        self.in_flight = []
        self.slow_cancels = {}
        self.last_holdings = None
        self.refusing_on = None

    def __getattr__(self, name):
        return lambda *values: self._call(name, getattr(self._exchange, name), *values)

    async def _call(self, name, real, *values):
        weather = self._run.weather
        weather.crash_point(f"before {name}")
        if weather.stormy:
            # Replies take time, in which the engine's other tasks run.
            self._clock.at += 0.25
            await asyncio.sleep(0)
            weather.check_alive()
        if name != "survey" and (self._strikes("429") or self._strikes("5xx")):
            raise BrokerError("the broker is unavailable")
        answer = await real(*values)
        weather.crash_point(f"after {name}")
        if name in ("submit", "cancel") and self._strikes("lost reply", 2):
            raise BrokerError("timed out")
        return answer

    def catch_up(self):
        """Deliver the orders and cancels that were held up on the way."""
        now = self._clock.at
        for late in [late for late in self.in_flight if late[0] <= now]:
            self.in_flight.remove(late)
            try:
                self._exchange.place(late[1])
            except BrokerError:
                self._run.tally["late copy refused"] += 1
        for order_id in [order_id for order_id, at in self.slow_cancels.items() if at <= now]:
            del self.slow_cancels[order_id]
            self._exchange.cancel_now(order_id)

    async def submit(self, request):
        self._run.weather.check_alive()
        self._run.audit.sending(request)
        return await self._call("submit", self._submit, request)

    async def _submit(self, request):
        if request.client_id not in self._exchange.ledger().orders:
            if self._strikes("403") or self.refusing_on == day_of(self._clock.at):
                raise OrderRejected("insufficient buying power")
            if self._strikes("late arrival", 2) and len(request.legs) > 1:
                self.in_flight.append((self._clock.at + self._draw.uniform(5, 100), request))
                raise BrokerError("timed out")
        try:
            return await self._exchange.submit(request)
        except OrderRejected as error:
            self._run.audit.refused(request, str(error))
            raise

    async def cancel(self, order_id):
        await self._call("cancel", self._cancel, order_id)

    async def _cancel(self, order_id):
        order = next((order for order in self._exchange.ledger().working() if order.id == order_id), None)
        if order and (prices := self._at_limit(order.request)) and self._strikes("fill beats cancel", 2):
            self._exchange.force_fill(order.request.client_id, self._draw.randint(1, order.remaining), prices)
        if order_id not in self.slow_cancels and self._strikes("slow cancel"):
            self.slow_cancels[order_id] = self._clock.at + self._draw.choice((15, 60, 400))
        if order_id not in self.slow_cancels:
            await self._exchange.cancel(order_id)

    def _at_limit(self, request):
        """Leg prices whose net is the order's limit, if moving one leg off its mid can make it so."""
        legs = request.legs
        quotes = self._exchange.market.quotes(
            [leg.symbol for leg in legs if contract_of(leg.symbol)], self._clock.at
        )
        prices = [quote.mid for quote in quotes.values()]
        if prices:
            prices[0] += (
                request.limit - sum(leg.ratio * p for leg, p in zip(legs, prices, strict=True))
            ) / legs[0].ratio
        return tuple(prices) if prices and prices[0] >= 0 else None

    async def order(self, client_id):
        return await self._call("order", self._order, client_id)

    async def _order(self, client_id):
        if not (order := self._exchange.ledger().orders.get(client_id)):
            return None
        if self._strikes("lagging order read", 2):
            then = self._clock.at - self._draw.uniform(1, 40)
            fills = [fill for fill in order.fills if fill.at <= then]
            return replace(order, state="working", fills=fills).report() if order.placed_at <= then else None
        slow = order.state == "working" and order.id in self.slow_cancels
        return replace(order.report(), state="cancelling") if slow else order.report()

    async def activities(self, since):
        rows, today = await self._call("activities", self._exchange.activities, since), day_of(self._clock.at)
        return [row for row in rows if row.kind == "fill" or row.day < today or not self._paper]

    async def survey(self, symbols, underlyings):
        read = await self._call("survey", self._exchange.survey, symbols, underlyings)
        if self._run.weather.stormy:
            read = self._spoil(read)
        self.last_holdings = read.holdings
        return read

    def _spoil(self, read):
        now, draw, strikes = self._clock.at, self._draw, self._strikes
        if strikes("failed positions read"):
            read = replace(read, holdings=None, failures=("502",))
        elif strikes("lagging positions read", 2):
            then, held = now - draw.uniform(1, 100), Counter(read.holdings)
            for entry in self._exchange.ledger().entries:
                held[entry.symbol] -= entry.quantity * (entry.at > then)
            read = replace(read, holdings={symbol: quantity for symbol, quantity in held.items() if quantity})
        if strikes("bad account read"):
            read = replace(read, account=draw.choice((None, replace(read.account, equity=0.0))))
        if read.quotes and strikes("bad quote", 2):
            symbol = draw.choice(sorted(read.quotes))
            bid, ask = (quote := read.quotes.pop(symbol)).bid, quote.ask
            spoilt = (
                (0, ask * 4 + 1, now),
                (ask + 1, bid, now),
                (0, 0, now),
                (NAN, NAN, now),
                (bid, ask, now - 7200),
            )
            if draw.random() < 0.9:
                read.quotes[symbol] = Quote(*map(float, draw.choice((*spoilt, (bid + 1, ask + 1, now)))))
        if read.spots and strikes("bad spot"):
            name = draw.choice(sorted(read.spots))
            read.spots[name] = Spot(read.spots[name].price * draw.choice((0, 0.5, NAN)), now)
        return read
