"""A thesis as the operator types it, on one line."""

import re
from datetime import date, timedelta

from trdrbot.engine.terms.contracts import TICKER
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.sessions import day_of, last_session_by
from trdrbot.engine.terms.text import one_line
from trdrbot.engine.terms.thesis import Claim, ClaimKind, Invalidation, Proposal, Zone

EXAMPLE = "SPY above 600 by 2027-02-19 62% wrong below 590 because breadth is improving"
MAX_TEXT = 1000

_NUMBER = r"\$?([0-9]{1,6}(?:\.[0-9]{1,4})?)"
_RANGE = rf"{_NUMBER}(?: ?- ?| and | to | ){_NUMBER}"
# Each part is cut out of the line as it is read, so one that holds another's words comes first.
_WRONG = rf"wrong (below|above) {_NUMBER}(?: or (below|above) {_NUMBER})?"
_ZONE = rf"zone {_RANGE} cancel {_NUMBER}"
_EXPIRY = r"(?:by|on) ([0-9]{4}-[0-9]{2}-[0-9]{2}|(?:next )?friday)"
_PERCENT = r"([+-]?[0-9]{1,3}(?:\.[0-9]{1,2})?)%"
_KINDS: dict[str, ClaimKind] = {
    "above": "above",
    "below": "below",
    "between": "between",
    "outside": "outside",
}


class _Line:
    def __init__(self, text: str) -> None:
        self.left = text

    def take(self, pattern: str) -> tuple[str, ...]:
        if not (match := re.search(rf"(?<!\S){pattern}(?!\S)", self.left)):
            return ()
        self.left = self.left[: match.start()] + self.left[match.end() :]
        return match.groups()

    def need(self, pattern: str, what: str) -> tuple[str, ...]:
        if not (found := self.take(pattern)):
            raise BadInput(f"the thesis needs {what}. For example: {EXAMPLE}")
        return found

    def fraction(self, word: str) -> float | None:
        found = self.take(f"{word} {_PERCENT}")
        return float(found[0]) / 100 if found else None


def parse_thesis(text: str, at: float) -> Proposal:
    """Also `wrong below X or above Y`, `zone LO-HI cancel X`, `drift 2%`, `vol 25%` and `through earnings`."""
    if len(text) > MAX_TEXT:
        raise BadInput(f"a thesis is limited to {MAX_TEXT:,} characters")
    terms, *reason = re.split(r"(?i) because ", one_line(text, MAX_TEXT), maxsplit=1)
    ticker, _, rest = terms.partition(" ")
    if not TICKER.fullmatch(ticker.upper()):
        raise BadInput(f"a thesis starts with a ticker. For example: {EXAMPLE}")
    line = _Line(" ".join(rest.lower().replace(", ", " ").split()))
    wrong, zone = line.take(_WRONG), line.take(_ZONE)
    drift, vol, earnings = line.fraction("drift"), line.fraction("vol"), line.take("(through earnings)")
    expiry = _expiry(line.need(_EXPIRY, "an expiry, such as 'by 2027-02-19' or 'by next friday'")[0], at)
    kind, *levels = line.take(f"(between|outside) {_RANGE}") or line.need(
        f"(above|below) {_NUMBER}", "a claim: above, below, between or outside"
    )
    percent = float(line.need(f"(?:at )?{_PERCENT}", "a probability, such as 62%")[0])
    if not 1 <= percent <= 99:
        raise BadInput("the probability must be from 1% to 99%")
    if not reason:
        raise BadInput(f"the thesis needs a reason, after 'because'. For example: {EXAMPLE}")
    if line.left.strip():
        raise BadInput(f"cannot read {one_line(line.left, 40)!r} in the thesis. For example: {EXAMPLE}")
    if not wrong and kind != "outside":
        raise BadInput(f"the thesis needs a level at which it is wrong. For example: {EXAMPLE}")
    if wrong and wrong[0] == wrong[2]:
        raise BadInput(f"'wrong {wrong[0]}' is given twice")
    sides = zip(wrong[::2], wrong[1::2], strict=True)
    return Proposal(
        author="operator",
        underlying=ticker.upper(),
        expiry=expiry,
        claim=Claim(_KINDS[kind], *map(float, levels)),
        probability=percent / 100,
        reason=one_line(reason[0]),
        invalidation=Invalidation(**{side: float(level) for side, level in sides if side}),
        drift=drift,
        vol=vol,
        names_earnings=bool(earnings),
        zone=Zone(*map(float, zone)) if zone else None,
    )


def _expiry(text: str, at: float) -> date:
    """`friday` is this week's last session, or at a weekend the coming week's."""
    if text.endswith("friday"):
        today = day_of(at)
        return last_session_by(today + timedelta((4 - today.weekday()) % 7 + 7 * text.startswith("next"))).day
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise BadInput(f"there is no such date as {text}") from None
