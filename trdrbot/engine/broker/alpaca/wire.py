"""Alpaca's replies, holding only the fields that are used, so that it may add or drop any other."""

from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

# The bounds refuse NaN and infinity. Whether a finite figure is plausible is the engine's question.
Number = Annotated[float, Meta(gt=-1e15, lt=1e15)]
Time = Annotated[datetime, Meta(tz=True)]


def parse[T](envelope: dict[str, Any] | None, shape: type[T]) -> T:
    """Not strict, because the trading API writes its numbers as strings."""
    return msgspec.convert((envelope or {}).get("data"), shape, strict=False)


def stamp(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%dT%H:%M:%SZ}"


class Rows[T](Struct):
    result: list[T]


class Empty(Struct):
    text: Literal[""]


class Page(Struct, kw_only=True):
    next_page_token: str | None = None


class Identity(Struct):
    id: str


class Account(Struct):
    equity: Number
    cash: Number
    options_buying_power: Number
    options_trading_level: int
    trading_blocked: bool
    account_blocked: bool = False
    trade_suspended_by_user: bool = False


class Position(Struct):
    symbol: str
    asset_class: str
    side: Literal["long", "short"]
    qty: Number


class Order(Struct):
    id: str
    client_order_id: str
    status: str
    qty: Number
    filled_qty: Number
    filled_avg_price: Number | None = None
    limit_price: Number | None = None
    symbol: str | None = None
    side: Literal["buy", "sell", ""] | None = None
    ratio_qty: int | None = None
    replaced_by: str | None = None
    legs: list[Order] | None = None


class Listed(Struct):
    """An order in a list, which may be anybody's and of any kind."""

    id: str
    client_order_id: str
    created_at: Time
    replaces: str | None = None
    legs: list[Identity] | None = None


class Activity(Struct):
    id: str
    activity_type: str
    symbol: str | None = None
    qty: Number | None = None
    price: Number | None = None
    side: str | None = None
    order_id: str | None = None
    transaction_time: Time | None = None
    date: str | None = None  # a date in real replies, a timestamp in the spec
    net_amount: Number | None = None
    status: str | None = None


class Ticks(Struct):
    ppind: bool


class Contract(Ticks):
    symbol: str
    expiration_date: date
    multiplier: Number
    size: Number
    tradable: bool
    open_interest: Number | None = None


class Contracts(Page):
    option_contracts: list[Contract]


class Quote(Struct):
    bp: Number
    ap: Number
    t: Time


class Trade(Struct):
    p: Number
    t: Time


class Bar(Struct):
    t: Time
    o: Number
    h: Number
    low: Number = msgspec.field(name="l")
    c: Number
    v: Number


class Volume(Struct):
    t: Time
    v: Number


class Snapshot(Struct, rename="camel"):
    latest_quote: Quote | None = None
    latest_trade: Trade | None = None
    daily_bar: Volume | None = None


class Snapshots(Page):
    snapshots: dict[str, Snapshot]


class Quotes(Struct):
    quotes: dict[str, Quote]


class Bars(Page):
    bars: dict[str, list[Bar]]


class Article(Struct):
    created_at: Time
    headline: str
    symbols: list[str] = []
    source: str = ""


class News(Page):
    news: list[Article]


class Mover(Struct):
    symbol: str
    price: Number
    percent_change: Number


class Movers(Struct):
    gainers: list[Mover]
    losers: list[Mover]


class Action(Struct):
    """Each kind of corporate action has its own name for the stock and for the day."""

    symbol: str | None = None
    acquiree_symbol: str | None = None
    source_symbol: str | None = None
    old_symbol: str | None = None
    new_symbol: str | None = None
    ex_date: date | None = None
    effective_date: date | None = None
    process_date: date | None = None
    special: bool = False
    rate: Number | None = None
    long_term_rate: Number | None = None
    short_term_rate: Number | None = None
    new_rate: Number | None = None
    old_rate: Number | None = None


class Actions(Page):
    corporate_actions: dict[str, list[Action]]


class Clock(Struct):
    timestamp: Time


class CalendarDay(Struct):
    day: date = msgspec.field(name="date")
    open: str
    close: str
