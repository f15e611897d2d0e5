"""One journal an account, one trader an account, and the way in to live."""

from contextlib import asynccontextmanager

import pytest
import pytest_asyncio

from tests.alpaca.face import KEY, SECRET, Face
from tests.hosting.processes import alive, book_of, hosts_of, trdrbot, until
from trdrbot import places
from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.broker.practice.exchange import PracticeExchange
from trdrbot.engine.broker.practice.generated import GeneratedMarket
from trdrbot.engine.clock import SimulatedClock
from trdrbot.engine.terms.orders import OrderLeg, OrderRequest
from trdrbot.hosting import standby
from trdrbot.settings import Keys, Settings
from trdrbot.wiring import assembly
from trdrbot.wiring.account import account_lock
from trdrbot.wiring.lock import CONFIRMED, beside
from trdrbot.wiring.plan import Plan

in_module_loop = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def served(tmp_path_factory):
    """One server process, since a start takes seconds."""
    market = GeneratedMarket(1)
    with Face(PracticeExchange(market, SimulatedClock(market.starts)), validate=False) as face:
        async with face.connect(tmp_path_factory.mktemp("alpaca") / "server.log") as broker:
            yield face, broker


@pytest.fixture
def desk(served, tmp_path, monkeypatch):
    @asynccontextmanager
    async def shared(*_):
        yield served[1]

    @asynccontextmanager
    async def opened(name="journal.db", venue="paper"):
        settings = Settings(
            desk={"models": "rules"}, feeds=dict.fromkeys(("polymarket", "kalshi", "edgar"), False)
        )
        async with assembly.open_engine(Plan(venue, str(tmp_path / name)), settings, Keys()) as scheduler:
            yield scheduler.engine.broker

    monkeypatch.setattr(assembly, "alpaca", shared)
    return opened


async def refusal_of(broker):
    survey = await broker.survey((), ())
    assert (survey.account is None) == (survey.holdings is None) == bool(broker.refusal)
    return str(broker.refusal or "")


@in_module_loop
async def test_a_journal_refuses_another_accounts_keys_even_after_an_outage(served, desk):
    face = served[0]
    async with desk() as broker:
        assert not await refusal_of(broker)
    face.fail("account", 403, lambda reply: reply | {"id": "another"})
    async with desk() as broker:
        assert (await broker.survey((), ())).holdings is None
        assert not broker.refusal
        assert "belongs to another account" in await refusal_of(broker)
        with pytest.raises(BrokerError, match="another account"):
            await broker.submit(OrderRequest("id", (OrderLeg("BRDX270115C00490000", 1),), 1, 1.0, True))
    assert not face.asked("place")


@in_module_loop
async def test_two_journals_cannot_trade_one_account_at_once(desk):
    async with desk("one.db") as first, desk("two.db") as second:
        assert not await refusal_of(first)
        assert "another journal" in await refusal_of(second)
    async with desk("two.db") as second:
        assert not await refusal_of(second)


@in_module_loop
async def test_live_trades_only_the_account_that_was_confirmed(served, desk, tmp_path):
    account, file = await served[1].account_id(), beside(tmp_path / "journal.db", CONFIRMED)
    for confirmed in (None, "another", account):
        if confirmed:
            file.write_text(confirmed)
        async with desk(venue="live") as broker:
            assert ("not been confirmed" in await refusal_of(broker)) == (confirmed != account)


@pytest.fixture
def live(paper, monkeypatch):
    paper.configure(alpaca="allow_live = true")
    monkeypatch.setenv("ALPACA_LIVE_API_KEY", KEY)
    monkeypatch.setenv("ALPACA_LIVE_SECRET_KEY", SECRET)
    return places.journal_of("live")


def test_live_cannot_be_confirmed_without_a_terminal(live, paper, call):
    called = call("run", "--broker", "live")
    assert (called.status, list(paper.face.seen)) == (2, [])
    assert "once in a terminal" in called.err


@pytest.mark.slow
def test_live_is_confirmed_by_typing_once_and_then_restarts_unattended(live, paper, start):
    unsure = start.console("--broker", "live")
    unsure.shows("to go on")
    unsure.type("yes\n")
    assert unsure.status() == 2
    assert not live.exists()

    sure = start.console("--broker", "live")
    sure.shows("to go on")
    sure.type(f"trade live {paper.face.routes.account({})['id'][-4:]}\n")
    sure.shows("ADVISORY")
    assert trdrbot("stop").returncode == sure.status() == 0
    ticks = book_of(live).ticks
    service = start.service("--broker", "live")
    until(lambda: hosts_of(live)[-1] == service.pid and book_of(live).ticks > ticks, "a tick")
    assert not paper.face.asked("place")


@pytest.mark.slow
def test_wrong_keys_found_after_an_outage_end_the_engine_and_its_standby(paper, start):
    paper.face.fail("account", *[403] * 50)
    service = start.service("--broker", "paper")
    until(lambda: (book := paper.book) and book.ticks, "a tick while the broker is down")
    second = standby.on_duty(paper.journal)
    with account_lock(paper.face.routes.account({})["id"], paper.face.url):
        paper.face.faults.clear()
        paper.skip_to(paper.clock.now() + 60)
        assert service.wait(60) == 2
    assert "with another journal" in service.printed()
    until(lambda: not alive(second), "the standby's end")
    assert (hosts_of(paper.journal), paper.face.asked("place")) == ([service.pid], [])
