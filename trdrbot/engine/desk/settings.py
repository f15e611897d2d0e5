"""What the desk looks at, who sits in each seat, and what it may spend."""

from dataclasses import dataclass, field, fields, replace
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import Interval, Len
from pydantic import Discriminator, SecretStr, Tag

from trdrbot.engine.desk.models.endpoint import Endpoint
from trdrbot.engine.terms.contracts import TICKER
from trdrbot.engine.terms.refusal import BadInput

# The house's rules, or models to try in order. The tags make a mistake's message name the form that was meant.
Sitter = Annotated[
    Annotated[Literal["rules"], Tag("word")] | Annotated[tuple[Endpoint, ...], Len(1, 5), Tag("list")],
    Discriminator(lambda given: "word" if isinstance(given, str) else "list"),
]


@dataclass(frozen=True)
class SeatSettings:
    """A seat that is left out takes the desk's `models`."""

    __pydantic_config__ = {"extra": "forbid", "hide_input_in_errors": True}  # noqa: RUF012

    research: Sitter | None = None
    discovery: Sitter | None = None
    muse: Sitter | None = None
    sceptic: Sitter | None = None
    trader: Sitter | None = None
    keeper: Sitter | None = None
    reviewer: Sitter | None = None


SEATS = tuple(seat.name for seat in fields(SeatSettings))


@dataclass(frozen=True)
class DeskSettings:
    """Practice and backtests seat the rules unless `models_in_simulation` is on, so they cost nothing."""

    __pydantic_config__ = {"extra": "forbid", "allow_inf_nan": False, "hide_input_in_errors": True}  # noqa: RUF012

    watchlist: Annotated[tuple[str, ...], Len(1, 30)] = ("SPY", "QQQ", "IWM", "AAPL", "MSFT", "NVDA", "AMZN")
    blocklist: Annotated[tuple[str, ...], Len(0, 5000)] = ()
    models: Sitter = (Endpoint(),)
    seats: SeatSettings = SeatSettings()
    models_in_simulation: bool = False
    daily_budget_usd: Annotated[float, Interval(ge=0, le=1000)] = 5.0
    discovery_minutes: Annotated[int, Interval(ge=15, le=1440)] = 60
    earnings: dict[str, date] = field(default_factory=dict)
    wiki: Path | None = None

    def __post_init__(self) -> None:
        for setting in ("watchlist", "blocklist", "earnings"):
            for name in getattr(self, setting):
                if not TICKER.fullmatch(name):
                    raise BadInput(f"the desk's {setting} has {name[:20]!r}: write tickers like SPY or BRK.B")

    def chain(self, seat: str, api_key: SecretStr | None) -> tuple[Endpoint, ...]:
        """The seat's models in order, with Anthropic's key on its own endpoints. Empty means the rules."""
        sitter: Sitter = getattr(self.seats, seat) or self.models
        if sitter == "rules":
            return ()
        return tuple(each if each.url or each.key else replace(each, key=api_key) for each in sitter)

    def require_key(self, api_key: SecretStr | None) -> None:
        for seat in SEATS:
            if any(not (each.url or each.secret()) for each in self.chain(seat, api_key)):
                raise BadInput(
                    f"ANTHROPIC_API_KEY is not set, and the {seat} seat uses Claude: "
                    'set it, or put models = "rules" under [desk] in the settings'
                )
