"""The console's only use of numpy and scipy. It is loaded after the first paint, and run off the key loop."""

from dataclasses import replace

import numpy as np

from trdrbot.engine.pricing.distribution import fit_market, under_view
from trdrbot.engine.pricing.legs import parse_legs
from trdrbot.engine.pricing.payoff import payoff
from trdrbot.engine.risk.weighing import weigh
from trdrbot.engine.terms.contracts import Leg
from trdrbot.engine.terms.refusal import BadInput, Refusal
from trdrbot.engine.terms.thesis import View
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


def what_if(
    workings: Workings, sight: bytes, fee_usd: float, probability: str, vol: str, legs: str
) -> Workings:
    """The same chain and account under another view. With no `legs`, the structures that were weighed."""
    chain, closes = unpack(sight)
    assert workings.purse
    p = _share("the probability", probability, 1, 99)
    view = View(workings.view.claim, p, workings.view.drift, _share("the vol", vol, 1, 500))
    structures = [each.legs for each in workings.weighing.candidates]
    if legs.strip():
        typed = parse_legs(legs, chain.expiry)
        structures = [typed, *(each for each in structures if set(each) != set(typed))]
    weighing = weigh(
        chain,
        view,
        structures,
        workings.purse,
        search=False,
        fee_usd=fee_usd,
        proposed_by="operator",
        history=closes,
    )
    return with_curves(Workings(workings.thesis, view, workings.purse, weighing), sight)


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
