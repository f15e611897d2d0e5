"""When to leave a position, as its author wrote it."""

import re
from typing import Literal

from msgspec import Struct, structs

from trdrbot.engine.terms.refusal import BadInput

ExitReason = Literal[
    "level", "invalidation", "stop", "target", "trail", "time",
    "expiry", "deadline", "dividend", "broken", "keeper", "operator",
]  # fmt: skip
# Rules that no seat can override, and that must get out whatever the spread.
LOCKED: frozenset[ExitReason] = frozenset({"expiry", "deadline", "dividend", "broken"})

_WORDS = {
    "below": "below",
    "above": "above",
    "stop": "stop_pct",
    "target": "target_pct",
    "trail": "trail_pct",
    "dte": "days_left",
}
_RULE = re.compile(r"([a-z]+)\s*(?:(off)|([0-9]{1,7}(?:\.[0-9]{1,4})?)\s*(%?))")


class ExitRules(Struct, frozen=True, omit_defaults=True):
    """`below` and `above` are levels of the underlying. Percentages are of the net premium that filled.

    A trailing stop arms once the profit has reached `trail_pct`, and fires on giving that much back.
    """

    below: float | None = None
    above: float | None = None
    stop_pct: float | None = None
    target_pct: float | None = None
    trail_pct: float | None = None
    days_left: int | None = None

    def __str__(self) -> str:
        stated = ((word, name, getattr(self, name)) for word, name in _WORDS.items())
        return ", ".join(
            f"{word} {value:.10g}{'%' * name.endswith('pct')}"
            for word, name, value in stated
            if value is not None
        )

    def loosened(self, old: ExitRules) -> str | None:
        """The first stop that is further away than it was, or gone."""
        for word, tighter in (("below", 1), ("above", -1), ("stop", -1), ("trail", -1), ("dte", 1)):
            was, now = getattr(old, _WORDS[word]), getattr(self, _WORDS[word])
            if was is not None and (now is None or (now - was) * tighter < 0):
                return word
        return None


def edit_rules(rules: ExitRules, text: str) -> ExitRules:
    """Apply changes such as `stop 50%, below 138, trail off`. Rules that are not named stay."""
    changes: dict[str, float | None] = {}
    for part in filter(None, (part.strip() for part in text.lower().split(","))):
        match = _RULE.fullmatch(part)
        if not match or match[1] not in _WORDS:
            raise BadInput(f"cannot read the exit rule {part[:40]!r}: use {', '.join(_WORDS)} and a number")
        word, off, number, percent = match.groups()
        name = _WORDS[word]
        if not off and name.endswith("pct") != bool(percent):
            raise BadInput(f"'{word}' takes " + ("a plain number" if percent else "a percentage, like 50%"))
        if name == "days_left" and not off and not number.isdigit():
            raise BadInput("'dte' takes whole days")
        changes[name] = None if off else int(number) if name == "days_left" else float(number)
    if not changes:
        raise BadInput("no exit rule given: try 'stop 50%, below 138, trail off'")
    return structs.replace(rules, **changes)
