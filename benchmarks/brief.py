"""What a crowded decide cycle sends to the models, and what an idle one costs."""

import asyncio
import json
import re
import tempfile
import time
from pathlib import Path

from benchmarks.harness import Figure
from tests.desk.bench import crowd, modelled, stand_back
from tests.models.stand_in import StandIn
from tests.rig import rig

# No tokeniser for Claude runs offline. Prose takes about four characters a token, and figures take fewer.
CHARS_A_TOKEN = 3


def prompt_of(body: dict) -> str:
    """All that counts as input: the schema, the instructions and the brief."""
    schema = json.dumps(body["output_config"]["format"]["schema"], separators=(",", ":"))
    return "\n".join((schema, body["system"][0]["text"], body["messages"][0]["content"]))


async def crowded_cycle(folder: Path) -> list[dict]:
    """The requests of one cycle with ten theses and ten positions, and every free text at its longest."""
    with StandIn(stand_back) as api:
        async with rig(folder, settings=modelled(api, "trader", "keeper")) as desk:
            await crowd(desk)
            api.requests.clear()
            desk.engine.desk.force(None)
            await desk.engine.desk.cycle()
        return api.bodies


async def _idle_seconds(folder: Path, repeats: int) -> tuple[float, float]:
    async with rig(folder) as running:
        desk, book = running.engine.desk, running.book
        await running.engine.tick()
        book.desk.turns = dict.fromkeys(("research", "discovery", "muse", "lookout", "keeper"), float("inf"))
        began = time.process_time()
        for _ in range(repeats):
            book.desk.next_cycle_at = 0.0
            await desk.cycle()
        cycled = time.process_time()
        for _ in range(repeats):
            desk.observe({})
            desk.due()
        return (cycled - began) / repeats, (time.process_time() - cycled) / repeats


def measure(quick: bool = False) -> list[Figure]:
    with tempfile.TemporaryDirectory() as crowded, tempfile.TemporaryDirectory() as idle:
        sent = "".join(map(prompt_of, asyncio.run(crowded_cycle(Path(crowded)))))
        cycle_s, tick_s = asyncio.run(_idle_seconds(Path(idle), 500 if quick else 20_000))
    assert len(re.findall(r"## (Thesis|Position) ", sent)) == 20
    return [
        Figure(
            "decide cycle with ten theses and ten positions", len(sent) / CHARS_A_TOKEN, "tokens (estimated)"
        ),
        Figure("decide cycle with nothing to do", cycle_s * 1e6, "µs"),
        Figure("the desk's share of an idle tick", tick_s * 1e6, "µs"),
    ]
