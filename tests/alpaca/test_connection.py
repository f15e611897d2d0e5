import asyncio
import sys

import psutil
import pytest
from pydantic import SecretStr

from tests.alpaca.face import KEY, SECRET
from tests.alpaca.routes import Refused
from tests.alpaca.trades import is_alive, put_spread, request, servers, until
from trdrbot.engine.broker.alpaca import connection
from trdrbot.engine.broker.alpaca.server import server_command
from trdrbot.engine.broker.port import BrokerError, OrderRejected

pytestmark = pytest.mark.asyncio(loop_scope="session")

HOLDS_A_SERVER = """
import asyncio, pathlib, sys
from pydantic import SecretStr
from trdrbot.engine.broker.alpaca.broker import connect
from trdrbot.engine.clock import WallClock

async def main(url, log):
    keys = {"key": SecretStr("dummy"), "secret": SecretStr("dummy")}
    async with connect(**keys, live=False, clock=WallClock(), log=pathlib.Path(log), url=url) as broker:
        await broker.account_id()

asyncio.run(main(*sys.argv[1:]))
"""


async def test_the_reads_of_a_survey_are_in_flight_together(broker, face, exchange, market):
    routes = ("account", "positions", "quotes", "stocks")
    for route in routes:
        face.fail(route, "hang")
    survey = asyncio.create_task(broker.survey([put_spread(exchange)[0].symbol], market.underlyings))
    await until(lambda: all(map(face.asked, routes)))
    assert not survey.done()
    face.released.set()
    assert len((await survey).failures) == 4


async def test_a_slow_broker_times_out_without_costing_the_server(broker, face, exchange, monkeypatch):
    await broker.account_id()
    before, asked = servers(), request(exchange, put_spread(exchange))
    face.fail("place", "hang")
    with monkeypatch.context() as patch, pytest.raises(BrokerError, match="no answer") as raised:
        patch.setattr(connection, "CALL_S", 2)  # time enough for a busy server to pass the order on
        await broker.submit(asked)
    assert not isinstance(raised.value, OrderRejected)
    await until(lambda: face.asked("place"))
    assert (await broker.order(asked.client_id)).state == "filled"
    assert servers() == before


async def test_a_server_killed_mid_order_is_replaced_and_the_order_found(broker, face, exchange):
    asked = request(exchange, put_spread(exchange))
    face.fail("place", "hang")
    sending = asyncio.create_task(broker.submit(asked))
    await until(lambda: face.asked("place"))
    (server,) = servers()
    server.kill()
    with pytest.raises(BrokerError, match="was lost") as raised:
        await sending
    assert not isinstance(raised.value, OrderRejected)
    await until(lambda: servers() not in ([], [server]))
    assert (await broker.order(asked.client_id)).state == "filled"
    assert not server.is_running()


async def test_a_silent_server_is_killed_and_replaced(broker, monkeypatch):
    await broker.account_id()
    (server,) = servers()
    server.suspend()
    with monkeypatch.context() as patch:
        patch.setattr(connection, "CALL_S", 0.1)
        patch.setattr(connection, "PING_S", 0.1)
        assert (await broker.survey([], [])).holdings is None
        await until(lambda: not server.is_running())
    assert (await broker.survey([], [])).holdings == {}


async def test_keys_that_come_back_in_an_error_reach_neither_the_log_nor_the_caller(shared, broker, face):
    face.fail("account", Refused(401, f"unknown pair {KEY} {SECRET}"))
    with pytest.raises(BrokerError, match=r"unknown pair \[key\] \[key\]"):
        await broker.account_id()
    log = shared[2]
    await until(lambda: log.exists() and "unknown pair" in log.read_text())
    assert KEY not in log.read_text()
    assert SECRET not in log.read_text()


async def test_a_server_that_cannot_start_fails_calls_and_is_retried(face, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "BACK_OFF_S", (0.05, 600))
    before, log = servers(), tmp_path / "server.log"
    async with face.connect(log, key=SecretStr("")) as broker:
        with pytest.raises(BrokerError, match="not running"):
            await broker.account_id()
        await until(lambda: log.read_text().count("server stopped") == 2)
        assert (await broker.survey([], [])).account is None
        assert [check[:2] for check in await broker.probe()] == [("server", False)]
    assert log.read_text().count("ALPACA_API_KEY and ALPACA_SECRET_KEY must be set") == 2
    assert servers() == before
    with pytest.raises(BrokerError, match="closed"):
        await broker.account_id()


async def test_a_start_has_a_deadline_and_leaves_nothing_behind(face, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "START_S", 0.01)
    monkeypatch.setattr(connection, "BACK_OFF_S", (600,))
    before = servers()
    async with face.connect(tmp_path / "server.log") as broker:
        with pytest.raises(BrokerError, match="stopped answering"):
            await broker.account_id()
    assert servers() == before


async def test_the_server_does_not_outlive_a_killed_parent(face, tmp_path):
    face.fail("account", "hang")
    parent = await asyncio.create_subprocess_exec(
        sys.executable, "-c", HOLDS_A_SERVER, face.url, tmp_path / "log"
    )
    try:
        await until(lambda: face.asked("account"))
        (server,) = psutil.Process(parent.pid).children()
    finally:
        parent.kill()
        await parent.wait()
    await until(lambda: not is_alive(server))


async def test_an_orphan_leaves_even_while_something_holds_its_input_open(face):
    server = server_command(SecretStr(KEY), SecretStr(SECRET), False, face.url)
    *arguments, _ = server.args
    not_its_parent = "0"
    orphan = await asyncio.create_subprocess_exec(
        server.command, *arguments, not_its_parent, env=server.env, stdin=asyncio.subprocess.PIPE
    )
    try:
        await until(lambda: orphan.returncode is not None)
    finally:
        orphan.stdin.close()
    assert orphan.returncode == 1
