"""Orders on the generated market, and a look at the server's process."""

import asyncio
from itertools import count

import psutil

from trdrbot.engine.broker.alpaca import launch
from trdrbot.engine.terms.contracts import Contract
from trdrbot.engine.terms.orders import OrderLeg, OrderRequest
from trdrbot.engine.terms.prices import mid_and_natural

_attempts = count(1)


def client_id(opening=True):
    return f"tb-20270104T103000-d1-{'open' if opening else 'x1'}-a{next(_attempts)}"


def put_spread(exchange, name=0, credit=True):
    """Two puts just out of the money, a few weeks out; the nearer one comes first."""
    market, now = exchange.market, exchange.clock.now()
    underlying = market.underlyings[name]
    chain = market.chain(underlying, market.expiries(underlying, now)[3], now)
    far, _, near = sorted({float(strike) for strike in chain.strike if strike < chain.spot})[-3:]
    legs = tuple(
        OrderLeg(Contract(chain.root, chain.expiry, "P", strike).symbol, ratio)
        for strike, ratio in ((near, -1), (far, 1))
    )
    return legs if credit else opposite(legs)


def opposite(legs):
    return tuple(OrderLeg(leg.symbol, -leg.ratio) for leg in legs)


def request(exchange, legs, quantity=2, opening=True, short_by=0.0):
    """At bid and ask, so that it fills; or `short_by` dollars from there, so that it rests."""
    quotes = exchange.market.quotes([leg.symbol for leg in legs], exchange.clock.now())
    _, natural = mid_and_natural(legs, [quotes[leg.symbol] for leg in legs])
    return OrderRequest(client_id(opening), legs, quantity, round(natural - short_by, 2), opening)


def servers(parent=None):
    return [child for child in psutil.Process(parent).children() if _is_server(child)]


def _is_server(process):
    try:
        return is_alive(process) and launch.__file__ in process.cmdline()
    except psutil.NoSuchProcess:  # one that was just killed can go between the two reads
        return False


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)
