"""The checks behind `doctor`. The server starts without calling Alpaca, so a handshake proves little."""

import asyncio
from collections.abc import Awaitable
from datetime import timedelta
from importlib.metadata import version

from trdrbot.engine.broker.alpaca import readings, wire
from trdrbot.engine.broker.alpaca.market import AlpacaData
from trdrbot.engine.broker.alpaca.tools import HttpError, Tools
from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.terms.sessions import day_of, exchange_time, moment, open_session, session_on

Check = tuple[str, bool, str]
Finding = tuple[bool, str]

MAX_SKEW_S = 5.0
CALENDAR_DAYS = 90
SPREAD_LEVEL = 3


async def probe(data: AlpacaData, underlying: str, needs_opra: bool) -> list[Check]:
    server = await _run("server", _server(data.tools))
    if not server[1]:
        return [server]
    # Alone, so that the other checks do not lengthen its round trip.
    clock = await _run("clock", _clock(data))
    account, level, *rest = await asyncio.gather(
        _run("account", _account(data.tools)),
        _run("options level", _options_level(data.tools)),
        _run("calendar", _calendar(data)),
        _run("stock data", _stock_data(data, underlying)),
        _run("option data", _option_data(data, underlying)),
        _run("OPRA", _opra(data, underlying, needs_opra)),
    )
    return [server, account, level, clock, *rest]


async def _run(name: str, finding: Awaitable[Finding]) -> Check:
    try:
        return name, *await finding
    except BrokerError as error:
        return name, False, str(error)


async def _server(tools: Tools) -> Finding:
    await tools.connection.ready()
    return True, f"alpaca-mcp-server {version('alpaca-mcp-server')} answers"


async def _account(tools: Tools) -> Finding:
    try:
        account = readings.account(await tools.call("get_account_info", wire.Account, "prompt"))
    except HttpError as error:
        if error.status in (401, 403):
            return False, f"Alpaca refused the keys (paper and live keys differ): {error}"
        raise
    if account.blocked:
        return False, "the keys work, but trading is blocked on this account"
    return True, f"the keys work; equity is ${account.equity:,.2f}"


async def _options_level(tools: Tools) -> Finding:
    level = (await tools.call("get_account_info", wire.Account, "prompt")).options_trading_level
    return level >= SPREAD_LEVEL, f"level {level}; spreads need {SPREAD_LEVEL}"


async def _clock(data: AlpacaData) -> Finding:
    sent = data.clock.now()
    theirs = (await data.tools.call("get_clock", wire.Clock, "prompt")).timestamp.timestamp()
    skew_s = max(sent - theirs, theirs - data.clock.now(), 0.0)
    return skew_s <= MAX_SKEW_S, f"{skew_s:.1f} s from Alpaca's; the limit is {MAX_SKEW_S:g} s"


async def _calendar(data: AlpacaData) -> Finding:
    days = [day_of(data.clock.now()) + timedelta(ahead) for ahead in range(CALENDAR_DAYS)]
    span = {"start": f"{days[0]}T00:00:00Z", "end": wire.stamp(moment(days[-1], 12))}
    reply = await data.tools.call("get_calendar", wire.Rows[wire.CalendarDay], "prompt", **span)
    theirs = {row.day: (row.open, row.close) for row in reply.result}
    for day in days:
        session = session_on(day)
        ours = session and tuple(f"{exchange_time(at):%H:%M}" for at in (session.opens, session.closes))
        if ours != theirs.get(day):
            return False, f"Alpaca's hours differ from trdrbot's on {day}: update the holidays package"
    return True, f"the next {CALENDAR_DAYS} days agree"


async def _stock_data(data: AlpacaData, underlying: str) -> Finding:
    now = data.clock.now()
    if not (bars := await data.bars(underlying, day_of(now) - timedelta(10))):
        return False, f"no daily bars for {underlying}"
    if open_session(now) and not await data.spots([underlying]):
        return False, f"{underlying} has no quote that agrees with a recent trade"
    return True, f"{underlying} closed at {bars[-1].close:.2f} on {bars[-1].day}"


async def _option_data(data: AlpacaData, underlying: str) -> Finding:
    symbol = await _listed_option(data, underlying)
    if not (quote := (await data.quotes([symbol])).get(symbol)):
        return False, f"no quote for {symbol}"
    return True, f"{symbol} is {quote.bid:.2f} / {quote.ask:.2f} ({data.feed})"


async def _opra(data: AlpacaData, underlying: str, needed: bool) -> Finding:
    symbol = await _listed_option(data, underlying)
    try:
        await data.tools.call("get_option_latest_quote", wire.Quotes, "prompt", symbols=symbol, feed="opra")
    except HttpError as error:
        if error.status != 403:
            raise
        return not needed, "not entitled: quotes are indicative, which is not the real market"
    return True, "entitled"


async def _listed_option(data: AlpacaData, underlying: str) -> str:
    if not (calls := await data.calls_near_the_money(underlying, day_of(data.clock.now()) + timedelta(14))):
        raise BrokerError(f"no options are listed on {underlying} for the next two weeks")
    return max(calls, key=lambda call: call.expiration_date).symbol
