"""The operator's risk settings. They are journalled at each start, so old decisions can be recomputed."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated

from annotated_types import Ge, Le


@dataclass(frozen=True)
class Limits:
    __pydantic_config__ = {"extra": "forbid", "allow_inf_nan": False}  # noqa: RUF012

    daily_loss_pct: Annotated[float, Ge(0.1), Le(25)] = 2.0
    cool_off_losses: Annotated[int, Ge(1)] = 3
    cool_off_minutes: Annotated[int, Ge(0), Le(10_080)] = 120
    edge_minutes: Annotated[int, Ge(0), Le(120)] = 15
    entry_orders_per_hour: Annotated[int, Ge(4), Le(600)] = 60
    fee_usd: Annotated[float, Ge(0), Le(10)] = 0.05
    deadline: date | None = None
    # None leaves it to the account: on for live, off elsewhere.
    advisory: bool | None = None
