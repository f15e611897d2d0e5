"""The scorer inside real backtests on the practice market."""

import json
import subprocess
import sys

import pytest


def trdrbot(*arguments):
    command = [sys.executable, "-m", "trdrbot", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def test_a_backtests_scorecard_agrees_with_its_book():
    ran = trdrbot("backtest", "--days", 12, "--seed", 1)
    card = trdrbot("scorecard", "--journal", ran["journal"])
    assert sum(each["resolved"] for each in card["forecasters"]) == ran["resolved"] > 0
    assert card["evidence"][-1]["evidence"] == pytest.approx(ran["evidence"])
    assert card["equity"][-1]["net"] == pytest.approx(ran["equity_end"], rel=1e-3)
    assert card["split_n"] > 0
    assert sum(card["split"].values()) == pytest.approx(sum(v["pnl_usd"] for v in card["verdicts"].values()))
