import asyncio
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.backtests.recordings import recording
from tests.backtests.running import run
from tests.command_line import spawn
from tests.rig import rig
from trdrbot import places
from trdrbot.cli import COMMANDS
from trdrbot.engine.events.positions import HoldingChanged
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.sessions import HOUR_S
from trdrbot.hosting import mailbox
from trdrbot.store.journal import connected


def test_decisions_and_why_agree_on_every_decision(journal, trdrbot):
    listed = trdrbot.json("decisions", "--journal", journal)["decisions"]
    assert [each["id"] for each in listed] == list(range(1, len(listed) + 1))
    assert {"traded", "declined"} <= {each["outcome"] for each in listed}
    for each in listed:
        told = trdrbot.json("why", each["id"], "--journal", journal)
        assert (told["outcome"], told["reason"]) == (each["outcome"], each["reason"])
        assert "rule-based" in told["decided_by"] or told["outcome"] == "refused"
        stopped = [gate["gate"] for gate in told["gates"] if not gate["passed"]]
        assert bool(stopped) == (told["outcome"] == "refused")
        if later := told["later_spot"]:
            assert later["at"] > told["at"] and later["price"] == pytest.approx(
                told["thesis"]["spot"], rel=0.3
            )


def test_why_tells_a_trade_from_its_thesis_to_its_verdict(journal, trdrbot):
    first = trdrbot.json("decisions", "--outcome", "traded", "--journal", journal)["decisions"][0]
    assert trdrbot("why", first["id"], "--brief", "--gates", "--journal", journal) == 0
    for part in ("TRADED", "Wrong if", "position cap", "P(profit)", "filled at", "verdict", "Brief"):
        assert part in trdrbot.out
    assert "…" not in trdrbot.out


def test_the_last_few_decisions_can_be_listed(journal, trdrbot):
    everything = trdrbot.json("decisions", "--journal", journal)["decisions"]
    assert trdrbot.json("decisions", "--last", 3, "--journal", journal)["decisions"] == everything[-3:]


def test_positions_add_up_to_the_risk_shown(journal, trdrbot):
    book = trdrbot.json("positions", "--journal", journal)
    assert book["positions"]
    assert book["risk_usd"] == pytest.approx(sum(each["risk_usd"] for each in book["positions"]), abs=0.05)
    assert trdrbot("positions", "--journal", journal) == 0
    assert all(each["underlying"] in trdrbot.out for each in book["positions"])


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["why", 9999], "#9999"),
        (["why", 10**30], "no decision"),
        (["why", "seven"], "ID"),
        (["decisions", "--outcome", "won"], "won"),
        (["decisions", "--colour"], "--colour"),
    ],
)
def test_a_slip_gets_one_line_that_names_it(journal, trdrbot, arguments, named):
    assert named in trdrbot.refusal(*arguments, "--journal", journal)


def test_a_missing_journal_or_command_is_named(trdrbot):
    assert "no journal" in trdrbot.refusal("health")
    assert "helth" in trdrbot.refusal("helth")


def test_help_lists_every_command_and_each_has_its_own(trdrbot):
    assert trdrbot("--help") == 0
    listed = trdrbot.out
    assert "..." not in listed
    for name in COMMANDS:
        assert f"\n  {name} " in listed
        assert trdrbot(name, "--help") == 0
        assert "<" not in trdrbot.out and max(map(len, trdrbot.out.splitlines())) <= 80


@pytest.mark.parametrize("command", [["--help"], ["health"], ["positions"], ["why", "1"], ["decisions"]])
def test_quick_commands_load_nothing_slow(journal, command):
    arguments = command + ["--journal", str(journal)] * (command != ["--help"])
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "trdrbot", *arguments], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "typer" in loaded
    assert not loaded & {"numpy", "scipy", "textual", "anthropic", "mcp", "duckdb"}


