"""Market data: the half of the broker that only reads."""

import math
from collections.abc import Collection
from datetime import date, timedelta
from typing import Any

from trdrbot.engine.broker.alpaca import readings, wire
from trdrbot.engine.broker.alpaca.budget import Priority
from trdrbot.engine.broker.alpaca.tools import MAX_PAGES, Tools, endless, together
from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.clock import Clock
from trdrbot.engine.terms.chain import Chain
from trdrbot.engine.terms.contracts import INDEX_ROOTS, TICKER, contract_of
from trdrbot.engine.terms.market import Bar, CorporateAction, Feed, Headline, Mover, Quote, Spot
from trdrbot.engine.terms.sessions import DAY_S, MINUTE_S, ONE_DAY, day_of, moment, session_on

SYMBOLS_A_CALL = 100
# A page is parsed while holding the GIL, which the console shares.
PAGE = 200
# The free plan refuses consolidated bars newer than 15 minutes.
BAR_DELAY_S = 16 * MINUTE_S
CLOSING_AUCTION_S = 4 * MINUTE_S
NEWS_REACH_S = 3 * DAY_S
# The whole wire is read, 50 stories a request, so a first read must leave the chains some budget.
NEWS_PAGES = 30


class AlpacaData:
    def __init__(self, tools: Tools, clock: Clock, feed: Feed) -> None:
        self.tools = tools
        self.clock = clock
        self.feed = feed
        # Unasked, Alpaca gives the best feed the account has and does not say which: only OPRA is a promise.
        self._feed_asked = "opra" if feed == "opra" else None
        self._listed_on = date.min
        self._listings: dict[tuple[str, date, date, bool], list[wire.Contract]] = {}

    async def spots(self, underlyings: Collection[str], priority: Priority = "prompt") -> dict[str, Spot]:
        snapshots = await self._stocks(underlyings, priority)
        now = self.clock.now()
        return {name: spot for name, snapshot in snapshots.items() if (spot := readings.spot(snapshot, now))}

    async def quotes(self, symbols: Collection[str]) -> dict[str, Quote]:
        """Urgent, since working orders are priced from these."""
        # One symbol that the data API cannot read, such as a root with a leading digit, fails the whole call.
        options = [symbol for symbol in symbols if contract_of(symbol) and symbol[0].isalpha()]
        found = await together(self._option_quotes(batch) for batch in _batches(options))
        return {name: quote for part in found for name, quote in part.items() if name in symbols}

    async def expiries(self, underlying: str, until: date) -> list[date]:
        return sorted({call.expiration_date for call in await self.calls_near_the_money(underlying, until)})

    async def calls_near_the_money(self, underlying: str, until: date) -> list[wire.Contract]:
        """Every expiry has one, and they are a small part of all that is listed."""
        today = day_of(self.clock.now())
        if until < today or not (trade := (await self._stock(underlying)).latest_trade):
            return []
        reach = max(0.03 * trade.p, 5.0)
        near = _strikes(trade.p - reach, trade.p + reach)
        listed = await self._contracts(underlying, today, until, type="call", **near)
        root = readings.option_root(underlying)
        return [call for call in listed if readings.is_standard(call, root)]

    async def chain(self, underlying: str, expiry: date) -> Chain:
        if not (spot := readings.spot(await self._stock(underlying), self.clock.now())):
            raise BrokerError(f"{underlying!a:.20} has no quote that agrees with a recent trade")
        root = readings.option_root(underlying)
        snapshots = self.tools.pages(
            "get_option_chain",
            wire.Snapshots,
            "research",
            underlying_symbol=underlying,
            root_symbol=root,
            expiration_date=expiry.isoformat(),
            feed=self._feed_asked,
            limit=PAGE,
            **_strikes(spot.price / 2, spot.price * 2),
        )
        both: list[Any] = await together([snapshots, self._contracts(underlying, expiry, expiry)])
        return readings.chain(underlying, expiry, spot, self.feed, self.clock.now(), *both)

    async def bars(self, underlying: str, start: date) -> list[Bar]:
        return await self._bars(underlying, start, day_of(self.clock.now()), "split", "research")

    async def official_close(self, underlying: str, day: date) -> float | None:
        bars = await self._bars(underlying, day, day, "raw", "prompt")
        return bars[0].close if bars else None

    async def news(self, since: float) -> list[Headline]:
        start = wire.stamp(max(since, self.clock.now() - NEWS_REACH_S))
        pages = await self.tools.first_pages(
            NEWS_PAGES, "get_news", wire.News, "research", start=start, sort="desc", limit=50
        )
        # Alpaca filters and sorts by the last edit, so an old story can come round again.
        found = dict.fromkeys(
            readings.headline(article) for page in pages[::-1] for article in page.news[::-1]
        )
        now = self.clock.now()
        return sorted((each for each in found if since < each.at <= now), key=lambda each: each.at)

    async def movers(self) -> list[Mover]:
        reply = await self.tools.call(
            "get_market_movers", wire.Movers, "research", market_type="stocks", top=20
        )
        rows = [row for row in reply.gainers + reply.losers if TICKER.fullmatch(row.symbol)]
        rows.sort(key=lambda row: -abs(row.percent_change))
        return [Mover(row.symbol, row.price, row.percent_change) for row in rows]

    async def corporate_actions(self, underlyings: Collection[str]) -> list[CorporateAction]:
        today = day_of(self.clock.now())
        # The window is on the day of processing, which for a dividend is weeks after the ex-date.
        window = {"start": str(today - timedelta(40)), "end": str(today + timedelta(150))}
        replies = await together(
            self.tools.pages(
                "get_corporate_actions", wire.Actions, "prompt", symbols=batch, limit=PAGE, **window
            )
            for batch in _batches(_stocks_among(underlyings))
        )
        found = [*readings.corporate_actions(page) for pages in replies for page in pages]
        wanted = [a for a in found if a.underlying in underlyings and -10 <= (a.ex_date - today).days <= 60]
        return sorted(wanted, key=lambda action: action.ex_date)

    async def _option_quotes(self, batch: str) -> dict[str, Quote]:
        tool = "get_option_latest_quote"
        reply = await self.tools.call(tool, wire.Quotes, "urgent", symbols=batch, feed=self._feed_asked)
        return {symbol: readings.quote(quote) for symbol, quote in reply.quotes.items()}

    async def _stock(self, underlying: str) -> wire.Snapshot:
        return (await self._stocks([underlying], "research")).get(underlying, wire.Snapshot())

    async def _stocks(self, symbols: Collection[str], priority: Priority) -> dict[str, wire.Snapshot]:
        replies = await together(
            self.tools.call("get_stock_snapshot", dict[str, wire.Snapshot | None], priority, symbols=batch)
            for batch in _batches(_stocks_among(symbols))
        )
        return {name: each for reply in replies for name, each in reply.items() if each and name in symbols}

    async def _contracts(
        self, underlying: str, first: date, last: date, **filters: Any
    ) -> list[wire.Contract]:
        """Kept for the day: they change overnight, and reading them counts against the trading limit."""
        if self._listed_on != (today := day_of(self.clock.now())):
            self._listed_on, self._listings = today, {}
        key = (underlying, first, last, bool(filters))
        if not (listed := self._listings.get(key, [])):
            pages = await self.tools.pages(
                "get_option_contracts",
                wire.Contracts,
                "research",
                underlying_symbols=underlying,
                root_symbol=readings.option_root(underlying),
                expiration_date_gte=first.isoformat(),
                expiration_date_lte=last.isoformat(),
                limit=PAGE,
                **filters,
            )
            listed = self._listings[key] = [*page.option_contracts for page in pages]
        return listed

    async def _bars(
        self, stock: str, first: date, last: date, adjustment: str, priority: Priority
    ) -> list[Bar]:
        known_to = self.clock.now() - BAR_DELAY_S
        end = min(known_to, moment(last, 23, 59))
        bars: dict[date, Bar] = {}
        # This tool takes no page token, so a reply that was cut is continued from its last day.
        for _ in range(MAX_PAGES):
            if moment(first) > end or not _stocks_among([stock]):
                return list(bars.values())
            page = await self.tools.call(
                "get_stock_bars",
                wire.Bars,
                priority,
                symbols=stock,
                timeframe="1Day",
                start=wire.stamp(moment(first)),
                end=wire.stamp(end),
                adjustment=adjustment,
                # Unasked, Alpaca may give one exchange's bars, whose close is not the official one.
                feed="sip",
                limit=500,
            )
            for row in sorted(page.bars.get(stock, ()), key=lambda row: row.t):
                session = session_on(day_of(row.t.timestamp()))
                if session and first <= session.day <= last:
                    first = session.day + ONE_DAY
                    if session.closes + CLOSING_AUCTION_S <= known_to:
                        bars[session.day] = Bar(session.day, row.c, row.o, row.h, row.low, row.v)
            if not page.next_page_token:
                return list(bars.values())
        raise endless("get_stock_bars")


def _stocks_among(symbols: Collection[str]) -> list[str]:
    return [symbol for symbol in symbols if TICKER.fullmatch(symbol) and symbol not in INDEX_ROOTS]


def _batches(symbols: Collection[str]) -> list[str]:
    names = sorted(set(symbols))
    return [",".join(names[at : at + SYMBOLS_A_CALL]) for at in range(0, len(names), SYMBOLS_A_CALL)]


def _strikes(low: float, high: float) -> dict[str, Any]:
    return {"strike_price_gte": max(0, math.floor(low)), "strike_price_lte": math.ceil(high)}
