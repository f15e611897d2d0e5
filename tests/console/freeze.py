"""Regenerate the frozen journal that the console's tests draw: `python -m tests.console.freeze`.

It is a real backtest with most ticks and heartbeats left out, so tuning the desk or the market moves no test.
Afterwards, run the tests once with TRDRBOT_TEST_REDRAW=1 and read the snapshots' diff.
"""

import json
import lzma
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

FROZEN = Path(__file__).with_name("journal.jsonl.xz")
DAYS = 11
KEEP_EVERY_S = 30 * 60

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        command = [
            Path(sys.executable).with_name("trdrbot"),
            "backtest",
            f"--days={DAYS}",
            "--seed=1",
            "--json",
        ]
        done = subprocess.run(
            command, env=os.environ | {"TRDRBOT_HOME": home}, check=True, capture_output=True
        )
        with closing(sqlite3.connect(json.loads(done.stdout)["journal"])) as db:
            rows = db.execute(
                "SELECT at, kind, ref, body FROM events "
                "WHERE kind NOT IN ('Ticked', 'Ran', 'CycleEnded') OR at % ? = 0 ORDER BY seq",
                (KEEP_EVERY_S,),
            ).fetchall()
    lines = (json.dumps([at, kind, ref, body.decode()]) for at, kind, ref, body in rows)
    FROZEN.write_bytes(lzma.compress("\n".join(lines).encode()))
    print(f"{len(rows):,} events, {FROZEN.stat().st_size:,} bytes")
