"""One agent's run: its forecasts through a real `Record`, and its trades through each policy."""

from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from trdrbot.engine.scoring.record import Forecast, Record
from trdrbot.engine.scoring.verdicts import verdict_of
from trdrbot.engine.terms.sessions import YEAR_S
from trdrbot.engine.terms.tiers import LADDER, TIERS
from trdrbot.study.agents import AGENTS, THESES_A_DAY
from trdrbot.study.policies import EQUITY_USD, MISFIT, POLICIES, Ours

TRADED = 0.25
# Trust fades by the calendar, so a trading day stands for its share of a year.
SESSION_S = YEAR_S / 252
_EPOCH = date(1970, 1, 1)
_SCALE, _MATURE = (LADDER.index(TIERS[name]) for name in ("scale", "mature"))


class Fate(NamedTuple):
    """Days are infinite for never. `days_to_leave` is None unless skill ended while it was `mature`."""

    days_to_scale: float
    days_to_mature: float
    days_to_leave: float | None
    ends_mature: bool
    growth: float
    drawdown: float


class Career(NamedTuple):
    trust: float
    fates: tuple[Fate, ...]


def careers(agent_number: int, runs: range, days: int, seed: int) -> list[Career]:
    """Each run has a seed of its own, so how the runs are shared among processes changes nothing."""
    return [_career(agent_number, days, np.random.default_rng((seed, agent_number, run))) for run in runs]


def _career(agent_number: int, days: int, rng: np.random.Generator) -> Career:
    agent = AGENTS[agent_number]
    outcomes = agent.luck(agent, rng, days).ravel()
    held, won = outcomes.tolist(), (outcomes ^ (rng.random(outcomes.size) < MISFIT)).tolist()
    traded = (rng.random(outcomes.size) < TRADED).tolist()
    record, policies = Record(), [policy(agent.q) for policy in POLICIES]
    for day in range(days):
        at, first = day * SESSION_S, day * THESES_A_DAY
        resolves = _EPOCH + timedelta(seconds=at + agent.horizon * SESSION_S)
        for id in range(first, first + THESES_A_DAY):
            counts = id == first or not agent.restates
            record.register(Forecast(id, agent.name, "", at, resolves, agent.p, agent.q, counts))
            if traded[id]:
                trust = record.trust(agent.name, at)
                for policy in policies:
                    policy.trade(id, agent.p, trust)
        # A thesis made in the morning resolves at the close of its horizon's last session.
        due = first - (agent.horizon - 1) * THESES_A_DAY
        for id in range(max(0, due), due + THESES_A_DAY):
            record.resolve(id, held[id], at)
            if traded[id]:
                # Every policy is given the verdict, even one that staked nothing: evidence alone must hold.
                record.judge(verdict_of(held[id], 1 if won[id] else -1))
                for policy in policies:
                    policy.settle(id, won[id])
        merits = record.merits()
        for policy in policies:
            policy.close(merits)
    fates = tuple(_fate(policy, days // 2 if agent.fades else None) for policy in policies)
    return Career(record.trust(agent.name, days * SESSION_S), fates)


def _fate(policy: Ours, skill_ends: int | None) -> Fate:
    rungs = np.array(policy.rungs)
    leaves = skill_ends is not None and rungs[skill_ends] == _MATURE
    return Fate(
        _first(rungs >= _SCALE),
        _first(rungs >= _MATURE),
        _first(rungs[skill_ends:] < _MATURE) if leaves else None,
        policy.rungs[-1] == _MATURE,
        policy.equity / EQUITY_USD - 1,
        policy.worst_drawdown,
    )


def _first(days: np.typing.NDArray[np.bool_]) -> float:
    return float(days.argmax()) if days.any() else np.inf
