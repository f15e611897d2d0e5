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


@pytest.mark.parametrize(
    ("line", "named", "form"),
    [
        ('models = "claude"', "desk.models in", "[{ model = 'NAME' }]"),
        ('models = ["claude"]', "desk.models.0 in", "a table"),
        ('watchlist = "SPY"', "desk.watchlist in", "a list"),
        ("watchlist = []", "desk.watchlist in", "The list should have at least 1"),
    ],
)
def test_a_value_in_the_wrong_form_is_shown_the_right_one(trdrbot, home, line, named, form):
    home.mkdir()
    (home / "settings.toml").write_text(f"[desk]\n{line}")
    refusal = trdrbot.refusal("backtest")
    assert named in refusal and form in refusal
