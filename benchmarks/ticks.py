"""Three iron condors marked every minute, against Lumibot and NautilusTrader. The last marks must agree.

All three play the same quotes, and none is timed while it loads them or opens its positions. Ours is the
whole engine on a recorded market: it reconciles, runs the exits and writes the journal. The peers only mark
the twelve legs and check a stop. `python -m benchmarks.ticks` profiles ours.
"""

import asyncio
import cProfile
import csv
import json
import pstats
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import Figure, peer_python, run_peer
from tests.rig import Rig, rig
from trdrbot.engine.broker.market import Market
from trdrbot.engine.broker.practice.exchange import PracticeExchange
from trdrbot.engine.broker.practice.generated import GeneratedMarket
from trdrbot.engine.broker.recorded import RecordedMarket
from trdrbot.engine.clock import SimulatedClock
from trdrbot.engine.commands import Command, Pause, Propose, Resume, SizeTicket, SubmitTicket
from trdrbot.engine.pricing.distribution import fit_market
from trdrbot.engine.terms.contracts import Leg, Legs
from trdrbot.engine.terms.exits import ExitRules
from trdrbot.engine.terms.sessions import MINUTE_S, exchange_time
from trdrbot.engine.terms.thesis import Claim, Invalidation, Proposal
from trdrbot.wiring.backtest import end_of_sessions

SCRIPTS = Path(__file__).parent / "peers"
PEERS = (("Lumibot", "lumibot", "4.6.30"), ("NautilusTrader", "nautilus_trader", "1.231.0"))
AUTHOR = "mcp/benchmark"
# Seconds after the first open. The condors have filled by the second.
ORDERED_S, TIMED_FROM_S = 20 * MINUTE_S, 30 * MINUTE_S
STOP_PCT = 100.0
SESSIONS = 20
# A month in which no stop is hit, so that every engine marks all three condors to the end.
SEED = 3
# Lumibot plays no date that is still to come.
FIRST_DAY = date(2025, 7, 7)

Condors = dict[str, Legs]


class Run(NamedTuple):
    per_second: float
    ticks: int
    marks: list[float]


def practice_market() -> Market:
    return GeneratedMarket(SEED, 0.5, FIRST_DAY)


def choose_condors(market: Market) -> Condors:
    """On the furthest expiry, short the strikes that the market gives one chance in five."""
    at, condors = market.starts + ORDERED_S, {}
    for name in market.underlyings[:3]:
        chain = market.chain(name, market.expiries(name, at)[-1], at)
        strikes, odds = np.unique(chain.strike).tolist(), fit_market(chain)
        put, call = (int(np.searchsorted(strikes, odds.quantile(share))) for share in (0.2, 0.8))
        shape = ((1, "P", put - 3), (-1, "P", put), (-1, "C", call), (1, "C", call + 3))
        condors[name] = tuple(Leg(ratio, right, strikes[row], chain.expiry) for ratio, right, row in shape)
    return condors


def minutes(market: Market, until: float) -> Iterator[float]:
    at = market.starts - 1
    while (at := market.next_tick(at)) and at <= until:
        yield at


def record(market: Market, condors: Condors, until: float, file: Path) -> None:
    """Our own chain format: whole chains while the condors are sized, and then only their legs."""
    with file.open("w", newline="") as out:
        write = csv.writer(out).writerow
        write(("time", "underlying", "spot", "expiry", "right", "strike", "bid", "ask"))
        for at in minutes(market, until):
            for name, legs in condors.items():
                if at < market.starts + TIMED_FROM_S:
                    strikes = np.unique(market.chain(name, legs[0].expiry, at).strike).tolist()
                    legs = tuple(Leg(1, right, k, legs[0].expiry) for k in strikes for right in ("C", "P"))
                row = exchange_time(at).isoformat(), name, market.spot(name, at).price
                for leg in legs:
                    (quote,) = market.quotes([leg.contract(name).symbol], at).values()
                    write((*row, leg.expiry, leg.right, leg.strike, quote.bid, quote.ask))


async def made(desk: Rig, command: Command) -> int:
    reply = await desk.obey(command)
    assert reply.ok, reply.text
    return reply.id


async def propose(desk: Rig, name: str, legs: Legs) -> int:
    low, high = legs[1].strike, legs[2].strike
    thesis = Proposal(
        author=AUTHOR,
        underlying=name,
        expiry=legs[0].expiry,
        claim=Claim("between", low, high),
        probability=0.9,
        reason="something to mark",
        invalidation=Invalidation(low * 0.7, high * 1.3),
        names_earnings=True,
    )
    return await made(desk, Propose(thesis))


