"""Alpaca's routes, answered from the practice exchange with Alpaca's defaults and refusals."""

import math
from datetime import date, timedelta

from tests.alpaca import shapes
from tests.alpaca.shapes import seconds, stamp
from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.broker.practice.rules import DuplicateId, Forbidden
from trdrbot.engine.terms.contracts import Contract, contract_of
from trdrbot.engine.terms.orders import OrderLeg, OrderRequest
from trdrbot.engine.terms.sessions import (
    day_of,
    exchange_time,
    moment,
    next_session,
    open_session,
    session_on,
)

ROUTES = {
    ("GET", "/v2/account"): "account",
    ("GET", "/v2/account/activities"): "activities",
    ("GET", "/v2/positions"): "positions",
    ("GET", "/v2/clock"): "clock",
    ("GET", "/v2/calendar"): "calendar",
    ("GET", "/v2/orders"): "orders",
    ("POST", "/v2/orders"): "place",
    ("GET", "/v2/orders:by_client_order_id"): "order_by_client_id",
    ("GET", "/v2/orders/{order_id}"): "order_by_id",
    ("DELETE", "/v2/orders/{order_id}"): "cancel",
    ("GET", "/v2/options/contracts"): "contracts",
    ("GET", "/v2/options/contracts/{symbol_or_id}"): "contract",
    ("GET", "/v1beta1/options/snapshots/{underlying_symbol}"): "chain",
    ("GET", "/v1beta1/options/quotes/latest"): "quotes",
    ("GET", "/v2/stocks/snapshots"): "stocks",
    ("GET", "/v2/stocks/bars"): "bars",
    ("GET", "/v1beta1/screener/{market_type}/movers"): "movers",
    ("GET", "/v1beta1/news"): "news",
    ("GET", "/v1/corporate-actions"): "corporate_actions",
}


class Refused(Exception):
    def __init__(self, status, message, code=None):
        self.status, self.body = status, {"code": code or status * 100_000 + 10_000, "message": message}


