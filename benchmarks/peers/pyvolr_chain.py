"""pyvolr's implied vol and five greeks for one batch, on every core that it cares to use."""

import json
import sys
import time

import numpy as np
from pyvolr import bs

work = np.load(sys.argv[1])
terms = (
    np.where(work["is_call"], "c", "p"),
    float(work["spot"]),
    work["strike"],
    work["years"],
    float(work["rate"]),
)
premium = work["premium"]
times = []
for _ in range(30):
    began = time.perf_counter()
    vol = bs.implied_vol(premium, *terms)
    greeks = bs.greeks(*terms, vol)
    times.append(time.perf_counter() - began)
print(
    json.dumps(
        {"per_second": premium.size / min(times), "vol": vol.tolist(), "delta": greeks["delta"].tolist()}
    )
)
