"""`trdrbot mcp`."""

import os
import signal
from pathlib import Path
from typing import Annotated

import typer

from trdrbot.commands.common import BrokerName, journal_path
from trdrbot.engine.terms.refusal import BadInput


def mcp(
    broker: Annotated[
        BrokerName | None,
        typer.Option(
            help="Which desk. Default: the one running, else live or paper if used, else the latest."
        ),
    ] = None,
    journal: Annotated[Path | None, typer.Option(help="The desk's journal, or its folder.")] = None,
) -> None:
    """Serve trdrbot's tools to an MCP client, over standard input and output."""
    import asyncio

    from trdrbot.analyst.server import serve
    from trdrbot.hosting.steering import running_journal

    named = bool(journal or broker)
    path = journal_path(journal, broker) if named else running_journal()
    if journal and not path.is_file():
        raise BadInput(f"no journal at {path}")
    # A tidy end would wait on the thread that reads standard input, and the server writes nothing to lose.
    signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    asyncio.run(serve(path, broker.value if broker else "practice", named))
