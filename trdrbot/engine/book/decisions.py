"""What was decided about a thesis, and by whom."""

from typing import Literal

from msgspec import Struct

from trdrbot.engine.terms.contracts import Legs
from trdrbot.engine.terms.exits import ExitRules
from trdrbot.engine.terms.refusal import Gate, Refusal

Outcome = Literal["traded", "declined", "refused", "failed"]


class Answer(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A trader's reply on one thesis. It has no field for a price or a size.

    `by` is `trader/rules`, `trader/MODEL`, `operator` or `mcp/NAME`, and `words` is its own unverified reason.
    `consultation` names the stored brief and reply. With `search` off, only `structures` are weighed.
    """

    by: str
    take: bool
    words: str = ""
    structures: tuple[Legs, ...] = ()
    rules: ExitRules = ExitRules()
    consultation: int | None = None
    search: bool = True
    # A client sizes first and submits later.
    held_for_client: bool = False
    # The most that the operator agreed to, when this re-quotes a ticket held in advisory mode.
    approved_lots: int = 0


class Decision(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Declined is the trader's no, refused a gate's, and failed an error. The rest is as in `Answer`."""

    id: int
    at: float
    thesis: int
    underlying: str
    outcome: Outcome
    reason: str
    by: str
    words: str = ""
    consultation: int | None = None
    gates: tuple[Gate, ...] = ()
    refusal: Refusal | None = None


class Road(Struct, frozen=True, array_like=True):
    """A candidate that was not traded, kept until the horizon shows what it would have made.

    `gate` is what stopped it: a gate's name, `declined`, or `outranked`. `best` marks the one that stands for
    a decision that made no trade. `lots` is what it sized to, and zero if it did not.
    """

    legs: Legs
    net_debit_usd: float
    lots: int
    gate: str
    best: bool
