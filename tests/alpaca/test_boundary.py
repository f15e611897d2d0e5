"""What is checked before anything is sent, with no server needed."""

import asyncio
import math
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import SecretStr

from tests.alpaca import specs
from tests.alpaca.trades import client_id
from trdrbot.engine.broker.alpaca import allowed, budget, log
from trdrbot.engine.broker.alpaca.orders import order_call
from trdrbot.engine.broker.alpaca.server import server_command
from trdrbot.engine.broker.port import BrokerError, OrderRejected
from trdrbot.engine.clock import SimulatedClock
from trdrbot.engine.terms.contracts import Contract
from trdrbot.engine.terms.orders import OrderLeg, OrderRequest
from trdrbot.engine.terms.refusal import BadInput

KEY = SecretStr("dummy")


def put(strike, ratio, root="XYZ"):
    return OrderLeg(Contract(root, date(2027, 1, 15), "P", strike).symbol, ratio)


def sent(*legs, limit, opening=True, penny=False):
    return order_call(OrderRequest(client_id(), legs, 2, limit, opening), penny)[1]


@pytest.mark.parametrize(
    ("root", "penny", "limit", "price"),
    [
        ("XYZ", False, 1.21, "1.25"),
        ("XYZ", False, -1.24, "1.20"),
        ("XYZ", False, 3.01, "3.10"),
        ("XYZ", False, -0.02, "0.05"),
        ("XYZ", True, 1.21, "1.21"),
        ("XYZ", True, -3.09, "3.05"),
        ("SPY", False, 7.13, "7.13"),
    ],
)
def test_a_single_leg_is_rounded_to_its_tick(root, penny, limit, price):
    assert sent(put(100, 1 if limit > 0 else -1, root), limit=limit, penny=penny)["limit_price"] == price


@given(st.floats(0.05, 500), st.sampled_from([1, -1]), st.booleans())
def test_rounding_is_toward_the_market_and_less_than_a_tick(price, sign, penny):
    arguments = sent(put(100, sign), limit=sign * price, penny=penny)
    allowed.check("place_option_order", arguments)
    assert -1e-6 < sign * (float(arguments["limit_price"]) - price) < 0.10


@given(st.integers(-499, 0))
def test_a_net_price_in_whole_cents_is_sent_unchanged(cents):
    arguments = sent(put(100, -1), put(95, 1), limit=cents / 100)
    assert round(float(arguments["limit_price"]) * 100) == cents
    assert not specs.request_errors("POST", "/v2/orders", {}, arguments)


@pytest.mark.parametrize(
    ("legs", "limit", "why"),
    [
        ((), 1, "one to 4 legs"),
        (tuple(put(90 + n, 1) for n in range(5)), 1, "one to 4 legs"),
        ((put(100, 1),), math.nan, "not a price"),
        ((put(100, 2),), 1, "lowest terms"),
        ((put(100, 2), put(95, -2)), 1, "lowest terms"),
        ((put(100, 1), put(95, 0)), 1, "lowest terms"),
        ((put(100, 1), put(100, -1)), 1, "different option"),
        ((put(100, 1), OrderLeg("XYZ", -1)), 1, "different option"),
        ((put(100, 1), put(95, -1, "ABC")), 1, "one underlying"),
        ((put(100, 1, "XYZ1"),), 1, "adjusted"),
        ((put(100, -1),), 1.2, "sell order"),
        ((put(100, 1),), -1.2, "buy order"),
        ((put(100, -1), put(95, 1)), 0.05, "offers to pay"),
        ((OrderLeg("XYZ", 1),), 100, "only ever traded to close"),
    ],
)
def test_a_malformed_order_is_rejected(legs, limit, why):
    with pytest.raises(OrderRejected, match=why):
        sent(*legs, limit=limit)


