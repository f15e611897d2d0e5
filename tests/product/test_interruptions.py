"""Ctrl-C, a closed pipe and a damaged journal, in processes started as a user starts them."""

import json
import os
import signal
import subprocess
from contextlib import suppress

import duckdb
import psutil
import pytest

from tests.command_line import spawn
from tests.hosting.processes import Terminal, until
from trdrbot import places


def as_a_job(*arguments, **options):
    def hear_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    return spawn(*arguments, start_new_session=True, preexec_fn=hear_ctrl_c, **options)


def ctrl_c(process):
    os.killpg(process.pid, signal.SIGINT)
    try:
        return process.wait(60), process.stderr.read()
    finally:
        process.kill()


@pytest.mark.parametrize("command", [["study", "--workers", 2], ["sweep", "--jobs", 2]], ids=lambda c: c[0])
def test_ctrl_c_is_quiet_while_workers_are_starting(command):
    process = as_a_job(*command)

    def importing():
        with suppress(psutil.NoSuchProcess):
            workers = psutil.Process(process.pid).children()
            return any("msgspec" in region.path for each in workers for region in each.memory_maps())

    until(importing if psutil.LINUX else lambda: psutil.Process(process.pid).children(), "a worker")
    assert ctrl_c(process) == (130, "")


def test_ctrl_c_ends_the_mcp_server_while_its_input_is_open(journal):
    process = as_a_job("mcp", "--journal", journal, stdin=subprocess.PIPE)
    print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}), file=process.stdin, flush=True)
    assert json.loads(process.stdout.readline())["id"] == 1
    assert ctrl_c(process) == (130, "")


def test_ctrl_c_inside_a_query_is_quiet(trdrbot, monkeypatch, tmp_path):
    connect = duckdb.connect

    def interrupted(*_, **__):
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        connect(config={"threads": 1}).execute("SELECT sum(i) FROM range(5_000_000_000) t(i)")

    chain = tmp_path / "chain.csv"
    chain.write_text(
        "time,underlying,spot,expiry,right,strike,bid,ask\n2027-01-14,XYZ,9,2027-02-19,C,9,1,2\n"
    )
    monkeypatch.setattr(duckdb, "connect", interrupted)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        assert (trdrbot("import", chain), trdrbot.err) == (130, "")
    finally:
        signal.signal(signal.SIGALRM, before)


@pytest.mark.parametrize(
    "command", [["decisions"], ["--version"], ["positions", "--json"], ["export", "events", "-o", "-"]]
)
def test_a_closed_pipe_is_quiet(journal, command):
    reading, writing = os.pipe()
    os.close(reading)
    named = ["--journal", journal] * (command != ["--version"])
    process = spawn(*command, *named, stdout=writing, env={"PYTHONUNBUFFERED": ""})
    os.close(writing)
    assert (process.communicate()[1], process.returncode) == ("", 1)


def test_the_console_and_run_name_a_truncated_journal_and_leave_it_alone(journal, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    desk = places.journal_of("practice")
    desk.parent.mkdir(parents=True)
    desk.write_bytes(half := journal.read_bytes()[: journal.stat().st_size // 2])
    service = spawn("run")
    [line] = service.communicate()[1].splitlines()
    assert service.returncode == 2 and str(desk) in line and "restore a backup" in line
    console = Terminal()
    console.shows(line)
    assert console.status() == 2 and "Traceback" not in console.text
    console.hang_up()
    assert desk.read_bytes() == half
