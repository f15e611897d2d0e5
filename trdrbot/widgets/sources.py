"""What research, discovery and the muse last wrote, and what never reached the inbox."""

from trdrbot.engine.terms.thesis import Proposal
from trdrbot.widgets.figures import author, day, when
from trdrbot.widgets.ink import ACCENT, BLANK, BOLD, GOOD, MUTED, WARN, heading, joined, labelled, line, wrap
from trdrbot.widgets.pane import Page, nothing
from trdrbot.widgets.scene import Scene


def regime_page(scene: Scene, width: int) -> Page:
    desk = scene.book.desk
    if not desk.regime:
        return nothing("Research has not written a regime page yet.", width)
    lines = wrap(desk.regime.text, width)
    if desk.note:
        lines += [*heading("Desk note", width), *wrap(desk.note.text, width)]
    if seen := [each for each in desk.observations if each.until > scene.now]:
        lines += heading("The lookout sees", width)
        lines += [row for each in seen for row in labelled(each.underlying, each.text, width)]
    if desk.lessons:
        lines += heading("Lessons", width)
        for lesson in reversed(desk.lessons):
            lines += labelled(lesson.underlying, f"#{lesson.position} {lesson.verdict}: {lesson.text}", width)
    return Page(lines, note=(f"{author(desk.regime.by)}, {when(desk.regime.at, scene.now)}", MUTED))


def funnel_page(scene: Scene, width: int) -> Page:
    if not (funnel := scene.book.desk.funnel):
        return nothing("Discovery has not screened anything yet.", width)
    lines = wrap(" → ".join(f"{left} {name}" for name, left in funnel.steps()), width, ACCENT)
    for each in reversed(funnel.screened):
        stage = (f"{each.stopped_at or 'passed':<13}", WARN if each.stopped_at else GOOD)
        text = f"{each.detail.rstrip('.')}; from {each.nominated_by}, earnings {each.earnings}"
        lines += wrap(text, width, lead=line((f"{each.underlying:<6}", BOLD), stage))
    return Page(lines, note=(day(funnel.day), MUTED))


def muse_page(scene: Scene, width: int) -> Page:
    lines = []
    for argument in scene.book.desk.arguments:
        fate = ("survived", GOOD) if argument.survived else ("fell", WARN)
        lines.append(joined([(argument.underlying, BOLD), fate, argument.concept]))
        lines += [row for step in argument.steps for row in wrap(step, width, lead=("→ ", MUTED))]
        lines += [*labelled("Sceptic", argument.attack, width), BLANK]
    return Page(lines[:-1]) if lines else nothing("The muse has not argued anything yet.", width)


def outside_page(scene: Scene, width: int) -> Page:
    desk, lines = scene.book.desk, []
    for parked in desk.parked.values():
        lines += wrap(
            f"{_stated(parked.proposal)} waits for {parked.waits_for}", width, lead=("parked  ", ACCENT)
        )
    for dropped in reversed(desk.dropped):
        text = f"{when(dropped.at, scene.now)} {_stated(dropped.proposal)}: {dropped.reason}"
        lines += wrap(text, width, lead=("dropped ", MUTED))
    return Page(lines) if lines else nothing("Nothing is parked, and nothing was dropped.", width)


def _stated(proposal: Proposal) -> str:
    return f"{proposal.underlying} {proposal.claim}, by {author(proposal.author)}"
