"""Paper on a real pseudo-terminal, through the real MCP server, while consoles come and go."""

import os
import signal
import sys

import pytest

from tests.hosting.processes import alive, events_of, hosts_of, trdrbot, until
from trdrbot import places
from trdrbot.engine.commands import Close, Pause, Stop
from trdrbot.engine.events.orders import OrderFilled
from trdrbot.hosting import standby
from trdrbot.hosting.turns import WANT
from trdrbot.wiring.lock import held, locked


def hosted_by(paper, pid):
    until(lambda: hosts_of(paper.journal)[-1:] == [pid], f"process {pid} hosting")


def paper_console(paper, start):
    console = start.console("--broker", "paper")
    console.shows("RUNNING")
    hosted_by(paper, console.pid)
    return console, standby.on_duty(paper.journal)


def test_a_position_is_guarded_through_a_kill_a_takeover_a_stall_and_a_hang_up(paper, start):
    face = paper.face
    face.fail("place", "hang")
    first, second = paper_console(paper, start)
    paper.fill_entry()
    first.process.kill()
    hosted_by(paper, second)
    face.released.set()
    paper.step_until(lambda: paper.book.positions and not paper.book.intents, "the entry's fill")
    [position] = paper.book.positions.values()
    [lots] = [int(order["qty"]) for order in face.asked("place")]
    assert position.lots == lots
    assert paper.at_broker == {leg.symbol: leg.ratio * lots for leg in position.legs}

    # The next console asks for the engine while the exit order's reply is still on its way.
    face.released.clear()
    face.fail("place", "hang")
    placed = len(face.asked("place"))
    assert paper.send(Close(position.id)).ok
    until(lambda: len(face.asked("place")) > placed, "the exit order")
    # Held still, or the order's deadline could pass while a slow machine starts the console.
    os.kill(second, signal.SIGSTOP)
    third = start.console("--broker", "paper")
    until(lambda: held(paper.journal, WANT), "a takeover in mid-order")
    os.kill(second, signal.SIGCONT)
    face.released.set()
    hosted_by(paper, third.pid)
    until(lambda: not alive(second), "the old owner's exit")

    third.shows("RUNNING")
    third.stall()
    paper.step_until(lambda: not paper.book.positions, "the exit's fill")
    assert paper.at_broker == {}
    assert len(events_of(paper.journal, OrderFilled)) == 2
    sent = [order["client_order_id"] for order in face.asked("place")]
    assert len(sent) == len(set(sent))
    assert hosts_of(paper.journal)[-1] == third.pid

    # Settings left half edited do not stop the standby.
    places.settings_file().write_text("[limits")
    fourth = standby.on_duty(paper.journal)
    third.hang_up()
    assert third.status() == 128 + signal.SIGHUP
    hosted_by(paper, fourth)
    paper.tick()

    fifth = standby.on_duty(paper.journal)
    assert trdrbot("stop").returncode == 0
    until(lambda: not alive(fourth) and not alive(fifth), "the end of both")
    assert not paper.book.running
    assert hosts_of(paper.journal) == [first.pid, second, third.pid, fourth]


@pytest.mark.slow
def test_quitting_detaches_and_a_takeover_that_is_abandoned_or_fails_falls_back(paper, start, monkeypatch):
    console, second = paper_console(paper, start)
    console.shows("RUNNING")
    assert paper.send(Pause()).ok
    console.type("q")
    console.shows("still running")
    assert console.status() == 0
    hosted_by(paper, second)

    third = standby.on_duty(paper.journal)
    with locked(paper.journal, WANT):
        until(lambda: not alive(second), "the owner's yielding")
    hosted_by(paper, third)
    assert paper.book.paused

    # Keys to another account are found out before the standby is relieved.
    fourth = standby.on_duty(paper.journal)
    answer = paper.face.routes.account
    other = iter(["another-account"])
    stranger = start.console("--broker", "paper")
    monkeypatch.setattr(
        paper.face.routes,
        "account",
        lambda asked: (true := answer(asked)) | ({} if alive(third) else {"id": next(other, true["id"])}),
    )
    stranger.shows("belongs to another account")
    assert stranger.status() == 2
    hosted_by(paper, fourth)
    paper.tick()


@pytest.mark.slow
def test_a_crash_of_the_screen_and_the_death_of_a_standby_leave_the_engine_guarded(paper, start):
    crashing = (
        "import signal, trdrbot.app as app, trdrbot.cli as cli;"
        "signal.signal(signal.SIGUSR1, lambda *_: setattr(app.Link, 'poll', None)); cli.main()"
    )
    console = start.console("--broker", "paper", program=[sys.executable, "-c", crashing])
    hosted_by(paper, console.pid)
    os.kill(killed := standby.on_duty(paper.journal), signal.SIGKILL)
    second = until(lambda: (pid := standby.on_duty(paper.journal)) != killed and pid, "a new standby")
    console.process.send_signal(signal.SIGUSR1)
    console.shows("crashed")
    assert console.status() == 1
    hosted_by(paper, second)
    paper.tick()


@pytest.mark.slow
def test_a_service_waits_out_a_console_and_ends_only_on_a_stop(paper, start):
    service = start.service("--broker", "paper")
    hosted_by(paper, service.pid)
    twin = trdrbot("run", "--broker", "paper")
    assert twin.returncode == 2
    assert "already running" in twin.stderr

    console, _ = paper_console(paper, start)
    assert service.poll() is None
    console.process.kill()
    hosted_by(paper, service.pid)
    paper.tick()

    console, last = paper_console(paper, start)
    assert paper.send(Stop()).ok
    assert (console.status(), service.wait(60)) == (0, 0)
    until(lambda: not alive(last), "the standby's end")
    assert len(hosts_of(paper.journal)) == 4
