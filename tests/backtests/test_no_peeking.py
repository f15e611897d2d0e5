import asyncio
from contextlib import nullcontext
from dataclasses import replace
from datetime import date

import pytest
from msgspec import structs

from tests.backtests.recordings import recording
from tests.backtests.running import ask, events, fills, natural, raw_events, run
from tests.vendor.samples import CHAIN, write
from trdrbot.engine.events.positions import PositionClosed
from trdrbot.engine.events.scoring import ThesisResolved
from trdrbot.engine.events.ticks import Ticked
from trdrbot.engine.terms.contracts import Contract
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.sessions import DAY_S, day_of
from trdrbot.settings import Settings
from trdrbot.store.verify import verify
from trdrbot.wiring import assembly
from trdrbot.wiring.plan import Plan


def quotes_of(recorded):
    return {
        (day_of(at), Contract(name, expiry, right, strike).symbol): (bid, ask)
        for at, name, _, expiry, right, strike, bid, ask in recorded.quotes
    }


@pytest.mark.parametrize(
    ("sessions", "minutes", "snapshot"), [(20, (90,), 6), (20, (90,), 13), (3, (30, 90, 150, 270, 389), 7)]
)
def test_scrambling_the_future_changes_nothing_before_it(sessions, minutes, snapshot, tmp_path, finished):
    recorded = recording(sessions, minutes)
    cut = recorded.moments[snapshot]
    true = raw_events((finished if sessions == 20 else run(recorded.write(tmp_path / "true"))).journal)
    scrambled = raw_events(run(recorded.scrambled_after(cut).write(tmp_path / "scrambled")).journal)

    before = [row for row in true if row[0] <= cut]
    assert [row for row in scrambled if row[0] <= cut] == before
    assert {"Weighed", "Decided", "OrderFilled", "Consulted"} <= {kind for _, kind, _ in before}
    assert true != scrambled


def test_fills_cross_the_spread_and_pay_fees(finished):
    quotes, cash = quotes_of(recording(20)), {}
    for at, request, fill in fills(finished.journal):
        assert fill.price == pytest.approx(natural(request, quotes, day_of(at)))
        contracts = fill.filled * sum(abs(leg.ratio) for leg in request.legs)
        cash[fill.position] = cash.get(fill.position, 0) - 100 * fill.filled * fill.price - 0.05 * contracts

    closed = {
        stored.event.position: stored.event.pnl_usd for stored in events(finished.journal, PositionClosed)
    }
    assert len(closed) >= 3
    assert closed == pytest.approx({position: cash[position] for position in closed})


def test_missing_days_and_contracts_never_become_prices(finished, tmp_path):
    whole, expiry = recording(20), date(2027, 1, 15)
    opened_at, first, _ = next(fills(finished.journal))
    gone, lost_days = first.legs[0].symbol, {date(2027, 1, 7), expiry}
    holed = replace(
        whole,
        quotes=[
            row
            for row in whole.quotes
            if day_of(row[0]) not in lost_days
            and not (
                opened_at < row[0] < opened_at + 3 * DAY_S and Contract(row[1], *row[3:6]).symbol == gone
            )
        ],
    )
    result = run(structs.replace(holed.write(tmp_path / "holed"), bars=()))
    quotes = quotes_of(holed)

    for at, request, fill in fills(result.journal):
        assert fill.price == pytest.approx(natural(request, quotes, day_of(at)))
    ticks = ask(result.journal, lambda opened: opened.select("kind = 'Ticked'"))
    marks = [
        quote for _, _, tick in ticks if isinstance(tick, Ticked) for x in tick.marks for quote in x.quotes
    ]
    on_record = {(day, *prices) for (day, _), prices in quotes.items()}
    assert marks and {(day_of(quote.at), quote.bid, quote.ask) for quote in marks} <= on_record
    assert expiry not in {stored.event.expiry for stored in events(result.journal, ThesisResolved)}
    assert (result.sessions, result.sessions_missing, result.closes_from) == (18, 2, "snapshots")
    assert result.unresolved >= result.overdue > 0
    assert ask(result.journal, verify).ok


def test_results_count_the_looks_that_the_data_allowed(finished, tmp_path):
    checks = finished.exit_checks
    assert 0 < checks.marked == checks.due
    assert (checks.typical_gap_s, finished.closes_from, finished.edge) == (DAY_S, "bars", None)

    whole = recording(20)
    opened_at, first, _ = next(fills(finished.journal))
    dark = next(at for at in whole.moments if at > opened_at)
    quotes = [
        x for x in whole.quotes if x[0] != dark or Contract(x[1], *x[3:6]).symbol != first.legs[0].symbol
    ]
    crossed = (*quotes[0][:5], 1.0, 2.0, 1.0)
    result = run(structs.replace(replace(whole, quotes=[*quotes, crossed]).write(tmp_path / "dark"), days=5))
    assert result.exit_checks.spot_only == 1
    assert result.exit_checks.marked == result.exit_checks.due - 1
    assert result.skipped == {"crossed quote": 1}


@pytest.mark.parametrize("venue", ["paper", "live", "practice"])
def test_a_backtest_earns_no_size_anywhere_else(venue, month, monkeypatch):
    journal = run(structs.replace(month, days=1)).journal
    before = raw_events(journal)
    monkeypatch.setattr(assembly, "alpaca", lambda *_: nullcontext())

    async def open_as_another():
        async with assembly.open_engine(Plan(venue, journal), Settings()):
            pass

    with pytest.raises(BadInput, match="backtest"):
        asyncio.run(open_as_another())
    assert raw_events(journal) == before


def test_a_run_with_no_decisions_says_why(trdrbot, tmp_path):
    thin = write(tmp_path, CHAIN)
    result = trdrbot.json("backtest", thin)
    assert (result["decisions"], result["dropped"]) == (0, 1) and "too thin" in result["dropped_for"]
