"""`trdrbot doctor`."""

from collections.abc import Sequence
from shutil import get_terminal_size
from textwrap import wrap
from typing import Annotated
lazy import asyncio

import typer

from trdrbot import places
from trdrbot.commands.common import AsJson, BrokerName, print_json
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.text import one_line
lazy from trdrbot.hosting.checkup import check_up
lazy from trdrbot.hosting.setup import Setup
lazy from trdrbot.settings import load_keys, load_settings


def doctor(
    broker: Annotated[
        BrokerName | None, typer.Option("--broker", help="Default: paper if it has keys, else practice.")
    ] = None,
    send_alert: Annotated[bool, typer.Option("--send-alert", help="Send a test alert to each URL.")] = False,
    as_json: AsJson = False,
) -> None:
    """Probe the settings, the journal, the broker, every model and every feed. It trades nothing."""
    try:
        setup = Setup(load_settings(), load_keys())
    except BadInput as error:
        if as_json:
            report([("settings", False, str(error))], as_json)
        raise
    venue = broker or (BrokerName.paper if setup.keys.alpaca_api_key else BrokerName.practice)
    file = places.settings_file()
    read = ("settings", True, f"{file if file.exists() else 'the defaults'}, for the {venue} desk")
    if not report([read, *asyncio.run(check_up(venue, setup, send_alert))], as_json):
        raise typer.Exit(1)


def report(checks: Sequence[tuple[str, bool, str]], as_json: bool) -> bool:
    """Print the checks. True if all passed."""
    rows = [(one_line(name, 60), ok, one_line(detail, 1000)) for name, ok, detail in checks]
    passed = all(ok for _, ok, _ in rows)
    if as_json:
        print_json(
            {"ok": passed, "checks": [dict(zip(("name", "ok", "detail"), row, strict=True)) for row in rows]}
        )
    else:
        width, columns = max(len(name) for name, _, _ in rows), get_terminal_size().columns
        for name, ok, detail in rows:
            head = f"{'ok' if ok else 'FAILED':<6}  {name:<{width}}  "
            # A path is never broken, so that it can be pasted.
            lines = wrap(detail, max(columns - len(head), 40), break_long_words=False, break_on_hyphens=False)
            print(head + f"\n{' ' * len(head)}".join(lines))
    return passed
