"""Nothing can be predicted at edge 0, and headlines predict as documented above it."""

import re
from collections import defaultdict
from datetime import date

import numpy as np
import pytest

from trdrbot.engine.broker.practice.generated import GeneratedMarket
from trdrbot.engine.terms.sessions import DAY_S, day_of, session_after

GOOD = re.compile(r"\b(beats|raises|wins|upgrade)\b")
BAD = re.compile(r"\b(misses|cuts|loses|downgrade|recall)\b")
NAMES = ("BRDX", "QVLT", "OMBK")
WEEK_S = 7 * DAY_S


def bets(chain, close):
    """Each bet's price at mid and its payoff, in straddles. A tight call spread is the claim "above"."""
    strike, mid = chain.strike[chain.is_call], (chain.bid + chain.ask) / 2
    prices = mid[chain.is_call], mid[~chain.is_call]
    payoffs = np.maximum(close - strike, 0), np.maximum(strike - close, 0)
    money = np.abs(strike - chain.spot).argmin()
    straddle = prices[0][money] + prices[1][money]
    low, high = (np.abs(strike - chain.spot - side * straddle).argmin() for side in (-1.2, 1.2))
    high, low = min(high, len(strike) - 2), min(low, len(strike) - 2)

    def book(calls, puts):
        above = -np.diff(calls) / np.diff(strike)
        return {
            "vol": (calls[money] + puts[money]) / straddle,
            "direction": (calls[money] - puts[money]) / straddle,
            "crash": puts[low] / straddle,
            "rally": calls[high] / straddle,
            "above the money": above[min(money, len(above) - 1)],
            "below the range": 1 - above[low],
            "above the range": above[high],
        }

    paid, got = book(*prices), book(*payoffs)
    return {name: (paid[name], got[name]) for name in paid}


def weekly_record(seeds, weeks, weeks_out, into_week_s):
    """One independent row a holding period: the names share a factor, so they are averaged."""
    record = defaultdict(list)
    for seed in seeds:
        market = GeneratedMarket(seed)
        for week in range(0, weeks, weeks_out + 1):
            at = market.next_tick(market.starts + week * WEEK_S + into_week_s)
            expiry, rows = market.expiries("BRDX", at)[weeks_out], []
            for name in NAMES:
                close = market.official_close(name, expiry, at + 7 * WEEK_S)
                rows.append(bets(market.chain(name, expiry, at), close))
            for bet in rows[0]:
                record[bet].append(np.mean([row[bet] for row in rows], axis=0))
    return {bet: np.array(rows).T for bet, rows in record.items()}


def z_score(profits):
    return profits.mean() / profits.std() * np.sqrt(len(profits))


@pytest.mark.parametrize(
    ("seeds", "weeks_out", "into_week_s"),
    [
        (12, 0, 3600),
        (6, 0, 4 * DAY_S + 3600),
        pytest.param(150, 0, 3600, marks=pytest.mark.slow),
        pytest.param(150, 4, 2 * DAY_S, marks=pytest.mark.slow),
    ],
    ids=["a week", "expiry day", "a week, closely", "a month"],
)
def test_no_bet_on_direction_vol_or_skew_has_an_edge(seeds, weeks_out, into_week_s):
    record = weekly_record(range(seeds), 150, weeks_out, into_week_s)
    scores = {bet: z_score(got - paid) for bet, (paid, got) in record.items()}
    assert max(map(abs, scores.values())) < 3, scores
    paid, got = record["vol"]
    assert z_score(got - 1.15 * paid) < -3, "the sample is too small to notice overpriced vol"


def calls_made(market, days):
    """Whether each clearly good or bad headline was right five sessions on."""
    end, results = market.starts + days * DAY_S, []
    for headline in market.headlines(market.starts, end):
        good, bad = bool(GOOD.search(headline.text)), bool(BAD.search(headline.text))
        assert not (good and bad)
        if good or bad:
            (name,), day = headline.symbols, day_of(headline.at)
            entry = market.spot(name, market.next_tick(headline.at - 1)).price
            for _ in range(5):
                day = session_after(day).day
            results.append(good == (market.official_close(name, day, end + 2 * WEEK_S) > entry))
    return results


@pytest.mark.parametrize("edge", [0.0, 0.5, 1.0])
def test_headlines_are_right_as_often_as_the_edge_says(edge):
    results = calls_made(GeneratedMarket(11, edge), 3 * 365)
    assert len(results) / (3 * 252) == pytest.approx(3, abs=0.2)
    assert np.mean(results) == pytest.approx(0.5 + 0.3 * edge, abs=0.03)


def test_the_edge_changes_no_price():
    blind, informed = GeneratedMarket(1, 0), GeneratedMarket(1, 1)
    at = blind.starts + 10 * WEEK_S
    assert blind.bars("QVLT", date(2027, 1, 4), at) == informed.bars("QVLT", date(2027, 1, 4), at)
    assert blind.headlines(blind.starts, at) != informed.headlines(blind.starts, at)
