"""The market's distribution, fitted to a chain, and a thesis's version of it."""

import math
from statistics import median

import numpy as np
from scipy.optimize import nnls
from scipy.special import ndtri

from trdrbot.engine.pricing import black
from trdrbot.engine.pricing.mixture import Distribution
from trdrbot.engine.pricing.parity import forward_and_discount
from trdrbot.engine.pricing.quotes import Board, Rows
from trdrbot.engine.terms.chain import Chain, Floats
from trdrbot.engine.terms.prices import STALE_AFTER_S
from trdrbot.engine.terms.refusal import BadInput, Refusal
from trdrbot.engine.terms.sessions import MINUTE_S, last_session_by, years_to
from trdrbot.engine.terms.thesis import Claim, View

MIN_QUOTES = 4
MAX_CONTRACTS = 50_000
# More quotes than this add time to a fit and no detail.
MAX_FITTED = 600
MIN_REPRICED = 0.7
MAX_WIDTH = 2.0
# What the arithmetic can bear, which is more than a thesis may state.
_PRICEABLE_DRIFT, _PRICEABLE_VOL = 10.0, 10.0
# A claim less likely than this has no shape to scale up.
NEGLIGIBLE = 1e-6
# The most of the distribution that may lie past a claim's edge with no quote to price it.
MOST_UNQUOTED = 0.02

# Kernel spacing at the money, in standard deviations; and how fast it widens into the tails.
_FINEST, _COARSEST, _SPREADING = 0.12, 0.4, 1.5
_OVERLAP = 0.9
_PRIOR_SLACK = 0.2
_PASSES = 10
_TICK = 0.01


def fit_market(chain: Chain) -> Distribution | Refusal:
    """Non-negative least squares over lognormal kernels, on out-of-the-money mids weighted by spread."""
    return fit_board(Board(chain))


def under_view(market: Distribution, view: View) -> Distribution:
    """Moved by the view's drift and vol, then reweighted so that its claim has its probability."""
    if not -1 < (view.drift or 0.0) < _PRICEABLE_DRIFT or not (
        view.vol is None or 0 < view.vol <= _PRICEABLE_VOL
    ):
        raise BadInput(f"a drift of {view.drift} with a vol of {view.vol} cannot be priced")
    if not 0 <= (view.probability or 0.0) <= 1:
        raise BadInput(f"{view.probability} is not a probability")
    moved = market if view.drift is None and view.vol is None else market.moved(view.drift, view.vol)
    if view.probability is None and moved is market:
        return market
    if not NEGLIGIBLE < (odds := moved.probability(view.claim)) < 1 - NEGLIGIBLE:
        source = "the chain leaves" if moved is market else "the stated drift and vol leave"
        raise BadInput(f"{source} no chance that '{view.claim}' {'holds' if odds < 0.5 else 'fails'}")
    wanted = market.probability(view.claim) if view.probability is None else view.probability
    return moved.reweighted(view.claim, wanted)


