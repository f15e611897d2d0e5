"""Briefs as text. Words that code did not write are quoted on one line, so they cannot pose as a section."""

from collections.abc import Iterable, Iterator

from msgspec import json

from trdrbot.engine.book.positions import Position
from trdrbot.engine.desk import briefs
from trdrbot.engine.feeds.odds import Odds
from trdrbot.engine.terms.figures import figure
from trdrbot.engine.terms.prices import net_price
from trdrbot.engine.terms.sessions import exchange_time
from trdrbot.engine.terms.text import one_line
from trdrbot.engine.terms.thesis import Proposal

NOTE_CHARS = 1500


def render(brief: briefs.Brief) -> str:
    return "\n".join(_lines(brief))


def _lines(brief: briefs.Brief) -> Iterator[str]:
    if isinstance(brief, briefs.ReviewBrief):
        yield from _review(brief)
        return
    yield from _backdrop(brief.backdrop)
    match brief:
        case briefs.SourceBrief():
            yield from _section("Prediction markets", map(_odds, brief.odds))
            yield from _section("Latest decisions", map(_quoted, brief.lately))
            yield from _section(
                "Concepts", (f"{_quoted(c.title)}: {_quoted(c.text, 800)}" for c in brief.concepts)
            )
            for stock in brief.stocks:
                listed = (f"{h.expiry} ({h.sessions}{', claimed' * h.claimed})" for h in stock.horizons)
                yield from (f"\n## {stock.underlying}", *_stock(stock))
                yield f"Expiries (sessions away): {', '.join(listed) or 'none'}"
        case briefs.ScepticBrief():
            for chain in brief.chains:
                yield from (f"\n## Chain {chain.number}", _stated(chain.proposal), *_stock(chain.stock))
                yield from _sessions_left(chain.stock, chain.proposal)
                yield from (f"- {_quoted(step)}" for step in chain.steps)
        case briefs.ZoneBrief():
            yield from (
                "\n## Your proposal has reached its zone",
                _stated(brief.proposal),
                *_stock(brief.stock),
            )
            yield f"The market now gives the claim {brief.market_probability:.0%}."
        case briefs.TraderBrief():
            yield f"\nTier {brief.tier}; {brief.room:.0%} of the book's risk cap is free."
            for case in brief.cases:
                yield from _case(case)
        case briefs.KeeperBrief():
            for holding in brief.holdings:
                yield from _holding(holding)


def _quoted(text: str, limit: int = 200) -> str:
    return json.encode(one_line(text, limit)).decode()


def _section(title: str, lines: Iterable[str]) -> list[str]:
    listed = [f"- {line}" for line in lines]
    return [f"\n## {title}", *listed] if listed else []


def _backdrop(backdrop: briefs.Backdrop) -> Iterator[str]:
    yield f"It is {exchange_time(backdrop.at):%A %Y-%m-%d %H:%M} in New York."
    yield f"Desk note: {_quoted(backdrop.note, NOTE_CHARS) if backdrop.note else 'none yet.'}"
    yield from _section(
        "Lessons", (f"{x.underlying}, {x.verdict}: {_quoted(x.text)}" for x in backdrop.lessons)
    )
    yield from _section(
        "Headlines",
        (
            f"{exchange_time(each.at):%a %H:%M} [{' '.join(each.symbols)}] {_quoted(each.text, 140)}"
            for each in backdrop.headlines
        ),
    )


def _odds(odds: Odds) -> str:
    question = _quoted(odds.question, 140)
    return (
        f"{odds.probability:.0%} on {odds.source}: {question}, closing {odds.closes or 'on an unknown date'}"
    )


def _sessions_left(stock: briefs.Stock, stated: Proposal) -> list[str]:
    """A model cannot count holidays, and needs this to turn a vol into a move."""
    return [
        f"{each.sessions} sessions to the horizon." for each in stock.horizons if each.expiry == stated.expiry
    ]


def _claimed(stated: Proposal) -> str:
    return (
        f"{stated.claim} on {stated.expiry} at {stated.probability:.0%}; invalidation {stated.invalidation}"
    )


def _stated(stated: Proposal) -> str:
    drift = f"; drift {stated.drift:+.1%}" if stated.drift else ""
    vol = f"; vol {stated.vol:.0%}" if stated.vol else ""
    earnings = "; names earnings" * stated.names_earnings
    return f"{stated.underlying} {_claimed(stated)}{drift}{vol}{earnings}. {_quoted(stated.reason)}"


def _stock(stock: briefs.Stock) -> Iterator[str]:
    history = "too little history for figures"
    if figures := stock.figures:
        history = (
            f"{stock.spot / figures.close - 1:+.1%} on the last close, {figures.trend:+.1%} in 20 sessions, "
            f"realised vol {figures.vol:.0%} (week {figures.week_vol:.0%})"
        )
    yield f"Spot {stock.spot:.2f}, {history}. Earnings {stock.earnings or 'unknown'}."
    if implied := stock.implied:
        yield f"To {implied.expiry}, options imply {implied.vol:.0%} vol and a {implied.rise:.0%} chance of a rise."
    if stock.prior:
        yield f"Prior thesis{', held' * stock.held}: {_claimed(stock.prior.stated)}"
    else:
        yield "There is no prior thesis." + " A position is held." * stock.held
    yield from stock.notes


def _case(case: briefs.Case) -> Iterator[str]:
    yield f"\n## Thesis {case.thesis.id}, by {case.thesis.source} (trust {case.trust:.2f})"
    yield _stated(case.thesis.stated)
    yield (
        f"Market odds {case.market_probability:.0%}, or {case.tradeable:.0%} with the edge that may be traded; "
        f"implied vol {case.implied_vol:.0%}."
    )
    yield from _stock(case.stock)
    yield from _sessions_left(case.stock, case.thesis.stated)
    mids = (f"{row.strike:.10g} {_mid(row.call)}/{_mid(row.put)}" for row in case.strikes)
    yield f"Strike call/put: {', '.join(mids)}"


def _mid(price: float | None) -> str:
    return "-" if price is None else f"{price:.2f}"


def _trade(position: Position) -> str:
    return f"{position.underlying} {position.name}, opened at {net_price(position.entry)}"


def _holding(holding: briefs.Holding) -> Iterator[str]:
    position = holding.position
    yield f"\n## Position {position.id}: {_trade(position)}"
    yield _stated(position.thesis.stated) if position.thesis else f"No thesis. Expires {position.expiry}."
    exits = str(position.rules) or "none"
    yield f"Spot {position.mark.spot.price:.2f}; P&L {holding.pnl_pct:+.0f}% of premium. Exits: {exits}."
    if holding.earnings and holding.earnings.day <= position.expiry:
        yield f"Earnings {holding.earnings}, before expiry."
    yield from holding.notes


def _review(brief: briefs.ReviewBrief) -> Iterator[str]:
    position, thesis = brief.position, brief.thesis
    yield f"Thesis: {_stated(thesis.stated)}"
    yield f"The market gave it {thesis.market_probability:.0%}, with the spot at {thesis.spot:.2f}."
    yield f"Trade: {_trade(position)}. Exits: {str(position.rules) or 'none'}."
    yield f"Left by: {position.closing or 'the broker'} {_quoted(position.closing_note)}."
    close = figure(brief.close, ".2f")
    yield f"P&L {position.cash_usd:+,.0f}. Close at the horizon {close}. Verdict: {brief.verdict}."
