"""A `Market` seen through a clock, which makes it `MarketData`."""

from collections.abc import Collection
from datetime import date, timedelta

from trdrbot.engine.broker.market import Market
from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.clock import Clock
from trdrbot.engine.terms.market import Bar, CorporateAction, Feed, Headline, Mover, Quote, Spot
from trdrbot.engine.terms.sessions import day_of, session_before
lazy from trdrbot.engine.terms.chain import Chain

ACTIONS_BACK = timedelta(days=10)
ACTIONS_AHEAD = timedelta(days=60)


class MarketReads:
    def __init__(self, market: Market, clock: Clock) -> None:
        self.market = market
        self.clock = clock

    @property
    def feed(self) -> Feed:
        return self.market.feed

    def _spots(self, underlyings: Collection[str], at: float) -> dict[str, Spot]:
        spot_of, spots = self.market.spot, {}
        for name in underlyings:
            if (spot := spot_of(name, at)) is not None:
                spots[name] = spot
        return spots

    async def spots(self, underlyings: Collection[str]) -> dict[str, Spot]:
        return self._spots(underlyings, self.clock.now())

    async def quotes(self, symbols: Collection[str]) -> dict[str, Quote]:
        return self.market.quotes(symbols, self.clock.now())

    async def expiries(self, underlying: str, until: date) -> list[date]:
        return [expiry for expiry in self.market.expiries(underlying, self.clock.now()) if expiry <= until]

    async def chain(self, underlying: str, expiry: date) -> Chain:
        if chain := self.market.chain(underlying, expiry, self.clock.now()):
            return chain
        raise BrokerError(f"no {underlying} options are quoted for {expiry}")

    async def bars(self, underlying: str, start: date) -> list[Bar]:
        return self.market.bars(underlying, start, self.clock.now())

    async def official_close(self, underlying: str, day: date) -> float | None:
        return self.market.official_close(underlying, day, self.clock.now())

    async def news(self, since: float) -> list[Headline]:
        return self.market.headlines(since, self.clock.now())

    async def movers(self) -> list[Mover]:
        """Every name's move since the close before its spot, largest first."""
        now = self.clock.now()
        movers = [
            Mover(name, spot.price, 100 * (spot.price / close - 1))
            for name, spot in self._spots(self.market.underlyings, now).items()
            if (close := self.market.official_close(name, session_before(day_of(spot.at)).day, now))
        ]
        return sorted(movers, key=lambda mover: -abs(mover.change_pct))

    async def corporate_actions(self, underlyings: Collection[str]) -> list[CorporateAction]:
        now = self.clock.now()
        today = day_of(now)
        return [
            action
            for name in underlyings
            for action in self.market.corporate_actions(name, now)
            if today - ACTIONS_BACK <= action.ex_date <= today + ACTIONS_AHEAD
        ]
