"""Running backtests, and reading what they leave."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

from msgspec.structs import asdict

from trdrbot.engine.events.orders import OrderFilled, OrderSent
from trdrbot.settings import Settings
from trdrbot.store import journal as stored
from trdrbot.wiring.backtest import backtest


def run(recipe, settings=None, on_session=None):
    return asyncio.run(backtest(recipe, settings or Settings(), on_session))


def ask(journal, question):
    return stored.ask(Path(journal), question)


def events(journal, *kinds):
    return ask(journal, lambda opened: opened.of_kind(*kinds))


def fills(journal):
    """Each fill, with the order that it filled."""
    sent = {}
    for _, at, event in events(journal, OrderSent, OrderFilled):
        if isinstance(event, OrderSent):
            sent[event.intent] = event.request
        else:
            yield at, sent[event.intent], event


def natural(request, quotes, day):
    return sum(leg.ratio * quotes[day, leg.symbol][leg.ratio > 0] for leg in request.legs)


def raw_events(journal):
    """Time, kind and body as stored, without restarts and heartbeats, which count reads that a cache saves."""
    with closing(sqlite3.connect(journal)) as db:
        sql = "SELECT at, kind, body FROM events WHERE kind NOT IN ('Started', 'Ran') ORDER BY seq"
        return db.execute(sql).fetchall()


def outcome(result):
    """Without what depends on how and where it was run."""
    figures = result if isinstance(result, dict) else asdict(result)
    return {name: x for name, x in figures.items() if name not in ("journal", "ticks_per_second", "resumed")}
