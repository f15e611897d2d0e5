"""`trdrbot propose`."""

import time
from typing import Annotated

import typer

from trdrbot.commands.common import (
    AsJson,
    Desk,
    RunningBroker,
    ask_journal,
    engine_journal,
    print_json,
    show,
)
lazy from trdrbot.engine.commands import Propose
lazy from trdrbot.engine.desk.typed import parse_thesis
lazy from trdrbot.hosting.mailbox import send


def propose(
    thesis: Annotated[
        list[str], typer.Argument(metavar="THESIS", help="The thesis, on one line.", show_default=False)
    ],
    journal: Desk = None,
    broker: RunningBroker = None,
    as_json: AsJson = False,
) -> None:
    """Put your own thesis in a running engine's inbox. It is scored under the name `operator`.

    For example: SPY above 600 by 2027-02-19 62% wrong below 590 because breadth is improving
    """
    # A line that cannot be read is the first thing to say, whether or not there is a journal.
    parse_thesis(" ".join(thesis), time.time())
    path = engine_journal(journal, broker)
    book = ask_journal(path, None, lambda opened: opened.book())
    proposal = parse_thesis(" ".join(thesis), book.at if book.simulated else time.time())
    reply = send(path, Propose(proposal))
    if as_json:
        print_json(reply)
    else:
        show(reply.text if reply.ok else f"Refused: {reply.text}")
