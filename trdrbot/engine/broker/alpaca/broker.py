"""The Alpaca broker: orders and the account, on top of its market data."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Collection
from datetime import date
from pathlib import Path

from msgspec.structs import replace
from pydantic import SecretStr

from trdrbot.engine.broker.alpaca import readings, wire
from trdrbot.engine.broker.alpaca.allowed import NotAllowed
from trdrbot.engine.broker.alpaca.budget import Priority
from trdrbot.engine.broker.alpaca.connection import Connection
from trdrbot.engine.broker.alpaca.log import ServerLog
from trdrbot.engine.broker.alpaca.market import AlpacaData
from trdrbot.engine.broker.alpaca.orders import broker_order, order_call, succeeded
from trdrbot.engine.broker.alpaca.probe import Check, probe
from trdrbot.engine.broker.alpaca.server import server_command
from trdrbot.engine.broker.alpaca.statement import MAX_REPLACEMENTS, Statement
from trdrbot.engine.broker.alpaca.tools import HttpError, Tools
from trdrbot.engine.broker.port import BrokerError, OrderRejected
from trdrbot.engine.clock import Clock
from trdrbot.engine.terms.contracts import contract_of
from trdrbot.engine.terms.increments import ALWAYS_PENNY
from trdrbot.engine.terms.market import Feed
from trdrbot.engine.terms.orders import Activity, BrokerOrder, OrderRequest, Survey
from trdrbot.engine.terms.text import one_line


class AlpacaBroker(AlpacaData):
    def __init__(self, tools: Tools, clock: Clock, feed: Feed, live: bool) -> None:
        super().__init__(tools, clock, feed)
        self._live = live
        self._statement = Statement(tools)
        self._penny_roots: dict[str, bool] = {}

    async def survey(self, symbols: Collection[str], underlyings: Collection[str]) -> Survey:
        failures: list[str] = []

        async def attempt[T](name: str, read: Awaitable[T]) -> T | None:
            try:
                return await read
            except BrokerError as error:
                failures.append(f"{name}: {error}")
                return None

        account, positions, quotes, spots = await asyncio.gather(
            attempt("account", self.tools.call("get_account_info", wire.Account, "urgent")),
            attempt("holdings", self.tools.call("get_all_positions", wire.Rows[wire.Position], "urgent")),
            attempt("quotes", self.quotes(symbols)),
            attempt("spots", self.spots(underlyings, "urgent")),
        )
        return Survey(
            readings.account(account) if account else None,
            readings.holdings(positions.result) if positions else None,
            quotes or {},
            spots or {},
            tuple(sorted(failures)),
        )

    async def submit(self, request: OrderRequest) -> BrokerOrder:
        priority: Priority = "prompt" if request.opening else "urgent"
        tool, arguments = order_call(request, await self._is_penny(request, priority))
        try:
            reply = await self.tools.call(tool, wire.Order, priority, **arguments)
        except NotAllowed as error:
            raise OrderRejected(str(error)) from None
        except HttpError as error:
            if _is_refusal(error):
                raise OrderRejected(str(error)) from None
            raise
        order = self._read(reply, request.client_id)
        return order if order.legs else replace(order, legs=request.legs)

    async def order(self, client_id: str) -> BrokerOrder | None:
        try:
            reply = await self.tools.call(
                "get_order_by_client_id", wire.Order, "urgent", client_order_id=client_id
            )
        except HttpError as error:
            if error.status == 404:
                return None
            raise
        if not (reply.symbol or reply.legs):
            reply = await self._order_by_id(reply.id)  # the lookup by client id cannot ask for legs
        order = self._read(reply, client_id)
        # trdrbot never replaces an order, but the operator can in Alpaca's own app.
        for _ in range(MAX_REPLACEMENTS):
            if reply.status != "replaced":
                return order
            reply = await self._order_by_id(reply.replaced_by or "")
            latest = self._read(replace(reply, client_order_id=client_id), client_id)
            order = succeeded(order, latest, reply.limit_price)
        raise BrokerError(f"order {client_id} has been replaced {MAX_REPLACEMENTS} times or more")

    async def cancel(self, order_id: str) -> None:
        try:
            await self.tools.call("cancel_order_by_id", wire.Empty, "urgent", order_id=order_id)
        except HttpError as error:
            if error.status != 422:
                raise

    async def activities(self, since: date) -> list[Activity]:
        return await self._statement.activities(since)

    async def transfers(self, since: date) -> list[tuple[str, float]]:
        """The id and dollars of each deposit (positive) and withdrawal from that day on."""
        return await self._statement.transfers(since)

    async def account_id(self) -> str:
        return one_line((await self.tools.call("get_account_info", wire.Identity, "urgent")).id)

    async def probe(self, underlying: str = "SPY") -> list[Check]:
        """Name, verdict and detail of each check. It only reads, and never raises `BrokerError`."""
        return await probe(self, underlying, needs_opra=self._live or self.feed == "opra")

    async def _order_by_id(self, order_id: str) -> wire.Order:
        return await self.tools.call("get_order_by_id", wire.Order, "urgent", order_id=order_id, nested=True)

    def _read(self, reply: wire.Order, client_id: str) -> BrokerOrder:
        if reply.client_order_id != client_id:
            raise BrokerError(f"asked about order {client_id}, Alpaca answered about another")
        order = broker_order(reply)
        self._statement.remember(reply, client_id)
        return order

    async def _is_penny(self, request: OrderRequest, priority: Priority) -> bool:
        contract = contract_of(request.legs[0].symbol) if len(request.legs) == 1 else None
        if not contract or contract.root in ALWAYS_PENNY:
            return False
        if contract.root not in self._penny_roots:
            try:
                ticks = await self.tools.call(
                    "get_option_contract", wire.Ticks, priority, symbol_or_id=contract.symbol
                )
            except BrokerError:
                if request.opening:
                    raise  # a coarser tick could pay more than the price that was sized
                return False  # the coarse ticks are valid for every contract, so the exit goes ahead
            self._penny_roots[contract.root] = ticks.ppind
        return self._penny_roots[contract.root]


def _is_refusal(error: HttpError) -> bool:
    """The server calls even a 500 a rejection. A timeout or a repeated client id is none either."""
    repeated = "client_order_id" in str(error) or "unique" in str(error)
    return 400 <= error.status < 500 and error.status not in (408, 409, 499) and not repeated


@contextlib.asynccontextmanager
async def connect(
    *,
    key: SecretStr,
    secret: SecretStr,
    live: bool,
    clock: Clock,
    log: Path,
    url: str | None = None,
    feed: Feed = "indicative",
) -> AsyncIterator[AlpacaBroker]:
    """Start the server and keep one running. While there is none, calls raise `BrokerError`.

    `url` puts both of Alpaca's APIs on a loopback stand-in.
    """
    server_log = ServerLog(log, (key.get_secret_value(), secret.get_secret_value()))
    connection = Connection(server_command(key, secret, live, url), server_log)
    async with connection.running():
        yield AlpacaBroker(Tools(connection, clock), clock, feed, live)
