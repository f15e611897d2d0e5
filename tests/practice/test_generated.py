import gc
import os
import random
import subprocess
import sys
import tracemalloc
from datetime import date, timedelta

import numpy as np
import pytest

from trdrbot.engine.broker.practice import fair
from trdrbot.engine.broker.practice.generated import GeneratedMarket
from trdrbot.engine.pricing import black
from trdrbot.engine.terms.contracts import Contract, contract_of
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.sessions import (
    DAY_S,
    _day_of_hour,
    day_of,
    moment,
    session_before,
    session_on,
    years_to,
)

MONDAY, FRIDAY = date(2027, 1, 4), date(2027, 1, 8)


def symbols_of(chain):
    rows = zip(chain.is_call, chain.strike.tolist(), strict=True)
    return [Contract(chain.root, chain.expiry, "C" if call else "P", k).symbol for call, k in rows]


def everything(market, at):
    chain = market.chain("OMBK", market.expiries("OMBK", at)[2], at)
    return (
        market.spot("OMBK", at),
        market.quotes(symbols_of(chain)[::9], at),
        chain.ask.tolist(),
        market.bars("OMBK", day_of(at) - timedelta(days=7), at),
        market.headlines(at - 3 * DAY_S, at),
        market.corporate_actions("OMBK", at),
    )


def test_answers_depend_on_the_seed_and_the_time_alone():
    forward, shuffled = GeneratedMarket(7, 0.5), GeneratedMarket(7, 0.5)
    times = [forward.starts + 4321 + days * DAY_S for days in (0, 1, 5, 90.4, 400, 3650)]
    expected = {at: everything(forward, at) for at in times}
    random.Random(1).shuffle(times)
    assert {at: everything(shuffled, at) for at in times} == expected
    assert everything(GeneratedMarket(8, 0.5), times[0]) != expected[times[0]]


def test_another_process_in_another_time_zone_agrees_and_loads_no_scipy_stats():
    code = (
        "import sys; from trdrbot.engine.broker.practice.generated import GeneratedMarket;"
        "m = GeneratedMarket(7); print(m.spot('QVLT', m.starts), m.headlines(m.starts, m.starts + 1e5));"
        "assert 'scipy.stats' not in sys.modules"
    )
    env = os.environ | {"TZ": "Pacific/Kiritimati"}
    printed = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, check=True).stdout
    m = GeneratedMarket(7)
    assert printed.decode() == f"{m.spot('QVLT', m.starts)} {m.headlines(m.starts, m.starts + 1e5)}\n"


@pytest.mark.parametrize("edge", [-0.1, 1.1, float("nan")])
def test_an_edge_outside_its_range_is_bad_input(edge):
    with pytest.raises(BadInput, match="edge"):
        GeneratedMarket(1, edge)


def test_ticks_and_expiries_keep_the_exchanges_calendar():
    market = GeneratedMarket(1)
    assert market.starts == moment(MONDAY, 9, 30) == market.next_tick(market.starts - DAY_S)
    assert market.next_tick(market.starts) == market.next_tick(market.starts + 59.5) == market.starts + 60
    assert market.next_tick(moment(date(2027, 1, 15), 15, 59)) == moment(date(2027, 1, 19), 9, 30)
    assert market.next_tick(moment(date(2027, 11, 26), 12, 59)) == moment(date(2027, 11, 29), 9, 30)
    assert market.expiries("BRDX", market.starts) == [FRIDAY + timedelta(weeks=n) for n in range(6)]
    good_friday_eve = date(2027, 3, 25)
    assert market.expiries("BRDX", moment(good_friday_eve, 15))[0] == good_friday_eve
    assert market.expiries("BRDX", moment(good_friday_eve, 16))[0] == date(2027, 4, 2)


def test_nothing_is_known_early_and_bars_agree_with_ticks():
    market, closes = GeneratedMarket(2), moment(MONDAY, 16)
    assert market.official_close("QVLT", MONDAY, closes - 1) is None
    assert market.official_close("QVLT", date(2027, 1, 1), closes) is None
    history = market.bars("QVLT", date.min, closes - 1)
    assert len(history) > 252
    assert history[-1].day == session_before(MONDAY).day
    (bar,) = market.bars("QVLT", MONDAY, closes)
    ticks = [market.spot("QVLT", market.starts + 60 * minute).price for minute in range(391)]
    assert (bar.open, bar.high, bar.low, bar.close) == (ticks[0], max(ticks), min(ticks), ticks[-1])
    assert market.official_close("QVLT", MONDAY, closes) == bar.close
    overnight = market.spot("QVLT", closes + 17 * 3600)
    assert (overnight.price, overnight.at) == (bar.close, closes)
    news = market.headlines(closes - 9 * DAY_S, closes)
    assert market.headlines(news[3].at, news[-1].at - 1) == [
        h for h in news if news[3].at < h.at < news[-1].at
    ]


