from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from trdrbot.engine.desk.models.client import ModelClient


class View(BaseModel):
    ticker: str = Field(pattern=r"^\w{1,5}$")
    side: Literal["above", "below"]
    level: float
    expiry: date
    p: float = Field(ge=0, le=1)
    reason: str = Field(max_length=120)


GOOD = {"ticker": "SPY", "side": "above", "level": 600, "expiry": "2027-01-15", "p": 0.6, "reason": "Trend"}


def listed(view):
    return None if view.ticker == "SPY" else f"{view.ticker} is not in the brief"


async def ask(*endpoints, cache=None, brief="SPY is at 598.", check=listed, afford=lambda _: True):
    return await ModelClient(endpoints, cache).ask("You form views.", brief, View, check, afford=afford)
