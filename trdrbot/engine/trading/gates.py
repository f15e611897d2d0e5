"""The one check that stands before every opening order. Nothing here is ever asked about an exit."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from trdrbot.engine.book.orders import TICKET_LIFE_S, Ticket
from trdrbot.engine.book.state import Book
from trdrbot.engine.terms.contracts import INDEX_ROOTS
from trdrbot.engine.terms.market import Quote
from trdrbot.engine.terms.prices import mid_and_natural, net_price, usable
from trdrbot.engine.terms.refusal import Gate, Refusal
from trdrbot.engine.terms.sessions import HOUR_S, MINUTE_S, day_of, exchange_time, open_session
from trdrbot.engine.terms.tiers import TIERS
from trdrbot.engine.trading.locked import dividend_at_risk

SPREADS_LEVEL = 3
# A broker can refuse even a close for want of buying power, so entries leave some.
BUYING_POWER_SHARE = 0.9
# Failing these sends the thesis back to the inbox: the price moved, not the case for the trade.
BOUNCING = frozenset({"quotes", "price band", "ticket age", "fill"})
# While an exit is stuck, or the engine cannot watch or record what it holds, it takes on no more.
BARRING_ALERTS = ("exit/", "tick", "journal", "disk")


class Check(NamedTuple):
    gate: str
    passed: bool
    observed: str
    limit: str
    reason: str


def run(checks: Iterable[Check]) -> tuple[tuple[Gate, ...], Refusal | None]:
    """Every gate up to the first that says no. Later checks may rely on earlier ones having passed."""
    gates = []
    for gate, passed, observed, limit, reason in checks:
        gates.append(Gate(gate, bool(passed), observed, limit))
        if not passed:
            return tuple(gates), Refusal(
                gate, reason, observed, limit, f"{gate} were {limit} (now {observed})"
            )
    return tuple(gates), None


def taken_symbols(book: Book, apart_from: int | None = None) -> set[str]:
    """Contracts held or pending. The broker nets by contract, so two structures cannot share one."""
    owners = [(p.id, p.legs) for p in book.positions.values()]
    owners += [(intent.position, intent.legs) for intent in book.intents.values()]
    return {leg.symbol for owner, legs in owners if owner != apart_from for leg in legs} | set(book.foreign)


def account_checks(book: Book, now: float) -> Iterator[Check]:
    """Whether any entry may be made just now."""
    limits, performance, account = book.limits, book.performance, book.account
    yield Check("halt", not book.halted, "on" if book.halted else "off", "off", "entries are halted")

    session, edge_s = open_session(now), limits.edge_minutes * MINUTE_S
    yield Check(
        "market hours",
        session is not None and session.opens + edge_s <= now < session.closes - edge_s,
        f"{exchange_time(now):%H:%M}",
        f"{limits.edge_minutes} min inside the session",
        f"no entries while closed, or in the first or last {limits.edge_minutes} minutes",
    )

    stuck = next((line.text for key, line in book.alerts.items() if key.startswith(BARRING_ALERTS)), "")
    doubt = book.doubt or ("holdings differ from the broker's" if book.mismatch else stuck)
    if not doubt and book.risk_usd() is None:
        doubt = "a holding that trdrbot did not open has unbounded or unknown risk"
    yield Check(
        "books", not doubt and account is not None, "in doubt" if doubt else "agreed", "agreed", doubt
    )
    assert account
    yield Check(
        "account",
        account.options_level >= SPREADS_LEVEL and not account.blocked,
        "blocked" if account.blocked else f"level {account.options_level}",
        f"level {SPREADS_LEVEL}",
        "the account may not trade spreads",
    )
    if book.venue == "live":
        yield Check("feed", book.feed == "opra", book.feed, "opra", "live trading needs OPRA quotes")

    most_usd = performance.day_start_equity * limits.daily_loss_pct / 100
    yield Check(
        "daily loss",
        -performance.day_pnl_usd < most_usd,
        f"{performance.day_pnl_usd:+,.0f}",
        f"above {-most_usd:,.0f}",
        "today's loss has reached the daily limit",
    )

    until = book.cool_off_until
    if performance.loss_streak >= limits.cool_off_losses:
        until = max(until, performance.last_loss_at + limits.cool_off_minutes * MINUTE_S)
    ends = f"until {exchange_time(until):%H:%M}" if now < until else "over"
    yield Check("cool-off", now >= until, ends, "over", f"cooling off {ends}")

    sent, most = sum(at > now - HOUR_S for at in book.entry_orders_at), limits.entry_orders_per_hour
    yield Check(
        "order rate", sent < most, f"{sent} an hour", f"under {most}", "too many entry orders this hour"
    )


def entry_checks(
    book: Book, now: float, ticket: Ticket, quotes: list[Quote | None], spot: float | None
) -> Iterator[Check]:
    yield from account_checks(book, now)
    yield Check(
        "ticket age",
        0 <= now - ticket.at <= TICKET_LIFE_S,
        f"{now - ticket.at:.0f} s",
        f"at most {TICKET_LIFE_S} s",
        "the ticket ran out before it filled",
    )
    live = ticket.thesis.id in book.theses
    yield Check("thesis", live, "open" if live else "settled", "open", "the thesis was resolved or voided")
    good = [quote for quote in quotes if quote and usable(quote, now)]
    yield Check(
        "quotes",
        len(good) == len(quotes) and spot is not None,
        f"{len(good)} of {len(quotes)} legs" if spot else "no spot",
        "all usable",
        "a leg or the underlying has no usable quote",
    )
    assert spot
    yield from _calendar_checks(book, now, ticket, good, spot)
    yield from _money_checks(book, ticket, good)


def _calendar_checks(
    book: Book, now: float, ticket: Ticket, quotes: list[Quote], spot: float
) -> Iterator[Check]:
    stated, today = ticket.thesis.stated, day_of(now)
    if not book.simulated:
        index = ticket.underlying in INDEX_ROOTS
        yield Check(
            "underlying", not index, ticket.underlying, "no index", "Alpaca gives no index level for stops"
        )
    wrong = stated.invalidation
    yield Check(
        "invalidation", not wrong.breached(spot), f"{spot:.2f}", f"not {wrong}", "the thesis is already wrong"
    )
    last = min(ticket.expiry, book.limits.deadline or ticket.expiry)
    yield Check(
        "last day", today < last, f"{today}", f"before {last}", "no entries on expiry day or the deadline"
    )

    dossier = book.dossiers.get(ticket.underlying)
    known = dossier is not None and dossier.day == today
    yield Check(
        "calendar", known, "read" if known else "unknown", "read", "dividend and split dates are unknown"
    )
    assert dossier
    ahead = [action for action in dossier.actions if today <= action.ex_date <= ticket.expiry]
    blocking = ("split", "merger") if stated.names_earnings else ("split", "merger", "earnings")
    event = next((f"{a.kind} on {a.ex_date:%d %b}" for a in ahead if a.kind in blocking), "")
    yield Check("events", not event, event or "none known", "none unnamed", f"the thesis runs across {event}")
    calls = [(leg.symbol, leg.ratio, quote) for leg, quote in zip(ticket.legs, quotes, strict=True)]
    owed = dividend_at_risk(calls, spot, [action for action in ahead if action.ex_date > today])
    yield Check("dividend", not owed, "at risk" if owed else "safe", "safe", owed)


def _money_checks(book: Book, ticket: Ticket, quotes: list[Quote]) -> Iterator[Check]:
    shared = taken_symbols(book, ticket.id) & {leg.symbol for leg in ticket.legs}
    yield Check(
        "overlap", not shared, min(shared, default="none"), "none", "a contract is already held or pending"
    )

    mid, natural = mid_and_natural(ticket.legs, quotes)
    # A worst price far above mid means that the market has fallen away, and the sizing with it.
    room = 2 * (natural - mid) + max(0.05, 0.1 * abs(mid))
    yield Check(
        "price band",
        mid - 1e-9 <= ticket.worst <= mid + room,
        f"mid {net_price(mid)}",
        f"near {net_price(ticket.worst)}",
        f"the market has left the ticket's price of {net_price(ticket.worst)}: mid is {net_price(mid)}",
    )

    assert book.account
    equity, tier = book.account.equity, TIERS[book.standing().tier]
    whole_usd = ticket.quantity * ticket.lot_risk_usd
    # Once the ticket is an intent, the book already counts it.
    intent = next((intent for intent in book.intents.values() if intent.position == ticket.id), None)
    extra_usd = 0.0 if intent else whole_usd
    for gate, risk_usd, share in (
        ("position cap", whole_usd, tier.position_cap),
        ("underlying cap", (book.risk_usd(ticket.underlying) or 0) + extra_usd, tier.underlying_cap),
        ("book cap", (book.risk_usd() or 0) + extra_usd, tier.book_cap),
    ):
        cap_usd = equity * share
        yield Check(
            gate,
            risk_usd <= cap_usd + 1e-6,
            f"{risk_usd:,.0f}",
            f"at most {cap_usd:,.0f}",
            f"over the {gate}",
        )

    needed_usd, power_usd = (
        intent.risk_usd if intent else whole_usd,
        book.account.buying_power * BUYING_POWER_SHARE,
    )
    yield Check(
        "buying power",
        needed_usd <= power_usd,
        f"{needed_usd:,.0f}",
        f"at most {power_usd:,.0f}",
        "it would leave too little buying power for exits",
    )
