"""Run the fault simulation for any number of days, and print what it exercised."""

import argparse
import asyncio
import gc
import sys
import time
import traceback
from collections import Counter

from tests.trading.simulation.run import DAYS_A_SEED, report, simulate

parser = argparse.ArgumentParser(prog="python -m tests.trading.simulation", description=__doc__)
parser.add_argument("--days", type=int, default=200, help=f"each seed plays {DAYS_A_SEED}")
parser.add_argument("--first", type=int, default=0, help="the first seed")
options = parser.parse_args()

gc.freeze()
tally, failed = Counter(), []
for played, seed in enumerate(range(options.first, options.first - (-options.days // DAYS_A_SEED)), 1):
    try:
        tally += asyncio.run(simulate([seed]))
    except Exception:
        traceback.print_exc(limit=-2)
        failed.append(seed)
    if not played % 100:
        print(f"{played * DAYS_A_SEED:,} days, {len(failed)} seeds failed", file=sys.stderr)
print(report(tally))
print(f"Failed seeds: {failed or 'none'}. {time.process_time():.0f} s of CPU.")
sys.exit(bool(failed))
