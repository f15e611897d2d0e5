"""Many runs of every agent, shared among local processes and summed up."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from statistics import median

from msgspec import Struct

from trdrbot.engine.scoring.estimates import Estimate, share
from trdrbot.study.agents import AGENTS
from trdrbot.study.career import Career, Fate, careers
from trdrbot.study.policies import POLICIES
from trdrbot.wiring.executors import local_processes

_RUNS_A_TASK = 20


class PolicyFinding(Struct, frozen=True):
    """`scale` and `mature` are the shares of runs that ever earned the tier.

    Days, growth and drawdown are medians. A number of days is None when over half the runs never got there.
    """

    policy: str
    scale: Estimate
    mature: Estimate
    mature_at_end: Estimate
    days_to_mature: float | None
    days_to_leave: float | None
    growth: float
    drawdown: float


class AgentFinding(Struct, frozen=True):
    name: str
    skilled: bool
    trust: float
    policies: tuple[PolicyFinding, ...]


class Findings(Struct, frozen=True):
    """`beats_coin` is how often a true 60% agent wins more of 20 trades than a coin does."""

    runs: int
    days: int
    seed: int
    beats_coin: float
    agents: tuple[AgentFinding, ...]


def beats_coin(p: float, trades: int) -> float:
    """Exact, from the two binomials. A tie is not a win."""
    return sum(
        math.comb(trades, wins) * p**wins * (1 - p) ** (trades - wins) * math.comb(trades, fewer) / 2**trades
        for wins in range(trades + 1)
        for fewer in range(wins)
    )


def study(runs: int, days: int, seed: int, workers: int, on_done: Callable[[int, int], None]) -> Findings:
    """`on_done` hears how many runs are done, and how many there are."""
    batches = [range(runs)[start : start + _RUNS_A_TASK] for start in range(0, runs, _RUNS_A_TASK)]
    numbers = [number for number in range(len(AGENTS)) for _ in batches]
    work = partial(careers, days=days, seed=seed)
    done: list[list[Career]] = [[] for _ in AGENTS]
    with ExitStack() as stack:
        results: Iterable[list[Career]] = map(work, numbers, batches * len(AGENTS), strict=True)
        if workers > 1:
            pool = stack.enter_context(local_processes(workers))
            futures = [pool.submit(work, number, batch) for number in range(len(AGENTS)) for batch in batches]
            results = (future.result() for future in futures)
        for number, batch in zip(numbers, results, strict=True):
            done[number] += batch
            on_done(sum(map(len, done)), runs * len(AGENTS))
    agents = tuple(
        AgentFinding(
            agent.name,
            agent.skilled,
            median(career.trust for career in lived),
            tuple(_sum_up(p.name, [career.fates[n] for career in lived]) for n, p in enumerate(POLICIES)),
        )
        for agent, lived in zip(AGENTS, done, strict=True)
    )
    return Findings(runs, days, seed, beats_coin(0.6, 20), agents)


def _sum_up(policy: str, fates: Sequence[Fate]) -> PolicyFinding:
    return PolicyFinding(
        policy,
        share(sum(fate.days_to_scale < math.inf for fate in fates), len(fates)),
        share(sum(fate.days_to_mature < math.inf for fate in fates), len(fates)),
        share(sum(fate.ends_mature for fate in fates), len(fates)),
        _median_days([fate.days_to_mature for fate in fates]),
        _median_days([fate.days_to_leave for fate in fates if fate.days_to_leave is not None]),
        median(fate.growth for fate in fates),
        median(fate.drawdown for fate in fates),
    )


def _median_days(days: list[float]) -> float | None:
    return middle if days and (middle := median(days)) < math.inf else None
