"""Freeze the present journal format: `python -m tests.journals.freeze`. Run once for each new format.

It stores a small real journal, what that journal says, and the fields of every kind of event.
"""

import asyncio
import lzma
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import msgspec

from tests.rig import rig
from trdrbot.engine import commands
from trdrbot.engine.broker.practice.generated import GeneratedMarket
from trdrbot.engine.events.catalogue import KINDS
from trdrbot.engine.terms.orders import OrderLeg
from trdrbot.engine.terms.sessions import DAY_S, HOUR_S, MINUTE_S
from trdrbot.store import stories
from trdrbot.store.journal import read_journal
from trdrbot.store.schema import MIGRATIONS
from trdrbot.store.scorecard import scorecard

FOLDER = Path(__file__).parent


class FewTicks(GeneratedMarket):
    def next_tick(self, after):
        return super().next_tick(after + 4 * MINUTE_S)


async def facts(path):
    """What a user would miss if an upgrade lost it."""
    async with read_journal(path) as journal:
        book, card = await journal.book(), await scorecard(journal)
        decisions = await stories.decisions(journal)
        told = [await stories.why(journal, decision.id) for decision in decisions]
        events = [type(stored.event).__name__ async for stored in journal.events()]
    return {
        "events": {kind: events.count(kind) for kind in sorted(set(events))},
        "decisions": [
            [story.decision.outcome, story.decision.reason, len(story.afterwards)] for story in told
        ],
        "positions": {
            str(p.id): [p.holdings, round(p.cash_usd, 2), str(p.rules)] for p in book.positions.values()
        },
        "foreign": book.foreign,
        "paused": book.paused,
        "realised_usd": round(book.performance.realised_usd, 2),
        "resolved": card.standing.resolved,
        "verdicts": book.record.verdicts,
    }


def fields():
    """Each event, and each struct inside one: its fields in order, and whether they are required."""
    found, waiting = {}, [msgspec.inspect.type_info(kind) for kind in KINDS.values()]
    while waiting:
        node = waiting.pop()
        if hasattr(node, "fields"):
            if (name := f"{node.cls.__module__.rpartition('.')[2]}.{node.cls.__name__}") in found:
                continue
            found[name] = {field.encode_name: field.required for field in node.fields}
            waiting += [field.type for field in node.fields]
        for part in ("item_type", "value_type"):
            waiting += [getattr(node, part)] if hasattr(node, part) else []
        waiting += [*getattr(node, "types", ()), *getattr(node, "item_types", ())]
    return dict(sorted(found.items()))


async def trade(folder):
    async with rig(folder, market=FewTicks(1, 0.5)) as desk:
        await desk.run(DAY_S + 2 * HOUR_S)
        first, *_ = held = list(desk.book.positions.values())
        await desk.obey(commands.EditRules(first.id, "trail 30%"))
        short = next(symbol for p in held for symbol, quantity in p.holdings.items() if quantity < 0)
        desk.exchange.assign(short, 1)
        desk.exchange.trade_by_hand((OrderLeg("GLMQ", 1),), 1)
        await desk.run(14 * DAY_S)
        while len(desk.book.positions) < 2:
            await desk.run(HOUR_S)
        await desk.obey(commands.Close(min(desk.book.positions)))
        await desk.obey(commands.Pause())
        await desk.run(HOUR_S)
        assert desk.book.positions and desk.book.record.verdicts


if __name__ == "__main__":
    stem = FOLDER / f"format-{len(MIGRATIONS)}"
    with tempfile.TemporaryDirectory() as scratch, stem.with_suffix(".db.xz").open("xb") as packed:
        asyncio.run(trade(Path(scratch)))
        path = Path(scratch, "journal.db")
        with closing(sqlite3.connect(path)) as db:
            db.execute("VACUUM")
        packed.write(lzma.compress(path.read_bytes()))
        said = {"facts": asyncio.run(facts(path)), "fields": fields()}
        stem.with_suffix(".json").write_bytes(
            msgspec.json.format(msgspec.json.encode(said), indent=1) + b"\n"
        )
