"""The odds to hold a forecaster to, when the quotes and the spot may not be of the same moment.

Trades are priced on the quotes' own forward, since the quotes are what fills. A record is different: anyone
who sees the spot move can beat odds that lag it, and anyone who sees the quotes can beat a spot that lags.
"""

import numpy as np

from trdrbot.engine.pricing.mixture import Distribution
from trdrbot.engine.pricing.quotes import Board
from trdrbot.engine.terms.market import Spot
from trdrbot.engine.terms.sessions import MINUTE_S
from trdrbot.engine.terms.thesis import Claim

# Interest and unknown dividends can part the forward from the spot by this much a year.
MOST_CARRY = 0.06


def centred(board: Board, market: Distribution, spot: Spot, dividends: float = 0.0) -> Distribution:
    """The market's shape about the spot, less the `dividends` a share that are due by expiry.

    Quotes known to lag are moved all the way. Fresh ones are moved only by what carry cannot explain.
    """
    centre = spot.price - dividends
    if board.chain.feed == "indicative" or spot.at - np.median(board.quoted_at[board.sound]) > MINUTE_S:
        forward = centre / market.discount
    else:
        slack = centre * MOST_CARRY * market.years
        forward = min(max(market.forward, centre - slack), centre + slack)
    return market if forward == market.forward else market.moved(forward / market.forward - 1, None)


def odds_to_beat(claim: Claim, probability: float, quoted: Distribution, on_spot: Distribution) -> float:
    """Whichever odds leave the forecast less edge, so that it need not be known which of the two is stale.

    A `probability` between them has no edge, and is its own answer.
    """
    low, high = sorted(each.probability(claim) for each in (quoted, on_spot))
    return min(max(probability, low), high)
