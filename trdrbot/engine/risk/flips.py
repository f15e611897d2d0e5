"""What would have turned a refusal into a trade: this price, or that probability."""

import math

import numpy as np

from trdrbot.engine.pricing.experiments import Simulated
from trdrbot.engine.terms.candidates import Purse
from trdrbot.engine.terms.contracts import MULTIPLIER
from trdrbot.engine.terms.thesis import MAX_P
from trdrbot.engine.terms.tiers import TIERS


def cheaper(simulated: Simulated, saving_usd: float) -> str:
    """The net price that saves this much a lot, to the cent."""
    cents = math.floor(simulated.net_debit - saving_usd)
    price = abs(cents) / MULTIPLIER
    return f"a debit of {price:.2f} or less" if cents >= 0 else f"a credit of {price:.2f} or more"


def keener(simulated: Simulated, purse: Purse, stake_wanted: float) -> list[str]:
    """The least stated probability, to half a point, at which full Kelly passes this share of equity.

    Empty if there is none, or if a stated drift or vol might still hold the size down.
    """
    outlook, returns = simulated.outlook, simulated.pnl / simulated.max_loss
    wealth = 1 + stake_wanted * returns
    if simulated.stated or wealth.min() <= 0:
        return []
    stated = np.arange(math.floor(outlook.thesis_prob * 200) + 1, round(MAX_P * 200) + 1) / 200
    share = outlook.market_prob + purse.trust * (stated - outlook.market_prob)
    # Expected log wealth still rises at any stake under the log-optimal one.
    held, failed = (
        (*each[:3], float(each.chances @ (returns / wealth))) for each in (simulated.held, simulated.failed)
    )
    p, gain, loss, slope = (
        share * one + (1 - share) * other for one, other in zip(held, failed, strict=True)
    )
    if not (enough := stated[(p * (gain - loss) > stake_wanted * gain) & (slope > 0)]).size:
        return []
    return [
        f"a probability of {outlook.as_stated(enough[0]):.1%} or {'less' if outlook.opposite else 'more'}"
    ]


def smaller(simulated: Simulated, purse: Purse, stake: float, full_kelly: float) -> str:
    """For a candidate with an edge, of which one lot risks more than the stake. Each way is enough alone."""
    lot, tier = simulated.max_loss, TIERS[purse.tier]
    # Each limit's share of equity, and the dollars that it would have to cover.
    limits = {
        "tier fraction": (tier.kelly * full_kelly, lot),
        "position cap": (tier.position_cap, lot),
        "underlying cap": (tier.underlying_cap, lot + purse.underlying_risk_usd),
        "book cap": (tier.book_cap, lot + purse.book_risk_usd),
    }
    short = {name: gap for name, (share, usd) in limits.items() if (gap := usd - share * purse.equity) > 0}
    flips = [f"a structure that risks ${math.floor(stake):,} a lot or less"] if stake >= 1 else []
    if short.keys() == {"tier fraction"}:
        flips += keener(simulated, purse, lot / (tier.kelly * purse.equity))
    elif short and short.keys() <= {"underlying cap", "book cap"}:
        flips.append(
            " and ".join(f"${math.ceil(gap):,} more room under the {cap}" for cap, gap in short.items())
        )
    if full_kelly > 0:
        flips.append(f"equity of ${math.floor(max(usd / share for share, usd in limits.values())) + 1:,}")
    return " or ".join(flips) or "a larger edge"
