"""The rule-based muse, which pairs a concept with a name by lot, and the sceptic who measures its invalidation."""

from random import Random

from trdrbot.engine.desk.briefs import Argued, ScepticBrief, SourceBrief
from trdrbot.engine.desk.house.reading import deviation, free_horizon, telling
from trdrbot.engine.desk.replies import Attack, Attacks, CausalChain, EntryZone, Idea, Musing

WHIM_ODDS = 0.56
# An invalidation worth having is outside the noise, and can still be reached. In deviations to the horizon.
NEAREST, FURTHEST = 1.0, 1.6


def muse(brief: SourceBrief, dice: Random) -> Musing:
    """A name with clear news is left to discovery."""
    headlines = brief.backdrop.headlines
    quiet = [(s, h) for s in brief.stocks if not telling(headlines, s.underlying) and (h := free_horizon(s))]
    if not quiet:
        return Musing(chains=[])
    (stock, horizon), concept, headline = (
        dice.choice(quiet),
        dice.choice(brief.concepts),
        dice.choice(headlines),
    )
    step = dice.choice((1, -1)) * deviation(stock, horizon.sessions)
    up, wrong = step > 0, round(stock.spot - dice.uniform(0.5, 2.2) * step, 2)
    near, far, cancel = (round(stock.spot - share * step, 2) for share in (0.15, 0.35, 0.6))
    waits = dice.random() < 0.5 and near != far != cancel
    idea = Idea(
        underlying=stock.underlying,
        reason=f"a pairing by lot: {concept.title.lower()} may carry it {'up' if up else 'down'}",
        expiry=horizon.expiry,
        claim="above" if up else "below",
        level=near if waits else round(stock.spot, 2),
        probability=WHIM_ODDS,
        wrong_below=wrong if up else None,
        wrong_above=None if up else wrong,
        zone=EntryZone(low=min(near, far), high=max(near, far), cancel=cancel) if waits else None,
    )
    steps = [headline.text or "The news", concept.text, f"Suppose that it applies to {stock.underlying}"]
    return Musing(chains=[CausalChain(concept=concept.title or "untitled", steps=steps, thesis=idea)])


def sceptic(brief: ScepticBrief, dice: Random) -> Attacks:
    return Attacks(attacks=[_attack(chain) for chain in brief.chains])


def _attack(chain: Argued) -> Attack:
    stock, wrong = chain.stock, chain.proposal.invalidation
    sessions = next(each.sessions for each in stock.horizons if each.expiry == chain.proposal.expiry)
    gaps = [abs(level - stock.spot) for level in (wrong.below, wrong.above) if level]
    if not gaps:
        return Attack(chain=chain.number, attack="no price would show it wrong", survives=False)
    away = min(gaps) / deviation(stock, sessions)
    finding = "noise would reach it" if away < NEAREST else "it is out of reach" if away > FURTHEST else ""
    words = f"its invalidation is {away:.1f} deviations away: {finding or 'a fair test'}"
    return Attack(chain=chain.number, attack=words, survives=not finding)
