"""Alpaca's replies in our own terms."""

import html
import math
from collections.abc import Iterable
from datetime import date
from typing import Literal

import numpy as np

from trdrbot.engine.broker.alpaca import wire
from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.terms.chain import Chain
from trdrbot.engine.terms.contracts import MULTIPLIER, TICKER, contract_of
from trdrbot.engine.terms.market import CorporateAction, Feed, Headline, Quote, Spot
from trdrbot.engine.terms.orders import Account
from trdrbot.engine.terms.sessions import MINUTE_S, day_of, open_session, session_before, session_on
from trdrbot.engine.terms.text import one_line

RECENT_S = 10 * MINUTE_S
AGREEMENT = 0.01
TIGHT_SPREAD = 0.005

# Whatever changes an option's deliverable, other than a plain split, is reported as a merger.
_ACTIONS: dict[str, Literal["dividend", "split", "merger"]] = {
    "cash_dividends": "dividend",
    "forward_splits": "split",
    "reverse_splits": "split",
    "stock_dividends": "merger",
    "unit_splits": "merger",
    "spin_offs": "merger",
    "cash_mergers": "merger",
    "stock_mergers": "merger",
    "stock_and_cash_mergers": "merger",
    "reorganizations": "merger",
}


def account(reply: wire.Account) -> Account:
    blocked = reply.trading_blocked or reply.account_blocked or reply.trade_suspended_by_user
    return Account(reply.equity, reply.cash, reply.options_buying_power, reply.options_trading_level, blocked)


def holdings(positions: Iterable[wire.Position]) -> dict[str, int]:
    """Options and whole shares: crypto and fractions of a share cannot come from an option."""
    return {
        one_line(held.symbol): int(abs(held.qty)) * (-1 if held.side == "short" else 1)
        for held in positions
        if held.asset_class in ("us_option", "us_equity") and abs(held.qty) >= 1
    }


def quote(reply: wire.Quote) -> Quote:
    return Quote(reply.bp, reply.ap, reply.t.timestamp())


def spot(snapshot: wire.Snapshot, now: float) -> Spot | None:
    """The free feed is one small exchange, whose book is often wide or one-sided."""
    if not (snapshot.latest_quote and (trade := snapshot.latest_trade)):
        return None
    book, traded_at = quote(snapshot.latest_quote), trade.t.timestamp()
    if not 0 < book.bid <= book.ask or min(book.at, traded_at) < _last_open_moment(now) - RECENT_S:
        return None
    if not book.bid * (1 - AGREEMENT) <= trade.p <= book.ask * (1 + AGREEMENT):
        return None
    return (
        Spot(book.mid, book.at)
        if book.ask - book.bid <= TIGHT_SPREAD * book.mid
        else Spot(trade.p, traded_at)
    )


def option_root(underlying: str) -> str:
    return underlying.replace(".", "")


def chain(
    underlying: str,
    expiry: date,
    price: Spot,
    feed: Feed,
    now: float,
    pages: Iterable[wire.Snapshots],
    listed: Iterable[wire.Contract],
) -> Chain:
    root = option_root(underlying)
    terms = {contract.symbol: contract for contract in listed}
    rows = []
    for symbol, snapshot in {name: each for page in pages for name, each in page.snapshots.items()}.items():
        contract, listing = contract_of(symbol), terms.get(symbol)
        if not contract or (contract.root, contract.expiry) != (root, expiry):
            continue
        if listing and not is_standard(listing, root):
            continue
        book = quote(snapshot.latest_quote) if snapshot.latest_quote else Quote(math.nan, math.nan, math.nan)
        interest = listing.open_interest if listing and listing.open_interest is not None else math.nan
        traded = _volume(snapshot, day_of(now))
        rows.append((contract.strike, contract.right == "C", book.bid, book.ask, book.at, traded, interest))
    strike, is_call, bid, ask, quoted_at, volume, interests = np.array(rows, float).reshape(-1, 7).T.copy()
    return Chain(
        underlying,
        root,
        expiry,
        now,
        price.price,
        feed,
        strike,
        is_call > 0,
        bid,
        ask,
        quoted_at,
        volume,
        interests,
    )


def is_standard(contract: wire.Contract, root: str) -> bool:
    return (
        contract.tradable
        and contract.root_symbol == root
        and contract.multiplier == contract.size == MULTIPLIER
    )


def headline(article: wire.Article) -> Headline:
    text, source = one_line(html.unescape(article.headline)), one_line(article.source, 40)
    return Headline(
        article.created_at.timestamp(), text, tuple(filter(TICKER.fullmatch, article.symbols)), source
    )


def corporate_actions(page: wire.Actions) -> list[CorporateAction]:
    actions = []
    for group, kind in _ACTIONS.items():
        for row in page.corporate_actions.get(group, ()):
            symbol = row.symbol or row.acquiree_symbol or row.source_symbol or row.old_symbol
            day = row.ex_date or row.effective_date
            ratio = row.new_rate / row.old_rate if row.new_rate and row.old_rate else None
            amount = {"dividend": row.rate, "split": ratio, "merger": 0.0}[kind]
            if not symbol or not day or amount is None:
                raise BrokerError(f"get_corporate_actions: one of the {group} has no symbol, date or rate")
            actions.append(CorporateAction(kind, symbol, day, amount))
    return actions


def _last_open_moment(now: float) -> float:
    if open_session(now):
        return now
    today = session_on(day_of(now))
    return (today if today and today.closes <= now else session_before(day_of(now))).closes


def _volume(snapshot: wire.Snapshot, day: date) -> float:
    """The daily bar is the last day on which the contract traded, which need not be today."""
    if not (bar := snapshot.daily_bar):
        return math.nan
    return bar.v if day_of(bar.t.timestamp()) == day else 0.0
