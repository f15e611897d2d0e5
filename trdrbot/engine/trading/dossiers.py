"""Read an underlying's slow facts: its corporate calendar, its usual move, and its beta."""

from collections.abc import Callable
from datetime import date, timedelta

import numpy as np
from msgspec import structs

from trdrbot.engine.book.state import Dossier
from trdrbot.engine.broker.port import BrokerError, MarketData
from trdrbot.engine.events.ticks import DossierRead
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.pricing.exposure import beta
from trdrbot.engine.terms.market import Bar, CorporateAction
from trdrbot.engine.terms.sessions import day_of

HISTORY = timedelta(days=370)
MOVE_SESSIONS = 20
_UNREAD = Dossier(date.min, (), None, None)


class Dossiers:
    def __init__(self, ledger: Ledger, data: MarketData, benchmark: str) -> None:
        self._ledger = ledger
        self._data = data
        self.benchmark = benchmark
        # Brokers give no earnings dates, so the desk lends what it has read.
        self.earnings: Callable[[str], date | None] = lambda _: None
        self._bars: dict[str, list[Bar]] = {}
        self._bars_day: date | None = None

    async def bars(self, underlying: str) -> list[Bar]:
        """Empty when they cannot be read: bars inform the operator, and gate nothing."""
        today = day_of(self._ledger.now())
        if today != self._bars_day:
            self._bars, self._bars_day = {}, today
        if underlying not in self._bars:
            try:
                self._bars[underlying] = await self._data.bars(underlying, today - HISTORY)
            except BrokerError:
                return []
        return self._bars.get(underlying, [])

    async def _actions(self, underlying: str) -> tuple[CorporateAction, ...]:
        """Raises `BrokerError`, since an unknown dividend date is not "no dividend"."""
        actions = await self._data.corporate_actions([underlying])
        if earnings := self.earnings(underlying):
            actions = [*actions, CorporateAction("earnings", underlying, earnings)]
        return tuple(actions)

    async def read_calendar(self, underlying: str) -> None:
        """For a tick, which cannot wait behind research for bars. The dossier keeps its day, so they follow."""
        actions = await self._actions(underlying)
        if (known := self._ledger.book.dossiers.get(underlying, _UNREAD)).actions != actions:
            self._ledger.record(DossierRead(underlying, structs.replace(known, actions=actions)))

    async def read(self, underlying: str) -> None:
        actions = await self._actions(underlying)
        today, known = day_of(self._ledger.now()), self._ledger.book.dossiers.get(underlying)
        if known and known.day == today and known.actions == actions:
            return
        bars = await self.bars(underlying)
        moves = np.diff(np.log([bar.close for bar in bars[-MOVE_SESSIONS - 1 :]]))
        daily_move = float(np.sqrt(np.mean(moves**2))) if len(moves) >= 5 else None
        dossier = Dossier(today, actions, daily_move, beta(bars, await self.bars(self.benchmark)))
        self._ledger.record(DossierRead(underlying, dossier))

    async def refresh_held(self) -> None:
        book, today = self._ledger.book, day_of(self._ledger.now())
        failed = ""
        for underlying in sorted({position.underlying for position in book.positions.values()}):
            if underlying not in book.dossiers or book.dossiers[underlying].day != today:
                try:
                    await self.read(underlying)
                except BrokerError as error:
                    failed = f"{underlying}'s dividend and split dates cannot be read: {error}"
        self._ledger.alert("calendar", failed)
