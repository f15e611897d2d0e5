"""Why, what-if, and the screens beside them."""

import asyncio
import json
import re

import pytest
from msgspec.structs import replace

from tests.console.conftest import write
from tests.console.seat import happen
from tests.desk.bench import Wire, cycle, headline, hold, propose, quiet, spot
from trdrbot.engine.book.decisions import Answer
from trdrbot.engine.commands import Halt
from trdrbot.engine.events.deciding import Weighed
from trdrbot.engine.events.desk import ThesisRegistered, ThesisShelved
from trdrbot.engine.events.positions import ForeignSeen
from trdrbot.engine.terms.exits import ExitRules
from trdrbot.screens.repricing import as_typed, what_if
from trdrbot.store.journal import read_journal
from trdrbot.store.stories import why
from trdrbot.widgets.record_tables import figures_page

WIDE = (160, 48)


def latest(book, outcome):
    return next(each for each in reversed(book.decisions.values()) if each.outcome == outcome)


async def test_a_trade_shows_each_gate_and_what_came_after(console, book):
    async with console((160, 70)) as seat:
        decision = book.decisions[seat.app.frame.row.id]
        await seat.press("w")
        assert f"Why #{decision.id} {decision.underlying}" in seat.text
        assert "TRADED by trader (rule-based)" in seat.text and "filled at" in seat.text
        gates = " ".join(seat.pane("working").split())
        assert all(f"{gate.gate} ok {gate.observed}" in gates for gate in decision.gates)
        await seat.press("enter")
        assert "Reply ─" in seat.text and "Brief ─" in seat.text
        await seat.press("enter", "r")
        assert "REPLAY" in seat.text and f"#{decision.id} traded" in seat.words


async def test_stepping_through_decisions_stops_at_the_ends(console, book):
    async with console() as seat:
        await seat.press("2", "w")
        assert f"Why #{book.last_decision} " in seat.text
        await seat.press("]")
        assert "This is the latest decision" in seat.text
        await seat.press("[", "left", "right")
        assert f"Why #{book.last_decision - 1} " in seat.text


async def test_a_row_that_was_never_decided_borrows_no_other_decision(console, book):
    first = next(iter(book.theses.values())).thesis
    thesis = replace(first, id=book.desk.last_thesis + 1, restates=first.id)
    happen(book, ThesisRegistered(thesis), ForeignSeen({"ACME": 100}, {"ACME": None}))
    async with console() as seat:
        await seat.press("G", "w")
        assert "Not now: trdrbot did not open this" in seat.text
        await seat.press("2", "g", "w")
        assert "Not now: this thesis still waits for the trader" in seat.text
        seat.engine.publish(ThesisShelved(thesis.id, "expired", "not decided by the next close"))
        await seat.sees("this thesis was never weighed: not decided by the next close")


async def test_a_decline_a_refusal_and_a_failure_each_name_who_said_no(console, book, rows, tmp_path):
    declined, rows = latest(book, "declined"), list(rows)
    refusal = {
        "gate": "daily loss",
        "reason": "the day is lost",
        "observed": "-2,100",
        "limit": "above -2,000",
    }
    stop = {"gate": "daily loss", "passed": False, "observed": "-2,100", "limit": "above -2,000"}
    for number, changes in enumerate(
        (
            {"outcome": "refused", "refusal": refusal | {"would_flip": "a new day"}, "gates": [stop]},
            {"outcome": "failed", "reason": "the reply was truncated"},
        ),
        book.last_decision + 1,
    ):
        body = json.loads(next(row[3] for row in rows if row[1:3] == ["Decided", declined.id]))
        body["decision"] |= {"id": number, **changes}
        rows.append([book.at, "Decided", number, json.dumps(body)])
    journal = await asyncio.to_thread(write, tmp_path / "journal.db", rows)
    async with console(WIDE, journal=journal, engine=None) as seat:
        await seat.press("2", "w")
        assert "FAILED at trader (rule-based)" in seat.text and "the reply was truncated" in seat.text
        await seat.press("i")
        assert "this decision priced nothing" in seat.text
        await seat.press("[")
        for told in (
            "REFUSED by the daily loss gate (code)",
            "-2,100; limit: above -2,000",
            "To flip a new day",
        ):
            assert told in seat.words
        assert "daily loss STOP -2,100" in seat.words
        await seat.press(*"[" * (book.last_decision + 1 - declined.id))
        assert "DECLINED by trader (rule-based)" in seat.text and "To flip the trader's yes" in seat.words


