"""Views of the book, for display: distances to exits, greeks, and the statement of account."""

from msgspec import Struct

from trdrbot.engine.book.positions import Position
from trdrbot.engine.book.state import Book
from trdrbot.engine.terms.exits import ExitReason
from trdrbot.engine.terms.prices import net_price
from trdrbot.engine.terms.sessions import DAY_S, day_of, exchange_time
from trdrbot.engine.trading.locked import sweep_time
from trdrbot.engine.trading.marks import PRINTS
lazy from trdrbot.engine.pricing import exposure  # scipy waits until greeks are needed


class Distance(Struct, frozen=True, kw_only=True):
    """`away_pct` is of the spot for a level, and of the net premium for a premium rule.

    `away_days` puts every rule on one scale for sorting: roughly the days that it would take to get there.
    `prints` of `needs` have been seen while it is in breach.
    """

    reason: ExitReason
    rule: str
    now: str = ""
    away_pct: float | None = None
    away_sigmas: float | None = None
    away_days: float = float("inf")
    prints: int = 0
    needs: int = 0
    locked: bool = False


def distances(book: Book, position: Position) -> list[Distance]:
    """Nearest first."""
    found = [] if position.suspended else [*_levels(book, position), *_premiums(position)]
    days = (position.expiry - day_of(book.at)).days
    if (left := position.rules.days_left) is not None:
        found.append(Distance(reason="time", rule=f"{left} DTE", now=f"{days} DTE", away_days=days - left))
    for reason, day in (("expiry", position.expiry), ("deadline", book.limits.deadline)):
        if day:
            at = sweep_time(day, book.daily)
            rule = f"flat before {day:%d %b}" if book.daily else f"flat {exchange_time(at):%d %b %H:%M}"
            found.append(Distance(reason=reason, rule=rule, away_days=(at - book.at) / DAY_S, locked=True))  # type: ignore[arg-type]
    found.append(Distance(reason="broken", rule="a leg vanishes", locked=True))
    if any(leg.ratio < 0 and leg.symbol[-9] == "C" for leg in position.legs):
        found.append(
            Distance(reason="dividend", rule="a dividend beats the short call's time value", locked=True)
        )
    return sorted(found, key=lambda each: (not each.prints, each.away_days))


def _prints(position: Position, reason: ExitReason, away: float) -> int:
    return position.mark.prints if position.mark.breach == reason and away <= 0 else 0


def _levels(book: Book, position: Position) -> list[Distance]:
    spot, dossier, found = position.mark.spot.price, book.dossiers.get(position.underlying), []
    reason: ExitReason
    for reason in ("level", "invalidation"):
        levels = position.rules if reason == "level" else position.invalidation
        for sign, side, level in (("<", 1, levels.below), (">", -1, levels.above)):
            if level is not None:
                away = side * (spot - level) / spot
                sigmas = away / dossier.daily_move if dossier and dossier.daily_move else None
                found.append(
                    Distance(
                        reason=reason,
                        rule=f"{sign}{level:.2f}",
                        now=f"{spot:.2f}",
                        away_pct=away * 100,
                        away_sigmas=sigmas,
                        # A random walk covers n standard deviations in about n² days.
                        away_days=max(0.0, away / 0.015 if sigmas is None else sigmas) ** 2,
                        prints=_prints(position, reason, away),
                        needs=PRINTS[reason],
                    )
                )
    return found


def _premiums(position: Position) -> list[Distance]:
    rules, entry, mark, found = position.rules, position.entry, position.mark, []
    one_pct = abs(entry) / 100
    stated: list[tuple[ExitReason, float | None, float, int]] = [
        ("stop", rules.stop_pct, entry, -1),
        ("target", rules.target_pct, entry, 1),
        ("trail", rules.trail_pct, mark.peak, -1),
    ]
    for reason, pct, start, side in stated:
        if pct is None or not one_pct:
            continue
        if reason == "trail" and mark.peak - entry < pct * one_pct:
            found.append(Distance(reason=reason, rule=f"{pct:g}% from the peak", now="not armed"))
            continue
        level = start + side * pct * one_pct
        away_pct = side * (level - mark.mid) / one_pct
        found.append(
            Distance(
                reason=reason,
                rule=f"{pct:g}% at {net_price(level)}",
                now=net_price(mark.mid),
                away_pct=away_pct,
                # A spread's mark moves by something like a quarter of its premium a day.
                away_days=(max(0.0, away_pct) / 25) ** 2,
                prints=_prints(position, reason, away_pct),
                needs=PRINTS[reason],
            )
        )
    return found


def greeks_of(position: Position, at: float) -> exposure.Greeks | None:
    quotes = {leg.symbol: quote for leg, quote in zip(position.legs, position.mark.quotes, strict=True)}
    # The vols are implied as of the quotes, or a night's decay would read as a rise in vol.
    return exposure.position_greeks(
        position.holdings, quotes, position.mark.spot.price, min(at, position.mark.at)
    )


def book_greeks(book: Book) -> exposure.BookGreeks | None:
    betas = {name: dossier.beta for name, dossier in book.dossiers.items()}
    return exposure.book_greeks(
        exposure.Exposure(greeks_of(p, book.at), p.mark.spot.price, betas.get(p.underlying))
        for p in book.positions.values()
    )


def statement(book: Book) -> dict[str, object]:
    """The account and all that is open in it, as `positions --json` and the MCP server give them."""
    return {
        "venue": book.venue,
        "as_of": exchange_time(book.ticked_at) if book.ticked_at else None,
        "paused": book.paused,
        "halted": book.halted,
        "account": book.account,
        "risk_usd": book.risk_usd(),
        "day_pnl_usd": round(book.performance.day_pnl_usd, 2),
        "tier": book.standing().tier,
        "positions": [_holding(book, position) for position in book.positions.values()],
        "working": [
            {
                "position": intent.position,
                "underlying": intent.underlying,
                "opening": intent.ticket is not None,
                "quantity": intent.quantity,
                "filled": intent.filled,
                "state": intent.order and intent.order.state,
                "limit": intent.order and intent.order.request.limit,
            }
            for intent in book.intents.values()
        ],
        "tickets": [book.decisions[number] for number in book.tickets],
        "foreign": book.foreign,
    }


def _holding(book: Book, position: Position) -> dict[str, object]:
    return {
        "id": position.id,
        "underlying": position.underlying,
        "structure": position.name,
        "expiry": position.expiry,
        "lots": position.whole_lots,
        "holdings": position.holdings,
        "entry": position.entry,
        "mark": round(position.mark.mid, 4),
        "marked_at": exchange_time(position.mark.at),
        "spot": position.mark.spot.price,
        "pnl_usd": round(position.pnl_usd, 2) if position.pnl_known else None,
        "risk_usd": round(position.risk_usd, 2),
        "closing": position.closing,
        "exits": distances(book, position),
        "thesis": position.thesis and position.thesis.stated,
    }
