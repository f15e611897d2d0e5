"""What a client asks for and does not get at once: a trade in advisory mode, and a thesis overnight."""

import asyncio
from contextlib import asynccontextmanager

from tests.analyst.client import analyst, bullish, write_settings
from trdrbot.engine.commands import Approve, Pause, Reject, Resume
from trdrbot.engine.controls import Controls
from trdrbot.engine.terms.sessions import HOUR_S, MINUTE_S, next_session
from trdrbot.hosting.mailbox import Mailbox
from trdrbot.settings import load_settings
from trdrbot.wiring.assembly import open_engine
from trdrbot.wiring.lock import locked
from trdrbot.wiring.plan import Plan, Recipe, usual_path


@asynccontextmanager
async def still_desk(seconds):
    """An engine that answers its mailbox, this long after the first open. Time moves only when it is run."""
    plan = Plan("practice", usual_path("practice", Recipe()), Recipe())
    with locked(plan.journal):
        async with open_engine(plan, load_settings()) as scheduler:
            controls, box = Controls(scheduler), Mailbox(plan.journal)
            await controls.obey(Pause())
            await scheduler.run(scheduler.engine.ledger.now() + seconds)

            async def answer():
                while True:
                    for command, taken in box.collect():
                        box.answer(taken, await controls.obey(command))
                    await asyncio.sleep(0.02)

            answering = asyncio.create_task(answer())
            try:
                yield scheduler, controls
            finally:
                answering.cancel()


async def test_in_advisory_mode_a_submitted_ticket_waits_for_the_operator():
    write_settings("[limits]\nadvisory = true\n[mcp]\nallow_trading = true\n")
    async with still_desk(HOUR_S) as (scheduler, controls), analyst("--broker", "practice") as client:
        book = scheduler.engine.ledger.book
        await controls.obey(Resume())
        thesis = (await client.ask("propose_thesis", **await bullish(client)))["thesis"]

        async def submitted():
            ticket = (await client.ask("size_position", thesis=thesis))["ticket"]
            assert not (await controls.obey(Approve(ticket))).ok
            assert (await client.ask("submit_ticket", ticket=ticket))["state"] == "held for the operator"
            return ticket

        ticket = await submitted()
        assert "used once" in await client.error("submit_ticket", ticket=ticket)
        await scheduler.run(book.at + 10 * MINUTE_S)
        assert ticket in book.tickets and not book.counts.get("orders")
        assert (await controls.obey(Reject(ticket))).ok
        assert "rejected" in (await client.ask("why", id=ticket))["reason"]

        approved = await controls.obey(Approve(await submitted()))
        assert approved.ok, approved
        await scheduler.run(book.at + 5 * MINUTE_S)
        assert [each["id"] for each in (await client.ask("positions"))["positions"]] == [approved.id]
        assert (await client.ask("why", id=approved.id))["by"] == "mcp/test-analyst"


async def test_an_overnight_thesis_is_registered_at_the_open_on_fresh_odds():
    async with still_desk(8 * HOUR_S) as (scheduler, _), analyst("--broker", "practice") as client:
        book = scheduler.engine.ledger.book
        assert not (await client.ask("clock"))["open"]
        proposed = await client.ask("propose_thesis", **(view := await bullish(client)))
        assert (proposed["ok"], proposed["thesis"]) == (True, None) and "waits" in proposed["text"]
        assert not (await client.ask("propose_thesis", **view))["ok"]
        night = await client.ask("theses")
        assert (night["open"], len(night["waiting"]), len(night["dropped"])) == (0, 1, 1)

        opens = next_session(book.at).opens
        await scheduler.run(opens + 30 * MINUTE_S)
        morning = await client.ask("theses")
        [registered] = morning["theses"]
        assert not morning["waiting"] and book.theses[registered["id"]].thesis.at >= opens
