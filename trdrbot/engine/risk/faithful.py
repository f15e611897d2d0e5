"""A structure must express its claim: win when the claim holds, and seldom otherwise."""

from trdrbot.engine.pricing.experiments import Simulated
from trdrbot.engine.pricing.structure import Check
from trdrbot.engine.terms.refusal import Gate, Refusal

MIN_WIN_IF_HELD = 0.5
MIN_GAP = 0.25
MAX_LUCKY = 0.20


def faithfulness(simulated: Simulated) -> list[Check]:
    """A lucky win is a profit with the claim failed, at the thesis's own odds of failing."""
    held, failed = simulated.held.p_profit, simulated.failed.p_profit
    outlook = simulated.outlook
    lucky = (1 - outlook.thesis_prob) * failed
    needed = outlook.as_stated(1 - MAX_LUCKY / max(failed, MAX_LUCKY))
    checks = (
        (
            held > MIN_WIN_IF_HELD,
            Gate("faithful", True, f"{held:.0%} if the claim holds", f"over {MIN_WIN_IF_HELD:.0%}"),
            f"it profits only {held:.0%} of the time when '{outlook.claim}' holds",
            f"breakevens that take in over half of '{outlook.claim}'",
        ),
        (
            held - failed >= MIN_GAP,
            Gate("selective", True, f"{100 * (held - failed):.0f} points", f"{100 * MIN_GAP:.0f} or more"),
            f"it profits {held:.0%} of the time if the claim holds and {failed:.0%} if it fails",
            f"breakevens nearer the claim, profiting at most {held - MIN_GAP:.0%} of the time if it fails",
        ),
        (
            lucky <= MAX_LUCKY,
            Gate("lucky win", True, f"{lucky:.0%}", f"{MAX_LUCKY:.0%} or less"),
            f"it has a {lucky:.0%} chance of profiting while the claim fails",
            f"breakevens nearer the claim, or a probability of {needed:.1%}",
        ),
    )
    return [
        gate if passed else Refusal(gate.gate, reason, gate.observed, gate.limit, flip)
        for passed, gate, reason, flip in checks
    ]
