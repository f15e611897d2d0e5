"""The only tools that may be called, and with what. Most of the server's tools validate nothing."""

import re
from typing import Any, Literal, NamedTuple

from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.terms.contracts import TICKER
from trdrbot.engine.terms.orders import CLIENT_ID


class NotAllowed(BrokerError):
    """The call was stopped here, and nothing was sent."""


class Tool(NamedTuple):
    api: Literal["trading", "data"]
    required: str = ""
    optional: str = ""


_ORDER = "qty type time_in_force limit_price client_order_id"
_STRIKES = "strike_price_gte strike_price_lte"

TOOLS = {
    "get_account_info": Tool("trading"),
    "get_all_positions": Tool("trading"),
    "get_clock": Tool("trading"),
    "get_calendar": Tool("trading", "start end"),
    "get_account_activities": Tool("trading", "activity_types after direction page_size", "page_token"),
    "get_orders": Tool("trading", "status nested limit", "before_order_id"),
    "get_order_by_id": Tool("trading", "order_id nested"),
    "get_order_by_client_id": Tool("trading", "client_order_id"),
    "cancel_order_by_id": Tool("trading", "order_id"),
    "place_option_order": Tool("trading", _ORDER, "symbol side position_intent order_class legs"),
    "place_stock_order": Tool("trading", f"{_ORDER} symbol side"),
    "get_option_contract": Tool("trading", "symbol_or_id"),
    "get_option_contracts": Tool(
        "trading",
        "underlying_symbols root_symbol expiration_date_gte expiration_date_lte limit",
        f"type {_STRIKES} page_token",
    ),
    "get_option_chain": Tool(
        "data", f"underlying_symbol root_symbol expiration_date {_STRIKES} limit", "feed page_token"
    ),
    "get_option_latest_quote": Tool("data", "symbols", "feed"),
    "get_stock_snapshot": Tool("data", "symbols"),
    "get_stock_bars": Tool("data", "symbols timeframe start end adjustment feed limit"),
    "get_market_movers": Tool("data", "market_type top"),
    "get_news": Tool("data", "start sort limit", "page_token"),
    "get_corporate_actions": Tool("data", "symbols start end limit", "page_token"),
}

# These go into a URL's path or decide what an order does. An empty order id is one slash from cancel-all.
_FORMS = {
    "order_id": re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"),
    "client_order_id": CLIENT_ID,
    "underlying_symbol": TICKER,
    "symbol_or_id": re.compile(r"[A-Z0-9]{16,21}"),
    "qty": re.compile(r"[1-9][0-9]{0,6}"),
    "limit_price": re.compile(r"-?[0-9]{1,6}\.[0-9]{2}"),
    "time_in_force": re.compile("day"),
    "type": re.compile("limit|call"),
}


def check(tool: str, arguments: dict[str, Any]) -> None:
    if tool not in TOOLS:
        raise NotAllowed(f"{tool} is not an allowed tool")
    required = set(TOOLS[tool].required.split())
    if missing := required - arguments.keys():
        raise NotAllowed(f"{tool} needs {', '.join(sorted(missing))}")
    if unknown := arguments.keys() - required - set(TOOLS[tool].optional.split()):
        raise NotAllowed(f"{tool} does not take {', '.join(sorted(unknown))}")
    for name, value in arguments.items():
        form = _FORMS.get(name)
        if value == "" or (form and not (isinstance(value, str) and form.fullmatch(value))):
            raise NotAllowed(f"{tool} cannot take {value!a:.80} as {name}")
