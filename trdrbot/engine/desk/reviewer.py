"""The reviewer's seat: a post-mortem after each verdict. Later briefs recall its lesson; sizing never does."""

from pathlib import Path

from trdrbot.engine.book.desk import Judged, Lesson
from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.desk.briefs import ReviewBrief
from trdrbot.engine.desk.house import reviewer as house
from trdrbot.engine.desk.office import Office
from trdrbot.engine.desk.render import render
from trdrbot.engine.desk.replies import PostMortem
from trdrbot.engine.desk.seats import Job
from trdrbot.engine.desk.wiki import write_page
from trdrbot.engine.events.desk import Reviewed

REVIEWER = Job(("reviewer",), PostMortem, house.review)


async def run(office: Office) -> None:
    for judged in list(office.ledger.book.desk.unreviewed.values()):
        try:
            lesson = await _review(office, judged)
        except BrokerError:
            return
        office.ledger.record(Reviewed(judged.position.id, lesson))


async def _review(office: Office, judged: Judged) -> Lesson | None:
    position, verdict = judged.position, judged.verdict
    if not (thesis := position.thesis) or verdict == "unscoreable":
        return None
    close = await office.library.data.official_close(position.underlying, thesis.stated.expiry)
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
