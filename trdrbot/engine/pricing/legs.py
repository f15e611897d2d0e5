"""Legs as a trader writes and names them."""

import re
from datetime import date

from trdrbot.engine.terms.contracts import Leg, Legs
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.text import one_line

MAX_TEXT = 400
_LEG = re.compile(
    r"([+-]?) ?([0-9]{1,3}) ?(c|p|calls?|puts?) ?([0-9]{1,6}(?:\.[0-9]{1,3})?)"
    r"(?:[ @]+([0-9]{4}-[0-9]{2}-[0-9]{2}))?"
)


def parse_legs(text: str, expiry: date) -> Legs:
    """Read `+1 C 100, -1 C 105`. A leg may end with an expiry of its own: `+1 C 100 2027-03-19`."""
    if len(text) > MAX_TEXT:
        raise BadInput(f"legs are limited to {MAX_TEXT} characters")
    return tuple(_parse_leg(part, expiry) for part in text.split(","))


def _parse_leg(text: str, expiry: date) -> Leg:
    shown = repr(one_line(text, 40))
    if not (match := _LEG.fullmatch(" ".join(text.lower().replace("−", "-").split()))):
        raise BadInput(f"cannot read the leg {shown}: write legs like '+1 C 100, -1 C 105'")
    sign, count, right, strike, own_expiry = match.groups()
    if not int(count) or not float(strike):
        raise BadInput(f"the leg {shown} needs a quantity and a strike above zero")
    try:
        expiry = date.fromisoformat(own_expiry) if own_expiry else expiry
    except ValueError:
        raise BadInput(f"the leg {shown} has no such expiry date") from None
    return Leg(int(sign + count), "C" if right[0] == "c" else "P", float(strike), expiry)


def name_of(legs: Legs) -> str:
    """`140/145 call spread`. A structure with no common name is spelled out."""
    ordered = sorted(legs, key=lambda leg: (leg.strike, leg.right == "C"))
    if not (kind := _kind(ordered)):
        return ", ".join(map(str, legs)) or "no legs"
    return "/".join(dict.fromkeys(f"{leg.strike:.10g}" for leg in ordered)) + " " + kind


def _kind(legs: list[Leg]) -> str | None:
    strikes = [leg.strike for leg in legs]
    if len({leg.expiry for leg in legs}) > 1:
        return "calendar" if len(set(strikes)) == 1 else "diagonal"
    if not legs or len({(leg.right, leg.strike) for leg in legs}) < len(legs):
        return None
    rights = {leg.right for leg in legs}
    right = "iron" if len(rights) > 1 else "call" if "C" in rights else "put"
    bought = legs[0].ratio > 0
    short = "" if bought else "short "
    match [leg.ratio if bought else -leg.ratio for leg in legs]:
        case [1]:
            return short + right
        case [1, -1] if right != "iron":
            return f"{right} {'spread' if bought == (right == 'call') else 'credit spread'}"
        case [first, second] if right != "iron" and first * second < 0 and first != -second:
            return f"{right} ratio spread"
        case [1, 1] if right == "iron":
            return short + ("straddle" if strikes[0] == strikes[1] else "strangle")
        case [1, -2, 1] if right != "iron":
            return _winged(strikes, short, right)
        case [1, -1, -1, 1] if legs[0].right == legs[1].right and legs[2].right == legs[3].right:
            return _winged(strikes, "" if bought else "reverse ", right)
    return None


def _winged(strikes: list[float], side: str, right: str) -> str:
    broken = abs((strikes[1] - strikes[0]) - (strikes[-1] - strikes[-2])) > 1e-6
    body = "butterfly" if strikes[1] == strikes[-2] else "condor"
    return f"{side}{'broken-wing ' if broken else ''}{right} {body}"