def test_a_close_may_pay_a_few_cents_but_not_the_spreads_value():
    assert sent(put(100, -1), put(95, 1), limit=0.05, opening=False)["limit_price"] == "0.05"
    with pytest.raises(OrderRejected, match="offers to pay"):
        sent(put(100, -1), put(95, 1), limit=2.00, opening=False)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("close_all_positions", {}),
        ("cancel_all_orders", {}),
        ("search_alpaca_docs", {}),
        ("cancel_order_by_id", {}),
        ("cancel_order_by_id", {"order_id": ""}),
        ("get_stock_snapshot", {"symbols": ""}),
        ("get_all_positions", {"symbol": "XYZ"}),
        ("place_option_order", sent(put(100, 1), limit=1) | {"type": "market"}),
        ("place_option_order", sent(put(100, 1), limit=1) | {"time_in_force": "gtc"}),
        ("place_option_order", sent(put(100, 1), limit=1) | {"qty": 2}),
        ("place_option_order", {k: v for k, v in sent(put(100, 1), limit=1).items() if k != "type"}),
    ],
)
def test_a_call_outside_the_allow_list_is_stopped(tool, arguments):
    with pytest.raises(allowed.NotAllowed):
        allowed.check(tool, arguments)


@pytest.mark.parametrize(
    "url", ["", "https://example.com", "http://127.0.0.1.example.com:80", "http://127.0.0.1:80@example.com"]
)
def test_keys_are_only_sent_to_alpaca_or_loopback(url):
    with pytest.raises(BadInput, match="would be sent your keys"):
        server_command(KEY, KEY, False, url)


def test_a_mangled_key_is_refused_without_being_shown():
    with pytest.raises(BadInput, match="Alpaca secret") as raised:
        server_command(KEY, SecretStr("hunter2\n"), False, None)
    assert "hunter2" not in str(raised.value)


def test_nothing_in_the_environment_selects_live_or_another_host(monkeypatch):
    monkeypatch.setenv("ALPACA_PAPER_TRADE", "")
    monkeypatch.setenv("DATA_API_URL", "http://example.com")
    paper, live = (server_command(KEY, KEY, is_live, None).env for is_live in (False, True))
    assert (paper["ALPACA_PAPER_TRADE"], live["ALPACA_PAPER_TRADE"]) == ("true", "false")
    assert "DATA_API_URL" not in paper


async def test_research_waits_while_exits_spend_the_reserve(monkeypatch):
    clock = SimulatedClock(0)
    trading = budget.Budget("trading", clock)
    for _ in range(110):
        await trading.spend("research")
    waiting = asyncio.create_task(trading.spend("research"))
    await asyncio.sleep(0)
    for priority, reserve in (("prompt", 20), ("urgent", 60)):
        monkeypatch.setitem(budget.PATIENCE_S, priority, 0)
        for _ in range(reserve):
            await trading.spend(priority)
        with pytest.raises(BrokerError, match="spent"):
            await trading.spend(priority)
    assert not waiting.done()
    clock.at += 60
    await waiting


@given(st.integers(0, 30))
def test_a_key_split_across_reads_is_still_hidden(tmp_path_factory, cut):
    path = tmp_path_factory.mktemp("log") / "server.log"
    server_log, line = log.ServerLog(path, ["PKDUMMYKEY"]), b"header PKDUMMYKEY \x1b[31mrefused\n"
    server_log.feed(line[:cut])
    server_log.feed(line[cut:])
    assert path.read_text() == "header [key] refused\n"


def test_the_log_is_bounded_and_may_be_unwritable(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "MAX_BYTES", 1000)
    server_log = log.ServerLog(tmp_path / "server.log", [])
    for _ in range(100):
        server_log.feed(b"x" * 99 + b"\n")
    assert 1000 < sum(path.stat().st_size for path in tmp_path.iterdir()) <= 2200
    blocked = log.ServerLog(tmp_path / "server.log.1" / "under a file", [])
    blocked.feed(b"still read\n")
    assert blocked.last_line == "still read"


def test_the_specs_catch_a_bad_request_and_a_bad_reply():
    assert len(specs.request_errors("GET", "/v2/orders", {"status": "any", "quantity": "1"}, None)) == 2
    assert specs.request_errors("POST", "/v2/orders", {}, sent(put(100, 1), limit=1) | {"qty": 2})
    assert specs.reply_errors("GET", "/v2/positions", [{"symbol": "XYZ"}])
