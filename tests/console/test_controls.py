"""Every operator control, from key to command."""

import asyncio
from concurrent.futures import Future

import pytest
from textual.events import Key, Paste

from tests.console.seat import trouble
from trdrbot.engine import commands
from trdrbot.engine.commands import Reply
from trdrbot.engine.events.control import Switched
from trdrbot.engine.events.positions import ExitFired

TRADING_KEYS = "acAxepfnHRXQ"


async def test_pause_halt_and_resume(console):
    async with console() as seat:
        await seat.press("R")
        assert "entries are not paused or halted" in seat.text
        await seat.press("p")
        assert "Noted" in seat.text
        seat.engine.publish(Switched(True, False))
        await seat.sees("PAUSED")
        assert "p resume" in seat.text
        await seat.press("p", "H")
        assert seat.engine.sent == [commands.Pause(), commands.Resume(), commands.Halt()]
        seat.engine.publish(Switched(False, True))
        await seat.sees("HALTED")
        await seat.press("p")
        assert "Resume entries?" in seat.text and len(seat.engine.sent) == 3
        await seat.press("n", "R", "y")
        assert seat.engine.sent[3:] == [commands.Resume()]


async def test_an_answer_fades_without_taking_a_later_one_with_it(console, fades):
    async with console() as seat:
        await seat.press("R", "p")
        for fade, stays in zip(fades, (True, False), strict=True):
            fade()
            await seat.settle()
            assert ("Noted" in seat.text) == stays


async def test_speed(console):
    async with console() as seat:
        await seat.press("+", "+", "-")
        assert seat.engine.sent == [commands.SetSpeed(speed) for speed in (600, 1200, 600)]


async def test_whatever_trades_asks_first_and_only_y_agrees(console, book):
    ticket, order = trouble(book)
    async with console() as seat:
        await seat.press("j")
        position = seat.app.frame.row.id
        controls = [
            ("gj", "x", commands.Close(position)),
            ("", "f", commands.Force()),
            ("g", "a", commands.Approve(ticket)),
            ("", "c", commands.Reject(ticket)),
            ("G", "A", commands.Adopt("ACME")),
            ("k", "c", commands.CancelOrder(order)),
            ("s", "r", commands.Force("research")),
            ("", "d", commands.Force("discovery")),
            ("", "m", commands.Force("muse")),
        ]
        for moves, key, command in controls:
            await seat.press(*moves, key, "enter")
            assert not seat.engine.sent
            await seat.press(key, "y")
            assert [seat.engine.sent.pop()] == [command] and not seat.engine.sent


async def test_a_close_is_of_the_position_that_was_named_in_the_question(console, book):
    async with console() as seat:
        named = seat.app.frame.row.id
        await seat.press("x")
        assert f"Close #{named}?" in seat.text
        seat.engine.publish(ExitFired(next(n for n in book.positions if n != named), "stop", "stop at 50%"))
        await seat.until(lambda: seat.app.frame.row.id != named)
        await seat.press("y")
        assert seat.engine.sent == [commands.Close(named)]


async def test_keys_typed_ahead_act_on_the_pane_that_they_picked(console):
    async with console() as seat:
        await seat.press("2")
        await seat.burst(*"1x")
        assert "Close #" in seat.text


async def test_keys_typed_ahead_keep_their_order_in_and_out_of_a_field(console):
    async with console() as seat:
        await seat.burst(*"2/brdz", "backspace", "x", "enter", "enter")
        assert "6 Detail BRDX" in seat.text
        await seat.burst("escape", "/", "enter", "escape")
        assert "2 Inbox" in seat.text and "/brdx" not in seat.text
        await seat.burst(*"Xfl", Paste("atten\n"), "enter")
        assert seat.engine.sent == [commands.Flatten()]
        await seat.burst("q", *"pppp")
        assert seat.app.return_code == 0 and len(seat.engine.sent) == 1


async def test_keys_typed_after_enter_go_where_its_answer_leaves_them(console, monkeypatch):
    monkeypatch.setattr("trdrbot.screens.dialogs.HOLD_KEYS_S", 60)
    async with console() as seat:
        await seat.burst(*"Xflat", "enter", *"ten", "enter", "H")
        assert seat.engine.sent == [commands.Flatten(), commands.Halt()]
        await seat.press("r")
        await seat.burst(*"@#3", "enter", "w")
        assert "Why #" in seat.text


