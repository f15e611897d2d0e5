"""The forward and the discount, read from put-call parity: call − put = discount × (forward − strike)."""

import math
from statistics import median

import numpy as np

from trdrbot.engine.pricing.quotes import Board

MAX_RATE = 0.10
# How far from zero a rate is expected to be, for chains whose quotes are too wide to show it.
_RATE_DOUBT = 0.03
_NEAREST_PAIRS = 5


def forward_and_discount(board: Board, years: float) -> tuple[float, float] | None:
    """None when no strike has both a call and a put bid for."""
    quoted = board.sound & (board.bid > 0)
    (puts,) = np.nonzero(quoted[:-1] & quoted[1:] & (board.strike[:-1] == board.strike[1:]))
    if not puts.size:
        return None
    calls = puts + 1
    strike, gap = board.strike[puts], board.mid[calls] - board.mid[puts]
    noise = np.maximum(board.spread[calls] + board.spread[puts], 0.01) / 4
    weight = noise**-2
    offset = strike - weight @ strike / weight.sum()
    doubt = (_RATE_DOUBT * years) ** -2
    slope = float((doubt - (weight * offset) @ gap) / (doubt + weight @ offset**2))
    discount = min(1.0, max(slope, math.exp(-MAX_RATE * years)))
    # Near the money, early exercise matters least. A median ignores one or two bad quotes.
    nearest = np.argsort(np.abs(gap) + 8 * noise, kind="stable")[:_NEAREST_PAIRS]
    return median((strike[nearest] + gap[nearest] / discount).tolist()), discount
