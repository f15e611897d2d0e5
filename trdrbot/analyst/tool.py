"""A tool is a struct: its docstring describes it, its fields are its arguments, and `run` answers."""

from datetime import date
from typing import Annotated, ClassVar

from msgspec import Meta, Struct

from trdrbot.analyst.visit import Visit
from trdrbot.engine.terms.contracts import TICKER
from trdrbot.engine.terms.prices import MAX_PRICE
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.thesis import MAX_DRIFT, MAX_P, MAX_VOL, MIN_P, MIN_VOL, Claim, ClaimKind

Answer = dict[str, object]

Number = Annotated[int, Meta(ge=1, le=2**53)]
Ticker = Annotated[str, Meta(pattern=f"^{TICKER.pattern}$", max_length=8)]
Price = Annotated[float, Meta(gt=0, lt=MAX_PRICE)]
Probability = Annotated[float, Meta(ge=MIN_P, le=MAX_P)]
Structures = Annotated[
    tuple[Annotated[str, Meta(max_length=200)], ...],
    Meta(max_length=8, description="Each like '+1 C 100, -1 C 105': + buys, - sells, then right and strike."),
]


class Tool(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: ClassVar[str]
    # Changes what the journal holds, through the engine.
    steers: ClassVar[bool] = False
    # Can send an order, and so exists only with `mcp.allow_trading`.
    trades: ClassVar[bool] = False

    async def run(self, visit: Visit) -> Answer:
        raise NotImplementedError


class Viewing(Tool, frozen=True, kw_only=True):
    """The arguments that state a view."""

    underlying: Ticker
    expiry: date
    claim: Annotated[ClaimKind, Meta(description="Where the underlying closes on the expiry.")]
    level: Annotated[Price, Meta(description="Dollars. The lower edge, for between and outside.")]
    upper: Annotated[Price | None, Meta(description="The upper edge, for between and outside.")] = None
    drift: Annotated[
        Annotated[float, Meta(gt=-MAX_DRIFT, lt=MAX_DRIFT)] | None,
        Meta(description="Move to expiry beyond the market's: 0.02 is 2%."),
    ] = None
    vol: Annotated[
        Annotated[float, Meta(ge=MIN_VOL, le=MAX_VOL)] | None,
        Meta(description="Realised vol a year: 0.25 is 25%."),
    ] = None

    def stated_claim(self) -> Claim:
        if (self.upper is None) != (self.claim in ("above", "below")):
            raise BadInput("above and below take only `level`; between and outside also take `upper`")
        if self.upper is not None and self.upper <= self.level:
            raise BadInput("`upper` must be above `level`")
        return Claim(self.claim, self.level, self.upper)
