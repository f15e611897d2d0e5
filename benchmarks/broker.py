"""A tick through the real Alpaca MCP server, against one that starts the server and reads in series."""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.harness import Figure
from tests.alpaca.desk import POSITIONS, next_tick, ten_positions
from tests.alpaca.face import Face
from trdrbot.engine.broker.alpaca import wire
from trdrbot.engine.engine import Engine

LATENCY_S = 0.05


async def _tick_s(engine: Engine, face: Face) -> float:
    began = time.perf_counter()
    await next_tick(engine, face.routes.market)
    took_s = time.perf_counter() - began
    assert not engine.ledger.book.doubt, engine.ledger.book.doubt
    return took_s


async def _cold_tick_s(engine: Engine, face: Face, log: Path) -> float:
    """The same four reads. It is charged for neither the engine's work nor the server's shutdown."""
    positions = engine.ledger.book.positions.values()
    began = time.perf_counter()
    async with face.connect(log) as broker:
        await broker.tools.call("get_account_info", wire.Account, "urgent")
        await broker.tools.call("get_all_positions", wire.Rows[wire.Position], "urgent")
        await broker.quotes([symbol for position in positions for symbol in position.holdings])
        await broker.spots([position.underlying for position in positions])
        return time.perf_counter() - began


async def _medians_s(folder: Path, rounds: int) -> tuple[float, float]:
    ours, cold = [], []
    # Checking replies against the specs would be the stand-in's time, not the broker's latency.
    async with ten_positions(folder, latency_s=LATENCY_S, validate=False) as (engine, face):
        for _ in range(rounds):
            ours += [await _tick_s(engine, face) for _ in range(10)]
            cold.append(await _cold_tick_s(engine, face, folder / "cold.log"))
    return statistics.median(ours), statistics.median(cold)


def measure(quick: bool = False) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        ours_s, cold_s = asyncio.run(_medians_s(Path(folder), 1 if quick else 5))
    work = f"Tick and commit, {POSITIONS} positions, {LATENCY_S * 1000:.0f} ms broker latency"
    return [Figure(work, ours_s * 1000, "ms", "start the server, read in series", cold_s * 1000)]
