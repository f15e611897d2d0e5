import multiprocessing
import os
import pickle
import signal
import socket
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace
from pydantic import SecretStr

from tests.backtests.running import run
from tests.command_line import spawn
from trdrbot.engine.desk.models.endpoint import Endpoint
from trdrbot.engine.desk.settings import DeskSettings, SeatSettings
from trdrbot.engine.terms.limits import Limits
from trdrbot.settings import AlertSettings, Settings
from trdrbot.wiring import executors
from trdrbot.wiring import sweep as sweeping
from trdrbot.wiring.plan import Recipe
from trdrbot.wiring.sweep import FIGURES, Run, cell_of
from trdrbot.wiring.trials import run_trial, trials_of


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def in_threads(monkeypatch):
    monkeypatch.setattr(executors, "local_processes", lambda _: ThreadPoolExecutor(1))


def test_every_mix_runs_every_seed_in_local_processes_and_leaves_nothing(trdrbot, scratch, home):
    mixes = ("--edge", 0, "--edge", 1, "--set", "limits.fee_usd=0,2")
    swept = trdrbot.json("sweep", "--seeds", 2, "--days", 1, "--jobs", 2, *mixes)
    assert (swept["trials"], swept["failures"]) == (8, 0)
    assert [tuple(cell["varied"].values()) for cell in swept["cells"]] == [
        (edge, fee) for edge in "01" for fee in "02"
    ]
    assert not list(scratch.iterdir()) and not home.exists() and not multiprocessing.active_children()

    free, dear = swept["cells"][2:]
    assert free["spreads"]["gain"] != dear["spreads"]["gain"]
    alone = run(Recipe(seed=2, edge=1.0, days=1), Settings(limits=Limits(fee_usd=2)))
    assert dear["runs"][1]["figures"] == {name: getattr(alone, name) for name in FIGURES}


def test_a_real_dask_cluster_gives_the_same_answers(trdrbot, month, in_threads, scratch):
    distributed = pytest.importorskip("distributed")
    command = ("sweep", *month.data, "--bars", *month.bars, "--seeds", 2, "--days", 3)
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    loopback["scheduler_kwargs"]["dashboard_address"] = "127.0.0.1:0"
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **loopback) as cluster:
        remote = trdrbot.json(*command, "--dask", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks == 2
    assert remote == trdrbot.json(*command)
    assert remote["cells"][0]["spreads"]["opened"]["min"] > 0
    assert not list(scratch.rglob("journal.db*"))


def test_dask_that_is_missing_or_silent_is_one_clear_line(trdrbot, monkeypatch):
    monkeypatch.setattr(executors, "DASK_WAIT_S", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert "cannot use the Dask cluster" in trdrbot.refusal("sweep", "--dask", address)
        monkeypatch.setattr("distributed.Client", lambda *_, **__: pytest.fail("it would print a traceback"))
        assert "unknown address scheme" in trdrbot.refusal("sweep", "--dask", address.replace("tcp", "http"))
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "'.[dask]'" in trdrbot.refusal("sweep", "--dask", address)


def test_a_trial_carries_no_key_and_seats_the_rules(monkeypatch):
    secret = SecretStr("hush-hush")
    models = (Endpoint(key=secret),)
    desk = DeskSettings(
        models=models, seats=SeatSettings(trader=models), models_in_simulation=True, blocklist=("X",)
    )
    [trial] = trials_of([Recipe(days=1)], 1, Settings(desk=desk, alerts=AlertSettings(urls=(secret,))), ())
    assert b"hush" in pickle.dumps(desk) and b"hush" not in pickle.dumps(trial)
    assert (trial.desk.models, trial.desk.blocklist) == ("rules", ("X",))

    monkeypatch.setenv("TRDRBOT_LIMITS__DAILY_LOSS_PCT", "the worker's own, and never read")
    assert run_trial(trial).decisions > 0


def test_failures_are_counted_and_shown_beside_the_rest(trdrbot, in_threads, finished, monkeypatch):
    def second_seed_fails(trial):
        if trial.recipe.seed == 2:
            raise MemoryError("none left")
        return replace(finished, gain=trial.recipe.seed / 100 - 0.02)

    monkeypatch.setattr(sweeping, "run_trial", second_seed_fails)
    assert trdrbot("sweep", "--seeds", 3) == 1
    text = " ".join(trdrbot.out.split())
    assert "3 trials, 1 failed" in text and "MemoryError: none left" in text
    assert "Return -1.00% -0.50% +0.00% +0.50% +1.00%" in text and "Of 2: 50% lost money" in text


def test_a_rung_is_reached_by_every_run_that_peaked_there_or_higher():
    figures = dict.fromkeys(FIGURES, 1.0) | {"buy_and_hold": None}
    runs = [Run(1, figures, peak) for peak in ("explore", "establish", "mature", "establish")]
    cell = cell_of({}, [*runs, Run(5, error="lost")])
    assert {tier: (share.value, share.n) for tier, share in cell.reached.items()} == {
        "explore": (1, 4),
        "establish": (0.75, 4),
        "scale": (0.25, 4),
        "mature": (0.25, 4),
    }
    assert (cell.trials, cell.failures, cell.spreads["buy_and_hold"]) == (5, 1, None)
    assert cell_of({}, [Run(1, error="lost")]).reached["scale"].value is None


@pytest.mark.parametrize("killed", [False, True])
def test_a_stopped_sweep_leaves_no_worker_and_no_journal(scratch, killed):
    child = spawn("sweep", "--days", 500, "--jobs", 1, start_new_session=True)
    while not list(scratch.glob("*/*/journal.db")):
        assert child.poll() is None
        time.sleep(0.05)
    if killed:
        child.kill()
    else:
        os.killpg(child.pid, signal.SIGINT)
    # The workers share these pipes, so this returns only once they have all gone.
    _, err = child.communicate(timeout=30)
    assert killed or (child.returncode, err.strip()) == (130, "")
    assert not list(scratch.rglob("journal.db"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--seeds", 5001, "--edge", 0, "--edge", 1), "the limit is 10,000"),
        (("--seeds", 10**12), "the limit is 10,000"),
        (("--set", "limits.daily_loss_pct=1,99"), "daily_loss_pct"),
        (("--set", "limits.daily_loss_pct=nan"), "daily_loss_pct"),
        (("--set", "limits.daily_loss_pct"), "give its values"),
        (("--set", "alpaca.url=x"), "a sweep can vary"),
        (("--jobs", 2, "--dask", "x"), "--jobs"),
        (("notes.csv",), "notes.csv"),
    ],
)
def test_bad_sweeps_are_refused(trdrbot, in_threads, tmp_path, arguments, cause):
    (tmp_path / "notes.csv").write_text("not,a\nchain,file\n")
    assert cause in trdrbot.refusal("sweep", *arguments)
