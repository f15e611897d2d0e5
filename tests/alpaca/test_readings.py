"""Replies in our own terms: recorded ones from the real service, and an underlying's odd quotes."""

import json
import math
from datetime import date

import pytest

from tests.alpaca.shapes import stamp
from trdrbot.engine.broker.alpaca import readings, statement, wire
from trdrbot.engine.broker.alpaca.orders import broker_order
from trdrbot.engine.terms.market import Spot
from trdrbot.engine.terms.orders import Account, OrderLeg
from trdrbot.engine.terms.sessions import moment

NOON = moment(date(2027, 1, 5), 12)
CLOSE = moment(date(2027, 1, 4), 16)
SHORT, LONG = "SPY261130P00721000", "SPY261130P00706000"


@pytest.fixture
def recorded(vendor_data):
    def read(name, shape):
        reply = json.loads((vendor_data / "alpaca/recorded" / f"{name}.json").read_text())
        body = reply.get("body", reply.get("data", reply))
        return wire.parse({"data": {"result": body} if isinstance(body, list) else body}, shape)

    return read


def test_a_recorded_account_and_its_positions(recorded):
    assert readings.account(recorded("account", wire.Account)) == Account(99_728.08, 96_886.08, 69_886.08, 3)
    held = readings.holdings(recorded("positions", wire.Rows[wire.Position]).result)
    assert held == {"NVDA260911C00240000": 1, LONG: 1, SHORT: -1}
    assert recorded("mcp_get_all_positions", wire.Rows[wire.Position]).result == []


def test_a_recorded_credit_spread_and_its_fills(recorded):
    (reply,) = recorded("orders_mleg", wire.Rows[wire.Order]).result
    order = broker_order(reply)
    assert (order.state, order.filled, order.price) == ("filled", 1, -2.01)
    assert order.legs == (OrderLeg(SHORT, -1), OrderLeg(LONG, 1))
    (listed,) = recorded("orders_mleg", wire.Rows[wire.Listed]).result
    rows = recorded("activities", wire.Rows[wire.Activity]).result
    parents = {leg.id: "parent" for leg in listed.legs}
    fills = [statement.activity(row, parents) for row in rows if row.activity_type in statement.KINDS]
    assert [(fill.symbol, fill.quantity, fill.price, fill.client_id) for fill in fills] == [
        (SHORT, -1, 9.41, "parent"),
        (LONG, 1, 7.4, "parent"),
    ]
    assert [statement.transfer(row)[1] for row in rows if row.activity_type in statement.TRANSFERS] == [
        100_000
    ]


def test_a_recorded_chain_and_its_contracts(recorded):
    now, page = moment(date(2026, 9, 10), 15, 7), recorded("option_chain", wire.Snapshots)
    chain = readings.chain("NVDA", date(2026, 9, 11), Spot(220, now), "indicative", now, [page], [])
    assert (list(chain.strike), list(chain.bid), list(chain.volume)) == ([50, 55], [168.42, 164.9], [0, 6])
    assert all(0 < now - at < 60 for at in chain.quoted_at)
    assert all(map(math.isnan, chain.open_interest))
    adjusted, standard = recorded("option_contracts", wire.Contracts).option_contracts
    assert not readings.is_standard(adjusted, "GME")
    assert readings.is_standard(standard, "AMC")
    assert standard.open_interest == 7657


def test_recorded_news_and_clock(recorded):
    first, _ = map(readings.headline, recorded("news", wire.News).news)
    assert (first.source, first.symbols[0], stamp(first.at)[:19]) == (
        "benzinga",
        "AAPL",
        "2025-07-01T01:14:41",
    )
    assert stamp(recorded("mcp_get_clock", wire.Clock).timestamp.timestamp())[:19] == "2026-08-30T18:53:54"


@pytest.mark.parametrize(
    ("bid", "ask", "last", "at", "now", "price"),
    [
        (100, 100.1, 100.02, NOON, NOON, 100.05),
        (0, 100.05, 100, NOON, NOON, 100),
        (99.9, 0, 100, NOON, NOON, 100),
        (0, 0, 100, NOON, NOON, None),
        (0, 50, 100, NOON, NOON, None),
        (0, 100.05, 0, NOON, NOON, None),
        (99.6, 100.01, 100, NOON, NOON, 100),
        (100.2, 105, 100, NOON, NOON, 100.2),
        (100.2, 100, 100.1, NOON, NOON, None),
        (50, 50.05, 100, NOON, NOON, None),
        (80, 100.05, 100, NOON, NOON, 100),
        (100, 100.1, 100, NOON - 3600, NOON, None),
        (100, 100.1, 100, CLOSE, CLOSE + 5 * 3600, 100.05),
        (100, 100.1, 100, CLOSE, NOON - 3 * 3600, 100.05),
        (100, 100.1, 100, CLOSE, NOON - 2.5 * 3600, None),
    ],
    ids=[
        "sound",
        "no bid",
        "no ask",
        "empty book",
        "above the only side",
        "free",
        "lopsided",
        "outbid",
        "crossed",
        "disagrees",
        "wide",
        "stale",
        "evening",
        "morning",
        "at the open",
    ],
)
def test_an_underlyings_quote_must_agree_with_a_recent_trade(bid, ask, last, at, now, price):
    reply = {
        "latestQuote": {"bp": bid, "ap": ask, "t": stamp(at)},
        "latestTrade": {"p": last, "t": stamp(at)},
    }
    spot = readings.spot(wire.parse({"data": reply}, wire.Snapshot), now)
    assert (spot and round(spot.price, 2)) == price


def test_a_recent_trade_is_the_price_when_the_quote_has_long_rested():
    reply = {
        "latestQuote": {"bp": 95, "ap": 99.5, "t": stamp(NOON - 3600)},
        "latestTrade": {"p": 100, "t": stamp(NOON)},
    }
    assert readings.spot(wire.parse({"data": reply}, wire.Snapshot), NOON) == Spot(100, NOON)


@pytest.mark.parametrize(
    ("group", "row", "expected"),
    [
        ("forward_splits", {"new_rate": 10, "old_rate": 1}, [("split", 10)]),
        ("cash_dividends", {"rate": 15, "special": True}, [("dividend", 15), ("merger", 0)]),
        ("cash_dividends", {"rate": 0.1, "special": True}, [("dividend", 0.1)]),
        ("cash_dividends", {"rate": 2, "special": False}, [("dividend", 2)]),
        ("capital_gains_distributions", {"long_term_rate": 1, "short_term_rate": 0.5}, [("dividend", 1.5)]),
        ("rights_distributions", {"source_symbol": "XYZ", "new_symbol": "XYZR", "rate": 1}, [("merger", 0)]),
        ("name_changes", {"old_symbol": "XYZ", "new_symbol": "ABC"}, [("merger", 0)]),
    ],
)
def test_a_processed_corporate_action_needs_no_ex_date(group, row, expected):
    row = row | {"process_date": "2027-01-05"} | ({} if "new_symbol" in row else {"symbol": "XYZ"})
    found = readings.corporate_actions(
        wire.parse({"data": {"corporate_actions": {group: [row]}}}, wire.Actions)
    )
    assert [(action.kind, action.amount) for action in found] == expected
    assert {(action.underlying, action.ex_date) for action in found} == {("XYZ", date(2027, 1, 5))}


def test_holdings_are_options_and_whole_shares():
    rows = [
        ("XYZ", "us_equity", "short", 200),
        ("ABC", "us_equity", "long", 0.4),
        ("BTCUSD", "crypto", "long", 2),
    ]
    assert readings.holdings(wire.Position(*row) for row in rows) == {"XYZ": -200}
