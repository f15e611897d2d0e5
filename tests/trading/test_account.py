"""Equity that jumps, and holdings that trdrbot did not open."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from tests.trading.market import EXPIRY, MONDAY, option
from tests.trading.stage import C100, P95, P100, Stage
from trdrbot.engine.commands import Adopt, EditRules, Flatten, Resume
from trdrbot.engine.terms.sessions import moment

SPREAD = {P100: -1, P95: 1}


def show_equity(stage, equity):
    stage.line.distort("survey", lambda read: replace(read, account=replace(read.account, equity=equity)))


@pytest.mark.parametrize("equity", [0.0, 250_000.0, 900_000.0, float("nan")])
async def test_an_unexplained_jump_in_equity_bars_entries_and_does_nothing_else(stage, equity):
    position = await stage.open()
    show_equity(stage, equity)
    await stage.ticks(3)
    assert (await stage.decide(underlying="ABC")).refusal.gate == "books" and "broker" in stage.book.alerts
    assert not position.closing and stage.book.performance.drawdown < 0.001
    stage.line.mend()
    await stage.ticks(1)
    assert (await stage.decide(underlying="ABC")).outcome == "traded"


@pytest.mark.parametrize(("equity", "accepted"), [(250_000.0, True), (0.0, False)])
async def test_resume_accepts_a_jump_but_never_zero(stage, equity, accepted):
    show_equity(stage, equity)
    await stage.ticks(1)
    await stage.obey(Resume())
    await stage.ticks(1)
    assert (stage.book.account.equity == equity) == (not stage.book.doubt) == accepted


async def test_a_withdrawal_explains_one_jump_and_is_no_loss(stage):
    stage.exchange.deposit(-200_000)
    await stage.ticks(1)
    assert (stage.book.account.equity, stage.book.doubt, stage.book.performance.drawdown) == (300_000, "", 0)
    show_equity(stage, 100_000.0)
    await stage.ticks(1)
    assert stage.book.doubt


async def test_equity_that_was_never_read_sizes_nothing():
    stage = Stage()
    stage.line.distort("survey", lambda read: replace(read, account=None))
    await stage.start()
    assert (await stage.decide()).refusal.gate == "books"


async def test_a_stray_last_mark_of_the_day_is_no_high_water_mark(stage):
    await stage.open()
    await stage.skip_to(MONDAY, 15, 58)
    stage.market.prices = {P100: (0.30, 0.32), P95: (0.28, 0.30)}
    await stage.ticks(1)
    stage.market.prices = {}
    assert stage.book.performance.pnl_usd > 500
    await stage.run(moment(MONDAY + timedelta(days=1), 9, 31) - stage.clock.now())
    assert stage.book.performance.peak < 1 + 50 / 500_000


async def test_foreign_holdings_are_counted_and_never_traded(stage):
    stage.by_hand(SPREAD, 3)
    stage.by_hand({"ABC": 1}, 10)
    await stage.ticks(2)
    assert stage.book.foreign_risk_usd == {"XYZ": pytest.approx(1100, abs=20), "ABC": 1010}
    await stage.obey(Flatten())
    await stage.skip_to(EXPIRY, 15, 30)
    assert not stage.sent


async def test_a_foreign_holding_of_unknown_risk_bars_entries(stage):
    stage.by_hand({C100: -1}, 1)
    await stage.ticks(2)
    assert stage.book.risk_usd() is None and "foreign" in stage.book.alerts
    assert (await stage.decide(underlying="ABC")).refusal.gate == "books"
    assert not (await stage.obey(Adopt("XYZ"))).ok


async def test_foreign_lots_of_our_own_contracts_are_not_closed_with_ours(stage):
    await stage.open()
    stage.by_hand(SPREAD, 2)
    await stage.ticks(3)
    assert not (await stage.obey(Adopt("XYZ"))).ok
    await stage.obey(Flatten())
    await stage.ticks(3)
    assert stage.held == stage.book.foreign == {P100: -2, P95: 2}


async def test_an_adopted_holding_is_counted_once_and_managed_like_any_other(stage):
    stage.by_hand(SPREAD, 3)
    await stage.ticks(2)
    risk = stage.book.risk_usd()
    number = (await stage.obey(Adopt("xyz"))).id
    assert (await stage.obey(EditRules(number, "below 99"))).ok
    await stage.start()
    assert (stage.book.foreign, stage.book.risk_usd()) == ({}, pytest.approx(risk, abs=5))
    stage.market.spots["XYZ"] = 97.0
    await stage.ticks(2)
    assert not (stage.held or stage.book.positions or stage.book.closed)


async def test_adoption_during_a_repricing_is_not_undone(stage):
    stage.by_hand(SPREAD, 3)
    await stage.ticks(2)

    async def adopting(real, symbols):
        stage.line.mend()
        await stage.obey(Adopt("XYZ"))
        return await real(symbols)

    stage.line.instead["quotes"] = adopting
    while not stage.book.positions:
        await stage.ticks(1)
    assert not stage.book.foreign


@pytest.mark.parametrize(
    "held",
    [{}, {P100: -1, option("P", 95, expiry=MONDAY + timedelta(days=18)): 1}, {option("C", 100, "XYZ1"): 1}],
    ids=["nothing", "a diagonal", "an adjusted contract"],
)
async def test_only_one_plain_structure_can_be_adopted(stage, held):
    if held:
        stage.by_hand(held, 1)
    await stage.ticks(2)
    assert not (await stage.obey(Adopt("XYZ"))).ok and not stage.book.positions


async def test_options_on_a_share_class_count_and_are_adopted_under_its_dotted_name(stage):
    stage.by_hand({option("P", 100, "BRKB"): -1, option("P", 95, "BRKB"): 1}, 3)
    await stage.ticks(2)
    assert stage.book.risk_usd("BRK.B") == stage.book.risk_usd() > 1000
    number = (await stage.obey(Adopt("brk.b"))).id
    assert stage.book.positions[number].underlying == "BRK.B" and not stage.book.foreign
