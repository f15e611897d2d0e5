"""On a real account, with Alpaca's own server and a loopback stand-in for its APIs."""

import pytest

from tests.alpaca.face import Face
from tests.analyst.client import analyst, write_settings
from tests.rig import rig
from trdrbot import places
from trdrbot.analyst import alpaca
from trdrbot.engine.broker.practice.exchange import PracticeExchange
from trdrbot.engine.broker.practice.generated import GeneratedMarket
from trdrbot.engine.clock import SimulatedClock
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.sessions import HOUR_S
from trdrbot.settings import Settings


async def test_the_second_server_reads_within_its_share_and_has_no_trading_tool(tmp_path, monkeypatch):
    market = GeneratedMarket(1)
    clock = SimulatedClock(market.starts + HOUR_S)
    monkeypatch.setenv("ALPACA_API_KEY", "dummy-key")
    monkeypatch.setenv("ALPACA_SECRET_KEY", "dummy-secret")
    monkeypatch.setattr(alpaca, "WallClock", lambda: clock)
    with Face(PracticeExchange(market, clock)) as face:
        async with alpaca.read_only(False, Settings(alpaca={"url": face.url}), tmp_path / "log") as data:
            offered = (await (await data.tools.connection.ready()).list_tools()).tools
            assert offered and not [
                each.name for each in offered if "order" in each.name or "position" in each.name
            ]
            expiry = market.expiries("BRDX", clock.at)[1]
            assert len((await data.chain("BRDX", expiry)).strike) == len(
                market.chain("BRDX", expiry, clock.at).strike
            )
            assert await data.bars("BRDX", expiry.replace(year=2026, month=12))
            assert await data.corporate_actions(["BRDX"]) is not None
            with pytest.raises(BadInput, match="rate limit"):
                for _ in range(alpaca.REQUESTS_A_MINUTE):
                    await data.spots(["BRDX"])
        assert len(face.seen) == alpaca.REQUESTS_A_MINUTE and not face.violations


async def test_a_live_account_is_never_traded_by_default():
    write_settings("[mcp]\nallow_trading = true")
    (folder := places.journal_of("live").parent).mkdir()
    async with rig(folder, venue="live") as desk:
        await desk.ledger.commit()
    async with analyst() as client:
        assert "`trdrbot mcp --broker live`" in await client.error("close_position", position=1)
        assert "live trading is off" in await client.error("quotes", underlying="SPY")


async def test_an_account_with_no_journal_is_unknown_and_not_flat():
    async with analyst("--broker", "paper") as client:
        assert "no journal" in await client.error("positions")
        assert "ALPACA_API_KEY" in await client.error("quotes", underlying="SPY")
        assert not (await client.ask("clock"))["simulated"]
