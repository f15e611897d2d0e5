"""Run the fault simulation for any number of days, and print what it exercised."""

import argparse
import asyncio
import time

from tests.trading.simulation.run import DAYS_A_SEED, report, simulate

parser = argparse.ArgumentParser(prog="python -m tests.trading.simulation", description=__doc__)
parser.add_argument("--days", type=int, default=200, help=f"each seed plays {DAYS_A_SEED}")
parser.add_argument("--first", type=int, default=0, help="the first seed")
options = parser.parse_args()
seeds = range(options.first, options.first - (-options.days // DAYS_A_SEED))
print(report(asyncio.run(simulate(seeds))))
print(f"Every invariant held on seeds {seeds[0]} to {seeds[-1]}, in {time.process_time():.0f} s of CPU.")
