from datetime import date

import pytest

from trdrbot.settings import load_settings


@pytest.mark.parametrize(
    ("variable", "text", "value"),
    [
        ("DESK__WATCHLIST", '["SPY", "QQQ"]', ("SPY", "QQQ")),
        ("DESK__MODELS", "rules", "rules"),
        ("DESK__EARNINGS", '{"NVDA": "2027-02-24"}', {"NVDA": date(2027, 2, 24)}),
        ("FEEDS__KALSHI_SERIES", '["KXCPI"]', ("KXCPI",)),
        ("FEEDS__KALSHI", "false", False),
        ("LIMITS__DAILY_LOSS_PCT", "1", 1.0),
    ],
)
def test_a_variable_sets_one_value_and_keeps_the_rest_of_the_file(home, monkeypatch, variable, text, value):
    home.mkdir()
    (home / "settings.toml").write_text('[desk]\nwatchlist = ["IWM"]\ndaily_budget_usd = 2')
    monkeypatch.setenv(f"TRDRBOT_{variable}", text)
    section, name = variable.lower().split("__")
    settings = load_settings()
    assert getattr(getattr(settings, section), name) == value
    assert settings.desk.daily_budget_usd == 2


def test_a_broken_list_in_a_variable_is_named(trdrbot, monkeypatch):
    monkeypatch.setenv("TRDRBOT_DESK__WATCHLIST", "[SPY")
    assert "desk.watchlist" in trdrbot.refusal("backtest")
