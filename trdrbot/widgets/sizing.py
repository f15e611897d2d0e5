"""How a candidate's size was reached, and which limit set it."""

from trdrbot.engine.terms.candidates import Candidate
from trdrbot.engine.terms.refusal import Refusal
from trdrbot.widgets.figures import count, number, structure
from trdrbot.widgets.ink import BOLD, GOOD, MUTED, PLAIN, WARN, Styled, line, wrap
from trdrbot.widgets.pane import Page, Pane, nothing
from trdrbot.widgets.workings import Bench, letter


class SizingPane(Pane):
    title = "Sizing"
    about = (
        "From the thesis's odds to whole lots, for the chosen candidate. The odds are shrunk toward the "
        "market's by the author's trust, Kelly is cut to the tier's fraction, and three caps limit the "
        "dollars at risk. The arrow marks the step that set the size."
    )

    def __init__(self, bench: Bench, number: int) -> None:
        super().__init__("sizing", number)
        self.bench = bench

    def page(self, width: int, height: int) -> Page:
        workings, candidate, place = self.bench.workings, self.bench.candidate, self.bench.place
        if not workings or not candidate or place is None:
            return nothing("Nothing to size.", width)
        purse = workings.purse
        note = line(
            f"{letter(place)} {structure(candidate.name)}",
            (f", tier {purse.tier}, trust {purse.trust:.2f}" if purse else "", MUTED),
        )
        return Page(sizing_lines(candidate, width), note=note)


def sizing_lines(candidate: Candidate, width: int) -> list[Styled]:
    """The answer comes first, since a small pane shows little else."""
    sizing, lines = candidate.sizing, []
    if candidate.refused:
        lines += _refused(candidate.refused, width)
    elif sizing:
        size = (count(sizing.contracts, "lot"), GOOD + BOLD if sizing.contracts else BOLD)
        lines.append(line(size, f", ${sizing.risk_usd:,.0f} at risk, bound by {sizing.bound_by}"))
    if sizing and sizing.steps:
        names = max(len(step.name) for step in sizing.steps)
        for step in sizing.steps:
            binds = step.name == sizing.bound_by
            usd = "" if step.usd is None else f"${number(step.usd)}"
            lead = line(
                (f"{step.name:<{names}}", BOLD if binds else MUTED),
                (f" {usd:>8} {'◀' if binds else ' '} ", WARN + BOLD if binds else PLAIN),
            )
            lines += wrap(step.working, width, lead=lead)
    return lines


def _refused(refusal: Refusal, width: int) -> list[Styled]:
    lines = wrap(f"Refused by {refusal.gate}: {refusal.reason}", width, WARN)
    return lines + (wrap(refusal.would_flip, width, lead=("To flip: ", MUTED)) if refusal.would_flip else [])