async def open_condors(desk: Rig, condors: Condors) -> None:
    """Entries are paused whenever time moves, so that the desk opens nothing of its own."""
    # Before the desk's first cycle: a second thesis on the same close would get only the first one's edge.
    theses = [await propose(desk, name, legs) for name, legs in condors.items()]
    await desk.obey(Pause())
    await desk.run(ORDERED_S)
    await desk.obey(Resume())
    for thesis, legs in zip(theses, condors.values(), strict=True):
        sizing = SizeTicket(thesis, AUTHOR, (legs,), ExitRules(stop_pct=STOP_PCT), search=False)
        await made(desk, SubmitTicket(await made(desk, sizing)))
    await desk.obey(Pause())
    await desk.run(TIMED_FROM_S - ORDERED_S - 1)


async def ours(
    market: Market, condors: Condors, until: float, paused: bool, watch: AbstractContextManager | None = None
) -> Run:
    exchange = PracticeExchange(market, SimulatedClock(market.starts), cash=1e6)
    with tempfile.TemporaryDirectory() as folder:
        async with rig(Path(folder), market=market, exchange=exchange, venue="backtest") as desk:
            await open_condors(desk, condors)
            held = [*desk.book.positions.values()]
            assert len(held) == len(condors), "a condor did not fill"
            if not paused:
                await desk.obey(Resume())
            before, began = desk.book.ticks, time.perf_counter()
            with watch or nullcontext():
                await desk.scheduler.run(until)
            seconds, ticks = time.perf_counter() - began, desk.book.ticks - before
            assert not paused or not any(position.closing for position in held), "an exit fired"
    # The engine also ticks once after each close, which is timed but not counted.
    marked = sum(at >= market.starts + TIMED_FROM_S for at in minutes(market, until))
    assert ticks >= marked
    marks = {position.underlying: position.mark.mid for position in held}
    return Run(marked / seconds, marked, [marks[name] for name in condors])


def peers_work(market: Market, condors: Condors, until: float) -> dict:
    """The first minute is for opening, and is not timed."""
    times = [at for at in minutes(market, until) if at >= market.starts + TIMED_FROM_S - MINUTE_S]
    symbols = [leg.contract(name).symbol for name, legs in condors.items() for leg in legs]
    quotes = [market.quotes(symbols, at) for at in times]

    def described(name: str, leg: Leg) -> dict:
        symbol = leg.contract(name).symbol
        terms = {"underlying": name, "expiry": str(leg.expiry), "right": leg.right, "strike": leg.strike}
        sides = {side: [getattr(minute[symbol], side) for minute in quotes] for side in ("bid", "ask")}
        return {"symbol": symbol, "ratio": leg.ratio, **terms, **sides}

    described_legs = [[described(name, leg) for leg in legs] for name, legs in condors.items()]
    return {"times": times, "stop_pct": STOP_PCT, "condors": described_legs}


def prepare(sessions: int, folder: Path) -> tuple[Market, Condors, float]:
    source = practice_market()
    condors, until = choose_condors(source), end_of_sessions(source.starts, sessions)
    record(source, condors, until, folder / "chains.csv")
    return RecordedMarket.load([folder / "chains.csv"]), condors, until


def measure(quick: bool = False) -> list[Figure]:
    """Each engine's best of three."""
    sessions, repeats, figures = 2 if quick else SESSIONS, range(1 if quick else 3), []
    with tempfile.TemporaryDirectory() as folder:
        market, condors, until = prepare(sessions, Path(folder))
        (work := Path(folder) / "work.json").write_text(json.dumps(peers_work(market, condors, until)))
        best = max(asyncio.run(ours(market, condors, until, paused=True)) for _ in repeats)
        title = f"Three condors marked every minute, {best.ticks:,} ticks"
        for name, package, version in PEERS:
            python, script = peer_python(package, version), SCRIPTS / f"{package}_ticks.py"
            theirs = max(Run(**run_peer(python, script, work)) for _ in repeats)
            assert theirs.ticks == best.ticks, f"{name} marked {theirs.ticks} minutes"
            np.testing.assert_allclose(theirs.marks, best.marks, atol=1e-6)
            peer = f"{name} {version}"
            figures.append(Figure(title, best.per_second, "ticks a second", peer, theirs.per_second, True))
    busy = max(asyncio.run(ours(practice_market(), condors, until, paused=False)) for _ in repeats)
    title = "The same with the desk trading, and the practice market priced as it goes"
    return [*figures, Figure(title, busy.per_second, "ticks a second", higher_is_better=True)]


if __name__ == "__main__":
    profile = cProfile.Profile()
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(ours(*prepare(SESSIONS, Path(scratch)), paused=True, watch=profile))
    for order in ("cumulative", "tottime"):
        pstats.Stats(profile).strip_dirs().sort_stats(order).print_stats(30)
