"""Against a running `trdrbot run` on the practice desk."""

import asyncio
import subprocess
from contextlib import asynccontextmanager

from tests.analyst.client import TRDRBOT, analyst, bullish, practise, write_settings
from trdrbot.engine.commands import Force, Pause, Resume, SetSpeed
from trdrbot.engine.events.orders import OrderSent
from trdrbot.hosting import mailbox
from trdrbot.store.journal import read_journal

ANY_HOUR = "[limits]\nedge_minutes = 0\n"
ALLOWED = ANY_HOUR + "[mcp]\nallow_trading = true\n"


async def eventually(look):
    async with asyncio.timeout(90):
        while not (found := await look()):
            await asyncio.sleep(0.2)
    return found


@asynccontextmanager
async def running_desk():
    """Paused through its history, so that nothing is held, and then at real time."""
    journal, _ = await practise(0, paused=True)
    engine = subprocess.Popen([*TRDRBOT, "run", "--speed", "1"], stdout=subprocess.DEVNULL)
    try:
        yield journal
    finally:
        engine.terminate()
        engine.wait(30)


async def test_a_whole_trade_takes_the_one_order_path():
    write_settings(ANY_HOUR)
    async with (
        running_desk() as journal,
        analyst("--broker", "practice") as client,
        analyst("--broker", "practice", name="operator") as rival,
    ):

        async def steer(*commands):
            for command in commands:
                assert (reply := await mailbox.send_async(journal, command)).ok, reply

        async def caught_up():
            return (await client.ask("clock"))["at"] > "2027-02-08T16"

        async def market_open():
            return (await client.ask("clock"))["open"]

        async def held():
            return {each["id"]: each for each in (await client.ask("positions"))["positions"]}

        async def orders(number):
            async with read_journal(journal) as opened:
                return [each.event.request for each in await opened.of_kind(OrderSent, ref=number)]

        await eventually(caught_up)
        await eventually(market_open)
        proposed = await client.ask("propose_thesis", **(view := await bullish(client)))
        thesis = proposed["thesis"]
        assert proposed["ok"] and thesis
        assert not (await client.ask("propose_thesis", **view))["ok"]
        assert "mcp/test-analyst" in [each["name"] for each in (await client.ask("scorecard"))["forecasters"]]
        assert (await client.ask("size_position", thesis=thesis))["refused"]["gate"] == "pause"

        assert "has no open thesis" in await rival.error("size_position", thesis=thesis)
        assert "has no open thesis" in await client.error("size_position", thesis=thesis - 1)
        assert (await rival.ask("theses"))["theses"] == []

        await steer(Resume())
        first = await client.ask("size_position", thesis=thesis)
        sized = await client.ask("size_position", thesis=thesis, stop_pct=60)
        ticket = sized["ticket"]
        assert first["ticket"] and ticket and sized["lots"] == sized["sizing"]["contracts"] > 0
        assert sized["sizing"]["risk_usd"] <= 1000
        assert "allow_trading" in await client.error("submit_ticket", ticket=ticket)

        write_settings(ALLOWED)
        assert "has no ticket" in await rival.error("submit_ticket", ticket=ticket)
        assert "used once" in await client.error("submit_ticket", ticket=first["ticket"])
        assert not await orders(ticket)
        twice = [client.session.call_tool("submit_ticket", {"ticket": ticket}) for _ in range(2)]
        assert sorted(result.isError for result in await asyncio.gather(*twice)) == [False, True]
        await steer(Pause(), SetSpeed(120))

        async def filled():
            return (await held()).get(ticket, {}).get("lots") == sized["lots"]

        await eventually(filled)
        assert "used once" in await client.error("submit_ticket", ticket=ticket)
        assert "untrusted" in await client.ask("positions")
        assert all(order.limit <= sized["worst_price_a_share"] for order in await orders(ticket))
        assert not await orders(first["ticket"])

        assert "no open position" in await client.error("close_position", position=9999)
        await client.ask("close_position", position=ticket)

        async def gone():
            return ticket not in await held()

        await eventually(gone)
        why = await client.ask("why", id=ticket)
        assert (why["outcome"], why["by"]) == ("traded", "mcp/test-analyst")
        assert any("closed by mcp/test-analyst" in line["text"] for line in why["afterwards"])

        # The house trader, forced to look, neither takes nor declines a client's thesis.
        await steer(SetSpeed(1), Resume())
        untouched = (await rival.ask("propose_thesis", **await bullish(rival)))["thesis"]
        await steer(Force())

        async def looked():
            async with read_journal(journal) as opened:
                return not (await opened.book()).desk.wakes

        await eventually(looked)
        assert [(each["id"], each["status"]) for each in (await rival.ask("theses"))["theses"]] == [
            (untouched, "waiting")
        ]
    verified = subprocess.run([*TRDRBOT, "replay", "--verify", "--journal", journal], capture_output=True)
    assert verified.returncode == 0, verified