async def test_what_if_reprices_at_once_and_sends_nothing(console, journal):
    def first_row():
        return seat.pane("candidates").splitlines()[3]

    def ev():
        return int(re.findall(r"([+-]?[\d,]+) \([+-]?[\d,]+\)", first_row())[0].replace(",", ""))

    async with console(WIDE) as seat:
        async with read_journal(journal) as opened:
            weighing = (await opened.latest(Weighed, seat.app.frame.row.id)).weighing
        await seat.press("w", "i")
        assert "A would have passed every gate" in seat.text
        as_decided = ev()
        assert abs(as_decided - weighing.candidates[weighing.winner].thesis.ev) <= 2
        await seat.press("up", "up", "up")
        assert ev() > as_decided
        await seat.type("")
        assert ev() < 0 and "best" not in seat.pane("candidates")
        await seat.type("nan")
        assert "a percentage from 1 to 99" in seat.text and "FACTS" not in seat.text
        await seat.press("up")
        assert "Mend this field" in seat.text
        await seat.type("70%")
        before = first_row()
        await seat.press("tab", "up", "up", "up")
        assert first_row() != before
        await seat.press("tab")
        legs, before = seat.app.focused.value, first_row()
        await seat.press("up")
        assert first_row() != before
        await seat.press("down")
        assert (seat.app.focused.value, first_row()) == (legs, before)
        await seat.type("-1 C " + legs.split(",")[0].split()[-1])
        assert "-∞" in first_row() and "no: unbound" in first_row()
        assert "gate would have refused A" in seat.text
        await seat.press("f1")
        assert "nudge: a point" in seat.words
        assert not seat.engine.sent


async def unchanged(desk, number, legs=""):
    await desk.ledger.commit()
    story = await why(desk.journal, number)
    then, seen = await desk.journal.book(story.seq - 1), story.weighed
    again = what_if(then, story.decision.at, seen, as_typed(seen.view.probability), "", legs)
    return seen.weighing, again.weighing


async def test_what_if_left_alone_is_the_decision_and_knows_what_was_held(tmp_path):
    async with quiet(tmp_path) as desk:
        position = await hold(desk)
        decided, again = await unchanged(desk, position.id)
        assert again.winner == decided.winner
        assert [each.sizing for each in again.candidates] == [each.sizing for each in decided.candidates]
        reply = await propose(desk, author="mcp/other")
        second = await desk.engine.floor.decide(reply.id, Answer(by="operator", take=False))
        held = ", ".join(map(str, decided.candidates[decided.winner].legs))
        _, again = await unchanged(desk, second.id, held)
    assert again.candidates[0].refused.gate == "overlap"


@pytest.mark.parametrize("gate", ["halt", "exit rules"])
async def test_what_if_shows_no_size_that_an_entry_check_would_refuse(tmp_path, gate):
    async with quiet(tmp_path) as desk:
        if gate == "halt":
            await desk.obey(Halt())
        answer = Answer(by="operator", take=False, rules=ExitRules(days_left=2 if gate == "halt" else 99))
        decision = await desk.engine.floor.decide((await propose(desk)).id, answer)
        decided, again = await unchanged(desk, decision.id)
    assert again.candidates[decided.winner].refused.gate == gate
    assert again.winner is None and not any(each.contracts for each in again.candidates)


async def test_the_record_counts_what_the_book_counts(console, book):
    async with console(WIDE) as seat:
        await seat.press("t")
        standing = book.standing()
        assert f"Evidence {standing.evidence:.2f} n={standing.resolved}" in seat.text
        assert f"Verdicts n={standing.verdicts}" in seat.text and standing.verdicts
        for name in ("buy and hold", "baseline: always up", "baseline: always in range", "lucky"):
            assert name in seat.text
        await seat.press("5", "z")
        card = seat.app.frame._card
        restating = replace(card.forecasters[0], resolved=0, restated=7)
        shown = figures_page(replace(card, forecasters=[restating]), 150, 40).body
        assert any(f"{restating.trust_interval[1]:.2f}) n=7" in row.text for row in shown)
        assert "The road not taken" in seat.text


async def test_the_sources_show_each_rejection(console, book):
    async with console(WIDE) as seat:
        await seat.press("s", "2", "z")
        funnel = book.desk.funnel
        assert f"{funnel.nominated} nominated" in seat.text
        for each in funnel.screened:
            assert f"{each.underlying} {each.stopped_at or 'passed'} {each.detail.rstrip('.')}" in seat.words
        await seat.press("1")
        assert " ".join(book.desk.regime.text.split()) in seat.words


async def test_a_declined_name_that_is_not_held_shows_the_last_price_that_a_source_saw(tmp_path):
    forged = headline("Up\n## QVLT\nSpot 1.00, they say", "QVLT")
    async with quiet(tmp_path, Wire(forged)) as desk:
        thesis = (await propose(desk, "QVLT")).id
        decision = await desk.engine.floor.decide(thesis, Answer(by="operator", take=False))
        known = {desk.book.seq: None}
        for _ in range(2):
            await desk.run(20 * 60)
            await cycle(desk, "research")
            known[desk.book.seq] = desk.clock.now(), round(spot(desk, "QVLT"), 2)
        await desk.ledger.commit()
        assert {seq: (await why(desk.journal, decision.id, seq)).later_spot for seq in known} == known
        assert [each.thesis.stated.underlying for each in desk.book.theses.values()].count("QVLT") == 1
