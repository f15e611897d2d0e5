"""How much of each of the broker's activities the book has yet to account for."""

from bisect import bisect_left
from datetime import date

from trdrbot.engine.book.positions import Position
from trdrbot.engine.book.state import Book
from trdrbot.engine.terms.contracts import contract_of
from trdrbot.engine.terms.orders import CLIENT_ID, Activity, OrderLeg
from trdrbot.engine.terms.sessions import day_of

# A row, and the signed quantity of it that is still to book.
Unbooked = tuple[Activity, int]


def unbooked(book: Book, rows: list[Activity]) -> list[Unbooked]:
    """What was done by no order of ours, oldest first."""
    return [(row, _left(book, row)) for row in rows if not CLIENT_ID.fullmatch(row.client_id)]


def unbooked_since_opening(
    book: Book, position: Position, symbol: str, side: int, rows: list[Activity]
) -> list[Unbooked]:
    """Those that could have bought (`side` 1) or sold (-1) a holding of this position's."""
    opened = day_of(position.decided_at)
    found = unbooked(
        book, [r for r in rows if r.symbol == symbol and r.day >= opened and r.quantity * side > 0]
    )
    if not contract_of(symbol):
        return found
    # A row can come after its change was inferred, or outlast the memory of its id. The position's own
    # record says what was booked: the day of each contract, traded or else settled for nothing.
    booked = {True: list[date](), False: list[date]()}
    for fill in position.fills:
        if fill.spot is None and fill.legs == (OrderLeg(symbol, side),):
            booked[fill.price != 0] += [day_of(fill.at)] * fill.quantity
    # What is remembered claims its contracts first, or an older row would be counted as booked in its place.
    for row, left in found:
        _claim(booked[row.price != 0], row.day, abs(row.quantity - left))
    return [(row, left - side * _claim(booked[row.price != 0], row.day, abs(left))) for row, left in found]


def _claim(days: list[date], since: date, wanted: int) -> int:
    """Take up to `wanted` of the contracts booked from that day on, and say how many there were."""
    first = bisect_left(days, since)
    taken = min(wanted, len(days) - first)
    del days[first : first + taken]
    return taken


def receipt(row: Activity, left: int) -> str:
    """What the book remembers of a row with `left` still to book: one sale can cover two positions' shares."""
    return f"{row.id} leaving {left}" if left else row.id


def _left(book: Book, row: Activity) -> int:
    if row.id in book.activities_seen:
        return 0
    receipts = (each.rpartition(" leaving ") for each in book.activities_seen)
    return min((int(left) for name, _, left in receipts if name == row.id), key=abs, default=row.quantity)
