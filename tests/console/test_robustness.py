"""Hostile text, crashes, poor terminals and what crosses the link."""

import asyncio
import gc
import json
import subprocess
import sys
import weakref

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from textual.events import Click

from tests.console.conftest import write
from trdrbot.app import crash_report
from trdrbot.engine.commands import Reply
from trdrbot.engine.events.control import AlertRaised
from trdrbot.store.journal import read_journal
from trdrbot.widgets.chart import Chart
from trdrbot.widgets.figures import number
from trdrbot.widgets.ink import PLAIN, fit, line, wrap
from trdrbot.widgets.table import Column, table

HOSTILE = "[/cuts] [@click=app.quit]E[win|win][/ \x1b]0;owned\x07\x1b[2J\x9b\u202e\r\n\t株式🙂 :smile:"
OUTSIDE = {"reason", "words", "note", "brief", "reply", "regime", "detail", "concept", "attack", "text"}


def spoil(value):
    if isinstance(value, dict):
        return {k: HOSTILE if k in OUTSIDE and isinstance(v, str) else spoil(v) for k, v in value.items()}
    return [spoil(each) for each in value] if isinstance(value, list) else value


async def test_hostile_text_stays_text_on_every_screen(console, rows, tmp_path):
    spoilt = [
        row if row[1] == "ExitFired" else [*row[:3], json.dumps(spoil(json.loads(row[3])))] for row in rows
    ]
    journal = await asyncio.to_thread(write, tmp_path / "journal.db", spoilt)
    async with read_journal(journal) as opened:
        book = await opened.book()
    async with console((160, 48), book=book, journal=journal) as seat:
        seat.engine.reply = Reply(False, HOSTILE)
        seat.engine.publish(AlertRaised("news", HOSTILE))
        await seat.sees("! 1 alert")
        for keys in ("2", "p", "w", ["enter"], ["escape", "escape", "s"], ["escape", "r", "{"], "2y"):
            await seat.press(*keys)
            assert "[/cuts] [@click=app.quit]E[win|win][/" in seat.words
            assert not set(seat.text + seat.app.clipboard) & set("\x1b\x07\x9b\u202e\r\t")
            assert all(cell_len(strip.text) == 160 for strip in seat.strips)


async def test_a_crash_names_the_place_and_no_value(console, monkeypatch, capsys):
    secret = "sk-" + "dummy-secret"

    def broken(*_):
        key = secret
        raise ValueError(key)

    monkeypatch.setattr("trdrbot.screens.why.why", broken)
    with pytest.raises(ValueError) as crash:
        async with console() as seat:
            await seat.press("w")
            await seat.until(lambda: seat.app.return_code == 1)
    report = crash_report(crash.value)
    assert "ValueError" in report and "in broken" in report
    assert secret not in report + "".join(capsys.readouterr())


async def test_a_journal_that_cannot_be_read_is_said_and_survived(console, tmp_path):
    (damaged := tmp_path / "journal.db").write_text("not a database" * 100)
    async with console(journal=damaged) as seat:
        for key in "wtr":
            await seat.press(key)
            assert "cannot read the journal" in seat.words
            await seat.press("escape")
        assert "1 Positions" in seat.text


async def test_a_click_on_a_pane_that_was_scrolled_up_before_its_first_paint(console):
    async with console() as seat:
        pane = seat.app.frame.query_one("#detail")
        pane.action_move(-1)
        pane.post_message(Click(pane, 5, 1, 0, 0, 1, False, False, False))
        await seat.press("enter")
        assert "6 Detail" in seat.text and not seat.app.crash


async def test_no_color_has_none_and_still_has_a_cursor(console, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with console() as seat:
        styles = [each.style for strip in seat.strips for each in strip if each.style]
        assert all(
            colour is None or colour.is_default for each in styles for colour in (each.color, each.bgcolor)
        )
        [row] = [
            strip for strip in seat.strips[2:] if any(each.style and each.style.reverse for each in strip)
        ]
        assert row.text.startswith("> ")


async def test_sixteen_colours_are_the_terminals_own(console, monkeypatch):
    monkeypatch.delenv("COLORTERM")
    monkeypatch.setenv("TERM", "screen")
    async with console() as seat:
        assert seat.style_of("RUNNING").color.number == 2


async def test_the_theme_is_remembered(console, home):
    home.mkdir()
    async with console() as seat:
        dark = seat.style_of("RUNNING")
        await seat.press("T")
        light = seat.style_of("RUNNING")
    async with console() as seat:
        assert seat.style_of("RUNNING") == light != dark


async def test_an_unchanged_book_repaints_nothing_and_a_new_mark_only_its_line(console, book, monkeypatch):
    async with console((160, 48)) as seat:
        pane, painted = seat.app.frame.query_one("#positions"), []
        monkeypatch.setattr(pane, "refresh", lambda *regions, **_: painted.append(regions))
        seat.app.frame.follow()
        assert not painted
        next(iter(book.positions.values())).cash_usd += 1
        seat.engine.publish()
        await seat.until(lambda: painted)
        [[region]] = painted
        assert region.height == 1 and region.width < 100


async def test_a_screen_that_was_left_is_let_go(console):
    async with console() as seat:
        left = []
        for key in "wtrs":
            await seat.press(key)
            left += [weakref.ref(seat.app.screen), weakref.ref(seat.app.focused._styles_cache)]
            await seat.press("escape")
        await seat.press("?", "escape")

        def all_gone():
            gc.collect()
            return [each() for each in left] == [None] * 8

        # Textual holds on to the last one until it has drawn another frame.
        await seat.until(all_gone)


def test_the_first_paint_needs_no_slow_library():
    code = "import sys, trdrbot.app; print(*(name.partition('.')[0] for name in sys.modules))"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "textual" in loaded and not {"numpy", "scipy", "pydantic", "anthropic", "mcp"} & set(loaded)


@given(st.text(max_size=200), st.integers(10, 60))
def test_any_text_is_inert_and_fits(text, width):
    for strip in (line(text), *wrap(text, width)):
        assert not any(ord(each) < 32 or 127 <= ord(each) < 160 for each in strip.text)
        assert fit(strip, width).cell_length == width


@given(
    st.lists(st.lists(st.text("ab1", min_size=1, max_size=30), min_size=3, max_size=3), max_size=4),
    st.integers(12, 90),
)
def test_a_table_fits_and_keeps_its_essential_column(rows, width):
    lines = table([Column("A", least=8), Column("B", True, 1), Column("C", rank=2, least=4)], rows, width)
    assert all(each.cell_length <= width for each in lines)
    assert all(shown.text.startswith(row[0][:7]) for shown, row in zip(lines[1:], rows, strict=True))


def test_a_chart_puts_its_points_where_they_belong():
    chart = Chart((0, 1), (0, 1), 11, 2)
    chart.trace([(0, 0), (1, 0), (1, 1)], PLAIN)
    assert [row.text[-2:] for row in chart.lines()] == [" ⢸", "⣀⣸"]


def test_unknown_is_not_zero_and_zero_has_no_sign():
    assert [number(each, "+,.0f") for each in (None, -0.2, 1234)] == ["?", "0", "+1,234"]
