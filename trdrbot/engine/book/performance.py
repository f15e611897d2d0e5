"""Profit and drawdown from our own fills and marks, so that a deposit or a bad balance moves neither."""

from datetime import date

from msgspec import Struct


class Performance(Struct):
    realised_usd: float = 0.0
    # Realised and open together, at the last tick and the one before it.
    pnl_usd: float = 0.0
    previous_pnl_usd: float = 0.0
    day: date | None = None
    ended_day: date | None = None
    day_start_pnl_usd: float = 0.0
    day_start_equity: float = 0.0
    # What $1 had become by the last close, and its best close.
    growth: float = 1.0
    peak: float = 1.0
    loss_streak: int = 0
    last_loss_at: float = 0.0

    @property
    def day_pnl_usd(self) -> float:
        return self.pnl_usd - self.day_start_pnl_usd

    @property
    def drawdown(self) -> float:
        return max(0.0, 1 - self.growth_now / self.peak)

    @property
    def growth_now(self) -> float:
        return self._growth_at(self.pnl_usd)

    def _growth_at(self, pnl_usd: float) -> float:
        if not self.day_start_equity:
            return self.growth
        return self.growth * (1 + (pnl_usd - self.day_start_pnl_usd) / self.day_start_equity)

    def start_day(self, day: date, equity: float) -> None:
        # A peak must have stood for two ticks, or one stray mark would raise the bar for good.
        self.peak = max(self.peak, self._growth_at(min(self.pnl_usd, self.previous_pnl_usd)))
        self.growth = self.growth_now
        self.day, self.day_start_pnl_usd, self.day_start_equity = day, self.pnl_usd, equity
