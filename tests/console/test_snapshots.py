"""Every screen at each size, as text."""

import pytest

from tests.console.seat import trouble

TOUR = {
    "main": (),
    "inbox": ("2",),
    "why": ("w",),
    "what-if": ("i",),
    "record": ("escape", "escape", "t"),
    "sources": ("escape", "s"),
    "replay": ("escape", "r", "{"),
}


@pytest.mark.parametrize("size", [(80, 24), (120, 36), (160, 48)], ids=str)
async def test_each_screen(console, size):
    async with console(size) as seat:
        for name, keys in TOUR.items():
            await seat.press(*keys)
            assert seat.text.startswith(" PRACTICE ")
            seat.matches(f"{name}-{size[0]}x{size[1]}")


async def test_trouble_and_what_opens_over_it(console, book):
    trouble(book)
    async with console() as seat:
        for name, keys in {"trouble": "z", "approve": "a", "help": "n?", "commands": "q:"}.items():
            await seat.press(*keys)
            assert seat.text.startswith(" PRACTICE ")
            seat.matches(f"{name}-80x24")
