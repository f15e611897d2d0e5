"""A view and a chain in, a sized winner or the reason for none out."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from trdrbot.engine.pricing.distribution import fit_board
from trdrbot.engine.pricing.experiments import Simulated, simulate_experiments
from trdrbot.engine.pricing.mixture import Distribution
from trdrbot.engine.pricing.outlook import Outlook, outlook_of
from trdrbot.engine.pricing.quotes import Board
from trdrbot.engine.risk.position import account_refusal, size_position
from trdrbot.engine.risk.search import search_chain
from trdrbot.engine.terms.candidates import Candidate, Proposer, Purse, Weighing
from trdrbot.engine.terms.chain import Chain
from trdrbot.engine.terms.contracts import MULTIPLIER, Legs
from trdrbot.engine.terms.refusal import Refusal
from trdrbot.engine.terms.thesis import View


def weigh(
    chain: Chain,
    view: View,
    proposals: Sequence[Legs],
    purse: Purse,
    *,
    search: bool,
    fee_usd: float = 0.05,
    proposed_by: Proposer = "model",
    history: Sequence[float] = (),
    avoid: Collection[str] = (),
    fitted: Distribution | None = None,
) -> Weighing:
    """Price and size the proposals, in order, and then the search's best of a few kinds.

    `fee_usd` is per contract per side. `history` is past daily closes, oldest first. `avoid` holds the OCC
    symbols already held or pending. `fitted` is the chain's own distribution, if the caller has it.
    """
    board = Board(chain)
    market = fit_board(board) if fitted is None else fitted
    outlook = market if isinstance(market, Refusal) else outlook_of(board, market, view, fee_usd / MULTIPLIER)
    stopped = outlook if isinstance(outlook, Refusal) else account_refusal(purse)

    def sized(found: Sequence[Legs]) -> list[Candidate]:
        known = set(map(frozenset, proposals))
        wanted: list[tuple[Legs, Proposer]] = [(legs, proposed_by) for legs in proposals]
        wanted += [(legs, "search") for legs in found if frozenset(legs) not in known]
        return _sized(simulate_experiments(board, outlook, wanted, avoid=avoid, history=history), purse)

    if search and isinstance(outlook, Outlook) and not stopped:
        found = search_chain(outlook, purse, avoid)
        candidates, searched = sized(found.structures), found.searched
        # The best structure often sits right on a whole lot, where an estimate can land on the wrong side.
        if found.fell_short(_most_growth(candidates)):
            again = sized(search_chain(outlook, purse, avoid, wary=True).structures)
            candidates = max(candidates, again, key=_most_growth)
    else:
        candidates, searched = sized(()), 0

    growths = _growths(candidates)
    winner = max(growths, key=growths.__getitem__, default=None)
    return Weighing(
        market_prob=None if isinstance(market, Refusal) else market.probability(view.claim),
        thesis_prob=None if isinstance(outlook, Refusal) else outlook.as_stated(outlook.thesis_prob),
        searched=searched,
        candidates=tuple(candidates),
        winner=winner,
        refused=None if growths else stopped or _why_none(candidates, view, search),
    )


def _growths(candidates: Sequence[Candidate]) -> dict[int, float]:
    return {
        index: each.sizing.growth for index, each in enumerate(candidates) if each.sizing and each.contracts
    }


def _most_growth(candidates: Sequence[Candidate]) -> float:
    return max(_growths(candidates).values(), default=0.0)


def _sized(experiments: Sequence[Simulated | Candidate], purse: Purse) -> list[Candidate]:
    """Only when no candidate sizes may the smallest that qualifies have one lot."""
    candidates = [size_position(each, purse) if isinstance(each, Simulated) else each for each in experiments]
    if not any(candidate.contracts for candidate in candidates):
        too_large = [
            (each.max_loss, index, each)
            for index, each in enumerate(experiments)
            if isinstance(each, Simulated) and candidates[index].sizing
        ]
        for _, index, each in sorted(too_large):
            if (single := size_position(each, purse, one_lot=True)).contracts:
                candidates[index] = single
                break
    return candidates


def nearest_miss(candidates: Sequence[Candidate]) -> Candidate | None:
    """The candidate that passed the most gates, and of those the best for its risk."""

    def nearness(candidate: Candidate) -> tuple[int, float]:
        risk = candidate.facts.max_loss if candidate.facts else None
        return len(candidate.gates), candidate.thesis.ev / risk if candidate.thesis and risk else 0.0

    return max(candidates, key=nearness, default=None)


def _why_none(candidates: Sequence[Candidate], view: View, searched: bool) -> Refusal:
    if (nearest := nearest_miss(candidates)) and nearest.refused:
        return replace(nearest.refused, reason=f"{nearest.name}: {nearest.refused.reason}")
    if searched:
        reason = f"no liquid structure is faithful to '{view.claim}'"
        return Refusal("faithful", reason, "none", "one", "a claim nearer the liquid strikes")
    return Refusal("candidates", "no structure was proposed", "none", "one", "a proposal, or a search")
