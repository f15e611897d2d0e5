"""The console's only use of numpy and scipy. It is loaded after the first paint, and run off the key loop."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from trdrbot.engine.book.inbox import Entry
from trdrbot.engine.book.state import Book
from trdrbot.engine.events.deciding import Decided, Weighed
from trdrbot.engine.pricing.distribution import fit_market, under_view
from trdrbot.engine.pricing.legs import parse_legs
from trdrbot.engine.pricing.payoff import payoff
from trdrbot.engine.terms.candidates import Candidate
from trdrbot.engine.terms.contracts import Leg, Legs
from trdrbot.engine.terms.refusal import BadInput, Refusal
from trdrbot.engine.trading.judgement import judge
from trdrbot.engine.trading.sight import unpack
from trdrbot.widgets.workings import Curves, Workings

POINTS = 400
TAIL = 0.01


def with_curves(workings: Workings, sight: bytes) -> Workings:
    chain, _ = unpack(sight)
    if isinstance(market := fit_market(chain), Refusal):
        return workings
    try:
        thesis = under_view(market, workings.view)
    except BadInput:
        return workings  # the candidates pane shows the refusal that this became
    priced = [each for each in workings.weighing.candidates if each.facts]
    marks = [each.quantile(share) for each in (market, thesis) for share in (TAIL, 1 - TAIL)]
    marks += [leg.strike * side for each in priced for leg in each.legs for side in (0.995, 1.005)]
    prices = np.linspace(min(marks), max(marks), POINTS)
    for strike in {leg.strike for each in priced for leg in each.legs}:
        prices[np.abs(prices - strike).argmin()] = strike  # or a peak between two points would be cut off
    payoffs = [
        payoff(each.legs, each.facts.net_debit, prices).tolist() if each.facts else None
        for each in workings.weighing.candidates
    ]
    densities = (each.density(prices).tolist() for each in (market, thesis))
    return replace(
        workings, curves=Curves(chain.spot, prices.tolist(), next(densities), next(densities), payoffs)
    )


def what_if(book: Book, now: float, seen: Weighed, probability: str, vol: str, legs: str) -> Workings:
    """The decision judged again as a yes, on the `book` that it saw. Typed `legs` come before those weighed."""
    assert seen.view and seen.weighing
    chain, closes = unpack(seen.sight)
    entry = _viewed(book.theses[seen.thesis], seen, probability, vol)
    structures = [each.legs for each in seen.weighing.candidates]
    if legs.strip():
        typed = parse_legs(legs, chain.expiry)
        structures = [typed, *(each for each in structures if set(each) != set(typed))]

    def judged(*offered: Legs) -> tuple[Weighed, Decided]:
        answer = structs.replace(seen.answer, take=True, structures=offered, search=False)
        return judge(book, now, entry, answer, chain, closes)

    def checked(candidate: Candidate) -> Candidate:
        """The engine puts only its choice through the entry checks, and here any size would read as a yes."""
        if not candidate.contracts or (alone := judged(candidate.legs)[1]).ticket:
            return candidate
        return structs.replace(candidate, refused=alone.decision.refusal)

    weighed, _ = judged(*structures)
    assert weighed.view and weighed.weighing
    candidates = tuple(map(checked, weighed.weighing.candidates))
    growths = {n: each.sizing.growth for n, each in enumerate(candidates) if each.sizing and each.contracts}
    winner = max(growths, key=growths.__getitem__, default=None)
    weighing = structs.replace(weighed.weighing, candidates=candidates, winner=winner)
    return with_curves(Workings(entry.thesis, weighed.view, weighed.purse, weighing), seen.sight)


def _viewed(entry: Entry, seen: Weighed, probability: str, vol: str) -> Entry:
    assert seen.view and seen.weighing
    p, q = _share("the probability", probability, 1, 99), seen.weighing.market_prob
    stated = structs.replace(entry.thesis.stated, vol=_share("the vol", vol, 1, 500))
    # The field holds the decision's own figure rounded, and a rounding can cost a lot.
    if probability == as_typed(seen.view.probability):
        ratio = entry.odds_ratio
    else:
        ratio = p * (1 - q) / (q * (1 - p)) if p and q and q < 1 else 1.0
    return structs.replace(entry, thesis=structs.replace(entry.thesis, stated=stated), odds_ratio=ratio)


def as_typed(share: float | None) -> str:
    return "" if share is None else f"{share * 100:.1f}".removesuffix(".0")


def next_strikes(legs: str, sight: bytes, step: int) -> str:
    """Every leg moved to the next listed strike, unless one would fall off the chain."""
    chain, _ = unpack(sight)
    listed, moved = np.unique(chain.strike).tolist(), []
    for leg in parse_legs(legs, chain.expiry):
        beyond = [strike for strike in listed[::step] if (strike - leg.strike) * step > 0]
        if not beyond:
            return legs
        moved.append(str(Leg(leg.ratio, leg.right, beyond[0], leg.expiry)))
    return ", ".join(moved)


def _share(name: str, text: str, least: int, most: int) -> float | None:
    if not text.strip():
        return None
    try:
        if least <= (percent := float(text.strip().removesuffix("%"))) <= most:
            return percent / 100
    except ValueError:
        pass
    raise BadInput(f"{name} is a percentage from {least} to {most}, or empty for the market's")
