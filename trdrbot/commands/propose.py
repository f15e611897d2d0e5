"""`trdrbot propose`."""

import time
from typing import Annotated

import typer

from trdrbot.commands.common import (
    AsJson,
    JournalPath,
    WhichBroker,
    ask_journal,
    journal_path,
    print_json,
    show,
)


def propose(
    thesis: Annotated[list[str], typer.Argument(help="The thesis, on one line.", show_default=False)],
    journal: JournalPath = None,
    broker: WhichBroker = None,
    as_json: AsJson = False,
) -> None:
    """Put your own thesis in a running engine's inbox. It is scored under the name `operator`.

    For example: SPY above 600 by 2027-02-19 62% wrong below 590 because breadth is improving
    """
    from trdrbot.engine.commands import Propose
    from trdrbot.engine.desk.typed import parse_thesis
    from trdrbot.hosting.mailbox import send

    # A line that cannot be read is the first thing to say, whether or not there is a journal.
    parse_thesis(" ".join(thesis), time.time())
    book = ask_journal(journal, broker, lambda opened: opened.book())
    proposal = parse_thesis(" ".join(thesis), book.at if book.simulated else time.time())
    reply = send(journal_path(journal, broker), Propose(proposal))
    if as_json:
        print_json(reply)
    else:
        show(reply.text if reply.ok else f"Refused: {reply.text}")
