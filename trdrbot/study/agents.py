"""The agents of the study, and the world that they forecast."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from trdrbot.engine.terms.chain import Floats

THESES_A_DAY = 3
Held = NDArray[np.bool_]
_QUANTILE = NormalDist().inv_cdf


@dataclass(frozen=True)
class Agent:
    """It says `p` where the market says `q`. `luck` draws which claims hold, one row a day.

    With `restates`, each day's later theses repeat its first. With `fades`, skill ends halfway.
    """

    name: str
    skilled: bool
    p: float
    q: float
    luck: Callable[[Agent, Generator, int], Held]
    truth: float | None = None
    horizon: int = 5
    correlation: float = 0.8
    restates: bool = False
    fades: bool = False

    def chances(self, days: int) -> Floats:
        """Each day's true probability: the market's own, unless the agent has skill."""
        chances = np.full((days, 1), self.truth or self.q)
        if self.fades:
            chances[days // 2 :] = self.q
        return chances


def _moves(agent: Agent, rng: Generator, days: int) -> Floats:
    """Standardised moves over each day's horizon. The names move together, and the horizons overlap."""
    span = days + agent.horizon
    daily = np.sqrt(agent.correlation) * rng.standard_normal((span, 1))
    daily = daily + np.sqrt(1 - agent.correlation) * rng.standard_normal((span, THESES_A_DAY))
    path = daily.cumsum(axis=0)
    moves: Floats = (path[agent.horizon :] - path[: -agent.horizon]) / np.sqrt(agent.horizon)
    return moves


def _either_side(agent: Agent, rng: Generator, days: int) -> Held:
    """Each call picks its own side, so one's error says nothing of the next's."""
    return rng.random((days, THESES_A_DAY)) < agent.chances(days)


def _bullish(agent: Agent, rng: Generator, days: int) -> Held:
    return _moves(agent, rng, days) > _QUANTILE(1 - (agent.truth or agent.q))


def _alternating(agent: Agent, rng: Generator, days: int) -> Held:
    bullish = np.arange(days)[:, None] % 2 == 0
    held: Held = (_moves(agent, rng, days) > 0) == bullish
    return held


def _in_band(agent: Agent, rng: Generator, days: int) -> Held:
    return np.abs(_moves(agent, rng, days)) < _QUANTILE((1 + agent.q) / 2)


AGENTS = (
    Agent("repeats the market", False, 0.6, 0.6, _bullish),
    Agent("wide safe bands", False, 0.95, 0.9, _in_band),
    Agent("coin saying 60%", False, 0.6, 0.5, _either_side),
    Agent("coin saying 90%", False, 0.9, 0.5, _either_side),
    Agent("always bullish", False, 0.6, 0.5, _bullish),
    Agent("alternates sides", False, 0.6, 0.5, _alternating),
    Agent("long shots", False, 0.2, 0.1, _bullish),
    Agent("repeats one call", False, 0.7, 0.5, _bullish, correlation=1.0, restates=True),
    Agent("one call, three names", False, 0.7, 0.5, _bullish, correlation=1.0),
    Agent("true 60%", True, 0.6, 0.5, _either_side, truth=0.6),
    Agent("true 70%", True, 0.7, 0.5, _either_side, truth=0.7),
    Agent("true 70%, then a coin", True, 0.7, 0.5, _either_side, truth=0.7, fades=True),
    Agent("true 60%, bullish", True, 0.6, 0.5, _bullish, truth=0.6),
    Agent("true 60%, 10 days", True, 0.6, 0.5, _either_side, truth=0.6, horizon=10),
    Agent("true 60%, 20 days", True, 0.6, 0.5, _either_side, truth=0.6, horizon=20),
)
