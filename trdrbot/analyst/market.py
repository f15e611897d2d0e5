"""Tools that look at the market. None needs an engine, and none stores or sends anything."""

from datetime import date
from typing import Annotated

import numpy as np
from msgspec import Meta, structs

from trdrbot.analyst.tool import Answer, Price, Probability, Structures, Ticker, Tool, Viewing
from trdrbot.analyst.visit import Visit
from trdrbot.analyst.wording import candidate
from trdrbot.engine.desk.library import Library
from trdrbot.engine.pricing.distribution import fit_board
from trdrbot.engine.pricing.legs import parse_legs
from trdrbot.engine.pricing.quotes import Board
from trdrbot.engine.risk.weighing import weigh
from trdrbot.engine.terms.candidates import Purse
from trdrbot.engine.terms.chain import Chain
from trdrbot.engine.terms.market import Spot
from trdrbot.engine.terms.refusal import BadInput, Refusal
from trdrbot.engine.terms.sessions import next_session, open_session
from trdrbot.engine.terms.thesis import View
from trdrbot.engine.trading.gates import taken_symbols

NOTIONAL_EQUITY = 100_000.0
COLUMNS = ("strike", "right", "bid", "ask", "tradeable")


async def _spot(library: Library, underlying: str) -> Spot:
    if not (spot := (await library.data.spots([underlying])).get(underlying)):
        raise BadInput(
            f"{underlying} has no price on the {library.data.feed} feed just now; `clock` lists names"
        )
    return spot


async def _chain(library: Library, underlying: str, expiry: date) -> Chain:
    if expiry not in await library.data.expiries(underlying, expiry):
        listed = (
            ", ".join(str(each.expiry) for each in await library.horizons(underlying)) or "none is listed"
        )
        raise BadInput(f"{underlying} has no options that expire on {expiry}: {listed}")
    return await library.data.chain(underlying, expiry)


class Clock(Tool, frozen=True):
    """The desk's time in New York, the session that is open or next, and the underlyings that it watches.
    A practice desk has its own time and made-up names."""

    name = "clock"

    async def run(self, visit: Visit) -> Answer:
        book = await visit.book()
        now = (await visit.markets.clock(book)).now()
        return {
            "at": now,
            "open": open_session(now) is not None,
            "session": next_session(now),
            "simulated": book.simulated,
            "underlyings": await visit.markets.underlyings(book, visit.settings),
        }


class Quotes(Tool, frozen=True):
    """An underlying's price, and expiries that a thesis can use; `claimed` ones already have a scored thesis.
    With `expiry`, its options at the `strikes` nearest `around` (default: the spot), in dollars a share."""

    name = "quotes"
    underlying: Ticker
    expiry: date | None = None
    around: Price | None = None
    strikes: Annotated[int, Meta(ge=1, le=40)] = 10

    async def run(self, visit: Visit) -> Answer:
        library = await visit.library(await visit.book())
        answer: Answer = {"underlying": self.underlying, "feed": library.data.feed}
        if not self.expiry:
            spot = await _spot(library, self.underlying)
            return answer | {
                "spot": spot.price,
                "at": spot.at,
                "expiries": await library.horizons(self.underlying),
            }
        board = Board(chain := await _chain(library, self.underlying, self.expiry))
        listed, market = np.unique(board.strike), fit_board(board)
        nearest = listed[np.abs(listed - (self.around or chain.spot)).argsort(kind="stable")[: self.strikes]]
        columns = board.strike, np.where(board.is_call, "C", "P"), board.bid, board.ask, board.tradeable
        shown = np.isin(board.strike, nearest)
        return answer | {
            "spot": chain.spot,
            "at": chain.at,
            "expiry": chain.expiry,
            "implied_vol": None if isinstance(market, Refusal) else market.implied_vol,
            "columns": COLUMNS,
            "options": list(zip(*(column[shown].tolist() for column in columns), strict=True)),
        }


class Technicals(Tool, frozen=True):
    """What the desk's seats see: a month of closes, the 20-session trend and realised vols a year as fractions,
    today's untouched levels in dollars, and the next earnings. Null is unknown, not none."""

    name = "technicals"
    underlying: Ticker

    async def run(self, visit: Visit) -> Answer:
        library = await visit.library(book := await visit.book())
        if not (stocks := await library.stocks([self.underlying])):
            raise BadInput(
                f"{self.underlying} has no price on the {library.data.feed} feed; `clock` lists names"
            )
        bars, figures = await library.history(self.underlying)
        return {
            "underlying": self.underlying,
            "spot": stocks[0].spot,
            "figures": figures,
            "levels": book.desk.levels.get(self.underlying),
            "earnings": stocks[0].earnings,
            "observations": stocks[0].notes,
            "last_close_on": bars[-1].day if bars else None,
            "daily_closes": [bar.close for bar in bars],
        }


class SimulateExperiments(Viewing, frozen=True, kw_only=True):
    """Price structures under a view; nothing is stored or traded. Dollars a lot, losses positive, unbounded null.
    `facts` are exact at bid and ask. `thesis` and `market` are models: held to expiry, after costs.
    `contracts` is a guide; only size_position issues a ticket."""

    name = "simulate_experiments"
    probability: Annotated[Probability | None, Meta(description="Of the claim. Default: the market's.")] = (
        None
    )
    structures: Structures = ()
    search: Annotated[bool, Meta(description="Add the best that a search of the chain finds.")] = True

    async def run(self, visit: Visit) -> Answer:
        view = View(self.stated_claim(), self.probability, self.drift, self.vol)
        proposals = [parse_legs(text, self.expiry) for text in self.structures]
        book = await visit.book()
        chain = await _chain(await visit.library(book), self.underlying, self.expiry)
        known = book.purse(self.underlying, visit.author, chain.at)
        purse, fee_usd = known or Purse(NOTIONAL_EQUITY), visit.settings.limits.fee_usd
        weighing = weigh(
            chain, view, proposals, purse, search=self.search, fee_usd=fee_usd, avoid=taken_symbols(book)
        )
        return structs.asdict(weighing) | {
            "candidates": [candidate(each) for each in weighing.candidates],
            "spot": chain.spot,
            "at": chain.at,
            "sized_for": "this account" if known else "a notional account, since this one is unknown",
            "purse": purse,
        }
