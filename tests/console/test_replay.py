"""Replay: any moment, as it was known then."""

import asyncio
import re

from hypothesis import given
from hypothesis import strategies as st

from trdrbot.engine.events.control import AlertRaised
from trdrbot.engine.events.deciding import Decided
from trdrbot.engine.events.scoring import PositionJudged
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.sessions import day_of, exchange_time
from trdrbot.screens import moments
from trdrbot.store.journal import read_journal


def shown(seat):
    return seat.app.frame.scene.book


async def go(seat, place):
    await seat.press("@")
    await seat.type(place)
    await seat.press("enter")


async def test_steps_go_both_ways_and_say_what_changed(console, book):
    async with console((120, 36)) as seat:
        await seat.press("r")
        assert shown(seat) == book
        await seat.press("]")
        assert "The journal goes no further" in seat.text
        await seat.press("[", "left")
        assert shown(seat).ticks == book.ticks - 2 and "marks" in seat.pane("timeline")
        await seat.press("]", "right")
        assert shown(seat) == book
        await seat.press("<")
        assert day_of(shown(seat).at) < day_of(book.at) and exchange_time(shown(seat).at).hour == 13
        await seat.press(">", "{", "{")
        earlier = shown(seat)
        assert earlier.at < book.at and earlier.activity[-1].at == earlier.at
        await seat.press("8", "z")
        assert earlier.activity[-1].text[:40] in seat.pane("timeline")
        await seat.press("{", "}")
        assert shown(seat) == earlier
        await seat.press("escape", "escape")
        assert "REPLAY" not in seat.text


async def test_play_runs_to_the_end_and_a_step_stops_it(console, book, monkeypatch):
    frames_pass = asyncio.Event()
    monkeypatch.setattr("trdrbot.screens.replay.sleep", lambda _: frames_pass.wait())
    async with console() as seat:
        await seat.press("r", "<", "<", "-", "space")
        await seat.sees("playing 1 tick a second")
        await seat.press("[")
        assert "playing" not in seat.text
        await go(seat, f"{day_of(book.at)} 11:00")
        await seat.press("+", "+", "space")
        frames_pass.set()
        await seat.sees("The journal goes no further")
        assert shown(seat) == book and "playing" not in seat.text


async def test_nothing_later_shows_in_the_panes_the_why_or_the_record(console, journal):
    async with read_journal(journal) as opened:
        judged = (await opened.of_kind(PositionJudged))[0].event
        decided = (await opened.of_kind(Decided, ref=judged.position))[0]
        then = await opened.book(decided.seq)
    async with console((160, 48)) as seat:
        await seat.press("r")
        await go(seat, f"#{judged.position}")
        assert shown(seat) == then
        await seat.press("2", "w")
        assert f"Why #{judged.position} " in seat.text and f"of {judged.position}" in seat.text
        assert "filled" not in seat.text and "verdict" not in seat.text and "It is scored at" in seat.words
        await seat.press("escape", "t")
        assert "Verdicts n=0" in seat.text


async def test_live_alerts_show_through_and_the_past_stands_still(console):
    async with console() as seat:
        await seat.press("r", "[")
        panes = seat.pane("positions")
        seat.engine.publish(AlertRaised("exit", "#3 cannot be closed"))
        await seat.sees("! live: #3 cannot be closed")
        assert "! 1 alert" in seat.text and seat.pane("positions") == panes and not shown(seat).alerts


async def test_a_journal_alone(console, book):
    async with console(engine=None) as seat:
        assert re.match(r" PRACTICE +REPLAY", seat.text) and "live:" not in seat.text and shown(seat) == book
        for place, fault in {
            "25:00": "no such time",
            "#999": "no decision",
            "2001-01-01": "begins after",
        }.items():
            await go(seat, place)
            assert fault in seat.text and seat.app.focused.value == place
            await seat.press("escape")
        await seat.press("escape")
        assert "REPLAY" in seat.text and "q quits" in seat.text


async def test_a_moment_is_the_book_of_that_moment(journal, book):
    async with read_journal(journal) as opened:
        for seq in (1, 2, 40, book.seq // 2, book.seq):
            assert (await moments.moment_at(opened, seq)).book == await opened.book(seq)


@given(
    st.text("0123456789:-# ", max_size=18) | st.sampled_from(["9999-12-31 23:59", "0001-01-01", "0000-00-00"])
)
async def test_any_typed_place_is_found_or_refused(journal, _book, text):
    async with read_journal(journal) as opened:
        try:
            assert 1 <= await moments.named(opened, _book, text) <= _book.seq
        except BadInput as error:
            assert "\n" not in str(error)
