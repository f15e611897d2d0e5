"""From a trader's answer to a decision. Pure, so that `replay --verify` can do it again from the journal."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import structs

from trdrbot.engine.book.decisions import Answer, Decision, Road
from trdrbot.engine.book.inbox import Entry
from trdrbot.engine.book.orders import Ticket
from trdrbot.engine.book.state import Book
from trdrbot.engine.events.deciding import SPENT, Decided, Weighed
from trdrbot.engine.pricing.distribution import fit_market
from trdrbot.engine.risk.weighing import weigh
from trdrbot.engine.terms.candidates import Candidate, Purse, Weighing
from trdrbot.engine.terms.chain import Chain
from trdrbot.engine.terms.contracts import MULTIPLIER
from trdrbot.engine.terms.market import Quote
from trdrbot.engine.terms.orders import OrderLeg
from trdrbot.engine.terms.refusal import Gate, Refusal
from trdrbot.engine.terms.sessions import day_of
from trdrbot.engine.terms.thesis import View
from trdrbot.engine.trading import gates, sight, tickets
from trdrbot.engine.trading.gates import Check
from trdrbot.engine.trading.sense import senseless

# Past this the market has heard the news, or the thesis is going wrong. It is still scored.
MOST_ODDS_MOVE = 0.10


def judge(
    book: Book, now: float, entry: Entry, answer: Answer, chain: Chain, closes: Sequence[float]
) -> tuple[Weighed, Decided]:
    """A decline is weighed too, so that the record can show what it would have made."""
    thesis, number = entry.thesis, book.last_decision + 1
    view, purse, weighing = _weigh(book, now, entry, answer, chain, closes)
    weighed = Weighed(number, thesis.id, answer, sight.pack(chain, closes), view, purse, weighing)
    decision = Decision(
        id=number,
        at=now,
        thesis=thesis.id,
        underlying=thesis.stated.underlying,
        outcome="declined",
        reason=answer.words or "the trader gave no reason",
        by=answer.by,
        words=answer.words,
        consultation=answer.consultation,
    )
    chosen, refusal = _choose(weighing, answer, chain, now)
    if not answer.take:
        return weighed, Decided(decision, _roads(weighing, chosen, "declined"))

    passed, stale = gates.run(_thesis_checks(book, now, entry, answer, weighing))
    refusal, ticket = stale or refusal, None
    if not stale and chosen:
        passed += chosen.gates
    if chosen and not refusal:
        ticket = _ticket(book, decision, entry, answer, chosen, chain)
        more, refusal = gates.run(gates.entry_checks(book, now, ticket, _quotes(chosen, chain), chain.spot))
        passed += (Gate("exit rules", True, str(answer.rules) or "none", "can fire"), *more)
    elif refusal and all(gate.passed for gate in passed):
        passed += (refusal.as_gate(),)
    decision = structs.replace(decision, gates=tuple({gate.gate: gate for gate in passed}.values()))
    if refusal:
        decision = structs.replace(decision, outcome="refused", reason=refusal.reason, refusal=refusal)
        return weighed, Decided(decision, _roads(weighing, chosen, refusal.gate))
    assert ticket
    return weighed, Decided(tickets.ticketed(decision, ticket), _roads(weighing, chosen, None), ticket)


def _weigh(
    book: Book, now: float, entry: Entry, answer: Answer, chain: Chain, closes: Sequence[float]
) -> tuple[View | None, Purse | None, Weighing]:
    stated, market = entry.thesis.stated, fit_market(chain)
    if isinstance(market, Refusal):
        return None, None, Weighing(market_prob=None, thesis_prob=None, refused=market)
    # The edge is kept as odds, so a thesis does not gain size by going wrong.
    q = market.probability(stated.claim)
    view = View(stated.claim, entry.odds_ratio * q / (1 - q + entry.odds_ratio * q), stated.drift, stated.vol)
    if not (purse := book.purse(stated.underlying, stated.author, now)):
        unknown = gates.run(gates.account_checks(book, now))[1]
        return view, None, Weighing(market_prob=q, thesis_prob=view.probability, refused=unknown)
    weighing = weigh(
        chain,
        view,
        answer.structures,
        purse,
        search=answer.search,
        fee_usd=book.limits.fee_usd,
        history=closes,
        avoid=gates.taken_symbols(book),
        fitted=market,
    )
    return view, purse, weighing


def _thesis_checks(
    book: Book, now: float, entry: Entry, answer: Answer, weighing: Weighing
) -> Iterator[Check]:
    thesis = entry.thesis
    spent = entry.status in SPENT
    yield Check("one trade", not spent, entry.status, "not yet traded", "this thesis already has its trade")
    paused = book.paused and not answer.approved_lots
    yield Check("pause", not paused, "on" if paused else "off", "off", "entries are paused")
    if (q := weighing.market_prob) is not None:
        was = thesis.market_probability
        yield Check(
            "odds moved",
            abs(q - was) < MOST_ODDS_MOVE,
            f"{abs(q - was) * 100:.1f} points",
            f"under {MOST_ODDS_MOVE * 100:.0f} points",
            f"the market's odds have gone from {was:.0%} to {q:.0%} since the thesis was registered",
        )


def _choose(
    weighing: Weighing, answer: Answer, chain: Chain, now: float
) -> tuple[Candidate | None, Refusal | None]:
    """The best sized candidate that the exit rules suit. Failing that, the nearest miss and why it missed."""
    sized = sorted(
        (c for c in weighing.candidates if c.contracts), key=lambda c: -c.sizing.growth if c.sizing else 0
    )
    if weighing.winner is None or not sized:
        return next((c for c in weighing.candidates if c.refused == weighing.refused), None), weighing.refused
    faults = []
    for candidate in sized:
        assert candidate.facts
        entry, mid = candidate.facts.net_debit / MULTIPLIER, candidate.facts.net_mid / MULTIPLIER
        days_left = (chain.expiry - day_of(now)).days
        fault = senseless(
            answer.rules,
            candidate.legs,
            entry=entry,
            spread=entry - mid,
            spot=chain.spot,
            days_left=days_left,
        )
        if not fault:
            return candidate, None
        faults.append(fault)
    return sized[0], faults[0]


def _quotes(candidate: Candidate, chain: Chain) -> list[Quote | None]:
    rows = (
        np.flatnonzero((chain.strike == leg.strike) & (chain.is_call == (leg.right == "C")))[0]
        for leg in candidate.legs
    )
    return [Quote(float(chain.bid[row]), float(chain.ask[row]), float(chain.quoted_at[row])) for row in rows]


def _ticket(
    book: Book, decision: Decision, entry: Entry, answer: Answer, chosen: Candidate, chain: Chain
) -> Ticket:
    assert chosen.facts and chosen.sizing
    needs_operator = book.advisory and not answer.approved_lots
    return Ticket(
        id=decision.id,
        at=decision.at,
        thesis=entry.thesis,
        name=chosen.name,
        legs=tuple(OrderLeg(leg.contract(chain.root).symbol, leg.ratio) for leg in chosen.legs),
        quantity=min(chosen.contracts, answer.approved_lots or chosen.contracts),
        worst=round(chosen.facts.net_debit / MULTIPLIER, 2),
        lot_risk_usd=chosen.sizing.risk_usd / chosen.contracts,
        rules=answer.rules,
        held_for="client" if answer.held_for_client else "operator" if needs_operator else None,
    )


def _roads(weighing: Weighing, chosen: Candidate | None, stopped_by: str | None) -> tuple[Road, ...]:
    """Every priced candidate but the one that traded."""
    return tuple(
        Road(
            c.legs,
            c.facts.net_debit,
            c.contracts,
            stopped_by if c is chosen and stopped_by else c.refused.gate if c.refused else "outranked",
            c is chosen,
        )
        for c in weighing.candidates
        if c.facts and c.facts.max_loss is not None and (stopped_by or c is not chosen)
    )
