"""The typed confirmation that live trading needs, once for each account."""

import asyncio
import sys

from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.text import one_line
from trdrbot.hosting.setup import Setup
from trdrbot.wiring.lock import CONFIRMED, beside
from trdrbot.wiring.plan import Plan
lazy from trdrbot.wiring.markets import alpaca


def confirm(plan: Plan, setup: Setup) -> None:
    """Once given, it asks nothing of the operator or the broker. The engine checks whose it was."""
    file = beside(plan.journal, CONFIRMED)
    if file.exists():
        return
    if not sys.stdin.isatty():
        raise BadInput("live trading has not been confirmed: run `trdrbot --broker live` once in a terminal")
    account = asyncio.run(_account_id(plan, setup))
    phrase = f"trade live {account[-4:]}"
    print(f"This trades real money in Alpaca account {account}.")
    print("No stop rests at the broker: positions are guarded only while trdrbot runs.")
    try:
        typed = input(f'Type "{phrase}" to go on: ')
    except EOFError:
        typed = ""
    if one_line(typed) != phrase:
        raise BadInput("live trading was not confirmed, and nothing was started")
    file.write_bytes(account.encode())


async def _account_id(plan: Plan, setup: Setup) -> str:
    async with alpaca(plan.venue, setup.settings, plan.journal.parent, setup.keys) as broker:
        return await broker.account_id()
