"""Run the benchmarks: `python -m benchmarks [--quick] [TOPIC...]`. Prints a Markdown table."""

import argparse
import importlib
from pathlib import Path

TOPICS = sorted(
    path.stem for path in Path(__file__).parent.glob("*.py") if "\ndef measure(" in path.read_text()
)


def number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", help=", ".join(TOPICS))
    parser.add_argument("--quick", action="store_true", help="small inputs, to check that it runs")
    arguments = parser.parse_args()
    print("| Work | trdrbot | Unit | Peer | Peer's figure | Times better |\n|---|--:|---|---|--:|--:|")
    for topic in arguments.topics or TOPICS:
        for figure in importlib.import_module(f"benchmarks.{topic}").measure(arguments.quick):
            cells = (figure.work, number(figure.ours), figure.unit, figure.peer, number(figure.theirs))
            print("|", " | ".join((*cells, number(figure.ratio))), "|", flush=True)
