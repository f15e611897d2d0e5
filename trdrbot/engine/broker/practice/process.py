"""The law of the generated prices. Paths are drawn from it and options are priced under it.

Each name sits in one of a few vol regimes, and diffuses at that regime's vol. Overnight the regime can leap
up, with a gap down in price, or ease by one step, with a small rally: that is the skew. Rates are zero and
every step is compensated, so a price is a martingale apart from its dividends.
"""

import numpy as np

from trdrbot.engine.broker.practice.names import NAMES

QUARTER = 63  # sessions
NIGHT_SHARE = 0.15  # of a session's diffusion variance
EARNINGS_SIGMAS = 3.0

REGIME_VOL = 1.22 ** np.arange(-1, 5)
ORDINARY = 1

# A night's outcomes, worst first: its chance, the change of regime, and the price gap in daily sigmas.
CHANCE = np.array([0.005, 0.018, 0.045, 0.772, 0.160])
_STEP = np.array([3, 2, 1, 0, -1])
_GAP_SIGMAS = np.array([-4.5, -2.6, -1.2, 0.0, 0.4])

DAILY_SIGMA = np.array([name.vol for name in NAMES]) / np.sqrt(252)
EARNINGS_VARIANCE = (EARNINGS_SIGMAS * DAILY_SIGMA) ** 2
# By name and regime.
VARIANCE = np.outer(DAILY_SIGMA, REGIME_VOL) ** 2
# By regime and outcome.
NEXT_REGIME = np.clip(np.arange(len(REGIME_VOL))[:, None] + _STEP, 0, len(REGIME_VOL) - 1)
# By name and outcome, in logs.
GAP = np.outer(DAILY_SIGMA, _GAP_SIGMAS)
GAP -= np.log(np.exp(GAP) @ CHANCE)[:, None]
