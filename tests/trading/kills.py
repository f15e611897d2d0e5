"""Kill a real backtest at random moments, and run the same command until it finishes."""

import argparse
import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from msgspec import msgpack

from trdrbot.engine.broker.practice.ledger import Ledger
from trdrbot.engine.events.catalogue import decoder

TRDRBOT = [sys.executable, "-m", "trdrbot"]


def committed(home):
    """How many events the backtest's journal holds so far."""
    for journal in home.rglob("journal.db"):
        try:
            with closing(sqlite3.connect(f"{journal.as_uri()}?mode=ro", uri=True)) as db:
                return db.execute("SELECT coalesce(max(seq), 0) FROM events").fetchone()[0]
        except sqlite3.Error:
            pass
    return 0


def kill_and_finish(home, days, kills, seed):
    """Returns how many kills landed, and the finished run's report."""
    draw, landed = random.Random(seed), 0
    command = [*TRDRBOT, "backtest", "--days", str(days), "--seed", str(seed), "--json"]
    environment = os.environ | {"TRDRBOT_HOME": str(home)}
    while True:
        # Most kills wait for the run to get somewhere. The rest land while it starts.
        target = committed(home) + draw.randint(1, 400 * days // kills) if draw.random() < 0.8 else 0
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
            if landed < kills:
                while process.poll() is None and committed(home) < target:
                    time.sleep(0.01)
                time.sleep(draw.uniform(0, 0.05 if target else 1.5))
                process.kill()
            output = process.communicate()[0]
        if process.returncode != -9:
            break
        landed += 1
    assert process.returncode == 0, output
    result = json.loads(output)
    check_orders(result["journal"])
    verifying = [*TRDRBOT, "replay", "--verify", "--json", "--journal", result["journal"]]
    verified = json.loads(subprocess.run(verifying, env=environment, capture_output=True, check=True).stdout)
    assert verified["ok"] and verified["decisions_checked"], verified
    return landed, result


def check_orders(journal):
    """The exchange's own books must agree with ours, and no intent may have filled twice over."""
    with closing(sqlite3.connect(journal)) as db:
        [(saved,)] = db.execute("SELECT value FROM notes WHERE name = 'exchange'")
        query = "SELECT kind, body FROM events WHERE kind IN ('OrderSent', 'OrderFilled', 'HoldingChanged')"
        events = [decoder(kind).decode(body) for kind, body in db.execute(query)]
    first, orders, filled, held = {}, {}, {}, Counter()
    for event in events:
        if hasattr(event, "request"):
            first.setdefault(event.intent, event.request)
            orders[event.intent] = event.request.client_id
        elif hasattr(event, "filled"):
            filled[event.intent, orders[event.intent]] = event.filled
        else:
            held[event.symbol] += event.quantity
    for intent, request in first.items():
        lots = sum(count for (owner, _), count in filled.items() if owner == intent)
        assert lots <= request.quantity, f"{intent} filled {lots} of {request.quantity}"
        held.update({leg.symbol: leg.ratio * lots for leg in request.legs})
    assert {symbol: n for symbol, n in held.items() if n} == msgpack.decode(saved, type=Ledger).quantities()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.trading.kills", description=__doc__)
    for option, default in (("days", 60), ("kills", 40), ("seed", 1)):
        parser.add_argument(f"--{option}", type=int, default=default)
    with tempfile.TemporaryDirectory() as folder:
        landed, result = kill_and_finish(Path(folder), **vars(parser.parse_args()))
    print(
        f"{landed} kills; then {result['ticks']:,} ticks and {result['orders']} orders, none doubled, all verified"
    )
