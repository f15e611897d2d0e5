"""What `trdrbot simulate` reports, as plain values."""

import math
from datetime import date
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from trdrbot.engine.pricing.centring import centred
from trdrbot.engine.pricing.distribution import fit_board
from trdrbot.engine.pricing.exposure import Greeks, pnl_before_expiry, position_greeks
from trdrbot.engine.pricing.mixture import Distribution
from trdrbot.engine.pricing.payoff import payoff
from trdrbot.engine.pricing.quotes import Board
from trdrbot.engine.terms.candidates import Candidate, Weighing
from trdrbot.engine.terms.chain import Chain
from trdrbot.engine.terms.contracts import MULTIPLIER, contract_of
from trdrbot.engine.terms.market import Quote, Spot
from trdrbot.engine.terms.sessions import day_of, exchange_time, last_session_by
from trdrbot.engine.terms.thesis import View

ASSUMES = "held to expiry, after fees and half the spread to close"
NOTABLE_ODDS_GAP = 0.02


class Outturn(Struct, frozen=True):
    """Dollars a lot at each price: a row for each date, from now to the expiry's close."""

    prices: list[float]
    dates: list[date]
    pnl: list[list[float]]


class Lot(NamedTuple):
    holdings: dict[str, int]
    quotes: dict[str, Quote]


def as_json(chain: Chain, view: View, weighing: Weighing) -> dict[str, object]:
    board = Board(chain)
    candidates = [
        asdict(each)
        | {
            "contracts": each.contracts,
            "greeks": greeks_of(board, each),
            "before_expiry": outturn(board, each),
        }
        for each in weighing.candidates
    ]
    return {
        "underlying": chain.underlying,
        "expiry": chain.expiry,
        "at": exchange_time(chain.at),
        "spot": chain.spot,
        "feed": chain.feed,
        "claim": view.claim,
        "warning": warning(board, view),
        "models_assume": ASSUMES,
        **asdict(weighing),
        "candidates": candidates,
    }


def warning(board: Board, view: View) -> str | None:
    """An edge over quotes that are older than the spot is gone by the time an order is sent."""
    chain, market = board.chain, fit_board(board)
    if not isinstance(market, Distribution):
        return None
    odds = centred(board, market, Spot(chain.spot, chain.at)).probability(view.claim)
    if abs(odds - market.probability(view.claim)) < NOTABLE_ODDS_GAP:
        return None
    return (
        f"The quotes centre on {market.forward:,.2f} and the spot is {chain.spot:,.2f}. Unless a dividend "
        f"explains it, one is stale. Centred on the spot, the market's odds are {odds:.1%}."
    )


def greeks_of(board: Board, candidate: Candidate) -> Greeks | None:
    lot = _lot(board, candidate)
    return position_greeks(*lot, board.chain.spot, board.chain.at) if lot else None


def price_range(chain: Chain, candidate: Candidate) -> tuple[float, float]:
    """Wide enough to show the spot, every strike and every breakeven."""
    marks = [chain.spot, *(leg.strike for leg in candidate.legs)]
    marks += candidate.facts.breakevens if candidate.facts else ()
    margin = max((max(marks) - min(marks)) * 0.35, chain.spot * 0.015)
    if candidate.facts and all(leg.ratio > 0 for leg in candidate.legs):
        # Options that are only bought pay beyond their breakevens, so show them making twice their cost.
        margin = max(margin, 2 * candidate.facts.net_debit / MULTIPLIER)
    return max(min(marks) - margin, 0.01), max(marks) + margin


def outturn(board: Board, candidate: Candidate) -> Outturn | None:
    chain = board.chain
    if not (lot := _lot(board, candidate)) or not candidate.facts:
        return None
    low, high = price_range(chain, candidate)
    prices = np.linspace(low, high, 7).round(1 - math.floor(math.log10((high - low) / 6))).clip(0.01)
    left = chain.expiry - (today := day_of(chain.at))
    ahead = {last_session_by(today + left * thirds / 3) for thirds in (1, 2)}
    times = [chain.at, *sorted(each.closes for each in ahead if today < each.day < chain.expiry)]
    debit = candidate.facts.net_debit
    early = pnl_before_expiry(*lot, chain.spot, chain.at, cost_usd=debit, prices=prices, times=times)
    if early is None:
        return None
    rows = np.vstack((early, payoff(candidate.legs, debit, prices))).round(2)
    return Outturn(prices.tolist(), [*map(day_of, times), chain.expiry], rows.tolist())


def _lot(board: Board, candidate: Candidate) -> Lot | None:
    lot = Lot({}, {})
    for leg in candidate.legs:
        if (row := board.row(leg)) is None or not board.sound[row] or not 0 < board.chain.spot < math.inf:
            return None
        if not contract_of(symbol := leg.contract(board.chain.root).symbol):
            return None
        lot.holdings[symbol] = lot.holdings.get(symbol, 0) + leg.ratio
        lot.quotes[symbol] = board.quote(row)
    return lot
