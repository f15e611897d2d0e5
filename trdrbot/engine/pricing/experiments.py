"""Structures priced under a view, in closed form. The models assume holding to expiry."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from trdrbot.engine.pricing.legs import name_of
from trdrbot.engine.pricing.mixture import Distribution, edges_of
from trdrbot.engine.pricing.outlook import Outlook
from trdrbot.engine.pricing.payoff import breakevens, payoff
from trdrbot.engine.pricing.quotes import Board
from trdrbot.engine.pricing.structure import Check, examine
from trdrbot.engine.terms.candidates import Candidate, Odds, Proposer
from trdrbot.engine.terms.chain import Chain, Floats
from trdrbot.engine.terms.contracts import MULTIPLIER, Legs
from trdrbot.engine.terms.refusal import Refusal
from trdrbot.engine.terms.sessions import day_of, sessions_between

MIN_HISTORY_WINDOWS = 60
_SCORES = np.sinh(np.linspace(-2.6, 2.6, 49))


class Outcome(NamedTuple):
    """One structure under one distribution. `gain` and `loss` are expected dollars a lot, so outcomes mix.

    `chances` spreads each stretch of prices onto its two ends. That keeps every figure exact and can only add
    variance, so a stake that is safe on these points is safe on the distribution.
    """

    p_profit: float
    gain: float
    loss: float
    chances: Floats

    def mixed(self, other: Outcome, share: float) -> Outcome:
        rest = 1 - share
        return Outcome(
            share * self.p_profit + rest * other.p_profit,
            share * self.gain + rest * other.gain,
            share * self.loss + rest * other.loss,
            share * self.chances + rest * other.chances,
        )

    def odds(self) -> Odds:
        p = min(self.p_profit, 1.0)
        return Odds(
            p_profit=p,
            ev=self.gain - self.loss,
            mean_win=self.gain / p if p > 1e-12 else 0.0,
            mean_loss=self.loss / (1 - p) if p < 1 - 1e-12 else 0.0,
        )


@dataclass(frozen=True, slots=True, eq=False)
class Simulated:
    """A candidate that has passed the checks of structure and quotes and been priced: all that sizing takes.

    `pnl` is dollars a lot after costs, at the points that each outcome's `chances` refer to.
    """

    candidate: Candidate
    outlook: Outlook
    net_debit: float
    max_loss: float
    pnl: Floats
    held: Outcome
    failed: Outcome
    stated: Outcome | None

    def given(self, claim_prob: float) -> Outcome:
        return self.held.mixed(self.failed, claim_prob)


def simulate_experiments(
    board: Board,
    outlook: Outlook | Refusal,
    proposals: Sequence[tuple[Legs, Proposer]],
    *,
    avoid: Collection[str] = (),
    history: Sequence[float] = (),
) -> list[Simulated | Candidate]:
    """Each proposal in order: simulated, or a refused candidate with whatever figures could be computed."""
    candidates, costs = [], {}
    for index, (legs, proposer) in enumerate(proposals):
        rows, facts, checks = examine(board, legs, avoid)
        if isinstance(outlook, Refusal):
            checks.append(outlook)
        elif facts and facts.max_loss is not None and all(board.tradeable[row] for row in rows):
            costs[index] = MULTIPLIER * sum(
                leg.ratio * float((outlook.buy if leg.ratio > 0 else outlook.sell)[row])
                for leg, row in zip(legs, rows, strict=True)
            )
        candidate = Candidate(legs=legs, name=name_of(legs), proposed_by=proposer, facts=facts)
        candidates.append(judged(candidate, checks))
    if isinstance(outlook, Refusal) or not costs:
        return list(candidates)
    models = _model(outlook, [(candidates[index], cost) for index, cost in costs.items()], history)
    modelled = dict(zip(costs, models, strict=True))
    return [modelled.get(index, candidate) for index, candidate in enumerate(candidates)]


def judged(candidate: Candidate, checks: Sequence[Check]) -> Candidate:
    """The candidate with these checks added, up to and including the first that refuses it."""
    gates = list(candidate.gates)
    for check in checks:
        if isinstance(check, Refusal):
            return replace(candidate, gates=(*gates, check.as_gate()), refused=check)
        gates.append(check)
    return replace(candidate, gates=tuple(gates))


def _model(
    outlook: Outlook, costed: Sequence[tuple[Candidate, float]], history: Sequence[float]
) -> Iterator[Simulated | Candidate]:
    points = _points(outlook, costed)
    pnls = np.array([payoff(candidate.legs, cost, points) for candidate, cost in costed])
    if_held, if_failed = _outcomes(outlook.held, points, pnls), _outcomes(outlook.failed, points, pnls)
    as_stated = _outcomes(outlook.stated, points, pnls) if outlook.stated else None
    closes = _past_closes(outlook.board.chain, history)
    for index, (candidate, cost) in enumerate(costed):
        held, failed, stated = if_held[index], if_failed[index], as_stated[index] if as_stated else None
        past = None if closes is None else float(np.mean(payoff(candidate.legs, cost, closes) > 0))
        candidate = replace(
            candidate,
            thesis=(stated or held.mixed(failed, outlook.thesis_prob)).odds(),
            market=held.mixed(failed, outlook.market_prob).odds(),
            history_p_profit=past,
        )
        if not candidate.refused and (facts := candidate.facts) and facts.max_loss:
            yield Simulated(
                candidate, outlook, facts.net_debit, facts.max_loss, pnls[index], held, failed, stated
            )
        else:
            yield candidate


def _points(outlook: Outlook, costed: Sequence[tuple[Candidate, float]]) -> Floats:
    """Prices between which every structure's P&L is straight and of one sign."""
    market = outlook.market
    corners = [0.0, *edges_of(outlook.claim), market.ceiling, (outlook.stated or market).ceiling]
    for candidate, cost in costed:
        corners += [leg.strike for leg in candidate.legs]
        corners += breakevens(candidate.legs, cost)
    return np.unique(np.concatenate((corners, market.forward * np.exp(market.width * _SCORES))))


def _outcomes(distribution: Distribution, points: Floats, pnls: Floats) -> list[Outcome]:
    share, moment = distribution.below(points)
    mass = np.maximum(share[1:] - share[:-1], 0.0)
    upper = (moment[1:] - moment[:-1] - points[:-1] * mass) / (points[1:] - points[:-1])
    upper = np.minimum(np.maximum(upper, 0.0), mass)
    chances = np.zeros(points.size)
    chances[1:] = upper
    chances[:-1] += mass - upper
    p_profit = (pnls[:, 1:] + pnls[:, :-1] > 1e-9) @ mass
    gain, loss = np.maximum(pnls, 0.0) @ chances, np.maximum(-pnls, 0.0) @ chances
    return [Outcome(p, up, down, chances) for p, up, down in np.array((p_profit, gain, loss)).T.tolist()]


def _past_closes(chain: Chain, history: Sequence[float]) -> Floats | None:
    """Where each past stretch as long as the time to expiry would take today's spot. Stretches overlap."""
    if len(history) <= MIN_HISTORY_WINDOWS:
        return None
    sessions = max(1, sessions_between(day_of(chain.at), chain.expiry))
    past = np.asarray(history, dtype=np.float64)
    past = np.where((past > 0) & (past < np.inf), past, np.nan)
    closes = chain.spot * past[sessions:] / past[:-sessions]
    closes = closes[~np.isnan(closes)]
    return closes if closes.size >= MIN_HISTORY_WINDOWS else None
