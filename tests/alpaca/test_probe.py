import pytest

from tests.alpaca.shapes import stamp
from trdrbot.engine.broker.alpaca.broker import AlpacaBroker

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def failed(broker, market):
    return {name: detail for name, ok, detail in await broker.probe(market.underlyings[0]) if not ok}


async def test_a_sound_account_passes_and_nothing_is_sent(broker, face, market):
    checks = await broker.probe(market.underlyings[0])
    assert [(ok, name) for name, ok, _ in checks] == [
        (True, name)
        for name in (
            "server",
            "account",
            "options level",
            "clock",
            "calendar",
            "stock data",
            "option data",
            "OPRA",
        )
    ]
    assert not face.asked("place")


async def test_each_fault_fails_its_own_check(broker, face, exchange, market):
    face.fail("account", *[lambda reply: reply | {"options_trading_level": 2, "trading_blocked": True}] * 2)
    face.fail("clock", lambda reply: reply | {"timestamp": stamp(exchange.clock.now() + 40)})
    face.fail("calendar", lambda days: [days[0] | {"close": "13:00"}, *days[1:]])
    face.fail("bars", lambda reply: reply | {"bars": {}})
    face.fail("quotes", *[lambda reply: {"quotes": {}}] * 2)
    found = await failed(broker, market)
    assert list(found) == ["account", "options level", "clock", "calendar", "stock data", "option data"]
    assert "40.0 s" in found["clock"]


async def test_bad_keys_are_named(broker, face, market):
    face.fail("account", 401, 401)
    assert "refused the keys" in (await failed(broker, market))["account"]


async def test_live_trading_needs_opra(broker, face, exchange, market):
    live = AlpacaBroker(broker.tools, exchange.clock, "indicative", live=True)
    assert list(await failed(live, market)) == ["OPRA"]
    face.routes.opra = True
    assert not await failed(live, market)
