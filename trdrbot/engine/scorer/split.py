"""A trade's P&L by cause, from repricing each leg between the fills that touched it."""

import math
from typing import NamedTuple

import numpy as np

from trdrbot.engine.book.positions import Fill, Position
from trdrbot.engine.pricing import black
from trdrbot.engine.scoring.outcomes import PnlSplit
from trdrbot.engine.terms.chain import Floats
from trdrbot.engine.terms.contracts import Contract, contract_of, multiplier_of
from trdrbot.engine.terms.prices import mid_and_natural
from trdrbot.engine.terms.sessions import last_session_by, years_to

_EXPIRED_YEARS = 1e-14
# A cause's Shapley weight when neither, one or both of the other two have already moved.
_WEIGHTS = np.array([[1 / 3, 1 / 6], [1 / 6, 1 / 3]])


class _Seen(NamedTuple):
    spot: float
    vol: float
    years: float


def split_pnl(position: Position, close: float, implied_vol: float) -> PnlSplit:
    """`close` prices what expired; `implied_vol` stands in for a leg whose quote implies none.

    A leg that left early without a quote, as by assignment, leaves its P&L in the remainder.
    """
    causes, costs = np.zeros(3), 0.0
    held: dict[str, int] = {}
    seen: dict[str, _Seen | None] = {}
    for fill in position.fills:
        costs -= fill.fee_usd
        if fill.quotes:
            beyond_mid = fill.price - mid_and_natural(fill.legs, fill.quotes)[0]
            costs -= beyond_mid * fill.quantity * multiplier_of(fill.legs[0].symbol)
        for n, leg in enumerate(fill.legs):
            contract, before = contract_of(leg.symbol), seen.get(leg.symbol)
            vol = before.vol if before else implied_vol
            now = _seen_at(fill, n, vol) or _at_expiry(fill, position, close, vol)
            if before and now and (units := held[leg.symbol] * multiplier_of(leg.symbol)):
                causes += units * _causes(contract, before, now)
            seen[leg.symbol] = now or before
            held[leg.symbol] = held.get(leg.symbol, 0) + leg.ratio * fill.quantity
    direction, vol, time, costs = (round(float(usd), 2) + 0.0 for usd in (*causes, costs))
    remainder = round(position.cash_usd - direction - vol - time - costs, 6) + 0.0
    return PnlSplit(direction, vol, time, costs, remainder)


def _seen_at(fill: Fill, leg: int, usual_vol: float) -> _Seen | None:
    if fill.spot is None or not fill.quotes:
        return None
    if not (contract := contract_of(fill.legs[leg].symbol)):
        return _Seen(fill.spot, usual_vol, 0.0)
    years = years_to(contract.expiry, fill.at)
    is_call, mid = contract.right == "C", fill.quotes[leg].mid
    vol = float(black.implied_vol(is_call, fill.spot, contract.strike, years, mid))
    return _Seen(fill.spot, vol if math.isfinite(vol) else usual_vol, years)


def _at_expiry(fill: Fill, position: Position, close: float, vol: float) -> _Seen | None:
    expired = fill.at >= last_session_by(position.expiry).closes
    return _Seen(close, vol, _EXPIRED_YEARS) if expired else None


def _causes(contract: Contract | None, before: _Seen, after: _Seen) -> Floats:
    """Direction, vol and time, a share. Each is averaged over the orders in which the three could move."""
    if contract is None:
        return np.array([after.spot - before.spot, 0.0, 0.0])
    spot, vol, years = np.ix_(*zip(before, after, strict=True))
    corners = black.price(contract.right == "C", spot, contract.strike, years, vol)
    return np.array([(np.diff(corners, axis=axis).squeeze(axis) * _WEIGHTS).sum() for axis in range(3)])
