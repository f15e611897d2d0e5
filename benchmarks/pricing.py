"""Pricing, against optionlab and pyvolr. Each peer gets the same inputs, and the answers must agree."""

import tempfile
import tracemalloc
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, best_seconds, peer_python, run_peer
from tests.pricing.chains import CHAIN, VOL, YEARS, lognormal_chain
from trdrbot.engine.pricing import black
from trdrbot.engine.pricing.distribution import fit_market
from trdrbot.engine.pricing.tables import Side, figures, tabulate
from trdrbot.engine.risk.weighing import weigh
from trdrbot.engine.terms.candidates import Purse
from trdrbot.engine.terms.thesis import Claim, View

SCRIPTS = Path(__file__).parent / "peers"
BATCH = 8192


def ask_peer(name: str, version: str, script: str, **arrays: object) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        np.savez(work := Path(folder) / "work.npz", **arrays)
        return run_peer(peer_python(name, version), SCRIPTS / script, work)


def condors(count: int, peer_count: int) -> Figure:
    """Iron condors with unequal wings. Our time includes fitting the chain and building the tables."""
    random = np.random.default_rng(1)
    put, call = random.integers(90, 100, count) * 1.0, random.integers(101, 111, count) * 1.0
    put_wing, call_wing = random.integers(2, 9, (2, count)) * 1.0
    credit = random.uniform(0.2, 0.8, count) * np.minimum(put_wing, call_wing)
    ours = np.empty((4, count))

    def price_all() -> None:
        table = tabulate(fit_market(CHAIN), 60.0, 140.0)
        for start in range(0, count, BATCH):
            rows = slice(start, start + BATCH)
            left, right = Side(put[rows], put_wing[rows]), Side(-call[rows], call_wing[rows])
            p, gain, loss = figures(table, left, right, credit[rows], 1)
            ours[:, rows] = p, 100 * gain / p, -100 * loss / (1 - p), 100 * (gain - loss)

    seconds = best_seconds(price_all)
    prices = np.column_stack(
        (put - put_wing - 1, put - put_wing, put, call, call + call_wing, call + call_wing + 1)
    )
    pnl = 100 * (
        credit[:, None] - np.column_stack((put_wing, put_wing, 0 * put, 0 * put, call_wing, call_wing))
    )
    work = {
        "prices": prices[:peer_count],
        "pnl": pnl[:peer_count],
        "spot": CHAIN.spot,
        "vol": VOL,
        "years": YEARS,
    }
    peer = ask_peer("optionlab", "1.9.1", "optionlab_pop.py", **work)
    theirs = np.array(peer["figures"]).T
    np.testing.assert_allclose(ours[0, :peer_count], theirs[0], atol=2e-3)
    np.testing.assert_allclose(ours[1:3, :peer_count], theirs[1:], rtol=5e-3, atol=0.5)
    name = "Iron condors: P(profit), EV, conditional payoffs"
    return Figure(name, count / seconds, "a second", "optionlab 1.9.1 get_pop", peer["per_second"], True)


def implied_vols(count: int = 10_000) -> Figure:
    random = np.random.default_rng(2)
    spot, rate, is_call = 100.0, 0.04, random.random(count) < 0.5
    years, vol = random.uniform(2 / 365, 1, count), random.uniform(0.1, 0.8, count)
    strike = spot * np.exp(random.uniform(-3, 3, count) * vol * np.sqrt(years))
    premium = black.price(is_call, spot, strike, years, vol, rate)

    def solve() -> tuple:
        implied = black.implied_vol(is_call, spot, strike, years, premium, rate)
        return implied, black.greeks(is_call, spot, strike, years, implied, rate).delta

    seconds = best_seconds(solve, 30)
    work = {
        "is_call": is_call,
        "spot": spot,
        "strike": strike,
        "years": years,
        "rate": rate,
        "premium": premium,
    }
    peer = ask_peer("pyvolr", "0.1.7", "pyvolr_chain.py", **work)
    np.testing.assert_allclose(solve(), (peer["vol"], peer["delta"]), atol=1e-8)
    name = f"Implied vol and five greeks, {count:,} options"
    return Figure(name, count / seconds, "a second", "pyvolr 0.1.7", peer["per_second"], True)


def weighing(name: str, chain, repeats: int) -> list[Figure]:
    """The slowest of three kinds of claim."""
    market = fit_market(chain)
    low, high = market.quantile(0.25), market.quantile(0.75)
    views = [
        View(Claim("above", high), 0.45),
        View(Claim("between", low, high), 0.7),
        View(Claim("outside", low, high), 0.7),
    ]

    def run(view: View) -> None:
        assert weigh(chain, view, [], Purse(1e6), search=True).winner is not None

    seconds = max(best_seconds(lambda view=view: run(view), repeats) for view in views)
    tracemalloc.start()
    for view in views:
        run(view)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [
        Figure(f"Fit {name}", 1000 * best_seconds(lambda: fit_market(chain), repeats), "ms"),
        Figure(f"Fit, search and size {name}", 1000 * seconds, "ms"),
        Figure(f"Memory allocated at peak, {name}", peak / 1e6, "MB"),
    ]


def measure(quick: bool = False) -> list[Figure]:
    repeats = 2 if quick else 15
    stock = lognormal_chain(np.arange(85.0, 115), days=10, crash=0.03, half_spread=0.02)
    index = lognormal_chain(np.arange(2000.0, 3300, 5), spot=2900, vol=0.12, crash=0.04, half_spread=0.15)
    return [
        condors(*((100_000, 200) if quick else (1_000_000, 3000))),
        implied_vols(),
        *weighing("a made-up 30-strike chain", stock, repeats),
        *weighing("a made-up 260-strike index chain", index, repeats),
    ]
