"""One supervised connection to the server: started, watched, restarted and stopped by a single task."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Iterator
from typing import Any, TextIO

import anyio
from mcp import ClientSession, McpError, StdioServerParameters, stdio_client, types

from trdrbot.engine.broker.alpaca.log import ServerLog
from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.terms.text import one_line

START_S = 45.0
CALL_S = 15.0
PING_S = 5.0
BACK_OFF_S = (0.0, 1.0, 2.0, 5.0, 15.0, 30.0)


class Connection:
    """The MCP client must be entered and left in one task, so `_supervise` owns it and others borrow it."""

    def __init__(self, server: StdioServerParameters, log: ServerLog) -> None:
        self._server = server
        self.log = log
        self._session: ClientSession | None = None
        self._trouble = "it has not been started"
        self._settled = asyncio.Event()  # clear while a start is under way
        self._suspect = asyncio.Event()
        self._closing = asyncio.Event()
        self._serving = anyio.CancelScope()
        self._deadlines: set[asyncio.Timeout] = set()
        self._failures = 0

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        owner = asyncio.create_task(self._supervise(), name="alpaca-mcp-server")
        try:
            yield
        finally:
            self._closing.set()
            self._serving.cancel()
            # The client closes stdin, then terminates and kills the process group, two seconds apart.
            await asyncio.shield(owner)

    async def ready(self) -> ClientSession:
        await self._settled.wait()
        if self._session is None:
            raise BrokerError(f"alpaca-mcp-server is not running: {self._trouble}")
        return self._session

    async def call(self, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
        session = await self.ready()
        request = types.CallToolRequest(params=types.CallToolRequestParams(name=tool, arguments=arguments))
        deadline = asyncio.timeout(CALL_S)
        try:
            async with deadline:
                self._deadlines.add(deadline)
                # `call_tool` would also compile and apply an output schema, holding the GIL, on every reply.
                result = await session.send_request(types.ClientRequest(request), types.CallToolResult)
        except (TimeoutError, McpError, anyio.ClosedResourceError, anyio.BrokenResourceError) as error:
            self._suspect.set()
            silent = isinstance(error, TimeoutError) and session is self._session
            cause = f"no answer in {CALL_S:g} s" if silent else "the connection to alpaca-mcp-server was lost"
            raise BrokerError(f"{tool}: {cause}") from None
        finally:
            self._deadlines.discard(deadline)
        self._failures = 0
        return result

    async def _supervise(self) -> None:
        while not self._closing.is_set():
            self._settled.clear()
            self._serving = anyio.CancelScope()
            self._trouble = self.log.last_line = ""
            cause = "it exited"
            try:
                await self._serve()
            except* Exception as errors:  # whatever broke the client, the remedy is a new server
                cause = one_line(self.log.redact(repr(errors.exceptions[0])))
            self._trouble = self._trouble or self.log.last_line or cause
            self.log.write(f"trdrbot: server stopped: {self._trouble}")
            if pause := BACK_OFF_S[min(self._failures, len(BACK_OFF_S) - 1)]:
                self._settled.set()
                with anyio.move_on_after(pause):
                    await self._closing.wait()
            self._failures += 1
        self._trouble = "the connection is closed"
        self._settled.set()

    async def _serve(self) -> None:
        with self._stderr() as stderr:
            async with stdio_client(self._server, stderr) as streams, ClientSession(*streams) as session:
                stderr.close()  # now that only the child holds it, its end of file is the child's death
                try:
                    with self._serving:
                        await self._watch(session)
                except TimeoutError:
                    self._trouble = "it stopped answering"
                finally:
                    self._drop_calls()

    async def _watch(self, session: ClientSession) -> None:
        with anyio.fail_after(START_S):
            await session.initialize()
        self._session = session
        self._settled.set()
        while True:
            # A late call may be Alpaca's doing. Only a server that also ignores a ping is replaced.
            self._suspect.clear()
            await self._suspect.wait()
            with anyio.fail_after(PING_S):
                await session.send_ping()

    def _drop_calls(self) -> None:
        self._session = None
        self._settled.clear()
        for deadline in self._deadlines:
            if not deadline.expired():
                deadline.reschedule(0)

    @contextlib.contextmanager
    def _stderr(self) -> Iterator[TextIO]:
        loop = asyncio.get_running_loop()
        ours, theirs = os.pipe()

        def drain() -> None:
            chunk = os.read(ours, 65_536)
            self.log.feed(chunk or b"\n")
            if not chunk:
                loop.remove_reader(ours)
                self._serving.cancel()

        loop.add_reader(ours, drain)
        try:
            with os.fdopen(theirs, "w") as file:
                yield file
        finally:
            loop.remove_reader(ours)
            os.close(ours)
