"""Whole commands, start-up included, on a day's, a year's and ten years' journal; and what those take on disk.

Making the ten years takes minutes, so the journals are kept under `.peers/journals`. Delete that to redo them.
"""

import json
import os
import subprocess
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from benchmarks.harness import PEERS, Figure, best_seconds
from trdrbot.engine.pricing import black

AGES = {"a day": 1, "a year": 252, "ten years": 2520}
QUICK = (["health"], ["positions"], ["decisions"], ["why", "{last}"], ["sources"])
SLOWER = (["usage"], ["scorecard"], ["export", "trades", "-o", "{out}"], ["report", "-o", "{out}"])
HOME = PEERS / "journals"


def trdrbot(*arguments: object) -> str:
    command = [Path(sys.executable).with_name("trdrbot"), *map(str, arguments)]
    done = subprocess.run(
        command, env=os.environ | {"TRDRBOT_HOME": str(HOME)}, capture_output=True, text=True
    )
    assert done.returncode == 0 or (arguments[0] == "health" and done.stdout), done.stderr
    return done.stdout


def journal_of(sessions: int) -> dict:
    """The result of a backtest on the practice market, with the house analyst trading throughout."""
    if not (kept := HOME / f"{sessions}.json").exists():
        kept.write_text(trdrbot("backtest", "--days", sessions, "--json"))
    return json.loads(kept.read_text())


def simulate_seconds(contracts: int, file: Path) -> float:
    """A search on a lognormal chain of up to 200 strikes an expiry, with as many weekly expiries as it takes."""
    strikes = np.linspace(70, 130, min(200, contracts // 2)).round(1)
    rows = ["time,underlying,spot,expiry,right,strike,bid,ask"]
    for week in range(contracts // 2 // len(strikes)):
        days = 46 + 7 * week
        for right in "CP":
            worth = black.price(np.full(len(strikes), right == "C"), 100.0, strikes, days / 365, 0.3)
            expiry = date(2027, 1, 4) + timedelta(days)
            rows += (
                f"2027-01-04 16:00,XYZ,100,{expiry},{right},{strike},{max(0, mid - 0.02):.2f},{mid + 0.02:.2f}"
                for strike, mid in zip(strikes, worth, strict=True)
            )
    file.write_text("\n".join(rows))
    view = ("--expiry", "2027-02-19", "--above", 102, "--prob", 0.6, "--search", "--json")
    assert json.loads(trdrbot("simulate", file, *view))["searched"]
    return best_seconds(lambda: trdrbot("simulate", file, *view), 3)


def measure(quick: bool = False) -> list[Figure]:
    HOME.mkdir(parents=True, exist_ok=True)
    figures = [Figure("`--help`", best_seconds(lambda: trdrbot("--help")), "s")]
    with tempfile.TemporaryDirectory() as scratch:
        for contracts in (100, 20_000):
            seconds = simulate_seconds(contracts, Path(scratch, "chain.csv"))
            figures.append(Figure(f"`simulate --search` on {contracts:,} contracts", seconds, "s"))
        for age, sessions in list(AGES.items())[: 1 if quick else None]:
            result = journal_of(sessions)
            journal = Path(result["journal"])
            figures.append(
                Figure(
                    f"The journal of {age}, {result['opened']:,} trades", journal.stat().st_size / 1e6, "MB"
                )
            )
            for command in (*QUICK, *SLOWER):
                words = [word.format(last=result["decisions"], out=f"{scratch}/out") for word in command]
                seconds = best_seconds(
                    lambda w=words, j=journal: trdrbot(*w, "--journal", j), 3 if command in QUICK else 1
                )
                figures.append(Figure(f"`{command[0]}` on {age}", seconds, "s"))
    return figures
