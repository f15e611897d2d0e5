"""Regenerate the screenshots in assets/ from a real practice desk: `python scripts/screenshots.py [FOLDER]`.

With --all, every screen is taken at every size, dark and light, for looking over.
"""

import argparse
import asyncio
import os
import re
import tempfile
from itertools import product
from pathlib import Path

from textual.pilot import Pilot

from trdrbot.app import Console
from trdrbot.engine.commands import SetSpeed
from trdrbot.engine.terms.sessions import exchange_time
from trdrbot.hosting.thread import EngineThread
from trdrbot.screens.link import Link
from trdrbot.wiring.plan import Plan

# The keys that reach each screen from the main one.
SCREENS = {
    "console": "1",
    "thesis": "2",
    "why": "1 w",
    "what-if": "1 w i up up",
    "record": "t",
    "sources": "s",
    "replay": "r < { {",
    "help": "1 ?",
    "close": "1 x",
}
SIZES = ((80, 24), (120, 36), (160, 48))
KEPT = {
    "console": ("console", (160, 48), "dark"),
    "console-80x24": ("console", (80, 24), "dark"),
    "thesis-light": ("thesis", (160, 48), "light"),
    **{name: (name, (120, 36), "dark") for name in ("why", "what-if", "record", "replay")},
}


async def settle(pilot: Pilot[None]) -> None:
    await pilot.pause(0.1)
    while any(not worker.is_finished for worker in pilot.app.workers):
        await pilot.pause(0.1)


async def take(folder: Path, shots: dict[str, tuple[str, tuple[int, int], str]], journal: Path) -> None:
    engine = EngineThread(Plan("practice", str(journal), speed=3000))
    app = Console(link := Link(journal, engine, "practice"))
    try:
        async with app.run_test(size=SIZES[0]) as pilot:
            # Past the history, and far enough into a day for it to have a story.
            while not (link.published and link.published.speed and 13 <= exchange_time(link.now()).hour < 15):
                await pilot.pause(0.1)
                if app.return_code is not None:
                    raise app.crash or SystemExit(engine.latest.failure)
            await link.send(SetSpeed(1))
            while link.published.speed != 1:
                await pilot.pause(0.1)
            for name, (screen, size, theme) in shots.items():
                app.theme = f"trdrbot-{theme}"
                await pilot.resize_terminal(*size)
                for key in SCREENS[screen].split():
                    await pilot.press(key)
                    await settle(pilot)
                # The export would otherwise fetch its font from the web whenever it is looked at.
                svg = re.sub(r"@font-face \{.*?\}", "", app.export_screenshot(), flags=re.S)
                (folder / f"{name}.svg").write_text(svg, encoding="utf-8")
                while len(app.screen_stack) > 2:
                    await app.pop_screen()
    finally:
        engine.leave()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parents[1] / "assets")
    parser.add_argument("--all", action="store_true")
    arguments = parser.parse_args()
    every = {
        f"{screen}-{size[0]}-{theme}": (screen, size, theme)
        for size, theme, screen in product(SIZES, ("dark", "light"), SCREENS)
    }
    arguments.folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"TRDRBOT_HOME": home, "COLORTERM": "truecolor"}
        asyncio.run(take(arguments.folder, every if arguments.all else KEPT, Path(home) / "journal.db"))
