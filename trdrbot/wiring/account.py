"""Tie a journal to one Alpaca account, and that account to one trader on this machine."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Collection
from contextlib import AbstractContextManager
from datetime import date
from pathlib import Path

import platformdirs

from trdrbot.engine.broker.alpaca.broker import AlpacaBroker
from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.terms.orders import Activity, BrokerOrder, OrderRequest, Survey
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.wiring.lock import CONFIRMED, beside, locked


class BoundBroker(AlpacaBroker):
    """Until `bind` has accepted the account's id, the account looks like a broker that is down."""

    def __init__(self, broker: AlpacaBroker, live: bool, bind: Callable[[str], Awaitable[None]]) -> None:
        super().__init__(broker.tools, broker.clock, broker.feed, live)
        self.refusal: BadInput | None = None
        self._bind = bind
        self._bound = False
        self._binding = asyncio.Lock()

    async def identify(self) -> None:
        async with self._binding:
            if not self._bound and not self.refusal:
                try:
                    await self._bind(await self.account_id())
                    self._bound = True
                except BadInput as refusal:
                    self.refusal = refusal
        if self.refusal:
            raise BrokerError(str(self.refusal))

    async def survey(self, symbols: Collection[str], underlyings: Collection[str]) -> Survey:
        try:
            await self.identify()
        except BrokerError as error:
            return Survey(None, None, {}, {}, (f"account: {error}",))
        return await super().survey(symbols, underlyings)

    async def submit(self, request: OrderRequest) -> BrokerOrder:
        await self.identify()
        return await super().submit(request)

    async def order(self, client_id: str) -> BrokerOrder | None:
        await self.identify()
        return await super().order(client_id)

    async def cancel(self, order_id: str) -> None:
        await self.identify()
        await super().cancel(order_id)

    async def activities(self, since: date) -> list[Activity]:
        await self.identify()
        return await super().activities(since)


def account_lock(account: str, url: str | None) -> AbstractContextManager[None]:
    """Outside TRDRBOT_HOME, since two homes with the same keys are still one account."""
    name = hashlib.sha256(f"{url} {account}".encode()).hexdigest()[:16]
    return locked(platformdirs.user_state_path("trdrbot") / "accounts" / name)


def require_confirmed(journal: Path, account: str) -> None:
    file = beside(journal, CONFIRMED)
    if not file.exists() or file.read_bytes() != account.encode():
        raise BadInput(
            f"live account {account} has not been confirmed: "
            f"move {journal.parent} away, and start `trdrbot --broker live` in a terminal"
        )
