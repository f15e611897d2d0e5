"""Regenerate the screenshots in assets/ from a real practice desk: `python scripts/screenshots.py [FOLDER]`.

With --all, every screen is taken at every size, dark and light, for looking over.
They are PNGs, drawn by Chromium in DejaVu Sans Mono, so that no reader needs a font with braille patterns.
"""

import argparse
import asyncio
import os
import re
import shutil
import subprocess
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
    "console": "1 g",
    "candidate": "1 g j 3",
    "thesis": "2",
    "why": "1 g j w",
    "what-if": "1 g j w i up up",
    "record": "t",
    "sources": "s",
    "replay": "r < { {",
    "help": "1 ?",
    "close": "1 x",
}
CHROMIUM = shutil.which("chromium") or "google-chrome"
CHROMIUM_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --hide-scrollbars --disable-lcd-text "
    "--default-background-color=00000000"
)
# Braille comes from a wider font, and is scaled to the cell so that charts line up.
HEAD = """<meta charset="utf-8"><style>
@font-face { font-family: Dots; src: local("DejaVu Sans"); unicode-range: U+2800-28FF; size-adjust: 82.2%; }
</style>"""
SIZES = ((80, 24), (120, 36), (160, 48))
KEPT = {
    "console": ("candidate", (160, 48), "dark"),
    "console-80x24": ("console", (80, 24), "dark"),
    "thesis-light": ("thesis", (160, 48), "light"),
    **{name: (name, (120, 36), "dark") for name in ("why", "what-if", "record", "replay")},
}


async def settle(pilot: Pilot[None]) -> None:
    await pilot.pause(0.1)
    while any(not worker.is_finished for worker in pilot.app.workers):
        await pilot.pause(0.1)


def draw(svg: str, picture: Path, scratch: Path) -> None:
    # The export would otherwise fetch its font from the web.
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.S).replace("Fira Code", "Dots, DejaVu Sans Mono")
    width, height = (round(float(each)) for each in re.findall(r'viewBox="0 0 (\S+) (\S+)"', svg)[0])
    page = scratch / "page.html"
    page.write_text(f'{HEAD}<body style="margin:0;width:{width}px">{svg}', encoding="utf-8")
    flags = [*CHROMIUM_FLAGS.split(), *["--no-sandbox"] * (os.geteuid() == 0)]
    flags += [f"--user-data-dir={scratch / 'profile'}", f"--window-size={width},{height}"]
    subprocess.run(
        [CHROMIUM, *flags, f"--screenshot={picture}", page.as_uri()], check=True, capture_output=True
    )


async def take(shots: dict[str, tuple[str, tuple[int, int], str]], journal: Path) -> dict[str, str]:
    """Each shot's SVG."""
    taken = {}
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
            app.frame.flash("", seconds=0.01)  # in place of the welcome
            while link.published.speed != 1:
                await pilot.pause(0.1)
            for name, (screen, size, theme) in shots.items():
                app.theme = f"trdrbot-{theme}"
                await pilot.resize_terminal(*size)
                for key in SCREENS[screen].split():
                    await pilot.press(key)
                    await settle(pilot)
                taken[name] = app.export_screenshot()
                while len(app.screen_stack) > 2:
                    await app.pop_screen()
    finally:
        engine.leave()
    return taken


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
        taken = asyncio.run(take(every if arguments.all else KEPT, Path(home) / "journal.db"))
        for name, svg in taken.items():
            draw(svg, arguments.folder / f"{name}.png", Path(home))
