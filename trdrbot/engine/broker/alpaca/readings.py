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

Kind = Literal["dividend", "split", "merger"]

RECENT_S = 10 * MINUTE_S
AGREEMENT = 0.01
TIGHT_SPREAD = 0.001
# From $12.50 a contract, a special dividend changes the contracts' terms.
ADJUSTING_DIVIDEND = 0.125

# Whatever changes an option's terms or symbol, other than a plain split, is reported as a merger.
_ACTIONS: dict[str, Kind] = {
    "cash_dividends": "dividend",
    "capital_gains_distributions": "dividend",
    "forward_splits": "split",
    "reverse_splits": "split",
    "stock_dividends": "merger",
    "unit_splits": "merger",
    "spin_offs": "merger",
    "cash_mergers": "merger",
    "stock_mergers": "merger",
    "stock_and_cash_mergers": "merger",
    "reorganizations": "merger",
    "rights_distributions": "merger",
    "name_changes": "merger",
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
    recent = _last_open_moment(now) - RECENT_S
    # An empty side is sent as zero, and bounds nothing.
    low, high = book.bid, book.ask or math.inf
    if not (book.bid or book.ask) or not 0 <= low <= high or traded_at < recent:
        return None
    if not low * (1 - AGREEMENT) < trade.p <= high * (1 + AGREEMENT):
        return None
    if book.at < recent:
        return Spot(trade.p, traded_at)  # a quote far from the market can rest unchanged for hours
    if high - low <= TIGHT_SPREAD * book.mid:
        return Spot(book.mid, book.at)
    return Spot(min(max(trade.p, low), high), traded_at)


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
    terms = contract_of(contract.symbol)
    whole = contract.multiplier == contract.size == MULTIPLIER
    return contract.tradable and whole and terms is not None and terms.root == root


def headline(article: wire.Article) -> Headline:
    text, source = one_line(html.unescape(article.headline)), one_line(article.source, 40)
    return Headline(
        article.created_at.timestamp(), text, tuple(filter(TICKER.fullmatch, article.symbols)), source
    )


def corporate_actions(page: wire.Actions) -> list[CorporateAction]:
    actions = []
    for group, kind in _ACTIONS.items():
        for row in page.corporate_actions.get(group, ()):
            if group != "name_changes" or row.new_symbol != row.old_symbol:
                action = _action(group, kind, row)
                actions.append(action)
                if row.special and action.amount >= ADJUSTING_DIVIDEND:
                    actions.append(CorporateAction("merger", action.underlying, action.ex_date))
    return actions


def _action(group: str, kind: Kind, row: wire.Action) -> CorporateAction:
    symbol = row.symbol or row.acquiree_symbol or row.source_symbol or row.old_symbol
    # Once it has been processed, an action is listed even if it has no ex-date.
    day = row.ex_date or row.effective_date or row.process_date
    rates = [rate for rate in (row.rate, row.long_term_rate, row.short_term_rate) if rate is not None]
    ratio = row.new_rate / row.old_rate if row.new_rate and row.old_rate else None
    amount = {"dividend": sum(rates) if rates else None, "split": ratio, "merger": 0.0}[kind]
    if not symbol or not day or amount is None:
        raise BrokerError(f"get_corporate_actions: one of the {group} has no symbol, date or rate")
    return CorporateAction(kind, symbol, day, amount)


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
