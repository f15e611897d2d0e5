"""A structure weighed against a view. Amounts are dollars a lot, losses positive, unbounded None."""

from typing import Literal

from msgspec import Struct

from trdrbot.engine.terms.contracts import Legs
from trdrbot.engine.terms.refusal import Gate, Refusal

Proposer = Literal["model", "search", "operator"]


class Facts(Struct, frozen=True):
    """Exact arithmetic at bid and ask, fees excluded. `net_debit` is negative for a credit."""

    net_debit: float
    net_mid: float
    max_loss: float | None
    max_profit: float | None
    breakevens: tuple[float, ...]


class Odds(Struct, frozen=True):
    """A model's figures, held to expiry, after fees and half the spread to close."""

    p_profit: float
    ev: float
    mean_win: float
    mean_loss: float


class Purse(Struct, frozen=True):
    """What sizing knows of the account. Risk is defined max loss, working and unknown orders included."""

    equity: float
    tier: str = "explore"
    trust: float = 0.5
    underlying_risk_usd: float = 0.0
    book_risk_usd: float = 0.0


class Step(Struct, frozen=True):
    """One line of a sizing breakdown. `usd` is the stake that this step allows, where it limits one."""

    name: str
    working: str
    usd: float | None = None


class Sizing(Struct, frozen=True):
    """`bound_by` names the step that set `contracts`. `growth` is expected log growth at that size."""

    contracts: int
    risk_usd: float
    kelly: float
    growth: float
    bound_by: str
    steps: tuple[Step, ...]


class Candidate(Struct, frozen=True, kw_only=True):
    """`gates` lists every check in order, up to and including the one that refused it."""

    legs: Legs
    name: str
    proposed_by: Proposer
    facts: Facts | None = None
    thesis: Odds | None = None
    market: Odds | None = None
    history_p_profit: float | None = None
    sizing: Sizing | None = None
    gates: tuple[Gate, ...] = ()
    refused: Refusal | None = None

    @property
    def contracts(self) -> int:
        return self.sizing.contracts if self.sizing and not self.refused else 0


class Weighing(Struct, frozen=True, kw_only=True):
    """`winner` indexes `candidates`. Without one, `refused` says why the nearest miss missed."""

    market_prob: float | None
    thesis_prob: float | None
    searched: int = 0
    candidates: tuple[Candidate, ...] = ()
    winner: int | None = None
    refused: Refusal | None = None
