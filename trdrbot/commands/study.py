"""`trdrbot study`: skilled and unskilled agents through the real ladder."""

import os
from functools import partial
from typing import Annotated

import typer

from trdrbot.commands.common import AsJson, print_json, show
from trdrbot.commands.progress import progress
from trdrbot.commands.wording import table
lazy from trdrbot.engine.scoring.estimates import share
lazy from trdrbot.study import findings
lazy from trdrbot.study.findings import Findings


def study(
    runs: Annotated[int, typer.Option(min=1, max=100_000, help="Runs of each agent.")] = 100,
    days: Annotated[int, typer.Option(min=1, max=10_000, help="Trading days in a run.")] = 250,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same table.")] = 0,
    workers: Annotated[
        int | None, typer.Option(min=1, max=256, help="Processes to use. Default: one a core.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Put skilled and unskilled agents through the real scoring and sizing."""
    with progress("runs") as advance:
        found = findings.study(runs, days, seed, workers or os.cpu_count() or 1, partial(advance, "runs"))
    if as_json:
        print_json(found)
    else:
        _show(found)


def _show(found: Findings) -> None:
    rows, leaving = [], []
    for agent in found.agents:
        for policy in agent.policies:
            ours = policy is agent.policies[0]
            rows.append(
                (
                    agent.name if ours else "",
                    policy.policy,
                    f"{policy.scale.value:.1%}",
                    f"{policy.mature.value:.1%}",
                    "-" if policy.days_to_mature is None else f"{policy.days_to_mature:.0f}",
                    f"{policy.growth:+.1%}",
                    f"{policy.drawdown:.1%}",
                    f"{agent.trust:.2f}" if ours else "",
                )
            )
            if policy.days_to_leave is not None:
                leaving.append(
                    f"Under {policy.policy}, an agent whose skill ends loses mature in a median of "
                    f"{policy.days_to_leave:.0f} days, and {policy.mature_at_end.value:.1%} end the run there."
                )
    show(
        f"Over 20 trades a true 60% agent beats a coin only {found.beats_coin:.0%} of the time.",
        f"{found.runs:,} runs an agent of {found.days:,} days, three theses a day, a quarter traded.\n",
        table("Agent|Policy|Scale>|Mature>|Days>|Growth>|Fall>|Trust>", rows),
        "\nScale and Mature are the shares of runs that ever earned the tier. Days (to mature), growth, "
        "worst fall from a peak and final trust are medians; - means that most runs never got there.",
    )
    rare = share(round(found.runs / 20), found.runs)
    show(f"With this many runs, a share of {rare.value:.0%} could be {rare.low:.1%} to {rare.high:.1%}.")
    show(*leaving)
