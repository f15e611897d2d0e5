"""optionlab's fastest path: `get_pop` on a P&L given only at its corners, with the inputs built beforehand."""

import json
import sys
import time

import numpy as np
from optionlab.models import BlackScholesModelInputs
from optionlab.support import get_pop

work = np.load(sys.argv[1])
model = BlackScholesModelInputs(
    stock_price=float(work["spot"]), volatility=float(work["vol"]), years_to_target_date=float(work["years"])
)
profiles = list(zip(work["prices"], work["pnl"], strict=True))
times = []
for _ in range(3):
    began = time.perf_counter()
    results = [get_pop(prices, pnl, model) for prices, pnl in profiles]
    times.append(time.perf_counter() - began)
figures = [
    (
        each.probability_of_reaching_target,
        each.expected_return_above_target,
        each.expected_return_below_target,
    )
    for each in results
]
print(json.dumps({"per_second": len(profiles) / min(times), "figures": figures}))
