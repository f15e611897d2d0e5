"""One held thesis an underlying, and one trade a thesis."""

import pytest

from tests.trading.market import EXPIRY
from tests.trading.stage import LOWER_PUT_CREDIT, Stage
from trdrbot.engine.commands import Close
from trdrbot.engine.events.positions import ThesisHeld
from trdrbot.engine.events.scoring import PositionJudged, ThesisVoided
from trdrbot.engine.ledger import JournalError
from trdrbot.engine.terms.sessions import session_after


def statuses(stage):
    return [entry.status for entry in stage.book.theses.values()]


async def test_a_thesis_is_held_only_from_its_first_fill(stage):
    await stage.decide()
    await stage.run(0)
    assert (stage.book.held, statuses(stage)) == ({}, ["ticketed"])
    stage.fill(1)
    await stage.run(10)
    assert (stage.book.held, statuses(stage)) == ({"XYZ": 1}, ["held"])


async def test_the_schema_refuses_a_second_held_thesis_and_the_journal_stays_writable():
    stage = await Stage().start()
    await stage.open()
    stage.ledger.record(ThesisHeld("XYZ", 2))
    with pytest.raises(JournalError, match="held_theses"):
        await stage.ledger.commit()
    assert not stage.disk.sqlite.in_transaction
    await stage.start()
    assert await stage.journal.rows("SELECT * FROM held_theses") == [("XYZ", 1)]


async def test_a_later_thesis_supersedes_and_the_earlier_position_keeps_its_exits_and_verdict(stage):
    first, second = await stage.open(rules="above 102"), await stage.open(LOWER_PUT_CREDIT)
    assert statuses(stage) == ["superseded", "held"]
    stage.market.spots["XYZ"] = 103.0
    await stage.ticks(2)
    assert first.closed_at and not second.closing and stage.book.held == {"XYZ": 2}
    await stage.obey(Close(second.id))
    await stage.run(60)
    assert statuses(stage) == ["superseded", "closed"] and not await stage.journal.rows(
        "SELECT * FROM held_theses"
    )
    await stage.skip_to(session_after(EXPIRY).day, 10)
    assert [(each.position, each.thesis) for each in await stage.events(PositionJudged)] == [(1, 1), (2, 2)]


async def test_a_held_thesis_is_not_traded_again_however_often_it_is_asked(stage):
    await stage.open()
    for _ in range(3):
        assert (await stage.decide(LOWER_PUT_CREDIT, thesis=1)).refusal.gate == "one trade"
    stage.engine.floor.fail(1, "trader/rules", "a timeout")
    assert statuses(stage) == ["held"]


@pytest.mark.parametrize("while_reading", [True, False])
async def test_a_thesis_voided_while_it_is_being_decided_is_not_traded(stage, while_reading):
    thesis = stage.thesis()

    def void(answer=None):
        stage.ledger.record(ThesisVoided(thesis, "a merger"))
        return answer

    stage.line.distort("chain", void) if while_reading else void()
    decision = await stage.decide(thesis=thesis)
    assert decision.outcome == "failed" and "voided" in decision.reason and not stage.book.intents
