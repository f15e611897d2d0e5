"""The practice exchange: a `Broker` that trades any `Market` under Alpaca's rules."""

import math
from collections.abc import Collection, Mapping
from datetime import date

from msgspec import msgpack, structs

from trdrbot.engine.broker.market import Market
from trdrbot.engine.broker.port import BrokerError, OrderRejected
from trdrbot.engine.broker.practice import settlement
from trdrbot.engine.broker.practice.ledger import Fill, Ledger, Order
from trdrbot.engine.broker.practice.margin import tied_up_usd
from trdrbot.engine.broker.practice.matching import first_fill, marketable, quote_of, touch_prices
from trdrbot.engine.broker.practice.reads import MarketReads
from trdrbot.engine.broker.practice.rules import (
    check_order,
    intent_mismatch,
)
from trdrbot.engine.clock import Clock
from trdrbot.engine.terms.contracts import contract_of
from trdrbot.engine.terms.increments import limit_on_tick
from trdrbot.engine.terms.market import Quote
from trdrbot.engine.terms.orders import Account, Activity, BrokerOrder, OrderLeg, OrderRequest, Survey
from trdrbot.engine.terms.prices import MAX_PRICE
from trdrbot.engine.terms.sessions import day_of, last_session_by, next_session, session_after

OPTIONS_LEVEL = 3