def test_ctrl_c_is_quiet_from_the_first_import():
    interrupted = (
        "import sys; from importlib import import_module\n"
        "def ctrl_c(event, details):\n"
        "    if event == 'import' and details[0] not in ('trdrbot', 'trdrbot.cli'): raise KeyboardInterrupt\n"
        "sys.addaudithook(ctrl_c); from trdrbot.cli import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", interrupted, "health"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")


@pytest.mark.parametrize("option", [["--edge", 0], ["--broker", "practice"], ["--day-first"]], ids=str)
def test_an_option_before_its_command_is_never_ignored(trdrbot, option):
    assert "after the command" in trdrbot.refusal(*option, "backtest")


def test_a_vendor_option_is_not_ignored_on_a_brokers_chain(trdrbot):
    assert "need a file" in trdrbot.refusal("simulate", "BRDX", "--above", 490, "--prob", 0.6, "--spot", 500)


def test_a_locale_without_unicode_costs_only_the_signs_and_never_a_files_bytes(journal, trdrbot, tmp_path):
    def printed(*command):
        process = spawn(*command, "--journal", journal, env={"PYTHONIOENCODING": "ascii"}, text=False)
        out, err = process.communicate()
        assert (process.returncode, err) == (0, b"")
        return out

    assert b" ? " in printed("decisions")
    trdrbot.json("report", "-o", tmp_path / "report.html", "--journal", journal)
    page = printed("report", "-o", "-")
    assert page == (tmp_path / "report.html").read_bytes() and "−".encode() in page


def test_help_is_a_word_too(trdrbot):
    assert trdrbot("help") == 0 and "Run and steer" in trdrbot.out
    assert trdrbot("help", "why") == 0 and "--gates" in trdrbot.out


def test_a_planted_edge_is_refused_on_recorded_chains(trdrbot, tmp_path):
    assert "--edge" in trdrbot.refusal("run", "--data", tmp_path, "--edge", 0)


def test_one_session_has_no_buy_and_hold_return(trdrbot):
    trdrbot.json("backtest", "--days", 1)
    assert trdrbot.json("scorecard")["returns"]["buy_and_hold"] is None


def test_the_option_that_an_ambiguous_log_asks_for_settles_it(trdrbot, tmp_path):
    log = tmp_path / "log.csv"
    log.write_text(
        "forecaster,underlying,made,resolves,probability,market_probability,held,pnl\n"
        "trend,SPY,01/02/2027,05/02/2027,0.6,0.5,1,\n"
    )
    assert "--day-first" in trdrbot.refusal("scorecard", "--forecasts", log)
    assert trdrbot.json("scorecard", "--forecasts", log, "--day-first")["forecasters"][0]["resolved"] == 1


def test_the_scorecard_and_the_backtest_agree_on_the_gain_with_one_snapshot_a_day(trdrbot, tmp_path):
    result = run(recording(9).write(tmp_path / "days"))
    assert result.opened
    card = trdrbot.json("scorecard", "--journal", result.journal)
    assert card["returns"]["trading"] == pytest.approx(result.gain, abs=1e-6)


def test_the_version_is_the_changelogs_latest(trdrbot):
    assert trdrbot("--version") == 0
    changelog = Path(__file__).parents[2].joinpath("CHANGELOG.md").read_text()
    assert trdrbot.out == f"trdrbot {re.findall(r'## ([0-9.]+)', changelog)[0]}\n"


def test_why_lists_the_gates_that_passed_only_when_asked(journal, trdrbot):
    assert trdrbot("why", 1, "--journal", journal) == 0
    assert "position cap" not in trdrbot.out and "--gates" in trdrbot.out and " best\n" in trdrbot.out


def test_a_journal_and_a_broker_together_are_refused(journal, trdrbot):
    assert "not both" in trdrbot.refusal("positions", "--journal", journal, "--broker", "paper")


async def test_a_journal_that_cannot_be_opened_is_named_before_any_thread_starts(tmp_path, monkeypatch):
    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("it would outlive the command"))
    with pytest.raises(BadInput, match=f"cannot open the journal {tmp_path}"):
        async with connected(tmp_path / "gone.db", "ro"):
            pass
    monkeypatch.undo()


@pytest.mark.parametrize(
    "command",
    [
        ["propose", "BRDX above 490 by next friday 62% wrong below 480 because so"],
        ["sources", "muse", "--run"],
    ],
    ids=lambda command: command[0],
)
def test_what_can_trade_never_guesses_between_two_running_engines(trdrbot, monkeypatch, command):
    for desk in ("practice", "live"):
        places.journal_of(desk).parent.mkdir(parents=True)
        places.journal_of(desk).touch()
    monkeypatch.setattr(mailbox, "running", lambda _: True)
    assert "running on live and practice" in trdrbot.refusal(*command)


def test_a_leg_that_left_at_no_known_price_makes_the_pnl_unknown(trdrbot, tmp_path):
    async def lose_a_leg():
        async with rig(tmp_path) as desk:
            while not (spreads := [p for p in desk.book.positions.values() if len(p.holdings) > 1]):
                await desk.run(HOUR_S)
            symbol, held = min(spreads[0].holdings.items())
            desk.ledger.record(HoldingChanged(spreads[0].id, symbol, -held, None, "vanished"))
            await desk.ledger.commit()
            return spreads[0].id

    broken = asyncio.run(lose_a_leg())
    listed = trdrbot.json("positions", "--journal", tmp_path)["positions"]
    assert [each["id"] for each in listed if each["pnl_usd"] is None] == [broken]
    assert trdrbot("positions", "--journal", tmp_path) == 0
    assert "unknown" in trdrbot.out
