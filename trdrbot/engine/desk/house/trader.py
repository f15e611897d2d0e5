"""The rule-based trader. It declines for a few plain reasons, and otherwise offers a debit and a credit form."""

from random import Random
from typing import Literal

from trdrbot.engine.desk.briefs import Case, TraderBrief
from trdrbot.engine.desk.replies import Answers, Decline, Exits, OptionLeg, Take

LEAST_EDGE = 0.09
LEAST_TRUST = 0.15
LEAST_ROOM = 0.05
# Either can fire on a debit or a credit of about half a spread's width.
EXITS = Exits(stop_pct=70, target_pct=50)


def trade(brief: TraderBrief, dice: Random) -> Answers:
    answers: list[Take | Decline] = []
    taken: set[str] = set()
    for case in brief.cases:
        number, structures = case.thesis.id, _structures(case)
        if objection := _objection(brief, case, taken) or (
            "" if structures else "too few strikes can be traded"
        ):
            answers.append(Decline(thesis=number, reason=objection, answer="decline"))
            continue
        taken.add(case.stock.underlying)
        reason = f"{case.tradeable:.0%} against the market's {case.market_probability:.0%}"
        answers.append(Take(thesis=number, reason=reason, answer="take", structures=structures, exits=EXITS))
    return Answers(answers=answers)


def _objection(brief: TraderBrief, case: Case, taken: set[str]) -> str | None:
    stated, stock = case.thesis.stated, case.stock
    if (edge := case.tradeable - case.market_probability) < LEAST_EDGE:
        return f"an edge of {edge * 100:.0f} points is too thin to pay the spread"
    if stock.earnings and stock.earnings.day <= stated.expiry and not stated.names_earnings:
        return f"earnings on {stock.earnings} come before the horizon, and the thesis ignores them"
    agrees = stock.held and stock.prior and stock.prior.stated.claim.kind == stated.claim.kind
    if agrees or stock.underlying in taken:
        return f"the book already has a view on {stock.underlying}"
    if case.trust < LEAST_TRUST:
        return f"its author's trust is down to {case.trust:.2f}"
    if brief.room < LEAST_ROOM:
        return "the book is full"
    return None


def _structures(case: Case) -> list[list[OptionLeg]]:
    """Verticals across each edge of the claim, bought or sold so as to pay when it holds."""
    claim, strikes = case.thesis.stated.claim, [row.strike for row in case.strikes]
    lower = _across(strikes, claim.level)
    upper = _across(strikes, claim.upper) if claim.upper else None
    side: Literal[1, -1] = 1 if claim.kind in ("above", "between") else -1
    if not lower or (claim.upper and not (upper and upper[0] >= lower[1])):
        return []
    if not upper:
        return [_vertical("C", lower, side), _vertical("P", lower, side)]
    other: Literal[1, -1] = -1 if side > 0 else 1
    iron = _vertical("P", lower, side) + _vertical("C", upper, other)
    if upper[0] == lower[1]:
        calls = (side, lower[0]), (2 * other, lower[1]), (side, upper[1])
        return [iron, [OptionLeg.model_validate({"ratio": n, "right": "C", "strike": k}) for n, k in calls]]
    return [iron, _vertical("C", lower, side) + _vertical("C", upper, other)]


def _across(strikes: list[float], level: float) -> tuple[float, float] | None:
    under, over = [k for k in strikes if k <= level], [k for k in strikes if k > level]
    return (under[-1], over[0]) if under and over else None


def _vertical(
    right: Literal["C", "P"], strikes: tuple[float, float], side: Literal[1, -1]
) -> list[OptionLeg]:
    """With `side` 1 it gains as the price rises."""
    return [
        OptionLeg(ratio=side, right=right, strike=strikes[0]),
        OptionLeg(ratio=-1 if side > 0 else 1, right=right, strike=strikes[1]),
    ]
