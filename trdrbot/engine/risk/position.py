"""From a simulated candidate to a number of lots, with the working shown."""

import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from trdrbot.engine.pricing.distribution import unquoted
from trdrbot.engine.pricing.experiments import Outcome, Simulated, judged
from trdrbot.engine.pricing.structure import Check
from trdrbot.engine.risk import sizing
from trdrbot.engine.risk.faithful import faithfulness
from trdrbot.engine.risk.flips import cheaper, keener, smaller
from trdrbot.engine.terms.candidates import Candidate, Odds, Purse, Sizing, Step
from trdrbot.engine.terms.chain import Floats
from trdrbot.engine.terms.refusal import Gate, Refusal
from trdrbot.engine.terms.thesis import MAX_Q, MIN_Q
from trdrbot.engine.terms.tiers import TIERS


class Bet(NamedTuple):
    """A candidate under one sized distribution. `kelly` and `log_optimal` are shares of equity."""

    outcome: Outcome
    odds: Odds
    kelly: float
    log_optimal: float

    @property
    def full(self) -> float:
        return min(self.kelly, self.log_optimal)


def size_position(simulated: Simulated, purse: Purse, *, one_lot: bool = False) -> Candidate:
    """`one_lot` allows a single lot that fits the caps and half of full Kelly, when nothing else sizes."""
    outlook = simulated.outlook
    candidate = judged(simulated.candidate, [_known(purse), _contestable(simulated)])
    if candidate.refused:
        return candidate
    outcomes = [simulated.given(sizing.trusted(outlook.thesis_prob, outlook.market_prob, purse.trust))]
    if simulated.stated:
        outcomes.append(simulated.stated.mixed(simulated.given(outlook.market_prob), purse.trust))
    edge = _edge(simulated, outcomes, purse)
    candidate = judged(candidate, [edge, *faithfulness(simulated)])
    if candidate.refused:
        return candidate

    bets = [_bet(outcome, simulated.pnl / simulated.max_loss) for outcome in outcomes]
    full = min(bet.full for bet in bets)
    stake, bound_by = sizing.stake_usd(full, purse)
    contracts = sizing.lots(stake, simulated.max_loss)
    steps = _steps(bets, purse, stake, simulated.max_loss)
    if one_lot and not contracts and simulated.max_loss <= (allowed := sizing.one_lot_usd(full, purse)):
        contracts, stake, bound_by = 1, allowed, "one lot"
        steps.append(Step(bound_by, "nothing sized; fits the caps and half of Kelly", allowed))
    returns = np.log1p(contracts * simulated.pnl / purse.equity)
    growth = min(float(outcome.chances @ returns) for outcome in outcomes)
    result = Sizing(contracts, contracts * simulated.max_loss, full, growth, bound_by, tuple(steps))
    observed, limit = f"${simulated.max_loss:,.0f} a lot", f"${stake:,.0f}"
    check: Check = Gate("size", True, observed, limit)
    if not contracts:
        reason = f"one lot risks ${simulated.max_loss:,.0f} and the {bound_by} allows {limit}"
        check = Refusal("size", reason, observed, limit, smaller(simulated, purse, stake, full))
    return judged(replace(candidate, sizing=result), [check])


def account_refusal(purse: Purse) -> Refusal | None:
    """Unknown equity or risk sizes nothing."""
    amounts = (purse.equity, purse.underlying_risk_usd, purse.book_risk_usd)
    if all(0 <= usd < math.inf for usd in amounts) and purse.equity and 0 <= purse.trust <= 1:
        return None
    observed = f"equity {purse.equity:,.0f}, at risk {purse.book_risk_usd:,.0f}, trust {purse.trust:.2f}"
    reason = "the account's equity, risk or trust is unknown"
    return Refusal("account", reason, observed, "known figures", "a good reading of the account")


def _known(purse: Purse) -> Check:
    return account_refusal(purse) or Gate("account", True, f"${purse.equity:,.0f}, {purse.tier}")


