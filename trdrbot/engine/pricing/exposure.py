"""Greeks of positions and of the book, and P&L before expiry.

Each leg's vol is implied from its own mid, with no interest or dividends, so no broker greeks are needed.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike, NDArray

from trdrbot.engine.pricing import black
from trdrbot.engine.terms.chain import Floats
from trdrbot.engine.terms.contracts import MULTIPLIER, Contract, contract_of
from trdrbot.engine.terms.market import Bar, Quote
from trdrbot.engine.terms.sessions import years_to

MIN_BETA_RETURNS = 20
# Stands in where a quote holds no time value: the option then moves as its intrinsic value does.
_NO_VOL = 1e-4


class Greeks(Struct, frozen=True):
    """Delta in shares, gamma in shares per $1, theta in dollars a day, vega and rho in dollars a point."""

    delta: float
    gamma: float
    theta: float
    vega: float
    rho: float


class Exposure(Struct, frozen=True):
    """One position as the book sees it. None is unknown."""

    greeks: Greeks | None
    spot: float | None
    beta: float | None


class BookGreeks(Struct, frozen=True):
    """All in dollars, since shares of different underlyings do not add.

    `gamma_usd` is the change in `delta_usd` when everything rises 1%. `beta_delta_usd` is the holding
    of the benchmark that would move as the book does, and None if any beta is unknown.
    """

    delta_usd: float
    beta_delta_usd: float | None
    gamma_usd: float
    theta: float
    vega: float
    rho: float


class _Options(NamedTuple):
    contracts: list[Contract]
    is_call: NDArray[np.bool_]
    strike: Floats
    years: Floats
    vol: Floats
    shares: Floats
    stock: int


def position_greeks(
    holdings: Mapping[str, int], quotes: Mapping[str, Quote], spot: float, at: float
) -> Greeks | None:
    """Signed holdings in one underlying, by OCC symbol or ticker. None if any option cannot be priced."""
    if (held := _options(holdings, quotes, spot, at)) is None:
        return None
    each = black.greeks(held.is_call, spot, held.strike, held.years, held.vol)
    delta, gamma, theta, vega, rho = (np.array(each) @ held.shares).tolist()
    return Greeks(delta + held.stock, gamma, theta, vega, rho)


def pnl_before_expiry(
    holdings: Mapping[str, int],
    quotes: Mapping[str, Quote],
    spot: float,
    at: float,
    *,
    cost_usd: float,
    prices: ArrayLike,
    times: Sequence[float],
) -> Floats | None:
    """Dollars made on what cost `cost_usd`: a row for each time, a column for each price. Vols stay put."""
    if (held := _options(holdings, quotes, spot, at)) is None:
        return None
    closes = np.asarray(prices, dtype=np.float64)
    years = np.array([[years_to(contract.expiry, then) for contract in held.contracts] for then in times])
    values = black.price(held.is_call, closes[:, None], held.strike, years[:, None, :], held.vol)
    return np.asarray(values @ held.shares + held.stock * closes - cost_usd)


def beta(bars: Sequence[Bar], benchmark_bars: Sequence[Bar]) -> float | None:
    """From returns between the days that both series have. None with too few, or a flat benchmark."""
    own, benchmark = (
        {bar.day: bar.close for bar in series if 0 < bar.close < math.inf}
        for series in (bars, benchmark_bars)
    )
    days = sorted(own.keys() & benchmark.keys())
    if len(days) <= MIN_BETA_RETURNS:
        return None
    covariance = np.cov(np.diff(np.log([[own[day] for day in days], [benchmark[day] for day in days]])))
    return float(covariance[0, 1] / covariance[1, 1]) if covariance[1, 1] > 1e-16 else None


def book_greeks(exposures: Iterable[Exposure]) -> BookGreeks | None:
    """None if any position's greeks are unknown: a partial sum would pass for the whole."""
    delta = gamma = theta = vega = rho = 0.0
    weighted: float | None = 0.0
    for each in exposures:
        if each.greeks is None or each.spot is None:
            return None
        dollars = each.greeks.delta * each.spot
        delta += dollars
        weighted = None if weighted is None or each.beta is None else weighted + dollars * each.beta
        gamma += each.greeks.gamma * each.spot**2 / 100
        theta, vega, rho = theta + each.greeks.theta, vega + each.greeks.vega, rho + each.greeks.rho
    return BookGreeks(delta, weighted, gamma, theta, vega, rho)


def _options(
    holdings: Mapping[str, int], quotes: Mapping[str, Quote], spot: float, at: float
) -> _Options | None:
    if not 0 < spot < math.inf:
        return None
    contracts, rows, stock = [], [], 0
    for symbol, quantity in holdings.items():
        if (contract := contract_of(symbol)) is None:
            stock += quantity
        elif quantity:
            quote = quotes.get(symbol)
            if contract.adjusted or quote is None or not 0 <= quote.bid <= quote.ask or not quote.ask:
                return None
            if not quote.mid < (spot if contract.right == "C" else contract.strike):
                return None
            contracts.append(contract)
            rows.append((contract.strike, years_to(contract.expiry, at), quote.mid, quantity * MULTIPLIER))
    strike, years, mid, shares = np.array(rows).reshape(-1, 4).T
    is_call = np.array([contract.right == "C" for contract in contracts], dtype=bool)
    vol = np.fmax(black.implied_vol(is_call, spot, strike, years, mid), _NO_VOL)
    return _Options(contracts, is_call, strike, years, vol, shares, stock)
