"""The rule-based reviewer. It can say only which of the view and the exit to look at."""

from random import Random

from trdrbot.engine.desk.briefs import ReviewBrief
from trdrbot.engine.desk.replies import PostMortem


def review(brief: ReviewBrief, dice: Random) -> PostMortem:
    position, thesis = brief.position, brief.thesis
    left_by = f"the {position.closing} rule" if position.closing else "the broker"
    lessons = {
        "earned": f"A {position.name} paid when {thesis.source}'s view held. One trade proves little.",
        "structure wrong": f"The view held, but {left_by} closed the {position.name} at a loss.",
        "view wrong": f"The view from {thesis.source} failed at a stated {thesis.stated.probability:.0%}.",
    }
    move = "an unknown amount" if brief.close is None else f"{brief.close / thesis.spot - 1:+.1%}"
    happened = f"{position.underlying} moved {move} to the horizon, and {left_by} closed the trade."
    return PostMortem(what_happened=happened, lesson=lessons[brief.verdict])
