import json
import sys
from datetime import timedelta

import pytest

from tests.pricing.chains import CHAIN, EXPIRY, TODAY
from trdrbot.cli import main

VIEW = ("--above", "105", "--prob", "0.45")
LEGS = ("--legs", "+1 C 100, -1 C 105", "--legs", "-1 C 105", "--legs", "+1 C 100.5")


@pytest.fixture
def chain_file(tmp_path):
    rows = zip(CHAIN.is_call, CHAIN.strike, CHAIN.bid, CHAIN.ask, strict=True)
    lines = [
        f"{TODAY}T16:00:00Z,XYZ,100,{EXPIRY},{'PC'[int(c)]},{k:g},{b:.2f},{a:.2f}" for c, k, b, a in rows
    ]
    path = tmp_path / "chain.csv"
    path.write_text("\n".join(["time,underlying,spot,expiry,right,strike,bid,ask", *lines]))
    return path


@pytest.fixture
def simulate(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setenv("COLUMNS", "80")
        monkeypatch.setattr(sys, "argv", ["trdrbot", "simulate", *map(str, arguments)])
        with pytest.raises(SystemExit) as done:
            main()
        return done.value.code or 0, *capsys.readouterr()

    return run


def test_json_lists_the_given_legs_first_and_then_the_search(simulate, chain_file):
    status, out, _ = simulate(chain_file, "--expiry", EXPIRY, *VIEW, *LEGS, "--search", "--json")
    report = json.loads(out)
    spread, naked, unlisted, *found = report["candidates"]
    assert status == 0
    assert report["market_prob"] == pytest.approx(0.272, abs=0.003)
    assert report["searched"] > 10_000
    assert spread["facts"] == {
        "net_debit": 188,
        "net_mid": 186,
        "max_loss": 188,
        "max_profit": 312,
        "breakevens": [101.88],
    }
    assert spread["market"]["ev"] < 0 < spread["thesis"]["ev"]
    assert (spread["contracts"], spread["refused"], spread["proposed_by"]) == (5, None, "operator")
    assert spread["before_expiry"]["pnl"][-1][::6] == [-188, 312]
    assert (naked["facts"]["max_loss"], naked["contracts"], naked["refused"]["gate"]) == (
        None,
        0,
        "unbounded loss",
    )
    assert (unlisted["facts"], unlisted["refused"]["gate"]) == (None, "listed")
    assert {each["proposed_by"] for each in found} == {"search"}


def test_quotes_that_disagree_with_the_spot_get_a_warning(simulate, chain_file):
    assert json.loads(simulate(chain_file, *VIEW, "--json")[1])["warning"] is None
    chain_file.write_text(chain_file.read_text().replace(",XYZ,100,", ",XYZ,103,"))
    assert "one is stale" in json.loads(simulate(chain_file, *VIEW, "--json")[1])["warning"]
    assert "The quotes centre on 100.00" in simulate(chain_file, *VIEW)[1]


def test_the_page_says_when_it_trades_the_opposite_claim(simulate, chain_file):
    assert "a close below 105" in simulate(chain_file, "--above", 105, "--prob", 0.1)[1]
    assert "a close below" not in simulate(chain_file, *VIEW)[1]


def test_a_long_call_is_shown_making_twice_its_cost(simulate, chain_file):
    call = json.loads(simulate(chain_file, *VIEW, "--legs", "+1 C 102", "--json")[1])["candidates"][0]
    assert call["before_expiry"]["pnl"][-1][-1] == pytest.approx(2 * call["facts"]["net_debit"], abs=10)


def test_no_view_is_an_answer_and_sizes_nothing(simulate, chain_file):
    status, out, _ = simulate(chain_file, "--between", 95, 105, "--prob", "market", "--search", "--json")
    report = json.loads(out)
    assert (status, report["refused"]["gate"]) == (0, "edge")
    assert {each["contracts"] for each in report["candidates"]} == {0}


def test_the_page_keeps_facts_apart_from_models_in_80_columns(simulate, chain_file):
    status, out, _ = simulate(chain_file, *VIEW, *LEGS, "--search")
    headings = [
        "Facts",
        "Models: held to expiry",
        "Refused",
        "Winner",
        "binds",
        "Greeks",
        "P&L by",
        "█",
        "spot ▲",
    ]
    places = [out.index(heading) for heading in headings]
    assert (status, places) == (0, sorted(places))
    assert max(map(len, out.splitlines())) <= 80
    assert "…" not in out


def test_a_chain_too_thin_to_fit_still_shows_its_facts(simulate, chain_file):
    header, *lines = chain_file.read_text().splitlines()
    chain_file.write_text(
        "\n".join([header, *(line for line in lines if ",C,100," in line or ",C,105," in line)])
    )
    status, out, _ = simulate(chain_file, *VIEW, *LEGS[:2])
    assert status == 0
    assert "188.00 debit" in out
    assert "too thin" in out


def test_past_closes_stop_before_the_chains_day(simulate, chain_file, tmp_path):
    closes = (f"{TODAY + timedelta(n)},{100 * 1.003 ** -abs(n):.4f}" for n in range(-150, 150))
    (bars := tmp_path / "XYZ.csv").write_text("\n".join(["date,close", *closes]))
    _, out, _ = simulate(chain_file, *VIEW, *LEGS[:2], "--bars", bars, "--json")
    assert json.loads(out)["candidates"][0]["history_p_profit"] == 1


def test_a_ticker_uses_the_practice_brokers_chain(simulate):
    spot = json.loads(simulate("BRDX", "--above", 1, "--prob", "market", "--json")[1])["spot"]
    report = json.loads(simulate("brdx", "--above", spot, "--prob", 0.75, "--json")[1])
    winner = report["candidates"][report["winner"]]
    assert report["feed"] == "practice"
    assert winner["contracts"] > 0
    assert 0 < winner["history_p_profit"] < 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--prob", 0.5), "one claim"),
        ((*VIEW, "--below", 90), "one claim"),
        (("--above", "nan", "--prob", 0.5), "--above"),
        (("--between", 105, 95, "--prob", 0.5), "LO must be under HI"),
        (("--above", 105, "--prob", 45), "--prob 45"),
        (("--above", 105, "--prob", "likely"), "--prob likely"),
        ((*VIEW, "--vol", 25), "--vol"),
        ((*VIEW, "--drift", 2), "--drift"),
        ((*VIEW, "--equity", 0), "--equity"),
        ((*VIEW, "--fee", -1), "--fee"),
        ((*VIEW, "--legs", "buy a call"), "buy a call"),
        ((*VIEW, *LEGS * 20), "at most 50"),
        ((*VIEW, "--expiry", "2027-02-26"), "2027-02-19"),
    ],
)
def test_bad_input_is_one_line_and_status_2(simulate, chain_file, arguments, cause):
    status, out, err = simulate(chain_file, *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("NOPE",), "neither a file nor a ticker"),
        (("missing.csv",), "missing.csv"),
        (("BRDX", "--expiry", "2001-01-05"), "it lists"),
        (("BRDX", "--on", "2027-01-05"), "--on"),
    ],
)
def test_a_chain_that_cannot_be_found_is_bad_input(simulate, arguments, cause):
    status, _, err = simulate(*arguments, *VIEW)
    assert status == 2
    assert cause in err


def test_with_no_trade_the_working_shown_is_that_of_the_nearest_miss(simulate, chain_file):
    _, out, _ = simulate(chain_file, *VIEW, "--legs", "+1 P 100", "--legs", "+1 C 102", "--equity", 2000)
    assert "No trade: 102 call" in out
    assert "Not sized: 102 call" in out
