"""Evidence: what $1 has become by betting every forecast at the market's odds.

Each stake is paid from cash and locked until its horizon. Nothing is borrowed, so forecasts that overlap
or move together share one dollar and cannot multiply one piece of luck.
"""

from math import exp, log

from msgspec import Struct, field

# Winnings above this are taken off the table, so that lost skill soon shows.
CEILING = 40.0
# From the ceiling on, this share of the claimed edge is priced in. At fair odds, luck would keep the top tier.
_UPKEEP = 0.25
# Each bankroll's share of the dollar, and its boldness. The timid ones survive correlated forecasts.
_OPENING = (0.6, 0.25, 0.15)
_BOLDNESS = (1.0, 0.5, 0.2)
# Asking for more than there is leaves no cash idle; paying at most half of it leaves some for the next bet.
_MOST_ASKED = 2.0
_MOST_OF_CASH = 0.5


class Bet(Struct, frozen=True, array_like=True):
    """`stakes` has one amount a bankroll, as of when `Evidence.skimmed` had the value stored here."""

    kelly: float
    skimmed: float
    stakes: tuple[float, ...]


class Evidence(Struct):
    """`skimmed` is the log of all scaling down so far: it spares a pass over the open bets.

    It is `proven` from reaching the ceiling until it is back under the dollar that it began with.
    """

    cash: list[float] = field(default_factory=lambda: list(_OPENING))
    locked: list[float] = field(default_factory=lambda: [0.0] * len(_OPENING))
    open_kelly: float = 0.0
    skimmed: float = 0.0
    proven: bool = False

    @property
    def value(self) -> float:
        """Open bets count at cost."""
        return sum(self.cash) + sum(self.locked)

    def payout(self, p: float, q: float) -> float:
        """What a dollar on a claim that held returns: never more than the market would pay."""
        return 1 / (q + _UPKEEP * max(0.0, p - q) if self.proven else q)

    def place(self, p: float, q: float) -> Bet:
        """Stake the bet's Kelly share, thinned when the open bets together would ask for too much."""
        kelly = max(0.0, (p - q) / (1 - q))
        self.open_kelly += kelly
        share = kelly / max(1.0, self.open_kelly / _MOST_ASKED)
        stakes = []
        for n, boldness in enumerate(_BOLDNESS):
            cash = self.cash[n]
            stake = min(boldness * share * (cash + self.locked[n]), _MOST_OF_CASH * cash)
            self.cash[n] -= stake
            self.locked[n] += stake
            stakes.append(stake)
        return Bet(kelly, self.skimmed, tuple(stakes))

    def settle(self, bet: Bet, payout: float) -> None:
        """`payout` is what each dollar staked returns: nothing if it lost, and the dollar itself when void."""
        self.open_kelly = max(0.0, self.open_kelly - bet.kelly)
        left = exp(bet.skimmed - self.skimmed)
        for n, stake in enumerate(bet.stakes):
            self.locked[n] = max(0.0, self.locked[n] - stake * left)
            self.cash[n] += stake * left * payout
        if (excess := self.value / CEILING) > 1:
            self.cash = [cash / excess for cash in self.cash]
            self.locked = [locked / excess for locked in self.locked]
            self.skimmed += log(excess)
            self.proven = True
        elif self.value < 1:
            self.proven = False