def test_what_is_not_listed_is_left_out():
    market = GeneratedMarket(2)
    at = moment(FRIDAY, 15, 59)
    listed = symbols_of(market.chain("BRDX", FRIDAY, at))[0]
    others = [Contract(*terms).symbol for terms in [("BRDX", FRIDAY, "C", 1.23), ("NONE", FRIDAY, "C", 100)]]
    assert list(market.quotes([listed, "BRDX", "", *others], at)) == [listed]
    assert market.quotes([listed], at + 60) == market.quotes([listed], at + 4 * DAY_S) == {}
    assert market.chain("BRDX", FRIDAY, at + 60) is None
    for name, when in (("NONE", at), ("QVLT", 0.0)):
        assert market.spot(name, when) is None
        assert market.official_close(name, MONDAY, when) is None
        assert market.expiries(name, when) == market.bars(name, date.min, when) == []
        assert market.corporate_actions(name, when) == []


@pytest.mark.parametrize("name", ["BRDX", "KSTQ", "GLMQ"])
def test_a_chain_matches_its_quotes_keeps_its_strikes_and_offers_no_arbitrage(name):
    market, expiry, listed = GeneratedMarket(4), date(2027, 2, 26), set()
    for days_left in (39, 30, 15, 8, 1, 0):
        at = moment(expiry - timedelta(days=days_left), 13, 7)
        if days_left == 39:  # a holiday, when the last close still shows
            assert market.chain(name, expiry, at) is None
            continue
        chain = market.chain(name, expiry, at)
        quotes = market.quotes(symbols_of(chain), at)
        assert [(q.bid, q.ask) for q in quotes.values()] == list(zip(chain.bid, chain.ask, strict=True))
        assert listed <= set(quotes)
        assert 30 <= len(listed := set(quotes)) / 2 <= 60
        assert ((chain.bid >= 0) & (chain.bid < chain.ask)).all()
        intrinsic = np.where(chain.is_call, 1, -1) * (chain.spot - chain.strike)
        assert (chain.ask >= intrinsic).all()
        for side in (chain.is_call, ~chain.is_call):
            bid, ask = chain.bid[side], chain.ask[side]
            assert (ask[:-2] + ask[2:] - 2 * bid[1:-1] > 0).all()


def implied(market, name, expiry, at, moneyness):
    chain = market.chain(name, expiry, at)
    row = np.abs(chain.strike / chain.spot - moneyness) + (chain.is_call != (moneyness >= 1))
    row = row.argmin()
    mid = (chain.bid[row] + chain.ask[row]) / 2
    return black.implied_vol(chain.is_call[row], chain.spot, chain.strike[row], years_to(expiry, at), mid)


def test_the_surface_has_skew_moving_vol_and_an_earnings_premium():
    market = GeneratedMarket(5)
    month = date(2027, 1, 29)
    assert implied(market, "BRDX", month, market.starts, 0.92) > 1.1 * implied(
        market, "BRDX", month, market.starts, 1.05
    )
    mondays = [market.starts + 3600 + week * 7 * DAY_S for week in range(50)]
    vols = [implied(market, "BRDX", market.expiries("BRDX", at)[3], at, 1.0) for at in mondays]
    assert 0.10 < min(vols) < max(vols) / 1.3 < 0.35
    crush = []
    for quarter in range(8):
        actions = market.corporate_actions("QVLT", market.starts + quarter * 91 * DAY_S)
        report = actions[-1].ex_date
        eve, morning = session_before(report).closes - 60, moment(report, 10)
        expiry = market.expiries("QVLT", morning)[1]
        crush.append(
            implied(market, "QVLT", expiry, eve, 1.0) / implied(market, "QVLT", expiry, morning, 1.0)
        )
    assert np.median(crush) > 1.1


def test_names_move_together_and_gap_on_announced_earnings():
    market, end = GeneratedMarket(6), moment(date(2029, 1, 2))
    bars = {name: market.bars(name, MONDAY, end) for name in ("BRDX", "QVLT")}
    index, single = (np.diff(np.log([bar.close for bar in series])) for series in bars.values())
    assert 0.45 < np.corrcoef(index, single)[0, 1] < 0.8
    assert all(action.kind != "earnings" for action in market.corporate_actions("BRDX", end))
    reports = {a.ex_date for bar in bars["QVLT"] for a in market.corporate_actions("QVLT", moment(bar.day))}
    on_report = np.array([bar.day in reports for bar in bars["QVLT"][1:]])
    assert on_report.sum() == 8
    assert np.abs(single[on_report]).mean() > 1.5 * np.abs(single[~on_report]).mean()


def test_two_names_are_too_illiquid_to_trade():
    market, widths = GeneratedMarket(1), []
    for name in market.underlyings:
        chain = market.chain(name, date(2027, 1, 15), market.starts)
        row = np.abs(chain.strike - chain.spot).argmin()
        widths.append(2 * (chain.ask[row] - chain.bid[row]) / (chain.ask[row] + chain.bid[row]))
    assert max(widths[:10]) < 0.06
    assert min(widths[10:]) > 0.3


@pytest.mark.slow
def test_memory_is_flat_over_ten_years():
    market, sizes = GeneratedMarket(1), []
    tracemalloc.start()
    for week in range(520):
        everything(market, market.starts + 3600 + week * 7 * DAY_S)
        if week in (259, 519):
            for bounded in (contract_of, session_on, _day_of_hour, fair._rest_of_today, fair._put_table):
                bounded.cache_clear()
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] < 1.1 * sizes[0]
