"""How much of each of the broker's activities the book has yet to account for."""

from collections import deque
from datetime import date

from trdrbot.engine.book.positions import Position
from trdrbot.engine.book.state import Book
from trdrbot.engine.terms.contracts import contract_of
from trdrbot.engine.terms.orders import CLIENT_ID, Activity, OrderLeg
from trdrbot.engine.terms.sessions import day_of

# A row, and the signed quantity of it that is still to book.
Unbooked = tuple[Activity, int]


def unbooked(book: Book, symbol: str, rows: list[Activity]) -> list[Unbooked]:
    """What was done to a symbol by no order of ours, oldest first."""
    others = (row for row in rows if row.symbol == symbol and not CLIENT_ID.fullmatch(row.client_id))
    return [(row, _left(book, row)) for row in others]


def unbooked_since_opening(
    book: Book, position: Position, symbol: str, side: int, rows: list[Activity]
) -> list[Unbooked]:
    """Those that could have bought (`side` 1) or sold (-1) a holding of this position's."""
    opened = day_of(position.decided_at)
    found = [
        (r, left) for r, left in unbooked(book, symbol, rows) if r.day >= opened and r.quantity * side > 0
    ]
    if not contract_of(symbol):
        return found
    # A row can come after its change was inferred, or outlast the memory of its id. The position's own
    # record says what was booked: the day of each contract, traded or else settled for nothing.
    booked = {True: deque[date](), False: deque[date]()}
    for fill in position.fills:
        if fill.spot is None and fill.legs == (OrderLeg(symbol, side),):
            booked[fill.price != 0] += [day_of(fill.at)] * fill.quantity
    for index, (row, left) in enumerate(found):
        days, unmatched = booked[row.price != 0], abs(row.quantity)
        while days and unmatched:
            unmatched -= days.popleft() >= row.day
        found[index] = row, side * min(abs(left), unmatched)
    return found


def receipt(row: Activity, left: int) -> str:
    """What the book remembers of a row with `left` still to book: one sale can cover two positions' shares."""
    return f"{row.id} leaving {left}" if left else row.id


def _left(book: Book, row: Activity) -> int:
    if row.id in book.activities_seen:
        return 0
    receipts = (each.rpartition(" leaving ") for each in book.activities_seen)
    return min((int(left) for name, _, left in receipts if name == row.id), key=abs, default=row.quantity)
