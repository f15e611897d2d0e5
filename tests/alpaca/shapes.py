"""The practice exchange's records, written as Alpaca writes them."""

import uuid
from datetime import UTC, datetime

from trdrbot.engine.terms.contracts import contract_of
from trdrbot.engine.terms.sessions import day_of, moment

ACTIVITY_TYPES = {"assignment": "OPASN", "exercise": "OPEXC", "expiry": "OPEXP", "delivery": "OPTRD"}


def stamp(at):
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%dT%H:%M:%S.%f}000Z"


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def uuid_of(*parts):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, repr(parts)))


def _text(number):
    return f"{number:.6f}".rstrip("0").rstrip(".")


def _asset_class(symbol):
    return "us_option" if contract_of(symbol) else "us_equity"


def account(figures):
    return {
        "id": uuid_of("account"),
        "status": "ACTIVE",
        "equity": _text(figures.equity),
        "cash": _text(figures.cash),
        "options_buying_power": _text(figures.buying_power),
        "options_trading_level": figures.options_level,
        "trading_blocked": figures.blocked,
    }


def position(symbol, holding):
    units = holding.quantity * holding.multiplier
    unused = ("change_today", "unrealized_intraday_pl", "unrealized_intraday_plpc", "unrealized_plpc")
    return dict.fromkeys(unused, "0") | {
        "symbol": symbol,
        "asset_id": uuid_of(symbol),
        "asset_class": _asset_class(symbol),
        "asset_marginable": True,
        "exchange": "",
        "side": "long" if holding.quantity > 0 else "short",
        "qty": str(holding.quantity),
        "avg_entry_price": _text(holding.average_price),
        "current_price": _text(holding.mark),
        "lastday_price": _text(holding.mark),
        "cost_basis": _text(holding.average_price * units),
        "market_value": _text(holding.mark * units),
        "unrealized_pl": _text((holding.mark - holding.average_price) * units),
    }


def _leg_id(placed, symbol):
    return placed.id if len(placed.request.legs) == 1 else uuid_of(placed.id, symbol)


def order(placed, nested=True):
    request = placed.request
    status = {
        "working": "partially_filled" if placed.filled else "new",
        "filled": "filled",
        "cancelled": "expired" if placed.reason == "expired" else "canceled",
    }[placed.state]
    common = {"status": status, "created_at": stamp(placed.placed_at), "notional": None, "legs": None}
    common |= {"type": "limit", "time_in_force": "day", "replaced_by": None}
    prices = [_text(price) for price in placed.leg_prices()] or [None] * len(request.legs)
    legs = [
        common
        | {
            "id": _leg_id(placed, leg.symbol),
            "client_order_id": uuid_of("client", placed.id, leg.symbol),
            "symbol": leg.symbol,
            "asset_class": _asset_class(leg.symbol),
            "side": "buy" if leg.ratio > 0 else "sell",
            "ratio_qty": str(abs(leg.ratio)),
            "qty": str(abs(leg.ratio) * request.quantity),
            "filled_qty": str(abs(leg.ratio) * placed.filled),
            "filled_avg_price": price,
        }
        for leg, price in zip(request.legs, prices, strict=True)
    ]
    if len(legs) == 1:
        simple = {"order_class": "simple", "limit_price": _text(abs(request.limit)), "ratio_qty": None}
        return legs[0] | simple | {"client_order_id": request.client_id}
    return common | {
        **dict.fromkeys(("symbol", "side", "asset_class"), ""),
        "id": placed.id,
        "client_order_id": request.client_id,
        "order_class": "mleg",
        "limit_price": _text(request.limit),
        "qty": str(request.quantity),
        "filled_qty": str(placed.filled),
        "filled_avg_price": _text(placed.report().price) if placed.filled else None,
        "legs": legs if nested else None,
    }


def activity(entry, orders):
    if entry.kind == "fill":
        placed = orders.get(entry.client_id)
        opening = placed and placed.request.opening
        return {
            "id": f"{entry.number:017d}::{uuid_of(entry.number)}",
            "activity_type": "FILL",
            "order_id": _leg_id(placed, entry.symbol) if placed else uuid_of(entry.client_id),
            "symbol": entry.symbol,
            "side": "buy" if entry.quantity > 0 else "sell_short" if opening else "sell",
            "qty": str(abs(entry.quantity)),
            "price": _text(entry.price),
            "transaction_time": stamp(entry.at),
        }
    # A delivery shares the id of the assignment or exercise just before it.
    number = entry.number - (entry.kind == "delivery")
    row = cash(number, ACTIVITY_TYPES[entry.kind], entry.at, -entry.quantity * entry.price)
    return row | {"symbol": entry.symbol, "qty": str(entry.quantity)}


def cash(number, activity_type, at, usd):
    return {
        "id": f"{number:017d}::{uuid_of(number)}",
        "activity_type": activity_type,
        "date": str(day_of(at)),
        "created_at": stamp(at),
        "net_amount": _text(usd),
        "status": "executed",
    }


def contract(terms, underlying, open_interest):
    return ({} if open_interest != open_interest else {"open_interest": str(int(open_interest))}) | {
        "id": uuid_of(terms.symbol),
        "symbol": terms.symbol,
        "name": terms.symbol,
        "root_symbol": terms.root,
        "underlying_symbol": underlying,
        "underlying_asset_id": uuid_of(underlying),
        "expiration_date": str(terms.expiry),
        "strike_price": _text(terms.strike),
        "type": "call" if terms.right == "C" else "put",
        "style": "american",
        "status": "active",
        "multiplier": "100",
        "size": "100",
        "tradable": True,
        "ppind": True,
    }


def quote(bid, ask, at):
    return {"bp": bid, "ap": ask, "t": stamp(at), "bs": 10, "as": 10, "bx": "V", "ax": "V", "c": " "}


def bar(day, close, opened=None, high=None, low=None, volume=None):
    prices = {"o": opened or close, "h": high or close, "l": low or close, "c": close, "vw": close}
    return prices | {"t": stamp(moment(day)), "v": int(volume or 0), "n": 1}


def stock_snapshot(spot):
    tape = {"c": ["@"], "z": "C"}
    return {
        "latestQuote": quote(spot.price - 0.01, spot.price + 0.01, spot.at) | tape,
        "latestTrade": {"p": spot.price, "t": stamp(spot.at), "s": 100, "x": "V", "i": 1} | tape,
    }


def article(number, headline):
    return dict.fromkeys(("headline", "summary", "content"), headline.text) | {
        "id": number,
        "author": "wire",
        "source": headline.source or "wire",
        "symbols": list(headline.symbols),
        "images": [],
        "created_at": stamp(headline.at),
        "updated_at": stamp(headline.at),
    }


def corporate_action(action):
    row = {"id": uuid_of(action), "symbol": action.underlying, "cusip": "000000000"}
    row |= dict.fromkeys(("ex_date", "process_date"), str(action.ex_date))
    if action.kind == "split":
        return "forward_splits", row | {"new_rate": action.amount, "old_rate": 1}
    return "cash_dividends", row | {"rate": action.amount, "special": False, "foreign": False}