async def test_an_answer_that_is_slow_holds_up_no_key_and_is_asked_for_once(console, monkeypatch):
    monkeypatch.setattr("trdrbot.screens.dialogs.HOLD_KEYS_S", 0)
    async with console() as seat:
        seat.engine.send = lambda command: seat.engine.sent.append(command) or Future()
        await seat.press(*"Xflatten")
        for key in ("enter", "enter", "z"):
            seat.app.post_message(Key(key, None))
        async with asyncio.timeout(60):
            while "flattenz" not in seat.words or "takes nothing back" not in seat.words:
                await seat.pilot.pause(0)
        await seat.press("escape")
        assert seat.engine.sent == [commands.Flatten()] and "takes nothing back" not in seat.words


async def test_flatten_needs_the_word(console):
    async with console() as seat:
        await seat.press("X", "y", "enter")
        assert "type the word flatten" in seat.text and not seat.engine.sent
        await seat.type("flatten")
        await seat.press("enter")
        assert seat.engine.sent == [commands.Flatten()]


async def test_a_refused_edit_keeps_what_was_typed(console, book):
    async with console() as seat:
        position = book.positions[seat.app.frame.row.id]
        seat.engine.reply = Reply(False, "Not set: it would fire at once")
        await seat.press("e")
        assert seat.app.focused.value == str(position.rules)
        await seat.type("stop 1%")
        await seat.press("enter")
        assert "it would fire at once" in seat.text and seat.app.focused.value == "stop 1%"
        seat.engine.reply = Reply(True, "Exits set")
        await seat.press("enter")
        assert seat.engine.sent == [commands.EditRules(position.id, "stop 1%")] * 2
        assert "Exit rules for" not in seat.text and "Exits set" in seat.text


async def test_a_typed_thesis(console):
    async with console() as seat:
        await seat.press("n")
        await seat.type("BRDX above 500 by next friday")
        await seat.press("enter")
        assert "needs a probability" in seat.words and not seat.engine.sent
        await seat.type("BRDX above 500 by next friday 62% wrong below 470 because it is cheap")
        await seat.press("enter")
        [sent] = seat.engine.sent
        assert (sent.proposal.author, sent.proposal.probability) == ("operator", 0.62)


async def test_a_key_with_nothing_to_act_on_says_why(console):
    async with console() as seat:
        await seat.press("2")
        for key, reason in {
            "x": "a position",
            "c": "a working order",
            "a": "a ticket",
            "A": "a foreign",
        }.items():
            await seat.press(key)
            assert f"Not now: choose {reason}" in seat.text
        assert not seat.engine.sent and "x close" not in seat.text


async def test_stopping_lists_what_is_left_unguarded(console, book):
    async with console((120, 36)) as seat:
        await seat.press("Q")
        assert "nothing guards" in seat.words
        assert all(f"#{n} {each.underlying}" in seat.words for n, each in book.positions.items())
        await seat.press("escape")
        assert not seat.engine.sent
        await seat.press("Q", "y")
        assert seat.engine.sent == [commands.Stop()] and seat.app.return_code == 0


@pytest.mark.parametrize("key", ["q", "ctrl+q", "ctrl+c"])
async def test_quitting_stops_nothing(console, key):
    async with console() as seat:
        await seat.press(key)
        assert seat.app.return_code == 0 and not seat.engine.sent


async def test_the_palette_runs_a_key_by_name_and_keeps_its_guard(console):
    async with console() as seat:
        for name, then in (("halt", "Noted"), ("adopt", "Not now: choose a foreign holding")):
            await seat.burst(":", *name, "enter")
            assert then in seat.text
        await seat.burst(*":halt", "down", "down", "enter")
        assert "Halt entries and close everything?" in seat.text
        await seat.burst("escape", *":no such thing", "pagedown", "enter")
        assert "No command matches" in seat.text
        assert seat.engine.sent == [commands.Halt()]


async def test_nothing_trades_from_the_past(console, book):
    trouble(book)
    async with console() as seat:
        for way_in, keys in (("r", TRADING_KEYS), ("w", "pfX"), (("escape", "s"), "rdm")):
            await seat.press(*way_in)
            for key in keys:
                seat.app.frame.flash("")
                await seat.press(key)
                assert "Not now: replay is read-only" in seat.text, key
        assert not seat.engine.sent
