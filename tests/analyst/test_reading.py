"""With no engine running."""

import re
import sqlite3
import subprocess
from contextlib import closing
from datetime import date

import jsonschema
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.analyst.client import TRDRBOT, analyst, practise, write_settings
from trdrbot.analyst.visit import author_of
from trdrbot.analyst.wording import worded
from trdrbot.engine.broker.practice.generated import GeneratedMarket
from trdrbot.engine.terms.contracts import Contract
from trdrbot.engine.terms.sessions import DAY_S, HOUR_S, exchange_time
from trdrbot.wiring.plan import Recipe

VIEW = {"underlying": "BRDX", "expiry": "2027-01-22", "claim": "above", "level": 400}
THESIS = VIEW | {"probability": 0.7, "reason": "breadth", "wrong_below": 300}


async def test_a_stopped_desk_is_read_at_its_own_moment_and_left_untouched():
    journal, book = await practise(2 * DAY_S + 2 * HOUR_S)
    market, before = GeneratedMarket(1, 0.5), journal.read_bytes()
    spot = market.spot("BRDX", book.at).price
    async with analyst() as client:
        account = await client.ask("account")
        assert account["account"]["equity"] == pytest.approx(book.account.equity)
        assert (account["you"], account["engine_running"]) == ("mcp/test-analyst", False)
        assert (
            [each["id"] for each in (await client.ask("positions"))["positions"]]
            == list(book.positions)
            != []
        )
        clock = await client.ask("clock")
        assert (clock["at"], clock["open"]) == (exchange_time(book.at).isoformat(), True)

        chain = await client.ask("quotes", underlying="BRDX", expiry="2027-01-22", strikes=4)
        assert chain["spot"] == pytest.approx(spot) and len(chain["options"]) == 8
        for strike, right, bid, ask, _ in chain["options"]:
            (quote,) = market.quotes(
                [Contract("BRDX", date(2027, 1, 22), right, strike).symbol], book.at
            ).values()
            assert (bid, ask) == pytest.approx((quote.bid, quote.ask)) and abs(strike / spot - 1) < 0.03
        technicals = await client.ask("technicals", underlying="BRDX")
        closes = technicals["daily_closes"]
        assert closes[-1] == pytest.approx(market.official_close("BRDX", date(2027, 1, 5), book.at))
        assert technicals["figures"]["trend"] == pytest.approx(closes[-1] / closes[0] - 1, abs=1e-4)

        (traded,) = (await client.ask("decisions", outcome="traded", last=1))["decisions"]
        why = await client.ask("why", id=traded["id"])
        assert why["reason"] == book.decisions[traded["id"]].reason and "reason" in why["untrusted"]
        assert why["candidates"] and why["gates"] and all(gate["passed"] for gate in why["gates"])
        assert (await client.ask("scorecard"))["open"] == len(book.theses)
        assert {"name": "reconciler", "state": "ok"} in (await client.ask("health"))["subsystems"]

        (low, _, _, low_ask, _), (high, _, high_bid, _, _) = chain["options"][1::6]
        view = VIEW | {"level": round(spot), "structures": [f"+1 C {low}, -1 C {high}", f"-1 C {high}"]}
        spread, naked, *_ = (await client.ask("simulate_experiments", **view, probability=0.8))["candidates"]
        assert spread["facts"]["net_debit"] == pytest.approx(100 * (low_ask - high_bid))
        assert spread["thesis"]["ev"] > 0 > spread["market"]["ev"]
        assert naked["facts"]["max_loss"] is None and naked["refused"]
        assert (await client.ask("simulate_experiments", **view))["winner"] is None

        assert "`trdrbot run --broker practice`" in await client.error("propose_thesis", **THESIS)
        assert "`trdrbot run --broker practice`" in await client.error("size_position", thesis=1)
    assert journal.read_bytes() == before


