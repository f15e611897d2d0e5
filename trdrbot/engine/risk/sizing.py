"""Kelly and the caps, as plain arithmetic. A stake is dollars of defined max loss."""

import math

from trdrbot.engine.terms.candidates import Purse
from trdrbot.engine.terms.tiers import TIERS

# One lot may overshoot the tier's fraction of Kelly, but never this much of it.
ONE_LOT_KELLY = 0.5


def kelly(p_win: float, mean_win: float, mean_loss: float) -> float:
    """p − (1 − p) / b with b = mean_win / mean_loss: a share of equity, and zero where there is no edge."""
    return max(0.0, p_win - (1 - p_win) * mean_loss / mean_win) if mean_win > 0 else 0.0


def trusted(thesis: float, market: float, trust: float) -> float:
    """Shrinks toward the market. Shrinking toward one half would inflate long shots."""
    return trust * thesis + (1 - trust) * market


def caps_usd(purse: Purse) -> dict[str, float]:
    """What each cap still leaves room for."""
    tier = TIERS[purse.tier]
    return {
        "position cap": tier.position_cap * purse.equity,
        "underlying cap": max(0.0, tier.underlying_cap * purse.equity - purse.underlying_risk_usd),
        "book cap": max(0.0, tier.book_cap * purse.equity - purse.book_risk_usd),
    }


def stake_usd(full_kelly: float, purse: Purse) -> tuple[float, str]:
    """The tier's fraction of Kelly cut by the caps, and the name of the limit that set it."""
    limits = {"tier fraction": full_kelly * TIERS[purse.tier].kelly * purse.equity, **caps_usd(purse)}
    bound_by = min(limits, key=limits.__getitem__)
    return limits[bound_by], bound_by


def one_lot_usd(full_kelly: float, purse: Purse) -> float:
    """The most that a single lot may risk when nothing else sizes."""
    return min(ONE_LOT_KELLY * full_kelly * purse.equity, *caps_usd(purse).values())


def lots(stake: float, max_loss_usd: float) -> int:
    return math.floor(stake / max_loss_usd)
