"""What would have turned a refusal into a trade: this price, or that probability."""

import math

import numpy as np

from trdrbot.engine.pricing.experiments import Simulated
from trdrbot.engine.risk import sizing
from trdrbot.engine.terms.candidates import Purse
from trdrbot.engine.terms.contracts import MULTIPLIER
from trdrbot.engine.terms.thesis import MAX_P
from trdrbot.engine.terms.tiers import TIERS


def cheaper(simulated: Simulated, saving_usd: float) -> str:
    """The net price that saves this much a lot, to the cent."""
    cents = math.floor(simulated.net_debit - saving_usd)
    price = abs(cents) / MULTIPLIER
    return f"a debit of {price:.2f} or less" if cents >= 0 else f"a credit of {price:.2f} or more"


def keener(simulated: Simulated, purse: Purse, kelly_wanted: float) -> list[str]:
    """The least stated probability, to half a point, at which Kelly passes `kelly_wanted`. Empty if none."""
    outlook, held, failed = simulated.outlook, simulated.held, simulated.failed
    stated = np.arange(math.floor(outlook.thesis_prob * 200) + 1, round(MAX_P * 200) + 1) / 200
    share = outlook.market_prob + purse.trust * (stated - outlook.market_prob)
    p, gain, loss = (
        share * one + (1 - share) * other for one, other in zip(held[:3], failed[:3], strict=True)
    )
    if not (enough := stated[p * (gain - loss) > kelly_wanted * gain]).size:
        return []
    return [
        f"a probability of {outlook.as_stated(enough[0]):.1%} or {'less' if outlook.opposite else 'more'}"
    ]


def smaller(simulated: Simulated, purse: Purse, stake: float, full_kelly: float) -> str:
    """For a candidate with an edge, of which one lot risks more than the stake."""
    caps = sizing.caps_usd(purse)
    tightest = min(caps, key=caps.__getitem__)
    flips = [f"a structure that risks ${math.floor(stake):,} a lot or less"] if stake >= 1 else []
    if simulated.max_loss > caps[tightest]:
        flips.append(f"${math.ceil(simulated.max_loss - caps[tightest]):,} more room under the {tightest}")
    else:
        fraction = TIERS[purse.tier].kelly
        flips += keener(simulated, purse, simulated.max_loss / (fraction * purse.equity))
        if full_kelly > 0:
            flips.append(f"equity of ${math.ceil(simulated.max_loss / (fraction * full_kelly)):,}")
    return " or ".join(flips) or "a larger edge"
