"""What can be said of a structure from its legs and quotes alone."""

import math
from collections.abc import Collection

from trdrbot.engine.pricing.payoff import facts_of
from trdrbot.engine.pricing.quotes import Board
from trdrbot.engine.terms.candidates import Facts
from trdrbot.engine.terms.contracts import MAX_LEGS, Legs
from trdrbot.engine.terms.refusal import Gate, Refusal

Check = Gate | Refusal


def examine(board: Board, legs: Legs, avoid: Collection[str]) -> tuple[list[int], Facts | None, list[Check]]:
    """The legs' rows, the facts wherever they can be computed, and each check in order."""
    chain = board.chain
    if len(expiries := {leg.expiry for leg in legs}) > 1:
        reason = "calendars and diagonals have no payoff at one expiry"
        flip = f"every leg expiring on {chain.expiry}"
        return [], None, [Refusal("calendar", reason, f"{len(expiries)} expiries", "1", flip)]
    if board.adjusted:  # the multiplier is unknown, and the fit refuses the whole chain
        return [], None, []
    rows = []
    for leg in legs:
        if (row := board.row(leg)) is None:
            symbol = leg.contract(chain.root).symbol
            reason, flip = f"{leg} {leg.expiry} is not in the chain", f"a strike listed for {chain.expiry}"
            return [], None, [Refusal("listed", reason, symbol, "a listed contract", flip)]
        rows.append(row)
    quotes = [board.quote(row) for row in rows]
    facts = facts_of(legs, quotes) if legs and all(board.priced[row] for row in rows) else None
    fault = next(filter(None, map(board.fault, rows)), None)
    checks = [fault or Gate("quote", True, "every leg fresh and two-sided")]
    if facts:
        checks.append(_defined_risk(facts))
    return rows, facts, [*checks, _one_order(legs), _overlap(legs, chain.root, avoid)]


def _defined_risk(facts: Facts) -> Check:
    if facts.max_loss is None:
        flip = "a further call bought for each extra call sold"
        return Refusal("unbounded loss", "the loss has no limit", "unbounded", "a defined loss", flip)
    observed = f"${facts.max_loss:,.0f}"
    if facts.max_loss <= 0:
        reason = "these quotes show no way to lose, so one of them is wrong"
        return Refusal("max loss", reason, observed, "over $0", "quotes that leave something at risk")
    return Gate("max loss", True, observed, "a defined loss")


def _one_order(legs: Legs) -> Check:
    """The broker's rules for a multi-leg order. Sent as several orders, a structure can half fill."""
    if not 1 <= len(legs) <= MAX_LEGS:
        limit = f"1 to {MAX_LEGS} legs"
        return Refusal("one order", f"one order takes {limit}", f"{len(legs)} legs", limit, limit)
    if len({(leg.right, leg.strike) for leg in legs}) < len(legs) or not all(leg.ratio for leg in legs):
        limit = "one leg for each contract"
        return Refusal("one order", "a leg is empty or repeats a contract", "a repeat", limit, limit)
    if (factor := math.gcd(*(leg.ratio for leg in legs))) > 1:
        reason, flip = "the ratios share a factor", f"each ratio divided by {factor}"
        return Refusal("one order", reason, f"factor {factor}", "1", flip)
    for right, name in (("C", "call"), ("P", "put")):
        if (naked := -sum(leg.ratio for leg in legs if leg.right == right)) > 0:
            reason, flip = f"a short {name} is uncovered", f"{naked} more {name} bought"
            return Refusal("one order", reason, f"{naked} uncovered", "none", flip)
    return Gate("one order", True, f"{len(legs)} legs" if len(legs) > 1 else "1 leg", f"1 to {MAX_LEGS} legs")


def _overlap(legs: Legs, root: str, avoid: Collection[str]) -> Check:
    for leg in legs if avoid else ():
        if (symbol := leg.contract(root).symbol) in avoid:
            reason = f"{symbol} is already held or pending, and the broker would net it"
            return Refusal("overlap", reason, symbol, "none", f"a strike other than {leg.strike:.10g}")
    return Gate("overlap", True, "none", "none")
