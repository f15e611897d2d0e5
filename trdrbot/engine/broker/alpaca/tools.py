"""Every tool call passes through here: checked, counted, sent, and its answer unwrapped and typed."""

import asyncio
import contextlib
import re
from collections.abc import Awaitable, Iterable
from typing import Any

import msgspec
from mcp.types import CallToolResult, TextContent

from trdrbot.engine.broker.alpaca import allowed, wire
from trdrbot.engine.broker.alpaca.budget import Budget, Priority
from trdrbot.engine.broker.alpaca.connection import Connection
from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.clock import Clock
from trdrbot.engine.terms.text import one_line

MAX_PAGES = 100
# The server is one thread, so a flood of research would queue ahead of the tick's reads.
RESEARCH_AT_ONCE = 4


_STATUS = re.compile(r"HTTP error ([0-9]{3}): ")


class HttpError(BrokerError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Tools:
    def __init__(self, connection: Connection, clock: Clock) -> None:
        self.connection = connection
        self._budgets = {api: Budget(api, clock) for api in ("trading", "data")}
        self._research = asyncio.Semaphore(RESEARCH_AT_ONCE)

    async def call[T](self, tool: str, shape: type[T], priority: Priority, /, **given: Any) -> T:
        arguments = {name: value for name, value in given.items() if value is not None}
        allowed.check(tool, arguments)
        budget = self._budgets[allowed.TOOLS[tool].api]
        await budget.spend(priority)
        async with self._research if priority == "research" else contextlib.nullcontext():
            result = await self.connection.call(tool, arguments)
        if failure := _failure(result):
            status, text = failure
            message = one_line(self.connection.log.redact(f"{tool}: {text}"))
            if status == 429:
                budget.throttled()
            raise HttpError(message, status) if status else BrokerError(message)
        try:
            return wire.parse(result.structuredContent, shape)
        except msgspec.ValidationError as error:
            message = self.connection.log.redact(f"{tool}: unreadable reply: {error}")
            raise BrokerError(one_line(message)) from None

    async def pages[P: wire.Page](
        self, tool: str, shape: type[P], priority: Priority, /, **given: Any
    ) -> list[P]:
        pages = await self.first_pages(MAX_PAGES, tool, shape, priority, **given)
        if pages[-1].next_page_token:
            raise endless(tool)
        return pages

    async def first_pages[P: wire.Page](
        self, most: int, tool: str, shape: type[P], priority: Priority, /, **given: Any
    ) -> list[P]:
        pages = [await self.call(tool, shape, priority, **given)]
        while len(pages) < most and (token := pages[-1].next_page_token):
            pages.append(await self.call(tool, shape, priority, **given, page_token=token))
        return pages


def endless(tool: str) -> BrokerError:
    return BrokerError(f"{tool}: the list had not ended after {MAX_PAGES} pages")


async def together[T](reads: Iterable[Awaitable[T]]) -> list[T]:
    """Like `gather`, but one failure stops the rest from spending the budget."""
    tasks = [asyncio.ensure_future(read) for read in reads]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


def _failure(result: CallToolResult) -> tuple[int | None, str] | None:
    """Generated tools fail with `isError` and prose; hand-written ones succeed with an `error` inside."""
    if result.isError:
        text = " ".join(part.text for part in result.content if isinstance(part, TextContent))
        status = _STATUS.search(text)
        return (int(status[1]), text[status.start() :]) if status else (None, text)
    match result.structuredContent:
        case {"data": {"error": {"http_status": int(code), "detail": detail}}}:
            return code, f"HTTP error {code}: {detail}"
        case {"data": {"error": {"message": message}}}:
            return None, str(message)
    return None
