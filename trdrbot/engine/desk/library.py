"""The desk's reading: the market and the outside feeds, gathered into the parts of a brief."""

import math
from collections.abc import Awaitable, Collection, Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from itertools import pairwise

from msgspec import structs

from trdrbot.engine.book.desk import Earnings
from trdrbot.engine.broker.port import BrokerError, MarketData
from trdrbot.engine.desk.briefs import Backdrop, Figures, Horizon, Implied, Stock
from trdrbot.engine.desk.odds import NOT_YET, Priced, price
from trdrbot.engine.desk.settings import DeskSettings
from trdrbot.engine.events.control import Ran
from trdrbot.engine.events.desk import EarningsLearnt
from trdrbot.engine.feeds.outside import Feeds
from trdrbot.engine.feeds.web import FeedError
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.pricing.quotes import Board
from trdrbot.engine.terms.contracts import TICKER
from trdrbot.engine.terms.market import Bar, CorporateAction, Headline
from trdrbot.engine.terms.refusal import Refusal
from trdrbot.engine.terms.sessions import day_of, next_session, open_session, session_before, sessions_between
from trdrbot.engine.terms.text import one_line
from trdrbot.engine.terms.thesis import MIN_SESSIONS, Claim

A_WEEK = 5
LOOKBACK = 20
SESSIONS_A_YEAR = 252
HISTORY = timedelta(days=45)
REACH = timedelta(days=45)
# Every expiry this many sessions away or nearer is offered, since each can carry a scored thesis.
NEAR_SESSIONS = 8
MAX_LESSONS = 4
MAX_NEWS = 5000
NEWS_EVERY_S = 60
# A story about many names is a round-up, and says little of each.
MAX_SYMBOLS = 4

sessions_to = lru_cache(512)(sessions_between)


