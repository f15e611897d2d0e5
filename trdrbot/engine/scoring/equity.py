"""Equity day by day, net of what the models cost, beside buying and holding."""

from collections.abc import Iterable
from datetime import date

from msgspec import Struct


class Day(Struct, frozen=True, gc=False):
    """`growth` is what $1 has become by trading, after fees. `spend_usd` is all model spend so far."""

    day: date
    equity: float
    pnl_usd: float
    growth: float
    benchmark: float | None
    spend_usd: float


class EquityPoint(Struct, frozen=True, gc=False):
    """Dollars from the opening equity, transfers aside. `drawdown` is `net`'s fall from its peak."""

    day: date
    trading: float
    net: float
    buy_and_hold: float | None
    drawdown: float


class Returns(Struct, frozen=True):
    """Fractions over `days` sessions. Buy-and-hold starts at the first known close, and has no dividends."""

    days: int = 0
    trading: float | None = None
    net: float | None = None
    buy_and_hold: float | None = None
    max_drawdown: float | None = None


def equity_curve(days: Iterable[Day]) -> tuple[tuple[EquityPoint, ...], Returns]:
    points: list[EquityPoint] = []
    opening = spent = 0.0
    net = peak = growth = 1.0
    first_close = last_close = None
    for day in days:
        if (began := day.equity - day.pnl_usd) <= 0 or growth <= 0:
            continue  # no equity was known, so there is no return to speak of
        opening, first_close = opening or began, first_close or day.benchmark
        net *= day.growth / growth - (day.spend_usd - spent) / began
        growth, spent, peak = day.growth, day.spend_usd, max(peak, net)
        last_close = day.benchmark or last_close
        holding = opening * day.benchmark / first_close if day.benchmark and first_close else None
        points.append(EquityPoint(day.day, opening * growth, opening * net, holding, 1 - net / peak))
    if not points:
        return (), Returns()
    closes = sum(point.buy_and_hold is not None for point in points)
    held = last_close / first_close - 1 if first_close and last_close and closes > 1 else None
    return tuple(points), Returns(len(points), growth - 1, net - 1, held, max(p.drawdown for p in points))
