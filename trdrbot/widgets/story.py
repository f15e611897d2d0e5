"""One decision: the verdict first, then what would have flipped it, the gates, and what came after."""

from itertools import zip_longest

from msgspec.structs import asdict

from trdrbot.engine.terms.candidates import Weighing
from trdrbot.engine.terms.refusal import Gate
from trdrbot.store.stories import Story, said_no
from trdrbot.widgets.candidates import candidate_rows
from trdrbot.widgets.detail import thesis_lines
from trdrbot.widgets.figures import author, day, gain, number, stamp, state
from trdrbot.widgets.ink import BLANK, BOLD, GOOD, MUTED, WARN, Part, Styled, heading, labelled, line, wrap
from trdrbot.widgets.table import Column, table
from trdrbot.widgets.workings import letter

GATES = (Column("Gate"), Column(""), Column("Figure"), Column("Limit"))


def verdict_lines(story: Story, width: int, gates: list[Styled]) -> list[Styled]:
    """`gates` is empty where they have a pane of their own."""
    decision, refusal = story.decision, story.decision.refusal
    outcome, ink = state(decision.outcome)
    who = said_no(decision) if decision.outcome == "refused" else author(decision.by)
    verb = "at" if decision.outcome == "failed" else "by"
    if refusal and refusal.gate == "approval":
        outcome, verb, who = "held", "for", "your approval"
    lines = wrap(f"{verb} {who}, {stamp(decision.at)} ET", width, lead=(f"{outcome.upper()} ", ink + BOLD))
    lines += wrap(decision.reason, width, BOLD)
    if refusal and refusal.observed:
        lines += labelled("Figure", f"{refusal.observed}; limit: {refusal.limit}", width)
    if flip := _flip(story):
        lines += labelled("To flip", flip, width, WARN)
    lines += [*heading("Thesis", width), *thesis_lines(story.thesis, width)]
    if decision.words and decision.words != decision.reason:
        lines += heading("The trader's words, unverified", width)
        lines += wrap(decision.words, width)
    return [*lines, *heading("Since then", width), *_afterwards(story, width), *gates]


def gate_lines(story: Story, width: int) -> list[Styled]:
    lines, weighing = [], story.weighed and story.weighed.weighing
    if weighing and weighing.candidates:
        head, body = candidate_rows(weighing, width)
        lines += [*heading("Candidates", width), *head, *body, *_refusals(weighing, width)]
    if gates := story.decision.gates:
        lines += [*heading("Gates, latest first", width), *_gates(gates[::-1], width)]
    return lines


def evidence_lines(story: Story, width: int) -> list[Styled]:
    if not (asked := story.consulted):
        return wrap(f"No seat was consulted: this came from {story.decision.by}.", width, MUTED)
    lines = labelled("Asked", f"{author(asked.by)}, prompt {asked.prompt or 'none'}", width)
    for call in asked.calls:
        cost = "cost unknown" if call.cost_usd is None else f"${call.cost_usd:.4f}"
        fault = f", {call.failure}: {call.detail}" if call.failure else ""
        tokens = (
            f"{call.prompt_tokens:,} tokens in ({call.cached_tokens:,} cached), {call.output_tokens:,} out"
        )
        lines += labelled("Call", f"{call.model}: {tokens}, {cost}{fault}", width)
    for title, text in (("Reply", asked.reply), ("Brief", asked.brief)):
        lines += [*heading(title, width), *wrap(text or "(empty)", width)]
    return lines


def _flip(story: Story) -> str:
    decision, weighing = story.decision, story.weighed and story.weighed.weighing
    if decision.refusal:
        return decision.refusal.would_flip or decision.refusal.limit
    if decision.outcome != "declined" or not weighing:
        return ""
    if weighing.winner is not None:
        best = weighing.candidates[weighing.winner]
        return f"the trader's yes: code had sized {best.contracts} × {best.name}, before the entry checks"
    also = weighing.refused and (weighing.refused.would_flip or weighing.refused.reason)
    return f"the trader's yes, and also {also}" if also else ""


def _gates(gates: tuple[Gate, ...], width: int) -> list[Styled]:
    """A figure or a limit is wrapped and never cut, since it is the answer."""
    room = (width - max(len(gate.gate) for gate in gates) - len("STOP") - 6) // 2
    rows: list[list[Part]] = []
    for gate in gates:
        verdict = ("ok", GOOD) if gate.passed else ("STOP", WARN + BOLD)
        cells = ([gate.gate], [verdict], wrap(gate.observed, room), wrap(gate.limit, room, MUTED))
        rows += map(list, zip_longest(*cells, fillvalue=""))
    return table(GATES, rows, width)


def _refusals(weighing: Weighing, width: int) -> list[Styled]:
    lines = []
    for place, candidate in enumerate(weighing.candidates):
        if refused := candidate.refused:
            text = f"{refused.gate}: {refused.observed or refused.reason}; limit: {refused.limit}"
            lines += wrap(text, width, MUTED, line((letter(place), BOLD), (" STOP ", WARN)))
    return [BLANK, *lines] if lines else []


def _afterwards(story: Story, width: int) -> list[Styled]:
    thesis, lines = story.thesis, []
    for event in story.afterwards:
        lines += wrap(f"{event.topic}: {event.text}", width, lead=(f"{stamp(event.at)[4:]:>12} ", MUTED))
    if story.later_spot:
        at, price = story.later_spot
        moved = number(price / thesis.spot - 1, "+.1%")
        lines += wrap(
            f"{thesis.stated.underlying} was {price:,.2f} on {stamp(at)}, {moved} since the thesis.", width
        )
    if not story.resolved and not any(event.topic == "horizon" for event in story.afterwards):
        lines += wrap(
            f"It is scored at the close on {day(thesis.stated.expiry)}, traded or not.", width, MUTED
        )
    for road in story.resolved.roads if story.resolved else ():
        if road.best and story.decision.outcome != "traded":
            lines.append(line("Held to expiry, its best candidate would have made ", gain(road.pnl_usd), "."))
    if story.judged and (split := story.judged.split):
        parts = ", ".join(f"{name} {number(usd, '+,.0f')}" for name, usd in asdict(split).items())
        lines += labelled("P&L from", parts, width)
    return lines
