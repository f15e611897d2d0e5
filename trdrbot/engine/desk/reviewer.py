"""The reviewer's seat: a post-mortem after each verdict. Later briefs recall its lesson; sizing never does."""

from pathlib import Path

from trdrbot.engine.book.desk import Lesson
from trdrbot.engine.book.positions import Position
from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.desk.briefs import ReviewBrief
from trdrbot.engine.desk.house import reviewer as house
from trdrbot.engine.desk.office import Office
from trdrbot.engine.desk.render import render
from trdrbot.engine.desk.replies import PostMortem
from trdrbot.engine.desk.seats import Job
from trdrbot.engine.desk.wiki import write_page
from trdrbot.engine.events.desk import Reviewed
from trdrbot.engine.scoring.verdicts import verdict_of

REVIEWER = Job(("reviewer",), PostMortem, house.review)


async def run(office: Office) -> None:
    book = office.ledger.book
    for position in [each for each in book.desk.unreviewed.values() if each.id not in book.closed]:
        try:
            lesson = await _review(office, position)
        except BrokerError:
            return
        office.ledger.record(Reviewed(position.id, lesson))


async def _review(office: Office, position: Position) -> Lesson | None:
    if not (thesis := position.thesis) or position.adjusted_on or not position.pnl_known:
        return None
    if (close := await office.library.data.official_close(position.underlying, thesis.stated.expiry)) is None:
        return None
    verdict = verdict_of(thesis.stated.claim.holds(close), position.cash_usd)
    brief, lesson = ReviewBrief(position, thesis, close, verdict), None
    if verdict == "lucky":
        findings = ["The view failed and the trade paid. Luck teaches no lesson."]
    elif said := (heard := await office.seats.ask("reviewer", REVIEWER, brief)).reply:
        lesson = Lesson(position.id, position.underlying, verdict, said.lesson)
        findings = [said.what_happened, f"Lesson, by {heard.by}: {said.lesson}"]
    else:
        findings = [f"No post-mortem was written ({heard.error})."]
    name = Path("post-mortems", f"{thesis.stated.expiry}-{position.underlying}-{position.id}.md")
    write_page(office, name, f"{position.underlying}: {verdict}", *render(brief).splitlines(), *findings)
    return lesson