class PracticeExchange(MarketReads):
    """Nothing runs in the background: each question about the account first catches up with the clock.

    `fee_usd` is charged on each contract, each way. `partial_share` of multi-lot orders fill in part first.
    """

    def __init__(
        self,
        market: Market,
        clock: Clock,
        *,
        cash: float = 100_000.0,
        seed: int = 0,
        fee_usd: float = 0.05,
        partial_share: float = 0.1,
        saved: bytes | None = None,
    ) -> None:
        super().__init__(market, clock)
        self.seed = seed
        self.fee_usd = fee_usd
        # With one snapshot a day there is no later tick on which the rest could fill.
        self.partial_share = 0.0 if market.daily else partial_share
        fresh = Ledger(cash, night=next_session(clock.now()).day)
        self._ledger = fresh if saved is None else msgpack.decode(saved, type=Ledger)
        self._due = -math.inf
        self._counted: tuple[int, int, date] | None = None
        self._tied_up_usd = 0.0
        self._quantities: dict[str, int] = {}

    def save(self) -> bytes:
        return msgpack.encode(self._ledger)

    async def survey(self, symbols: Collection[str], underlyings: Collection[str]) -> Survey:
        now = self.clock.now()
        if now >= self._due:
            self._catch_up(now)
        quotes = self.market.quotes(symbols, now) if symbols else {}
        spots = self._spots(underlyings, now) if underlyings else {}
        return Survey(self._mark(quotes, now), self._quantities.copy(), quotes, spots)

    async def submit(self, request: OrderRequest) -> BrokerOrder:
        if len(request.legs) == 1 and abs(request.limit) <= MAX_PRICE:
            request = structs.replace(request, limit=limit_on_tick(request))
        return self.place(request).report()

    async def order(self, client_id: str) -> BrokerOrder | None:
        order = self.ledger().orders.get(client_id)
        return order.report() if order else None

    async def cancel(self, order_id: str) -> None:
        self.cancel_now(order_id)

    async def activities(self, since: date) -> list[Activity]:
        return [entry.activity() for entry in self.ledger().entries if day_of(entry.at) >= since]

    async def transfers(self, since: date) -> list[tuple[str, float]]:
        return [(f"{number:012d}", usd) for number, at, usd in self.ledger().transfers if day_of(at) >= since]

    def ledger(self) -> Ledger:
        """The books as of now, to read. `account` refreshes the marks."""
        if (now := self.clock.now()) >= self._due:
            self._catch_up(now)
        return self._ledger

    def account(self) -> Account:
        self.ledger()
        return self._mark({}, self.clock.now())

    def place(self, request: OrderRequest) -> Order:
        now = self.clock.now()
        check_order(request, self.ledger(), now, self._fees_usd(request.legs, request.quantity))
        # An exit may rest until its quote comes back; an entry needs something to trade.
        for leg in request.legs if request.opening else ():
            if not quote_of(self.market, leg.symbol, now):
                raise OrderRejected(f"{leg.symbol} is not tradable")
        order = self._accept(request)
        self._match(order, now)
        return order

    def cancel_now(self, order_id: str) -> bool:
        """False when it was too late, which includes an order that fills on the current quotes."""
        order = next((order for order in self._edit().orders.values() if order.id == order_id), None)
        if order is None:
            raise BrokerError(f"order {order_id} not found")
        if order.state != "working":
            return False
        order.state = "cancelled"
        return True

    # Events that tests stage. They skip the order rules, as the broker's own actions do.

    def assign(self, symbol: str, contracts: int) -> None:
        ledger = self._edit()
        if not contract_of(symbol) or not 0 < contracts <= -self._quantities.get(symbol, 0):
            raise ValueError(f"the account is not short {contracts} contracts of {symbol}")
        settlement.deliver(ledger, self.market, symbol, -contracts, self.clock.now())

    def trade_by_hand(
        self, legs: tuple[OrderLeg, ...], quantity: int, prices: tuple[float, ...] | None = None
    ) -> Order:
        """A filled order that the bot did not place, at `prices` (one a leg) or else at bid and ask."""
        ledger = self.ledger()
        prices = prices or self._staged_prices(legs)
        net = round(sum(leg.ratio * price for leg, price in zip(legs, prices, strict=True)), 2)
        opening = all(self._quantities.get(leg.symbol, 0) * leg.ratio >= 0 for leg in legs)
        order = self._accept(OrderRequest(f"by-hand-{ledger.issued}", legs, quantity, net, opening))
        self._fill(order, quantity, prices)
        return order

    def force_fill(self, client_id: str, lots: int, prices: tuple[float, ...] | None = None) -> None:
        """Fill lots of a resting order, whatever its limit: at `prices` (one a leg) or else at bid and ask."""
        order = self._edit().orders[client_id]
        if order.state != "working" or not 0 < lots <= order.remaining:
            raise ValueError(f"{client_id} does not have {lots} lots resting")
        self._fill(order, lots, prices or self._staged_prices(order.request.legs))

    def split(self, underlying: str, ratio: float) -> None:
        """Rename what is held, `ratio` new shares for each old one. The market's prices do not change."""
        settlement.split(self._edit(), self.market, underlying, ratio)

    def deposit(self, usd: float) -> None:
        """A negative amount is a withdrawal."""
        ledger = self._edit()
        ledger.credit(usd)
        ledger.transfers.append((ledger.next_number(), self.clock.now(), usd))

    def _staged_prices(self, legs: tuple[OrderLeg, ...]) -> tuple[float, ...]:
        if prices := touch_prices(self.market, legs, self.clock.now()):
            return prices
        raise ValueError("a leg has no live quote to fill at")

    def _edit(self) -> Ledger:
        """The books as of now, to change: the next question recomputes what is cached from them."""
        ledger = self.ledger()
        self._due, self._counted = -math.inf, None
        return ledger

    def _accept(self, request: OrderRequest) -> Order:
        ledger = self._edit()
        order_id = f"00000000-0000-4000-8000-{ledger.next_number():012d}"  # shaped like Alpaca's UUIDs
        order = ledger.orders[request.client_id] = Order(order_id, request, self.clock.now())
        return order

    def _catch_up(self, now: float) -> None:
        ledger = self._ledger
        for order in ledger.working():
            self._match(order, now)
        if last_session_by(ledger.night).closes <= now:
            # Ages count from the last visit, so a caller back after weeks still sees what it missed.
            ledger.prune(ledger.night)
        while (session := last_session_by(ledger.night)).closes <= now:
            settlement.settle_night(ledger, self.market, session, self.seed, now)
            ledger.night = session_after(session.day).day
        settled = settlement.settle_expired(ledger, self.market, now, now)
        resting = len(ledger.working())
        self._due = session.closes if settled and not resting else -math.inf
        if (version := (ledger.issued, resting, ledger.night)) != self._counted:
            self._counted = version
            self._quantities = ledger.quantities()
            self._tied_up_usd = tied_up_usd(ledger)

    def _match(self, order: Order, now: float) -> None:
        request = order.request
        if now >= next_session(order.placed_at).closes:
            order.state, order.reason = "cancelled", "expired"
        elif mismatch := intent_mismatch(request, order.remaining, self._ledger.quantities()):
            order.state, order.reason = "cancelled", mismatch
        elif not order.fills or order.fills[-1].at < now:
            prices = touch_prices(self.market, request.legs, now)
            if prices and marketable(request, prices):
                lots = order.remaining if order.fills else first_fill(request, self.seed, self.partial_share)
                self._fill(order, lots, prices)

    def _fill(self, order: Order, lots: int, prices: tuple[float, ...]) -> None:
        request, now = order.request, self.clock.now()
        for leg, price in zip(request.legs, prices, strict=True):
            self._ledger.book("fill", now, leg.symbol, leg.ratio * lots, price, request.client_id)
        self._ledger.credit(-self._fees_usd(request.legs, lots))
        order.fills.append(Fill(now, lots, prices))
        # With one snapshot a day, there is no later quote to mark it by until tomorrow.
        self._mark({}, now)
        if not order.remaining:
            order.state = "filled"

    def _fees_usd(self, legs: tuple[OrderLeg, ...], lots: int) -> float:
        return self.fee_usd * lots * sum(abs(leg.ratio) for leg in legs if contract_of(leg.symbol))

    def _mark(self, quotes: Mapping[str, Quote], now: float) -> Account:
        """Value each holding at mid. One with no sane quote keeps its last mark."""
        equity = cash = self._ledger.cash
        for symbol, holding in self._ledger.holdings.items():
            quote = quotes[symbol] if symbol in quotes else quote_of(self.market, symbol, now)
            if quote is not None and 0.0 <= (bid := quote.bid) <= (ask := quote.ask) > 0.0:
                holding.mark = (bid + ask) * 0.5
            equity += holding.mark * holding.quantity * holding.multiplier
        free = cash - self._tied_up_usd
        return Account(equity, cash, free if free > 0 else 0.0, OPTIONS_LEVEL)
