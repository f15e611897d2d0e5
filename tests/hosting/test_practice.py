"""The practice desk: on its thread, on a pseudo-terminal, and steered from another process."""

import asyncio
import json
import signal
import sys
from pathlib import Path

import msgspec
import psutil
import pytest

from tests.hosting.processes import book_of, events_of, hosts_of, trdrbot, until
from trdrbot import places
from trdrbot.engine.book.state import Book
from trdrbot.engine.broker.practice.generated import GeneratedMarket
from trdrbot.engine.clock import SimulatedClock
from trdrbot.engine.commands import Halt, Pause, SetSpeed, Stop
from trdrbot.engine.events.deciding import Decided
from trdrbot.engine.events.orders import OrderFilled
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.sessions import next_session
from trdrbot.hosting import pace, standby, steering, turns
from trdrbot.hosting.headless import run_service
from trdrbot.hosting.mailbox import Mailbox
from trdrbot.hosting.setup import Setup
from trdrbot.hosting.thread import EngineThread
from trdrbot.settings import Keys, Settings
from trdrbot.wiring.backtest import backtest
from trdrbot.wiring.lock import held, locked
from trdrbot.wiring.plan import Plan, Recipe, usual_path


@pytest.fixture
def engines(monkeypatch):
    monkeypatch.setattr(pace, "GENERATED_SESSIONS", 1)
    started = []

    def begin(recipe=Recipe(), speed=1.0):  # noqa: B008
        started.append(
            engine := EngineThread(Plan("practice", usual_path("practice", recipe), recipe, speed))
        )
        engine.start()
        until(lambda: engine.latest.speed or engine.latest.ended)
        return engine

    yield begin
    for engine in started:
        engine.leave()


def shown(engine):
    return msgspec.json.decode(engine.latest.book, type=Book)


def test_recorded_data_gives_a_backtests_decisions_and_stays_open_at_its_end(engines, recording):
    recipe = Recipe(data=(str(recording),))
    engine = engines(recipe, speed=100_000)
    until(lambda: engine.latest.status == "the recorded data has ended")
    assert not engine.latest.ended
    assert engine.send(Pause()).result().ok
    other = Path(asyncio.run(backtest(recipe, Settings())).journal)
    assert len(events_of(other, OrderFilled)) >= 2
    assert events_of(engine.plan.journal, Decided, OrderFilled) == events_of(other, Decided, OrderFilled)


def test_the_end_of_a_history_reaches_the_journal_without_waiting_for_the_next_step(engines, recording):
    engine = engines(Recipe(data=(str(recording),)), speed=1)
    until(lambda: book_of(engine.plan.journal).seq >= shown(engine).seq, "the last batch's writing")


def test_a_history_counts_its_sessions_and_then_slows_the_clock():
    market = GeneratedMarket(1)
    clock = SimulatedClock(market.starts)
    keeper = pace.Pace(Plan("practice", "", Recipe(), 60), clock, market, market.starts)
    for number in range(1, 26):
        assert (keeper.keep(), clock.flat_out) == (f"trading a history: session {number} of 25", True)
        clock.at = next_session(clock.at + 1).closes
    assert (keeper.keep(), clock.speed) == ("", 60)


def test_a_second_engine_takes_over_and_the_switches_carry(engines):
    first = engines()
    assert shown(first).ticks >= 390
    assert first.send(SetSpeed(2)).result().ok
    assert first.send(Halt()).result().ok
    until(lambda: first.latest.speed == 2 and shown(first).halted)

    second = engines()
    assert (first.ending, first.latest.ended) == ("yielded", True)
    assert not first.send(Pause()).result().ok
    assert shown(second).halted
    assert second.send(Stop()).result().ok
    second.join()
    assert not held(second.plan.journal)
    assert standby.on_duty(second.plan.journal) is None


def test_a_newcomer_loads_its_libraries_before_it_asks_for_the_engine(monkeypatch):
    monkeypatch.setitem(sys.modules, "trdrbot.engine.broker.alpaca.broker", None)
    monkeypatch.setattr(turns, "YIELD_S", 0)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    plan, setup = Plan("paper", places.journal_of("paper")), Setup(Settings(), Keys())
    with locked(plan.journal):
        engine = EngineThread(plan, setup)
        engine.start()
        engine.join()
        assert "ModuleNotFoundError" in engine.latest.failure
        with pytest.raises(ModuleNotFoundError):
            run_service(plan, setup)


def test_a_pause_with_no_engine_holds_for_the_next_start(engines):
    with pytest.raises(BadInput, match="nothing was done"):
        steering.steer(steering.running_journal(), Pause())
    engines().leave()
    assert "next starts" in steering.steer(steering.running_journal(), Pause()).text
    with pytest.raises(BadInput, match="nothing was done"):
        steering.steer(steering.running_journal(), Stop())
    assert shown(engines()).paused


def test_two_running_engines_are_never_guessed_between():
    journals = [places.journal_of(desk) for desk in ("paper", "practice")]
    with locked(journals[1]):
        for journal in journals:
            journal.parent.mkdir(exist_ok=True)
            journal.touch()
            Mailbox(journal)
        assert steering.running_journal() == journals[1]
        with locked(journals[0]), pytest.raises(BadInput, match="paper and practice"):
            steering.running_journal()


def test_an_owner_that_never_yields_is_named(engines, monkeypatch):
    monkeypatch.setattr(turns, "YIELD_S", 0.05)
    with locked(places.journal_of("practice")):
        engine = engines()
    assert "has not handed over" in engine.latest.failure
    assert engine.bad_input


def test_a_console_leaves_nothing_running_after_a_hang_up(start):
    console, journal = start.console(), places.journal_of("practice")
    console.shows("rule-based")
    assert json.loads(trdrbot("pause", "--json").stdout)["ok"]
    assert not psutil.Process(console.pid).children()
    console.hang_up()
    assert console.status() == 128 + signal.SIGHUP
    assert not held(journal)
    assert (book_of(journal).paused, book_of(journal).running) == (True, False)
    assert hosts_of(journal) == [console.pid]


def test_ctrl_c_stops_a_run(start):
    terminal = start.console("run")
    terminal.shows("started")
    terminal.type("\x03")
    terminal.shows("The engine is stopped")
    assert terminal.status() == 0
    assert not book_of(places.journal_of("practice")).running


def test_a_missing_key_closes_the_screen_with_one_line(start):
    console = start.console("--broker", "paper")
    console.shows("trdrbot: set ALPACA_API_KEY and ALPACA_SECRET_KEY")
    assert console.status() == 2
    assert "Traceback" not in console.text
    assert not places.journal_of("paper").exists()
