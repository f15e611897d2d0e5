"""Refuse an exit rule that could never fire, or that would fire at once."""

from trdrbot.engine.terms.contracts import Legs
from trdrbot.engine.terms.exits import ExitRules
from trdrbot.engine.terms.refusal import Refusal
from trdrbot.engine.terms.worth import worth_bounds

# Anything less is far likelier to be a fraction written where a percentage was meant.
SMALLEST_PCT = 5


def senseless(
    rules: ExitRules, legs: Legs, *, entry: float, spread: float, spot: float, days_left: int
) -> Refusal | None:
    """`entry` is the signed net premium, and `spread` what crossing from mid costs, both per share."""
    lowest, highest = worth_bounds(legs)
    ranges = [
        ("below", rules.below, spot / 2, spot),
        ("above", rules.above, spot, spot * 2),
        ("dte", rules.days_left, -1, days_left),
    ]
    per_premium = 100 / max(abs(entry), 1e-9)
    for word, pct, least, most in (
        ("stop", rules.stop_pct, spread, entry - lowest),
        ("target", rules.target_pct, 0.0, highest - entry),
        ("trail", rules.trail_pct, 0.0, highest - entry),
    ):
        ranges.append((word, pct, max(SMALLEST_PCT - 1e-9, least * per_premium), most * per_premium))
    for word, value, low, high in ranges:
        if value is not None and not low < value < high:
            limit = f"between {low:.5g} and {high:.5g}"
            return Refusal(
                "exit rules",
                f"the exit rule '{word} {value:g}' would fire at once or never",
                f"{word} {value:g}",
                limit,
                f"'{word}' were {limit}",
            )
    return None
