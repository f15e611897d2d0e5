"""Whether the view held, crossed with whether the trade paid."""

from typing import Literal

Verdict = Literal["earned", "structure wrong", "lucky", "view wrong", "unscoreable"]


def verdict_of(held: bool | None, pnl: float | None) -> Verdict:
    """Breaking even is not a profit. An unknown outcome or P&L is unscoreable."""
    if held is None or pnl is None:
        return "unscoreable"
    if held:
        return "earned" if pnl > 0 else "structure wrong"
    return "lucky" if pnl > 0 else "view wrong"