async def test_a_new_home_has_tools_quotes_and_clear_errors(home):
    async with analyst() as client:
        tools = await client.tools()
        assert not {"submit_ticket", "close_position"} & tools.keys()
        jsonschema.validate(THESIS, tools["propose_thesis"].inputSchema)
        assert (await client.ask("account"))["account"] is None
        assert (await client.ask("decisions"))["decisions"] == []
        assert (await client.ask("scorecard"))["forecasters"] == []
        spot = (await client.ask("quotes", underlying=(await client.ask("clock"))["underlyings"][0]))["spot"]
        simulated = await client.ask("simulate_experiments", **VIEW | {"level": spot}, probability=0.7)
        assert "notional" in simulated["sized_for"] and simulated["winner"] is not None

        for tool, arguments, named in (
            ("place_option_order", {}, "no tool"),
            ("submit_ticket", {"ticket": 1}, "allow_trading"),
            ("close_position", {"position": 1}, "allow_trading"),
            ("why", {}, "id"),
            ("why", {"id": 7}, "no decision #7"),
            ("why", {"id": 2**70}, "id"),
            ("decisions", {"last": 10_000}, "last"),
            ("quotes", {"underlying": "\x1b[2Jbrdx"}, "underlying"),
            ("quotes", {"underlying": "SPY"}, "SPY has no price"),
            ("technicals", {"underlying": "SPY"}, "SPY has no price"),
            ("quotes", {"underlying": "BRDX", "expiry": "2027-01-21"}, "2027-01-22"),
            ("quotes", {"underlying": "BRDX", "expiry": "9999-12-31"}, "no options"),
            ("simulate_experiments", VIEW | {"probability": 62}, "probability"),
            ("simulate_experiments", VIEW | {"claim": "between"}, "upper"),
            ("simulate_experiments", VIEW | {"claim": "between", "upper": 400}, "above `level`"),
            ("simulate_experiments", VIEW | {"structures": ["buy calls"]}, "cannot read the leg"),
            ("simulate_experiments", VIEW | {"structures": ["+1 C 400"] * 9}, "structures"),
            ("propose_thesis", THESIS | {"author": "operator"}, "unknown field `author`"),
            ("size_position", {"thesis": 1, "contracts": 100}, "unknown field `contracts`"),
            ("size_position", {"thesis": 1, "stop_pct": 0.5}, "stop_pct"),
        ):
            assert named in await client.error(tool, **arguments)
        assert not home.exists()

        write_settings("[mcp]\nallow_trading = true")
        assert (await client.tools()).keys() - tools.keys() == {"submit_ticket", "close_position"}
        assert "no engine is running" in await client.error("submit_ticket", ticket=1)


async def test_quotes_come_from_the_journals_market_and_never_from_its_future():
    recipe = Recipe(seed=7)
    journal, book = await practise(12 * HOUR_S, recipe, paused=True)

    def note_recipe(sql, *values):
        with closing(sqlite3.connect(journal)) as db, db:
            db.execute(sql, values)

    async with analyst("--journal", str(journal)) as client:
        note_recipe("DELETE FROM notes WHERE name = 'recipe'")
        assert "which market" in await client.error("quotes", underlying="BRDX")
        note_recipe("INSERT INTO notes VALUES ('recipe', ?)", msgspec.json.encode(recipe))
        close = GeneratedMarket(7).official_close("BRDX", date(2027, 1, 4), book.at)
        assert (await client.ask("quotes", underlying="BRDX"))["spot"] == pytest.approx(close)
        assert not (await client.ask("clock"))["open"]


@pytest.mark.parametrize("options", [("--journal", "nowhere.db"), ("--journal", ".", "--broker", "paper")])
def test_a_bad_start_is_one_line_and_no_protocol(options):
    done = subprocess.run([*TRDRBOT, "mcp", *options], capture_output=True, text=True, input="")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


@given(st.text() | st.sampled_from(["operator", "Rules", "../trader/rules", "оperator", "x" * 500]))
def test_no_name_poses_as_another_author(name):
    author = author_of(name)
    assert re.fullmatch(r"mcp/[a-z0-9._-]{1,40}", author) and author not in ("mcp/rules", "mcp/operator")


def test_outside_text_is_one_plain_line_and_is_marked():
    said = worded({"rows": [{"words": "buy\x1b[2J\nall\u202e", "ev": float("nan")}]})
    assert said["rows"] == [{"words": "buy all", "ev": None}] and said["untrusted"].startswith("words:")
    assert "untrusted" not in worded({"spot": 1.0, "words": ""})
