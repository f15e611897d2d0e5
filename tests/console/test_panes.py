"""The five panes, and how they follow one another."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs
from textual.geometry import Size

from tests.console.seat import StandIn, happen, trouble
from trdrbot.engine.book.state import Book
from trdrbot.engine.events.control import Ran, Switched
from trdrbot.engine.events.orders import IntentFormed
from trdrbot.engine.events.positions import ExitFired
from trdrbot.engine.terms.market import Quote
from trdrbot.engine.terms.orders import OrderLeg
from trdrbot.screens.layout import BAR_ROWS, heights
from trdrbot.widgets.figures import terse
from trdrbot.widgets.pane import roomy
from trdrbot.widgets.positions import bid_and_ask, working
from trdrbot.widgets.themes import DARK_INKS

TITLES = ("1 Positions", "2 Inbox", "3 Candidates", "4 Sizing", "5 Health")
WIDE = (160, 48)


def cursor(seat, pane):
    return next(row for row in seat.pane(pane).splitlines() if row.lstrip("│").startswith(">"))


@pytest.mark.parametrize("size", [(80, 24), (160, 24)], ids=str)
async def test_all_five_show_on_a_low_terminal_whichever_has_the_focus(console, book, size):
    trouble(book)
    async with console(size) as seat:
        for number in "12345":
            await seat.press(number)
            assert all(title in seat.text for title in TITLES)
            assert f"━ {number} " in seat.text
            assert all(len(seat.pane(title[2:].lower()).splitlines()) >= 2 for title in TITLES)
        await seat.press("tab")
        assert "━ 1 " in seat.text
        await seat.press("shift+tab", "7")
        assert "7 Activity" in seat.text and "1 Positions" not in seat.text
        await seat.press("escape")
        assert "━ 5 Health" in seat.text


async def test_a_thesis_shows_its_candidates_and_a_candidate_its_sizing_and_payoff(console, book):
    async with console(WIDE) as seat:
        await seat.press("2", "G")
        stated = book.theses[seat.app.focused.selected].thesis.stated
        assert f"Candidates {stated.underlying} {stated.claim}" in seat.pane("candidates")
        await seat.press("3", "g")
        assert "Sizing A " in seat.pane("sizing")
        await seat.press("j")
        assert "Sizing B " in seat.pane("sizing")
        detail = seat.pane("detail")
        assert f"Detail {stated.underlying} B " in detail
        assert "thesis ┤" in detail and "market ┤" in detail and re.search("[⠁-⣿]", detail)
        assert re.search("FACTS.*MODEL", seat.pane("candidates"))


async def test_a_position_shows_its_thesis_greeks_path_and_exits(console, book):
    async with console() as seat:
        await seat.press("j", "enter")
        position = book.positions[seat.app.frame.row.id]
        assert f"Detail #{position.id} {position.underlying}" in seat.text
        assert str(position.thesis.stated.claim) in seat.text
        assert re.search(r"Δ [+-]\d.*Θ [+-]\d", seat.pane("detail"))
        assert re.search(r"wrong if .*\d% \d+\.\dσ", seat.text) and "locked" in seat.text
        assert re.search("[⠁-⣿]{3}", seat.text)
        [quote] = position.mark.quotes
        assert f"quoted {quote.bid:.2f}/{quote.ask:.2f}" in seat.text


@pytest.mark.parametrize("side", [1, -1])
def test_a_spread_is_quoted_by_crossing_every_leg_whether_long_or_short(book, side):
    position = next(iter(book.positions.values()))
    position.legs = (OrderLeg("ACME270219C00050000", side), OrderLeg("ACME270219C00055000", -side))
    position.mark = structs.replace(position.mark, quotes=[Quote(3.0, 3.2, 0), Quote(1.0, 1.1, 0)])
    assert bid_and_ask(position) == "1.90/2.20"


def test_an_order_to_close_one_leg_names_its_strike(book):
    position = next(each for each in book.positions.values() if len(each.legs) == 1)
    happen(book, IntentFormed(position.id, "tb", (OrderLeg(position.legs[0].symbol, -1),), 2))
    assert f"close 2 × {position.name}," in working(book.intents["tb"]).text


async def test_the_cursor_stays_on_its_position_when_the_order_changes(console, book):
    async with console(WIDE) as seat:
        await seat.press("G")
        last = seat.app.frame.row
        await seat.press("g", "j")
        chosen = seat.app.frame.row
        seat.engine.publish(ExitFired(last.id, "stop", "stop at 50%"))
        await seat.sees("CLOSING stop")
        assert "CLOSING" in seat.pane("positions").splitlines()[2]
        assert seat.app.frame.row == chosen and chosen.underlying in cursor(seat, "positions")


async def test_moving_by_page_and_mouse(console):
    async with console((120, 36)) as seat:
        await seat.press("2", "g")
        first = cursor(seat, "inbox")
        await seat.press("pagedown")
        assert cursor(seat, "inbox") != first
        await seat.press("pageup", "down", "up", "end", "home")
        assert cursor(seat, "inbox") == first
        await seat.pilot.click("#positions", offset=(5, 3))
        await seat.settle()
        assert seat.pane("positions").splitlines()[3].startswith("│>")


@pytest.mark.parametrize("size", [(80, 24), WIDE], ids=str)
async def test_every_row_of_a_rule_says_so(console, book, size):
    async with console(size) as seat:
        await seat.press("z")
        assert seat.text.count("rule-based") == len(book.positions)
        await seat.press("2")
        rows = [row for row in seat.pane("inbox").splitlines() if re.search(r"\d% \(\d+%\)", row)]
        assert len(rows) > 10 and all("rule-based" in row for row in rows)


async def test_declined_refused_and_failed_look_different_and_only_a_failure_is_red(console, book):
    for entry, status in zip(reversed(book.theses.values()), ("declined", "refused", "failed"), strict=False):
        entry.status = status
    async with console(WIDE) as seat:
        colours = {word: seat.style_of(word).color.triplet for word in ("declined", "refused", "failed")}
    assert len(set(colours.values())) == 3
    assert [word for word, colour in colours.items() if colour == DARK_INKS.ansi_colors[1]] == ["failed"]


async def test_trouble_is_on_the_screen_and_an_unknown_risk_is_not_zero(console, book):
    trouble(book)
    book.feed = "indicative"
    async with console(WIDE) as seat:
        for sign in (
            "APPROVE? 2 ×",
            "ORDER unknown",
            "FOREIGN risk ?",
            "! 1 alert",
            "1 to approve",
            "timed out",
        ):
            assert sign in seat.words
        assert "risk ?/" in seat.text
        await seat.press("2")
        assert all("indicative quotes" in seat.pane(name) for name in ("positions", "candidates"))


async def test_a_breach_and_a_stale_mark_are_words(console, book):
    breached, stale, *_ = book.positions.values()
    breached.rules = structs.replace(breached.rules, below=breached.mark.spot.price + 1)
    breached.mark = structs.replace(breached.mark, breach="level", prints=1)
    stale.mark = structs.replace(stale.mark, at=book.at - 20 * 60)
    async with console() as seat:
        await seat.press("z")
        assert "BREACH 1 of 2" in seat.pane("positions").splitlines()[2]
        assert "STALE 20m" in seat.text


async def test_health_puts_the_worst_first_with_its_cause_and_what_to_do(console, book):
    happen(book, *[Ran("feed/odds", offered=4)] * 6)
    async with console() as seat:
        assert "EMPTY feed/odds" in " ".join(seat.pane("health").splitlines()[1].split())
        assert "! 1 unwell" in seat.text
        await seat.press("5", "enter")
        assert "6 runs in a row had work and made nothing" in seat.words
        assert "To do Run `trdrbot doctor`" in seat.words


@pytest.mark.parametrize("venue", ["paper", "live"])
async def test_a_real_account_is_named_and_judged_by_the_wall_clock(console, book, venue, monkeypatch):
    book.venue = venue
    monkeypatch.setattr("trdrbot.screens.link.time", lambda: book.ticked_at + 600)
    async with console() as seat:
        assert seat.text.startswith(f" {venue.upper()} ") and "exits checked 10m ago" in seat.text
        assert "LATE" in seat.pane("health")
        await seat.press("+")
        assert "only the practice market has a speed" in seat.text


async def test_filter_zoom_copy_and_back(console, book):
    name = next(iter(book.theses.values())).thesis.stated.underlying
    async with console() as seat:
        await seat.press("2", "z", "/", *name.lower(), "enter")
        rows = [row for row in seat.pane("inbox").splitlines()[2:] if row.strip()]
        assert rows and all(name in row for row in rows) and "1 Positions" not in seat.text
        await seat.press("y")
        assert name in seat.app.clipboard and "\n" not in seat.app.clipboard
        await seat.press("/", *"zzz")
        assert "Nothing matches" in seat.text
        await seat.press("enter", "escape")
        assert "/" + name.lower() not in seat.text and "1 Positions" not in seat.text
        await seat.press("escape", "escape")
        assert "1 Positions" in seat.text and "q quits" in seat.text


async def test_help_is_about_the_focused_pane_and_lists_every_key(console):
    async with console((120, 70)) as seat:
        await seat.press("4")
        keys = list(seat.app.frame.keys())
        await seat.press("?")
        assert "Kelly is cut to the tier's fraction" in seat.words
        assert len(keys) > 25 and all(key.description in seat.words for key in keys)
        assert "close: this position (off: choose a position in pane 1)" in seat.words
        await seat.press("escape")
        assert "Help" not in seat.text


async def test_a_terminal_that_is_too_small_says_so_until_it_grows(console):
    async with console((60, 15)) as seat:
        assert "PRACTICE This terminal is 60x15, and trdrbot needs 72x22" in seat.words
        await seat.pilot.resize_terminal(130, 40)
        await seat.sees("6 Detail")
        assert "needs 72x22" not in seat.text


async def test_the_engines_progress_shows_and_keys_wait_for_it(console, book, tmp_path):
    engine = StandIn(book)
    engine.start = lambda: None
    async with console(journal=tmp_path / "none.db", engine=engine, ready=False) as seat:
        assert "STARTING" in seat.text and "Starting the engine" in seat.text
        await seat.press("p")
        assert "the engine is not ready" in seat.text and not engine.sent
        engine.publish(Switched(True, False), status="")
        await seat.sees("PAUSED")


@pytest.mark.parametrize("ending", [{"ended": True}, {"failure": "no key"}], ids=str)
async def test_it_closes_when_the_engine_ends(console, ending):
    async with console() as seat:
        seat.engine.publish(**ending)
        await seat.until(lambda: seat.app.return_code == 0)


@given(st.integers(72, 300), st.integers(22, 100), st.integers(0, 60), st.booleans(), st.sampled_from(TITLES))
def test_the_five_panes_fill_any_terminal_exactly(width, height, positions, timeline, focused):
    rows = heights(Size(width, height), positions, timeline, focused[2:].lower())
    assert all(rows[title[2:].lower()] >= 2 for title in TITLES)
    top = rows.pop("positions") + rows.pop("timeline", 0) + BAR_ROWS
    left = sum(rows.pop(name) for name in ("inbox", "candidates", "sizing"))
    right = sum(rows.values())
    assert top + left == top + right == height if roomy(Size(width, height)) else top + left + right == height


@pytest.mark.parametrize(
    ("name", "room", "short"),
    [
        ("210/212.5 call cr sprd", 17, "210/212.5 call cr"),
        ("452.5/467.5/477.5/487.5 bw call condor", 26, "452.5…487.5 bw call condor"),
        ("452.5/467.5/477.5/487.5 bw call condor", 19, "452.5…487.5 condor"),
    ],
)
def test_a_structure_is_reworded_before_it_is_cut(name, room, short):
    assert terse(name, room) == short


@pytest.mark.parametrize(("feed", "told"), [("practice", "planted edge 0.5"), ("recorded", "2027 quotes")])
async def test_the_kind_of_market_stands_beside_the_profits(console, book, feed, told):
    book.feed = feed
    async with console((120, 36)) as seat:
        assert told in seat.text.splitlines()[1]


async def test_an_account_that_was_never_read_is_not_called_empty(console):
    async with console(book=Book(venue="paper")) as seat:
        assert "The account has not been read" in seat.text and "Nothing is held" not in seat.text


async def test_the_position_being_read_stays_when_the_rows_are_sorted_again(console, book):
    async with console() as seat:
        read = seat.app.frame.row.id
        await seat.press("enter")
        next(each for n, each in book.positions.items() if n != read).closing = "stop"
        seat.engine.publish()
        await seat.until(lambda: any(each.closing for each in seat.app.link.scene.book.positions.values()))
        assert f"Detail #{read} " in seat.text
