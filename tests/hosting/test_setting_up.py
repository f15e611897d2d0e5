"""`init`, `doctor`, and settings that are wrong."""

import dataclasses
import json
import re
import socket
import tomllib

import pytest

from tests.models.loopback import Loopback
from tests.models.stand_in import error
from trdrbot import places
from trdrbot.engine.terms.tiers import TIERS
from trdrbot.hosting.checkup import account_size
from trdrbot.settings import Keys, Settings, keys_file, load_keys, load_settings


def write_settings(text):
    places.settings_file().parent.mkdir(exist_ok=True)
    places.settings_file().write_text(text)


def test_init_shows_the_true_defaults_and_names_every_setting(call):
    assert json.loads(call("init", "--json").out)["ok"]
    assert (load_settings(), load_keys()) == (Settings(), Keys())
    template = places.settings_file().read_text()
    write_settings(defaults := re.sub(r"(?m)^# (\w+ = )", r"\1", template))
    assert load_settings() == Settings()

    write_settings(everything := re.sub(r"(?m)^##.*For example: ", "", defaults))
    for section, value in load_settings():
        names = (
            [x.name for x in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else dict(value)
        )
        # Addresses that only stand-ins need.
        wanted = {name for name in names if section == "alerts" or not name.endswith("url")}
        assert tomllib.loads(everything)[section].keys() == wanted


def test_init_keeps_keys_private_and_never_overwrites(call):
    call("init")
    assert keys_file().stat().st_mode & 0o777 == 0o600
    keys_file().write_text("ALPACA_API_KEY=mine\n")
    write_settings("[limits]\nfee_usd = 1\n")
    assert call("init").out.count("kept") == 2
    assert (load_settings().limits.fee_usd, load_keys().alpaca_api_key.get_secret_value()) == (1, "mine")


@pytest.mark.parametrize(
    ("settings", "arguments", "named"),
    [
        ("", [], "needs a terminal"),
        ("", ["--broker", "paper"], "ALPACA_API_KEY"),
        ("", ["run", "--broker", "live"], "allow_live"),
        ("[alpaca]\nallow_live = true", ["run", "--broker", "live"], "ALPACA_LIVE_API_KEY"),
        ("", ["--data", "missing.csv"], "missing.csv"),
        ("", ["run", "--broker", "paper", "--seed", "2"], "--seed"),
        ("", ["run", "--speed", "nan"], "--speed"),
        ("", ["run", "--spot", "5"], "--data"),
        ("", ["--broker", "paper", "stop"], "after the command"),
        ("", ["flatten"], "--yes"),
        ("", ["force"], "no engine is running"),
        ("[limits]\ndaily_los_pct = 1", ["run"], "daily_los_pct"),
        ("[limits]\ndaily_loss_pct = true", ["run"], "daily_loss_pct"),
        ("[limit]", ["doctor"], "limit is not a section"),
        ("[limits", ["init"], "settings.toml"),
        ('broker = "live"', ["run"], "broker is not a section"),
        ('[alerts]\nheartbeat_url = "example.com/token"', ["run"], "heartbeat_url"),
    ],
)
def test_bad_input_is_one_line(call, settings, arguments, named):
    write_settings(settings)
    called = call(*arguments)
    assert called.status == 2
    assert named in called.err
    assert called.err.count("\n") == 1


def test_doctor_passes_on_practice_without_keys_or_network(call, monkeypatch):
    tried = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: tried.append(address))
    monkeypatch.setattr(socket.socket, "connect", lambda *address: tried.append(address))
    called = call("doctor", "--json")
    assert (called.status, json.loads(called.out)["ok"], tried) == (0, True, [])


def test_doctor_finds_a_damaged_journal_open_keys_and_a_bad_alert_url(call):
    call("init")
    keys_file().chmod(0o644)
    write_settings('[alerts]\nurls = ["nonesuch://hush"]')
    places.journal_of("practice").parent.mkdir()
    places.journal_of("practice").write_bytes(b"not a database" * 100)
    called = call("doctor", "--json")
    assert called.status == 1
    assert {name for name, check in called.checks.items() if not check["ok"]} == {
        "journal",
        "keys file",
        "alerts",
    }
    assert "hush" not in called.out + called.err


def test_doctor_sends_a_test_alert_only_when_asked(call):
    with Loopback(lambda _: {}) as phone:
        write_settings(f'[alerts]\nurls = ["{phone.url.replace("http", "json")}"]')
        assert (call("doctor").status, len(phone.requests)) == (0, 0)
        assert (call("doctor", "--send-alert").status, len(phone.requests)) == (0, 1)


def test_doctor_probes_the_broker_and_the_model_and_sizes_the_account(call, paper):
    paper.face.transfer(-95_000)
    paper.api.script = [error(401)]
    called = call("doctor", "--json")
    assert called.status == 1
    assert called.checks["Alpaca account"]["ok"]
    assert "too small" in called.checks["account size"]["detail"]
    assert not called.checks[load_settings().desk.models[0].model]["ok"]
    assert not paper.face.asked("place")


def test_the_smallest_account_depends_on_the_tier():
    sizes = [(9_999, "explore"), (10_000, "explore"), (5_000, "establish")]
    assert [account_size(equity, TIERS[tier])[1] for equity, tier in sizes] == [False, True, True]
