"""The exchange on the generated market, over many sessions."""

import contextlib
import random
from collections import Counter
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.practice.fixed import closing, opening
from trdrbot.engine.broker.port import BrokerError, OrderRejected
from trdrbot.engine.broker.practice.exchange import PracticeExchange
from trdrbot.engine.broker.practice.generated import GeneratedMarket
from trdrbot.engine.clock import SimulatedClock
from trdrbot.engine.terms.contracts import Contract, multiplier_of
from trdrbot.engine.terms.sessions import day_of


def trade_at_random(exchange, rng, client_id, book):
    market, now = exchange.market, exchange.clock.now()
    with contextlib.suppress(OrderRejected):
        if book and rng.random() < 0.4:
            ratios, lots = book.pop(rng.randrange(len(book)))
            exchange.place(closing(ratios, round(rng.uniform(-2, 8), 2), lots, client_id))
            return
        name = rng.choice(market.underlyings[:5])
        chain = market.chain(name, market.expiries(name, now)[rng.randrange(2)], now)
        right, strikes = rng.choice("CP"), rng.sample(sorted(set(chain.strike.tolist())), 2)
        bought, sold = (Contract(name, chain.expiry, right, strike).symbol for strike in strikes)
        book.append(({bought: 1, sold: -1}, rng.randint(1, 4)))
        exchange.place(opening(book[-1][0], round(rng.uniform(-2, 8), 2), book[-1][1], client_id))


async def play(seed, steps, restart):
    market, rng, book = GeneratedMarket(seed), random.Random(seed), []
    clock = SimulatedClock(market.starts)
    exchange = PracticeExchange(market, clock, seed=seed, cash=1e6)
    surveys, rows, largest = [], {}, 0
    for step in range(steps):
        clock.at = market.next_tick(clock.at + rng.randrange(4 * 3600))
        if restart:
            exchange = PracticeExchange(market, clock, seed=seed, saved=exchange.save())
        trade_at_random(exchange, rng, f"t{step}", book)
        surveys.append(await exchange.survey((), ()))
        rows |= {row.id: row for row in await exchange.activities(date.min)}
        largest = max(largest, len(exchange.save()))
    return surveys, list(rows.values()), largest


@settings(max_examples=6, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10_000))
async def test_activities_explain_the_account_and_restarts_change_nothing(seed):
    # These steps end before the first dividend, which moves cash with no activity.
    played = surveys, rows, _ = await play(seed, 45, restart=False)
    assert played == await play(seed, 45, restart=True)
    holdings = Counter()
    for row in rows:
        holdings[row.symbol] += row.quantity
    assert {symbol: n for symbol, n in holdings.items() if n} == surveys[-1].holdings
    spent = sum(row.quantity * row.price * multiplier_of(row.symbol) for row in rows)
    fees = 0.05 * sum(abs(row.quantity) for row in rows if row.kind == "fill")
    assert fees > 0
    assert surveys[-1].account.cash == pytest.approx(1e6 - spent - fees, abs=1e-4)


async def test_the_saved_ledger_stays_small():
    _, rows, largest = await play(1, 500, restart=False)
    assert len(rows) > 500
    assert largest < 16_000


async def test_market_reads_follow_the_clock():
    market = GeneratedMarket(3)
    exchange = PracticeExchange(market, SimulatedClock(market.starts + 3600))
    today = day_of(market.starts)
    (friday,) = await exchange.expiries("BRDX", today + timedelta(days=6))
    spot = (await exchange.spots(["BRDX", "NONE"]))["BRDX"].price
    assert (await exchange.chain("BRDX", friday)).spot == spot
    with pytest.raises(BrokerError, match="no BRDX options"):
        await exchange.chain("BRDX", today)
    assert await exchange.official_close("BRDX", today) is None
    movers = await exchange.movers()
    assert abs(movers[0].change_pct) == max(abs(mover.change_pct) for mover in movers)
    before = (await exchange.bars("BRDX", date(2026, 12, 1)))[-1].close
    assert {m.symbol: m.change_pct for m in movers}["BRDX"] == pytest.approx(100 * (spot / before - 1))
    actions = await exchange.corporate_actions(market.underlyings)
    assert {action.kind for action in actions} == {"earnings", "dividend"}
    assert all(-10 <= (action.ex_date - today).days <= 60 for action in actions)