def fit_board(board: Board) -> Distribution | Refusal:
    chain = board.chain
    if refusal := _unfit(board):
        return refusal
    years = years_to(chain.expiry, chain.at)
    parity = forward_and_discount(board, years)
    forward, discount = parity or (chain.spot, 1.0)
    # Carry and dividends explain a small gap. A large one means that spot or quotes are wrong.
    if not abs(forward / chain.spot - 1) <= (allowed := 0.05 + 0.15 * years):
        observed, limit = f"forward {forward:.2f}, spot {chain.spot:.2f}", f"within {allowed:.0%}"
        return Refusal("fit", "the quotes disagree with the spot", observed, limit, "quotes and spot in step")
    # Without a single pair, in-the-money quotes are the only word on their strikes.
    (rows,) = np.nonzero(board.sound & ((board.is_call == (board.strike >= forward)) | (parity is None)))
    telling = rows[board.tradeable[rows]]
    width = _rough_width(board, telling, forward, discount)
    if width is None:
        return _too_thin(board, telling.size)
    if rows.size > MAX_FITTED:
        # Quotes with no bid are only ceilings, and must not crowd out the rest.
        groups = rows[board.bid[rows] > 0], rows[board.bid[rows] == 0]
        rows = np.sort(np.concatenate([each[:: 1 + 2 * each.size // MAX_FITTED] for each in groups]))
    means, widths, prior, slack = _kernels(board.strike[rows[board.bid[rows] > 0]] / forward, width)
    values = discount * black.price(
        board.is_call[rows, None], forward * means, board.strike[rows, None], 1.0, widths
    )
    weights, repriced = _weights(values, board.bid[rows], board.ask[rows], means, prior, slack)
    if repriced < MIN_REPRICED:
        observed, limit = f"{repriced:.0%} repriced", f"at least {MIN_REPRICED:.0%}"
        return Refusal("fit", "the quotes contradict one another", observed, limit, "a consistent chain")
    used = weights > 1e-12
    weights, means, widths = weights[used] / weights[used].sum(), means[used], widths[used]
    means = means / (weights @ means)
    at_the_money = weights @ black.price(True, means, 1.0, 1.0, widths)
    vol = float(2 * ndtri((1 + at_the_money) / 2)) / math.sqrt(years)
    return Distribution(forward, vol, years, discount, weights, forward * means, widths)


def unquoted(board: Board, market: Distribution, claim: Claim) -> Refusal | None:
    """Past the last quoted strike the odds are the fit's guess, and a guess can be beaten without skill."""
    low, high = board.strike[board.sound][[0, -1]].tolist()
    for edge in (claim.level, claim.upper or claim.level):
        if low <= edge <= high:
            continue
        if market.probability(Claim("above" if edge > high else "below", edge)) > MOST_UNQUOTED:
            quoted = f"{low:.10g} to {high:.10g}"
            reason = f"no quote prices a close beyond {edge:.10g}: the strikes run from {quoted}"
            return Refusal("odds", reason, f"{edge:.10g}", quoted, f"a claim within {quoted}")
    return None


def _unfit(board: Board) -> Refusal | None:
    chain = board.chain
    if board.adjusted:
        reason = "adjusted contracts do not deliver 100 shares"
        return Refusal("adjusted", reason, chain.root, "a standard root", "the standard contracts")
    if chain.at > last_session_by(chain.expiry).closes:
        return Refusal("fit", "the chain has expired", str(chain.expiry), "a later close", "a later expiry")
    if not 0 < chain.spot < math.inf:
        return Refusal("fit", "the spot is unknown", str(chain.spot), "a price", "a price for the underlying")
    if chain.strike.size > MAX_CONTRACTS:
        observed, limit = f"{chain.strike.size:,} contracts", f"at most {MAX_CONTRACTS:,}"
        return Refusal("fit", "the chain is too large for one expiry", observed, limit, "fewer strikes")
    return None


def _too_thin(board: Board, count: int) -> Refusal:
    if np.count_nonzero(board.sound) * 2 < np.count_nonzero(board.priced):
        wanted = f"quotes from the last {STALE_AFTER_S // MINUTE_S} minutes"
        return Refusal("fit", "the chain's quotes are stale", f"{count} usable", wanted, wanted)
    wanted = f"{MIN_QUOTES} usable out-of-the-money quotes, on both sides of the forward"
    return Refusal("fit", "the chain is too thin to fit", f"{count} usable", wanted, wanted)


def _rough_width(board: Board, rows: Rows, forward: float, discount: float) -> float | None:
    """The standard deviation that the quotes nearest the money imply. It only scales the kernels."""
    strikes = board.strike[rows]
    if rows.size < MIN_QUOTES or not strikes[0] <= forward <= strikes[-1]:
        return None
    near = rows[np.argsort(np.abs(strikes - forward), kind="stable")[:MIN_QUOTES]]
    implied = black.implied_vol(
        board.is_call[near], forward, board.strike[near], 1.0, board.mid[near] / discount
    )
    sane = [width for width in implied.tolist() if 0 < width < MAX_WIDTH]
    return median(sane) if sane else None


def _kernels(moneyness: Floats, width: float) -> tuple[Floats, Floats, Floats, Floats]:
    """Means over the forward, widths, and the weights to lean toward with how far each may stray.

    Few quotes get few, broad kernels: the fit cannot show detail that the chain does not hold.
    """
    scores = np.log(moneyness) / width
    spacing = min(max(4 / (1 + np.count_nonzero(np.abs(scores) < 2)), _FINEST), _COARSEST)
    step = spacing / _SPREADING
    low, high = (
        math.ceil(math.asinh(min(max(reach * 1.3, 4.5), 60, 8 / width) / _SPREADING) / step)
        for reach in (-scores[0], scores[-1])
    )
    places = np.arange(-low, high + 1) * step
    centres, gaps = _SPREADING * np.sinh(places), spacing * np.cosh(places)
    prior = gaps * np.exp(-0.5 * centres**2 / (1 - 1.5 * spacing**2))
    slack = _PRIOR_SLACK * np.sqrt(gaps) / (1 + centres**2 / 3)
    widths = np.minimum(_OVERLAP * gaps * width, 1.0)
    return np.exp(centres * width + (widths**2 - width**2) / 2), widths, prior / prior.sum(), slack


def _weights(
    values: Floats, bid: Floats, ask: Floats, means: Floats, prior: Floats, slack: Floats
) -> tuple[Floats, float]:
    """The kernels' weights, and the share of bid-for quotes that they reprice to within a spread.

    Each pass leans harder on quotes that were narrowly missed, and lets go of those missed by far. The pass
    with the fewest misses stands.
    """
    bid_for = bid > 0
    mid, half = (bid + ask) / 2, np.maximum(ask - bid, _TICK) / 2
    # With no bid, an ask is only a ceiling.
    target, pull = np.where(bid_for, mid, ask / 8), np.where(bid_for, 2.0, 0.25) / half
    # Total probability and the forward are held all but exactly.
    fixed = np.vstack((np.full(means.size, 1e5), 1e6 * (means - 1), np.diag(1 / slack)))
    fixed_target = np.concatenate(([1e5, 0.0], prior / slack))
    passes = []
    for _ in range(_PASSES):
        weights, _ = nnls(
            np.vstack((values * pull[:, None], fixed)),
            np.concatenate((target * pull, fixed_target)),
            maxiter=50 * means.size,
        )
        fitted = values @ weights
        miss = np.where(bid_for, np.abs(fitted - mid), fitted - mid) / half
        passes.append((np.count_nonzero(miss > 1), weights, miss))
        if (worst := miss.max()) <= 1:
            break
        far = (miss > max(4.0, worst / 2)) & (np.abs(fitted - mid) > 5 * _TICK)
        if far.any():
            pull = np.where(far, pull / miss.clip(1) ** 2, pull)
        else:
            pull = np.where(miss > 1, np.maximum(pull, 2 / half) * 1.7, pull)
            target = np.where(miss > 1, mid + 0.85 * half * np.sign(fitted - mid), target)
    _, weights, miss = min(passes, key=lambda each: each[0])
    return weights, float(np.mean(miss[bid_for] <= 3))
