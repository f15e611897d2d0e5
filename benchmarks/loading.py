"""Loading recorded chains: `python -m benchmarks.loading [FOLDER]`.

With no folder, the chains are made up, in the size and layout of a quarter of SPX.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

from benchmarks.harness import Figure
from trdrbot.engine.terms.sessions import session_after

_DAYS = 58
_HEADER = (
    "underlying,underlying_last,optionroot,type,expiration,quotedate,strike,bid,ask,volume,openinterest\n"
)
# A process of its own, so that its peak memory is the load's.
_LOAD = """
import json, resource, sys, time
began = time.perf_counter()
from trdrbot.engine.broker.recorded import RecordedMarket
RecordedMarket.load(sys.argv[1])
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([time.perf_counter() - began, peak / 1e6]))
"""


def write_days(folder: Path, days: int) -> int:
    """A gzipped file a day of 35 weekly expiries and 200 strikes. Returns the number of rows."""
    day, rows = date(2019, 1, 2), 0
    for n in range(days):
        spot, lines = 2900 + n * 7.13 % 90, [_HEADER]
        for week in range(1, 36):
            expiry = day + timedelta(4 - day.weekday() + 7 * week)
            stem, dates = f"SPX,{spot:.2f},SPXW{expiry:%y%m%d}", f"{expiry:%m/%d/%Y},{day:%m/%d/%Y}"
            for strike in range(2000, 4000, 10):
                for right, inside in (("call", spot - strike), ("put", strike - spot)):
                    bid = max(inside, 0) + week * 900 / (200 + abs(inside))
                    lines.append(
                        f"{stem}{right[0].upper()}{strike * 1000:08d},{right},{dates},{strike},"
                        f"{bid:.1f},{bid + 0.4:.1f},{strike * week % 997},{strike * (week + n) % 9973}\n"
                    )
        (folder / f"{day}.csv.gz").write_bytes(gzip.compress("".join(lines).encode(), 1))
        day, rows = session_after(day).day, rows + len(lines) - 1
    return rows


def load(folder: Path, what: str) -> list[Figure]:
    done = subprocess.run([sys.executable, "-c", _LOAD, folder], check=True, stdout=subprocess.PIPE)
    seconds, megabytes = json.loads(done.stdout)
    return [Figure(f"Load {what}", seconds, "s"), Figure(f"Peak memory, {what}", megabytes, "MB")]


def measure(quick: bool = False) -> list[Figure]:
    figures = []
    for days in (2,) if quick else (_DAYS, 10 * _DAYS):
        with tempfile.TemporaryDirectory() as folder:
            figures += load(Path(folder), f"{write_days(Path(folder), days):,} made-up quotes")
    return figures


if __name__ == "__main__":
    for figure in load(Path(sys.argv[1]), sys.argv[1]) if sys.argv[1:] else measure():
        print(f"{figure.work}: {figure.ours:,.1f} {figure.unit}")
