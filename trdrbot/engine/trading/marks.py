"""Mark a position, and tell a real breach of its price rules from a quote artefact."""

from trdrbot.engine.book.positions import Mark, Position, structure_of
from trdrbot.engine.terms.contracts import MULTIPLIER
from trdrbot.engine.terms.exits import ExitReason
from trdrbot.engine.terms.market import Quote
from trdrbot.engine.terms.orders import Survey
from trdrbot.engine.terms.prices import STALE_AFTER_S, usable, usable_spot
from trdrbot.engine.terms.worth import worth_at

# Distinct fresh quotes that a breach needs when nothing else confirms it.
PRINTS: dict[ExitReason, int] = {"level": 2, "invalidation": 2, "stop": 3, "trail": 3, "target": 3}
# The underlying confirms a premium rule by moving this far the right way, and a level by passing it this far.
CONFIRMING_MOVE = 0.01
CLEAR_OF_LEVEL = 0.005
# One print this far from the last is more likely a bad tick or a split than a price.
INCREDIBLE_MOVE = 0.2


def mark_position(position: Position, survey: Survey, now: float, daily: bool) -> Mark | None:
    """The new mark, or None when nothing about the position was quoted. `prints` is full once a rule fires."""
    last, held, quoted = position.mark, position.holdings, survey.quotes
    spot = usable_spot(survey.spots.get(position.underlying), now) or last.spot
    price = spot.price

    # The engine's hottest loop, so it sums bid plus ask and halves once at the end.
    quotes: list[Quote] = []
    mid = spread = value = at = 0.0
    for leg in position.legs:
        symbol, ratio = leg.symbol, leg.ratio
        if symbol not in held:
            quote, quantity = last.quotes[len(quotes)], 0
        elif symbol in quoted and usable(quote := quoted[symbol], now):
            quantity = held[symbol]
        else:
            at = 0.0
            break
        bid, ask, stamp = quote.bid, quote.ask, quote.at
        mid += (bid + ask) * ratio
        spread += (ask - bid) * (ratio if ratio > 0 else -ratio)
        value += (bid + ask) * quantity
        if stamp > at:
            at = stamp
        quotes.append(quote)
    mid, spread, value = mid / 2, spread / 2, value / 2

    moved = not -CONFIRMING_MOVE < price / last.calm_spot - 1 < CONFIRMING_MOVE
    wide = spread > 4 * position.entry_spread and spread > max(0.1, abs(position.entry) / 2)
    if not at or (wide and not moved and not position.closing):
        if spot is last.spot:
            return None
        quotes, mid, at = last.quotes, last.mid, last.at
        value_usd = position.value_usd(quotes, price)
    else:
        value_usd = value * MULTIPLIER + held.get(position.underlying, 0) * price

    # One stamp from the future must not make every later quote look old.
    fresh = at > last.at or now < last.at != at
    # A high must be seen twice before a trailing stop hangs from it.
    peak = last.peak
    if fresh and mid > peak:
        peak = max(peak, mid if daily else min(mid, last.mid))
    level = _level_breach(position, price)
    premium = _premium_breach(position, mid, peak)
    breach = level or premium
    if breach is None or position.closing or position.suspended:
        calm_spot = price if fresh else last.calm_spot
        return Mark(position.id, at, spot, quotes, mid, value_usd, peak, calm_spot)

    since = last.spot.at if level else last.at
    new = (spot.at > since or now < since != spot.at) if level else fresh
    prints = (last.prints if last.breach == breach and now - since <= STALE_AFTER_S else 0) + new
    credible = abs(price / last.spot.price - 1) < INCREDIBLE_MOVE
    if level:
        clear = all(_level_breach(position, price * (1 + side * CLEAR_OF_LEVEL)) for side in (1, -1))
        confirmed = clear or (fresh and premium is not None)
    else:
        confirmed = moved and _explains(position, price, gain=breach == "target")
    if new and (daily or (confirmed and credible)):
        prints = PRINTS[breach]
    return Mark(position.id, at, spot, quotes, mid, value_usd, peak, last.calm_spot, breach, prints)


def _level_breach(position: Position, price: float) -> ExitReason | None:
    rules = position.rules
    if (rules.below is not None and price < rules.below) or (rules.above is not None and price > rules.above):
        return "level"
    return "invalidation" if position.invalidation.breached(price) else None


def _premium_breach(position: Position, mid: float, peak: float) -> ExitReason | None:
    rules, entry = position.rules, position.entry
    # The allowance keeps a threshold that is met to the cent from missing by a float's last bit.
    one_pct = abs(entry) / 100 - 1e-12
    if rules.stop_pct is not None and entry - mid >= rules.stop_pct * one_pct:
        return "stop"
    if rules.target_pct is not None and mid - entry >= rules.target_pct * one_pct:
        return "target"
    if rules.trail_pct is not None and min(peak - entry, peak - mid) >= rules.trail_pct * one_pct:
        return "trail"
    return None


def _explains(position: Position, price: float, gain: bool) -> bool:
    """Whether the underlying went the way that makes this gain or loss."""
    legs, calm = structure_of(position.legs), position.mark.calm_spot
    # Between strikes the payoff can be flat, so follow the move on until it is not.
    for reach in (1, 3, 10):
        if change := worth_at(legs, calm + reach * (price - calm)) - worth_at(legs, calm):
            return (change > 0) == gain
    # Flat all the way on: the move is toward whatever the structure ends up worth out there.
    return (worth_at(legs, price) > position.mark.mid) == gain