class Routes:
    def __init__(self, exchange, page_size, opra):
        self.exchange, self.market, self.page_size, self.opra = exchange, exchange.market, page_size, opra
        self.transfers = []

    @property
    def now(self):
        return self.exchange.clock.now()

    def account(self, asked):
        return shapes.account(self.exchange.account())

    def positions(self, asked):
        return [shapes.position(*held) for held in self.exchange.ledger().holdings.items()]

    def activities(self, asked):
        ledger, after = self.exchange.ledger(), seconds(asked["after"])
        rows = [shapes.activity(entry, ledger.orders) for entry in ledger.entries if entry.at > after]
        rows += [row for row in self.transfers if seconds(row["created_at"]) > after]
        rows = [row for row in rows if row["activity_type"] in asked["activity_types"].split(",")]
        rows = rows if asked.get("direction") == "asc" else rows[::-1]
        return _after(rows, asked.get("page_token"))[: int(asked.get("page_size", 100))]

    def clock(self, asked):
        session = next_session(self.now)
        is_open = bool(open_session(self.now))
        opens = next_session(session.closes).opens if is_open else session.opens
        times = {"timestamp": self.now, "next_open": opens, "next_close": session.closes}
        return {name: stamp(at) for name, at in times.items()} | {"is_open": is_open}

    def calendar(self, asked):
        first, last = (date.fromisoformat(asked[name][:10]) for name in ("start", "end"))
        sessions = filter(None, (session_on(first + timedelta(n)) for n in range((last - first).days + 1)))
        return [
            {"date": str(each.day), "settlement_date": str(next_session(each.closes).day)}
            | {"open": "09:30", "close": f"{exchange_time(each.closes):%H:%M}"}
            | {"session_open": "0400", "session_close": "2000"}
            for each in sessions
        ]

    def orders(self, asked):
        placed = reversed(self.exchange.ledger().orders.values())
        placed = [each for each in placed if asked.get("status") == "all" or each.state == "working"]
        rows = [shapes.order(each, asked.get("nested") == "true") for each in placed]
        return _after(rows, asked.get("before_order_id"))[: int(asked.get("limit", 50))]

    def place(self, body):
        sides = body.get("legs") or [body | {"ratio_qty": "1"}]
        legs = tuple(
            OrderLeg(s["symbol"], int(s["ratio_qty"]) * (1 if s["side"] == "buy" else -1)) for s in sides
        )
        intents = {s.get("position_intent", "").removeprefix(s["side"]) for s in sides}
        limit = float(body["limit_price"])
        if intents not in ([{"_to_open"}, {"_to_close"}] if contract_of(legs[0].symbol) else [{""}]):
            raise Refused(422, "position intent does not match the side")
        if "legs" not in body and limit <= 0:
            raise Refused(422, "limit price must be positive")
        limit *= 1 if "legs" in body else legs[0].ratio
        request = OrderRequest(
            body["client_order_id"], legs, int(body["qty"]), limit, intents == {"_to_open"}
        )
        try:
            return shapes.order(self.exchange.place(request))
        except DuplicateId as error:
            raise Refused(422, str(error), 40010001) from None
        except BrokerError as error:
            raise Refused(403 if isinstance(error, Forbidden) else 422, str(error)) from None

    def order_by_client_id(self, asked):
        # Whether Alpaca includes the legs here is not known, so this takes the harder case.
        return shapes.order(_found(self.exchange.ledger().orders.get(asked["client_order_id"])), nested=False)

    def order_by_id(self, asked):
        return shapes.order(self._order(asked), asked.get("nested") == "true")

    def cancel(self, asked):
        if not self.exchange.cancel_now(self._order(asked).id):
            raise Refused(422, "order is not cancelable")

    def contracts(self, asked):
        underlying = asked["underlying_symbols"]
        page, token = self._page(self._listed(underlying, asked), asked, 100)
        rows = [shapes.contract(terms, underlying, chain.open_interest[row]) for terms, chain, row in page]
        return {"option_contracts": rows, "next_page_token": token}

    def contract(self, asked):
        terms = _found(contract_of(asked["symbol_or_id"]))
        return shapes.contract(terms, self.market.underlying_of(terms.root), math.nan)

    def chain(self, asked):
        self._check_feed(asked)
        page, token = self._page(self._listed(asked["underlying_symbol"], asked), asked, 100)
        snapshots = {terms.symbol: {} for terms, _, _ in page}
        for (_, chain, row), snapshot in zip(page, snapshots.values(), strict=True):
            book = [float(column[row]) for column in (chain.bid, chain.ask, chain.quoted_at)]
            if not math.isnan(sum(book)):
                snapshot["latestQuote"] = shapes.quote(*book)
            if chain.volume[row] > 0:
                snapshot["dailyBar"] = shapes.bar(day_of(self.now), 1.0, volume=chain.volume[row])
        return {"snapshots": snapshots, "next_page_token": token}

    def quotes(self, asked):
        self._check_feed(asked)
        symbols = asked["symbols"].split(",")
        if len(symbols) > 100 or not all(contract_of(symbol) and symbol[0].isalpha() for symbol in symbols):
            raise Refused(400, "invalid symbols")
        found = self.market.quotes(symbols, self.now)
        return {"quotes": {name: shapes.quote(each.bid, each.ask, each.at) for name, each in found.items()}}

    def stocks(self, asked):
        spots = {name: self.market.spot(name, self.now) for name in asked["symbols"].split(",")}
        return {name: shapes.stock_snapshot(spot) for name, spot in spots.items() if spot}

    def bars(self, asked):
        name, start, end = asked["symbols"], seconds(asked["start"]), seconds(asked["end"])
        if end > self.now - 15 * 60:
            raise Refused(403, "subscription does not permit querying recent SIP data")
        bars = self.market.bars(name, day_of(start), self.now)
        rows = [shapes.bar(b.day, b.close, b.open, b.high, b.low, b.volume) for b in bars]
        if (session := open_session(self.now)) and (spot := self.market.spot(name, self.now)):
            rows.append(shapes.bar(session.day, spot.price))  # today's bar, still forming
        page, token = self._page([row for row in rows if start <= seconds(row["t"]) <= end], asked, 1000)
        return {"bars": {name: page} if page else {}, "next_page_token": token}

    def movers(self, asked):
        rows = []
        for name in self.market.underlyings:
            spot = self.market.spot(name, self.now)
            bars = self.market.bars(name, day_of(self.now) - timedelta(7), moment(day_of(self.now)))
            if spot and bars:
                change = spot.price - bars[-1].close
                percent = 100 * change / bars[-1].close
                rows.append(
                    {"symbol": name, "price": spot.price, "change": change, "percent_change": percent}
                )
        return {
            "gainers": [row for row in rows if row["change"] >= 0],
            "losers": [row for row in rows if row["change"] < 0],
            "market_type": "stocks",
            "last_updated": stamp(self.now),
        }

    def news(self, asked):
        headlines = self.market.headlines(seconds(asked["start"]) - 1, self.now)
        rows = [shapes.article(*each) for each in enumerate(headlines)]
        page, token = self._page(rows if asked.get("sort") == "asc" else rows[::-1], asked, 10)
        return {"news": page, "next_page_token": token}

    def corporate_actions(self, asked):
        found = [
            a for name in asked["symbols"].split(",") for a in self.market.corporate_actions(name, self.now)
        ]
        found = [a for a in found if a.kind in ("dividend", "split")]
        page, token = self._page(
            [a for a in found if asked["start"] <= str(a.ex_date) <= asked["end"]], asked, 100
        )
        groups = {}
        for group, row in map(shapes.corporate_action, page):
            groups.setdefault(group, []).append(row)
        return {"corporate_actions": groups, "next_page_token": token}

    def _order(self, asked):
        placed = self.exchange.ledger().orders.values()
        return _found(next((each for each in placed if each.id == asked["order_id"]), None))

    def _check_feed(self, asked):
        if asked.get("feed") == "opra" and not self.opra:
            raise Refused(403, "OPRA agreement is not signed")

    def _listed(self, underlying, asked):
        first = asked.get("expiration_date") or asked["expiration_date_gte"]
        last = asked.get("expiration_date") or asked["expiration_date_lte"]
        low, high = float(asked.get("strike_price_gte", 0)), float(asked.get("strike_price_lte", "inf"))
        expiries = [day for day in self.market.expiries(underlying, self.now) if first <= str(day) <= last]
        return [
            (Contract(chain.root, chain.expiry, "C" if is_call else "P", float(strike)), chain, row)
            for chain in filter(None, (self.market.chain(underlying, day, self.now) for day in expiries))
            for row, (strike, is_call) in enumerate(zip(chain.strike, chain.is_call, strict=True))
            if low <= strike <= high and asked.get("type") in (None, "call" if is_call else "put")
        ]

    def _page(self, rows, asked, default):
        start = int(asked.get("page_token", 0))
        end = start + min(int(asked.get("limit", default)), self.page_size)
        return rows[start:end], str(end) if end < len(rows) else None


def _found(thing):
    if thing is None:
        raise Refused(404, "not found")
    return thing


def _after(rows, last_id):
    return rows[max((n + 1 for n, row in enumerate(rows) if row["id"] == last_id), default=0) :]
