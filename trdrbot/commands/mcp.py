"""`trdrbot mcp`."""

import os
import signal
from typing import Annotated
lazy import asyncio

import typer

from trdrbot.commands.common import BrokerName, Desk, engine_journal
from trdrbot.engine.terms.refusal import BadInput
lazy from trdrbot.analyst.server import serve


def mcp(
    broker: Annotated[
        BrokerName | None,
        typer.Option(
            help="Which desk. Default: the one running, else live or paper if used, else the latest."
        ),
    ] = None,
    journal: Desk = None,
) -> None:
    """Serve trdrbot's tools to an MCP client, over standard input and output."""
    named = bool(journal or broker)
    path = engine_journal(journal, broker)
    if journal and not path.is_file():
        raise BadInput(f"no journal at {path}")
    # A tidy end would wait on the thread that reads standard input, and the server writes nothing to lose.
    signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    asyncio.run(serve(path, broker.value if broker else "practice", named))
