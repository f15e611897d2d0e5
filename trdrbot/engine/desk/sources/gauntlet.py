"""The checks that a nominee must pass before any model writes it up. They are code, and cheapest first."""

import math
from statistics import median
from typing import NamedTuple

import numpy as np
from msgspec import structs

from trdrbot.engine.book.desk import Stage
from trdrbot.engine.desk.briefs import Stock
from trdrbot.engine.desk.library import SESSIONS_A_YEAR, week_out
from trdrbot.engine.desk.office import Office
from trdrbot.engine.feeds.fundamentals import Fundamentals
from trdrbot.engine.terms.chain import Chain
from trdrbot.engine.terms.figures import figure
from trdrbot.engine.terms.market import Bar
from trdrbot.engine.terms.sessions import day_of

LEAST_PRICE = 10.0
LEAST_TURNOVER_USD = 20e6
# Today's move, in daily standard deviations: the least that counts as news, and the most worth following.
LEAST_MOVE, MOST_MOVE = 2.0, 5.0
LEAST_REVENUE_USD = 100e6
WORST_GROWTH = -0.30
NEAR_THE_MONEY = 6
WIDEST_SPREAD = 0.12
LEAST_OPEN_INTEREST = 100


class Stopped(NamedTuple):
    stage: Stage
    detail: str


async def screen(office: Office, stock: Stock, in_the_news: bool) -> Stock | Stopped:
    """A survivor comes back with what was learnt of it. `BrokerError` means that it could not be judged."""
    library, name = office.library, stock.underlying
    if fault := technicals(stock, (await library.history(name))[0], in_the_news):
        return Stopped("technicals", fault)
    company = None
    if library.feeds and (edgar := library.feeds.edgar):
        today = day_of(office.ledger.now())
        company = await library.feed("edgar", edgar.fundamentals(name, today), expected=False)
    if company and (fault := fundamentals(company)):
        return Stopped("fundamentals", fault)
    if not (nearest := week_out(stock.horizons)):
        return Stopped("liquidity", "no listed options")
    if fault := liquidity(await library.data.chain(name, nearest.expiry)):
        return Stopped("liquidity", fault)
    return structs.replace(stock, notes=(*stock.notes, _filed(company)))


def technicals(stock: Stock, bars: list[Bar], in_the_news: bool) -> str | None:
    if stock.spot < LEAST_PRICE:
        return f"priced at {stock.spot:.2f}, under {LEAST_PRICE:.0f}"
    if not stock.figures:
        return "too little recent history"
    traded = [bar.close * bar.volume for bar in bars if bar.volume is not None]
    if traded and (usd := median(traded)) < LEAST_TURNOVER_USD:
        return f"trades ${usd / 1e6:.1f}M a day, under ${LEAST_TURNOVER_USD / 1e6:.0f}M"
    move = abs(math.log(stock.spot / stock.figures.close)) / stock.figures.vol * math.sqrt(SESSIONS_A_YEAR)
    if move > MOST_MOVE:
        return f"has already moved {move:.1f} deviations, over {MOST_MOVE:.0f}"
    if move < LEAST_MOVE and not in_the_news:
        return f"no news, and a move of {move:.1f} deviations, under {LEAST_MOVE:.0f}"
    return None


def fundamentals(company: Fundamentals) -> str | None:
    """A figure that is unknown, as for a fund, stops nothing and is shown as unknown."""
    if company.revenue_usd is not None and company.revenue_usd < LEAST_REVENUE_USD:
        return f"revenue of ${company.revenue_usd / 1e6:,.0f}M, under ${LEAST_REVENUE_USD / 1e6:,.0f}M"
    if company.revenue_growth is not None and company.revenue_growth < WORST_GROWTH:
        return f"revenue {company.revenue_growth:+.0%} in a year, under {WORST_GROWTH:+.0%}"
    return None


def liquidity(chain: Chain) -> str | None:
    near = np.argsort(np.abs(chain.strike - chain.spot), kind="stable")[:NEAR_THE_MONEY]
    quoted = [
        (bid, ask)
        for bid, ask in zip(chain.bid[near].tolist(), chain.ask[near].tolist(), strict=True)
        if 0 < bid <= ask
    ]
    if len(quoted) <= NEAR_THE_MONEY // 2:
        return f"{len(quoted)} two-sided quotes near the money"
    if (spread := median(2 * (ask - bid) / (ask + bid) for bid, ask in quoted)) > WIDEST_SPREAD:
        return f"spreads near the money are {spread:.0%} of mid, over {WIDEST_SPREAD:.0%}"
    # An unknown open interest is NaN, which is under nothing.
    if (interest := chain.open_interest[near].sum()) < LEAST_OPEN_INTEREST:
        return f"open interest near the money is {interest:.0f}, under {LEAST_OPEN_INTEREST}"
    return None


def _filed(company: Fundamentals | None) -> str:
    if not company or company.revenue_usd is None:
        return "Fundamentals unknown."
    growth = figure(company.revenue_growth, "+.0%")
    income = "unknown" if company.net_income_usd is None else f"${company.net_income_usd / 1e6:,.0f}M"
    return f"Year to {company.as_of}: revenue ${company.revenue_usd / 1e6:,.0f}M, growth {growth}, net income {income}."