class Library:
    """It keeps only what would be the same if read again, so a restart changes nothing."""

    def __init__(self, ledger: Ledger, data: MarketData, settings: DeskSettings, feeds: Feeds | None) -> None:
        self.data = data
        self.feeds = feeds
        self._ledger = ledger
        self._overrides = settings.earnings
        self._day: date | None = None
        self._bars: dict[str, tuple[list[Bar], Figures | None]] = {}
        self._expiries: dict[str, list[date]] = {}
        self._actions: dict[str, list[CorporateAction]] = {}
        self._news_at = 0.0
        self._news: list[Headline] = []
        self._priced_at = 0.0
        self._priced: dict[tuple[str, date], Priced | Refusal] = {}

    def _turn_day(self) -> date:
        if (day := next_session(self._ledger.now()).day) != self._day:
            self._day, self._bars, self._expiries, self._actions = day, {}, {}, {}
        return day

    async def feed[T](self, name: str, reading: Awaitable[T], *, expected: bool = True) -> T | None:
        """A feed that fails shows in health and reads as unknown. Coming back empty counts if `expected`."""
        try:
            found = await reading
        except (FeedError, BrokerError) as error:
            self._ledger.record(Ran(f"feed/{name}", 1, 0, one_line(str(error))))
            return None
        count = len(found) if isinstance(found, list) else int(found is not None)
        self._ledger.record(Ran(f"feed/{name}", int(expected), count))
        return found

    async def news(self, about: Collection[str] | None = None) -> list[Headline]:
        """Since the last session opened, oldest first. The wire is asked only for what is new."""
        now = self._ledger.now()
        if now >= self._news_at + NEWS_EVERY_S:
            since = session_before(day_of(now)).opens
            kept = [each for each in self._news if each.at > since]
            # Only a real wire is never silent for long.
            expected = not self._ledger.book.simulated and open_session(now) is not None
            found = await self.feed("news", self.data.news(kept[-1].at if kept else since), expected=expected)
            self._news, self._news_at = [*kept, *map(_tagged, found or ())][-MAX_NEWS:], now
        return [each for each in self._news if about is None or any(name in about for name in each.symbols)]

    async def history(self, underlying: str) -> tuple[list[Bar], Figures | None]:
        """Bars that stop short of the last session are no history at all."""
        day = self._turn_day()
        if not (known := self._bars.get(underlying)):
            bars = (await self.data.bars(underlying, day - HISTORY))[-LOOKBACK - 1 :]
            bars = bars if bars and bars[-1].day >= session_before(session_before(day).day).day else []
            known = self._bars[underlying] = bars, _figures([bar.close for bar in bars])
        return known

    async def horizons(self, underlying: str) -> tuple[Horizon, ...]:
        today, book = self._turn_day(), self._ledger.book
        if not (listed := self._expiries.get(underlying)):
            found = await self.data.expiries(underlying, today + REACH)
            listed = self._expiries[underlying] = _offered(found, today)
        claimed = {each.resolves for each, _ in book.record.open.values() if each.underlying == underlying}
        return tuple(Horizon(day, sessions_to(today, day), day in claimed) for day in listed)

    def earnings(self, underlying: str) -> Earnings | None:
        today = day_of(self._ledger.now())
        if (given := self._overrides.get(underlying)) and given >= today:
            return Earnings(given)
        known = self._ledger.book.desk.earnings.get(underlying)
        return known if known and known.day >= today else None

    async def _calendar(self, underlying: str) -> list[CorporateAction]:
        today = self._turn_day()
        if (actions := self._actions.get(underlying)) is None:
            actions = await self.data.corporate_actions([underlying])
            announced = [
                each.ex_date for each in actions if each.kind == "earnings" and each.ex_date >= today
            ]
            found = Earnings(min(announced)) if announced else None
            if not found and self.feeds and (edgar := self.feeds.edgar):
                estimate = await self.feed("edgar", edgar.next_earnings(underlying, today), expected=False)
                found = Earnings(estimate.expected, estimated=True) if estimate else None
            if found and found != self._ledger.book.desk.earnings.get(underlying):
                self._ledger.record(EarningsLearnt(underlying, found))
            self._actions[underlying] = actions
        return actions

    async def priced(self, underlying: str, expiry: date) -> Priced | Refusal:
        if not open_session(now := self._ledger.now()):
            return Refusal(NOT_YET, "the market is closed")
        if now != self._priced_at:
            self._priced_at, self._priced = now, {}
        if not (known := self._priced.get((underlying, expiry))):
            try:
                if expiry not in await self._listed(underlying, expiry):
                    return Refusal("expiry", f"{underlying} has no options that expire on {expiry}")
                actions = await self._calendar(underlying)
                board = Board(await self.data.chain(underlying, expiry))
                spot = (await self.data.spots([underlying])).get(underlying)
            except BrokerError as error:
                return Refusal(NOT_YET, one_line(f"the market could not be read: {error}"))
            known = self._priced[underlying, expiry] = price(board, spot, self._ledger.now(), actions)
        return known

    async def _listed(self, underlying: str, expiry: date) -> list[date]:
        known = self._expiries.get(underlying, [])
        return known if expiry in known else await self.data.expiries(underlying, expiry)

    async def stock(self, underlying: str, spot: float, apart_from: int = 0) -> Stock:
        """What cannot be read is left unknown."""
        figures, book = None, self._ledger.book
        horizons: tuple[Horizon, ...] = ()
        with suppress(BrokerError):
            horizons = await self.horizons(underlying)
            _, figures = await self.history(underlying)
            await self._calendar(underlying)
        others = (e for e in reversed(book.theses.values()) if e.thesis.stated.underlying == underlying)
        prior = book.theses.get(book.held.get(underlying, 0)) or next(
            (entry for entry in others if entry.thesis.id != apart_from), None
        )
        return Stock(
            underlying,
            spot,
            figures,
            self.earnings(underlying),
            horizons,
            prior.thesis if prior else None,
            any(position.underlying == underlying for position in book.positions.values()),
            self.observations(underlying),
        )

    async def stocks(self, names: Sequence[str]) -> tuple[Stock, ...]:
        """Those with a price. Outside market hours, the last close will do."""
        closed, found = not open_session(self._ledger.now()), []
        spots = await self.data.spots(names)
        for name in names:
            if name in spots:
                found.append(await self.stock(name, spots[name].price))
            elif closed and (bars := (await self.history(name))[0]):
                found.append(await self.stock(name, bars[-1].close))
        return tuple(found)

    async def with_implied(self, stock: Stock) -> Stock:
        """Adds what its options say of the week ahead. Before the open they say nothing worth reading."""
        if not (horizon := week_out(stock.horizons)):
            return stock
        if isinstance(priced := await self.priced(stock.underlying, horizon.expiry), Refusal):
            return stock
        rise = priced.on_spot.probability(Claim("above", priced.spot))
        return structs.replace(stock, implied=Implied(horizon.expiry, priced.market.implied_vol, rise))

    def observations(self, underlying: str) -> tuple[str, ...]:
        now, seen = self._ledger.now(), self._ledger.book.desk.observations
        return tuple(f"Lookout: {x.text}" for x in seen if x.underlying == underlying and x.until > now)[-2:]

    def backdrop(self, about: Collection[str], headlines: Sequence[Headline], most: int) -> Backdrop:
        """The newest headlines and lessons, with those on the names in hand first in line."""
        desk = self._ledger.book.desk
        news = sorted(headlines, key=lambda each: any(name in about for name in each.symbols))[-most:]
        lessons = sorted(desk.lessons, key=lambda lesson: lesson.underlying in about)[-MAX_LESSONS:]
        note = desk.note.text if desk.note else ""
        return Backdrop(
            self._ledger.now(), note, tuple(sorted(news, key=lambda each: each.at)), tuple(lessons)
        )


def _tagged(headline: Headline) -> Headline:
    return structs.replace(headline, symbols=tuple(filter(TICKER.fullmatch, headline.symbols))[:MAX_SYMBOLS])


def _offered(listed: Sequence[date], today: date) -> list[date]:
    """Further out, each week's last expiry has the most trade."""
    far_enough = [day for day in listed if sessions_to(today, day) >= MIN_SESSIONS]
    weekly = {day.isocalendar()[:2]: day for day in far_enough}.values()
    return [day for day in far_enough if day in weekly or sessions_to(today, day) <= NEAR_SESSIONS]


def week_out(horizons: Sequence[Horizon]) -> Horizon | None:
    """The first that is at least a week away, or else the last."""
    return next((each for each in horizons if each.sessions >= A_WEEK), horizons[-1] if horizons else None)


def _figures(closes: list[float]) -> Figures | None:
    if len(closes) <= LOOKBACK // 2 or min(closes) <= 0:
        return None
    squares = [math.log(after / before) ** 2 for before, after in pairwise(closes)]
    vol, week_vol = (
        math.sqrt(SESSIONS_A_YEAR * sum(part) / len(part)) for part in (squares, squares[-A_WEEK:])
    )
    return Figures(closes[-1], closes[-1] / closes[0] - 1, vol, week_vol) if vol else None