def _contestable(simulated: Simulated) -> Check:
    outlook = simulated.outlook
    odds = outlook.as_stated(outlook.market_prob)
    observed, limit = f"{odds:.1%}", f"{MIN_Q:.0%} to {MAX_Q:.0%}"
    if MIN_Q <= odds <= MAX_Q:
        return unquoted(outlook.board, outlook.market, outlook.claim) or Gate("odds", True, observed, limit)
    reason = f"the market's odds of {observed} are too extreme to score"
    return Refusal("odds", reason, observed, limit, f"a claim that the market puts at {limit}")


def _edge(simulated: Simulated, outcomes: list[Outcome], purse: Purse) -> Check:
    evs = [outcome.gain - outcome.loss for outcome in outcomes]
    observed, limit = f"EV {min(evs):+,.2f}", "over 0"
    # Rounding error must not pass for an edge when quotes are locked and there are no fees.
    if min(evs) > 1e-6 * simulated.max_loss:
        return Gate("edge", True, observed, limit)
    flips = [cheaper(simulated, -min(evs))]
    if simulated.outlook.thesis_prob == simulated.outlook.market_prob:
        reason = "no view: at the market's own odds every structure loses its costs"
    elif evs[0] > 0:
        reason = f"with the stated drift and vol it loses ${-min(evs):,.2f} a lot"
    else:
        reason = f"at trust {purse.trust:.2f} it loses ${-min(evs):,.2f} a lot after costs"
    if evs[0] <= 0:
        flips += keener(simulated, purse, 0.0)
    return Refusal("edge", reason, observed, limit, " or ".join(flips))


def _bet(outcome: Outcome, returns: Floats) -> Bet:
    odds = outcome.odds()
    kelly = sizing.kelly(odds.p_profit, odds.mean_win, odds.mean_loss)
    return Bet(outcome, odds, kelly, _log_optimal(returns, outcome.chances))


def _log_optimal(returns: Floats, chances: Floats) -> float:
    """The stake at which expected log wealth peaks: Newton's method on its slope, kept inside a bracket."""
    low, high, stake = 0.0, 1 / max(-float(returns.min()), 1.0), 0.0
    for _ in range(60):
        marginal = returns / (1 + stake * returns)
        slope = float(chances @ marginal)
        low, high = (stake, high) if slope > 0 else (low, stake)
        step = slope / float(chances @ (marginal * marginal))
        if abs(step) <= 1e-7 * stake or high - low < 1e-9:
            break
        stake = stake + step if low < stake + step < high else (low + high) / 2
    return stake


def _steps(bets: list[Bet], purse: Purse, stake: float, max_loss: float) -> list[Step]:
    tier, (bet, *shaped) = TIERS[purse.tier], bets
    odds, full = bet.odds, min(each.full for each in bets)
    ratio = odds.mean_win / max(odds.mean_loss, 0.01)
    held = {
        "position cap": f"{tier.position_cap:.0%} of ${purse.equity:,.0f}",
        "underlying cap": f"{tier.underlying_cap:.0%} less ${purse.underlying_risk_usd:,.0f} at risk",
        "book cap": f"{tier.book_cap:.0%} less ${purse.book_risk_usd:,.0f} at risk",
    }
    contracts = sizing.lots(stake, max_loss)
    return [
        Step("trust", f"{purse.trust:.2f}: P(profit) {odds.p_profit:.1%}, EV {odds.ev:+,.2f} a lot"),
        Step(
            "Kelly",
            f"{odds.p_profit:.3f} − {1 - odds.p_profit:.3f} / {ratio:.2f} = {bet.kelly:.1%}",
            bet.kelly * purse.equity,
        ),
        Step("log-optimal", f"{bet.log_optimal:.1%} on the whole payoff", bet.log_optimal * purse.equity),
        *(Step("drift and vol", f"{each.full:.1%} with them", each.full * purse.equity) for each in shaped),
        Step(
            "tier fraction", f"{tier.kelly:.2f} × {full:.1%} at {tier.name}", tier.kelly * full * purse.equity
        ),
        *(Step(name, held[name], usd) for name, usd in sizing.caps_usd(purse).items()),
        Step("round down", f"${stake:,.0f} / ${max_loss:,.0f} a lot = {contracts}", contracts * max_loss),
    ]
