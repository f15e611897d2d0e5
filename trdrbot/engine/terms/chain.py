"""One expiry of one underlying, as arrays."""

from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray

from trdrbot.engine.terms.market import Feed

Floats = NDArray[np.float64]


@dataclass(frozen=True, slots=True, eq=False)
class Chain:
    """One row a contract, of a single option root, in any order. NaN is unknown.

    Quotes are as the source gave them: judging which are usable is pricing's job.
    """

    underlying: str
    root: str
    expiry: date
    at: float
    spot: float
    feed: Feed
    strike: Floats
    is_call: NDArray[np.bool_]
    bid: Floats
    ask: Floats
    quoted_at: Floats
    volume: Floats
    open_interest: Floats
