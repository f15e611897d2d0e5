import json
import os
import pty
import signal
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.backtests.running import ask, outcome, raw_events, run
from tests.command_line import spawn
from tests.models.stand_in import StandIn
from trdrbot.engine.desk.models import endpoint
from trdrbot.engine.desk.settings import DeskSettings, SeatSettings
from trdrbot.engine.ledger import Ledger
from trdrbot.reports.conditions import caveats
from trdrbot.settings import Settings
from trdrbot.store.verify import verify
from trdrbot.wiring.plan import Recipe


class Stop(Exception):
    pass


def stop_before(session):
    def on_session(day, done, total):
        if done == session:
            raise Stop

    return on_session


def test_the_same_run_twice_and_in_any_time_zone(trdrbot):
    here = trdrbot.json("backtest", "--days", 2)
    journal = raw_events(here["journal"])
    assert here["opened"] > 0

    out, err = spawn("backtest", "--days", 2, "--json", env={"TZ": "Pacific/Kiritimati"}).communicate()
    there = json.loads(out)
    assert (outcome(there), there["resumed"], err) == (outcome(here), False, "")
    assert raw_events(there["journal"]) == journal


def test_a_run_stopped_again_and_again_ends_like_an_unbroken_one(month, finished):
    for session in (1, 9, 19):
        with pytest.raises(Stop):
            run(month, on_session=stop_before(session))
    resumed = run(month)
    assert resumed.resumed
    assert outcome(resumed) == outcome(finished)
    assert raw_events(resumed.journal) == raw_events(finished.journal)


def test_ctrl_c_in_mid_session_says_how_to_resume_and_loses_nothing(trdrbot, monkeypatch):
    command = ("backtest", "--days", 3, "--seed", 2)
    unbroken = trdrbot.json(*command)
    journal, record = raw_events(unbroken["journal"]), Ledger.record

    def press_ctrl_c(ledger, event):
        record(ledger, event)
        if ledger.book.seq == 800:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Ledger, "record", press_ctrl_c)
    usual = signal.getsignal(signal.SIGINT)
    assert trdrbot(*command) == 130
    assert "same command resumes" in trdrbot.err
    assert signal.getsignal(signal.SIGINT) is usual

    resumed = trdrbot.json(*command)
    assert resumed["resumed"]
    assert outcome(resumed) == outcome(unbroken)
    assert raw_events(resumed["journal"]) == journal


def test_ctrl_c_while_loading_stops_at_once_and_quietly(month):
    script = (
        "import signal; from trdrbot import cli; from trdrbot.wiring import assembly\n"
        "assembly.market_of = lambda _: signal.raise_signal(signal.SIGINT); cli.main()"
    )
    ended = subprocess.run(
        [sys.executable, "-c", script, "backtest", *month.data], capture_output=True, text=True
    )
    assert (ended.returncode, ended.stderr) == (130, "trdrbot: interrupted. The same command resumes it.\n")


def test_progress_shows_on_a_terminal_and_a_killed_run_resumes(trdrbot):
    ours, theirs = pty.openpty()
    child = spawn("backtest", "--days", 8, stderr=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    seen = b""
    while not any(f"2027-01-{day:02}".encode() in seen for day in range(5, 14)):
        seen += os.read(ours, 4096)
    child.kill()
    child.communicate()
    os.close(ours)
    assert b"/8" in seen

    resumed = trdrbot.json("backtest", "--days", 8)
    assert resumed["resumed"] and resumed["sessions"] == 8
    assert ask(resumed["journal"], verify).ok


def with_a_model(api, model):
    seats = SeatSettings(research=(api.endpoint(model=model),))
    return Settings(desk=DeskSettings(models="rules", seats=seats, models_in_simulation=True))


def test_a_rerun_with_a_model_is_free_and_identical(month):
    recipe = replace(month, days=4)

    def never_the_same_twice(_):
        idea = {
            "underlying": "BRDX",
            "reason": "a hunch",
            "expiry": "2027-01-15",
            "claim": "above",
            "level": 490,
        }
        idea |= {"probability": 0.7 + len(api.requests) / 100, "wrong_below": 400}
        return {"regime": f"reply {len(api.requests)}", "desk_note": "none", "theses": [idea]}

    with StandIn(never_the_same_twice) as api:
        settings = with_a_model(api, "claude-sonnet-5-6")
        first = run(recipe, settings)
        calls, journal = len(api.requests), raw_events(first.journal)
        again = run(recipe, settings)
        assert len(api.requests) == calls > 1

    def without_spend(rows):
        spent = ("Consulted", "StandingNoted")
        return [row for row in rows if row[1] not in spent]

    assert any(kind == "ThesisRegistered" and b"a hunch" in body for _, kind, body in journal)
    assert without_spend(raw_events(again.journal)) == without_spend(journal)
    assert first.model_spend_usd > again.model_spend_usd == 0
    assert (again.equity_end, again.evidence, again.orders) == (
        first.equity_end,
        first.evidence,
        first.orders,
    )


@pytest.mark.parametrize(
    ("cutoff", "predates", "words"),
    [(date(2027, 6, 30), True, "predates"), (None, None, "is unknown"), (date(2026, 6, 30), False, None)],
)
def test_a_run_that_a_model_may_remember_is_marked(month, monkeypatch, cutoff, predates, words):
    if cutoff:
        monkeypatch.setitem(endpoint._CUTOFFS, "local", cutoff)
    with StandIn({"regime": "calm", "desk_note": "none", "theses": []}) as api:
        result = run(replace(month, days=1), with_a_model(api, "local"))
    assert result.predates_cutoff is predates
    said = dict(caveats(result)).get("Hindsight")
    assert words in said if words else said is None


def test_the_result_reads_well_and_cash_is_the_opening_equity(trdrbot):
    assert trdrbot("backtest", "--days", 1, "--cash", 250_000, "--edge", 0.25) == 0
    text = " ".join(trdrbot.out.split())
    for words in (
        "250,000 to",
        "planted edge of 0.25",
        "position-ticks",
        "1 minute between looks",
        "unresolved",
    ):
        assert words in text
    assert Path(text.rpartition(" ")[2]).is_file()
    assert not trdrbot.err


def test_the_console_and_a_backtest_play_the_same_market(trdrbot, month, monkeypatch):
    from trdrbot.commands import backtest, console

    seen = []

    def note(recipe):
        seen.append(recipe)
        raise Stop

    monkeypatch.setattr(console, "open_desk", lambda plan, **_: note(plan.recipe))
    monkeypatch.setattr(backtest, "_run", note)
    options = ("--bars", *month.bars, "--underlying", "BRDX", "--seed", 3)
    for command in (("--data", *month.data), ("backtest", *month.data), ("backtest", "--data", *month.data)):
        with pytest.raises(Stop):
            trdrbot(*command, *options)
    assert seen[0] == seen[1] == seen[2] != Recipe()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("nowhere.csv",), "no such file"),
        (("--cash", "nan"), "--cash"),
        (("--cash", 0), "--cash"),
        (("--edge", "nan"), "--edge"),
        (("--days", 0), "--days"),
        ((".", "--edge", 0.1), "--edge"),
        (("--bars", "."), "--data"),
    ],
)
def test_bad_input_is_refused_and_leaves_no_journal(trdrbot, home, arguments, cause):
    assert cause in trdrbot.refusal("backtest", *arguments)
    assert not list(home.rglob("*.db"))
