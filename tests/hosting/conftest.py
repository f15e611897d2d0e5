import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest

from tests.alpaca.face import KEY, SECRET, Face
from tests.hosting.paper import Paper, ShiftedClock, one_bullish_view
from tests.hosting.processes import TRDRBOT, Terminal, hosts_of
from tests.models.stand_in import StandIn
from trdrbot.cli import main
from trdrbot.engine.broker.practice.exchange import PracticeExchange
from trdrbot.engine.broker.practice.generated import GeneratedMarket
from trdrbot.engine.terms.sessions import DAY_S, HOUR_S, day_of, exchange_time, session_on
from trdrbot.hosting import standby


@pytest.fixture(autouse=True)
def _own_state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def start(home, tmp_path):
    """Starts consoles and services, and ends them and their standbys however the test went."""
    terminals, services = [], []

    class Start:
        def console(self, *arguments, **options):
            terminals.append(Terminal(*arguments, **options))
            return terminals[-1]

        def service(self, *arguments):
            output = tmp_path / f"service-{len(services)}.out"
            with output.open("wb") as file:
                command = [*TRDRBOT, "run", *map(str, arguments)]
                services.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file))
            services[-1].printed = output.read_text
            return services[-1]

    yield Start()
    journals = list(home.glob("*/journal.db"))
    hosts = [pid for journal in journals for pid in (standby.on_duty(journal), *hosts_of(journal)) if pid]
    for journal in journals:
        standby.dismiss(journal)
    for process in (*services, *(terminal.process for terminal in terminals)):
        process.kill()
    for terminal in terminals:
        terminal.hang_up()
    for pid in hosts:
        with suppress(psutil.Error, ProcessLookupError):
            if any(str(home) in word for word in psutil.Process(pid).cmdline()):
                os.kill(pid, signal.SIGKILL)


@pytest.fixture
def paper(tmp_path, monkeypatch):
    clock = ShiftedClock(tmp_path / "clock")
    monkeypatch.setenv("TRDRBOT_TEST_CLOCK", str(tmp_path / "clock"))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("shifted")))
    monkeypatch.setenv("ALPACA_API_KEY", KEY)
    monkeypatch.setenv("ALPACA_SECRET_KEY", SECRET)
    exchange = PracticeExchange(GeneratedMarket(1), clock, partial_share=0)
    with Face(exchange, page_size=1000, validate=False) as face, StandIn(one_bullish_view) as api:
        yield Paper(face, api, clock)


@pytest.fixture(scope="session")
def recording(tmp_path_factory):
    """Six weeks of one name's chains, every other hour, in trdrbot's own format."""
    market, rows = GeneratedMarket(3), ["time,underlying,spot,expiry,right,strike,bid,ask"]
    sessions = filter(None, (session_on(day_of(market.starts + n * DAY_S)) for n in range(42)))
    for at in (session.opens + hours * HOUR_S for session in sessions for hours in (1, 3, 5)):
        spot = market.spot("BRDX", at).price
        for expiry in (day for day in market.expiries("BRDX", at) if day < day_of(at) + timedelta(18)):
            chain = market.chain("BRDX", expiry, at)
            for call, strike, bid, ask in zip(chain.is_call, chain.strike, chain.bid, chain.ask, strict=True):
                right = "C" if call else "P"
                rows.append(
                    f"{exchange_time(at).isoformat()},BRDX,{spot},{expiry},{right},{strike},{bid},{ask}"
                )
    file = tmp_path_factory.mktemp("recording") / "chains.csv"
    file.write_text("\n".join(rows))
    return file


class Called(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def checks(self):
        return {check["name"]: check for check in json.loads(self.out)["checks"]}


@pytest.fixture
def call(monkeypatch, capfd):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["trdrbot", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        sys.stdout.flush()
        return Called(ended.value.code or 0, *capfd.readouterr())

    return run
