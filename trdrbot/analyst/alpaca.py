"""A second Alpaca server beside the engine's, with no trading tools and a small share of the rate limit."""

import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from trdrbot.engine.broker.alpaca.budget import Priority
from trdrbot.engine.broker.alpaca.connection import Connection
from trdrbot.engine.broker.alpaca.log import ServerLog
from trdrbot.engine.broker.alpaca.market import AlpacaData
from trdrbot.engine.broker.alpaca.server import server_command
from trdrbot.engine.broker.alpaca.tools import Tools
from trdrbot.engine.clock import WallClock
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.sessions import MINUTE_S
from trdrbot.settings import Settings, load_keys, require_live_allowed

TOOLSETS = "assets,stock-data,options-data,corporate-actions"
# Of Alpaca's 200. The engine stops all but its exits at 130, so this leaves them 30 at the worst.
REQUESTS_A_MINUTE = 40


class Rationed(Tools):
    def __init__(self, connection: Connection) -> None:
        super().__init__(connection, WallClock())
        self._asked_at: deque[float] = deque(maxlen=REQUESTS_A_MINUTE)

    async def call[T](self, tool: str, shape: type[T], priority: Priority, /, **given: Any) -> T:
        now = time.monotonic()
        if len(self._asked_at) == REQUESTS_A_MINUTE and (wait_s := self._asked_at[0] + MINUTE_S - now) > 0:
            # Not a `BrokerError`, which the desk's reading would pass over as an unknown figure.
            raise BadInput(
                f"this minute's share of Alpaca's rate limit is spent: ask again in {wait_s + 1:.0f} s"
            )
        self._asked_at.append(now)
        # The lowest priority is the one that holds back after a 429.
        return await super().call(tool, shape, "research", **given)


@asynccontextmanager
async def read_only(live: bool, settings: Settings, log: Path) -> AsyncIterator[AlpacaData]:
    if live:
        require_live_allowed(settings)
    key, secret = load_keys().alpaca(live)
    server = server_command(key, secret, live, settings.alpaca.url)
    server.env = (server.env or {}) | {"ALPACA_TOOLSETS": TOOLSETS}
    log.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    connection = Connection(server, ServerLog(log, (key.get_secret_value(), secret.get_secret_value())))
    async with connection.running():
        yield AlpacaData(Rationed(connection), WallClock(), settings.alpaca.feed)
