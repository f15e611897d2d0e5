"""What the seats need to remember between cycles."""

from datetime import date

from msgspec import Struct


class DeskState(Struct):
    last_thesis: int = 0
    last_consultation: int = 0
    next_cycle_at: float = 0.0
    spend_day: date | None = None
    spend_today_usd: float = 0.0
    spend_usd: float = 0.0
