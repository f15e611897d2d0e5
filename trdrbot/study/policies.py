"""Three ways to decide how much to stake, each with an account of its own."""

import math

from msgspec.structs import replace

from trdrbot.engine.risk import sizing
from trdrbot.engine.scoring.ladder import Merits, rung_in_force
from trdrbot.engine.terms.candidates import Purse
from trdrbot.engine.terms.tiers import LADDER

EQUITY_USD = 100_000.0
LOT_RISK_USD = 200.0
# Fees and spread, as a share of what a trade risks.
COSTS = 0.02
# How often a structure pays against its view: a loss though it held, or a profit though it failed.
MISFIT = 0.1


def win_chance(claim_chance: float) -> float:
    return MISFIT + (1 - 2 * MISFIT) * claim_chance


class Ours:
    """Shrinks toward the market, and climbs on the whole ladder."""

    name = "ours"

    def __init__(self, q: float) -> None:
        self.q = q
        self.payoff = (1 - COSTS) / win_chance(q) - 1
        self.equity = self.peak = EQUITY_USD
        self.drawdown = self.worst_drawdown = 0.0
        self.stakes: dict[int, float] = {}
        # The earned rung at each close so far.
        self.rungs = [0]

    def belief(self, p: float, trust: float) -> float:
        return sizing.trusted(p, self.q, trust)

    def earned(self, merits: Merits) -> int:
        return merits.rung()

    def trade(self, id: int, p: float, trust: float) -> None:
        tier = LADDER[rung_in_force(self.rungs[-1], self.drawdown)]
        purse = Purse(self.equity, tier.name, trust, book_risk_usd=sum(self.stakes.values()))
        kelly = sizing.kelly(win_chance(self.belief(p, trust)), self.payoff, 1.0)
        lots = sizing.lots(sizing.stake_usd(kelly, purse)[0], LOT_RISK_USD)
        self.stakes[id] = LOT_RISK_USD * (lots or sizing.one_lot_usd(kelly, purse) >= LOT_RISK_USD)

    def settle(self, id: int, won: bool) -> None:
        self.equity += self.stakes.pop(id) * (self.payoff if won else -1.0)

    def close(self, merits: Merits) -> None:
        self.peak = max(self.peak, self.equity)
        self.drawdown = 1 - self.equity / self.peak
        self.worst_drawdown = max(self.worst_drawdown, self.drawdown)
        self.rungs.append(self.earned(merits))


class NoEvidence(Ours):
    """The same ladder on counts, calibration and attribution alone, shrinking toward one half."""

    name = "no evidence"

    def belief(self, p: float, trust: float) -> float:
        return sizing.trusted(p, 0.5, trust)

    def earned(self, merits: Merits) -> int:
        return replace(merits, evidence=math.inf).rung()


class OnProfit(Ours):
    """Believes what it is told, and climbs a tier as profit passes each of `GAINS`."""

    name = "on P&L"
    GAINS = (0.02, 0.05, 0.10)

    def belief(self, p: float, trust: float) -> float:
        return p

    def earned(self, merits: Merits) -> int:
        return sum(self.equity >= EQUITY_USD * (1 + gain) for gain in self.GAINS)


POLICIES = (Ours, NoEvidence, OnProfit)
