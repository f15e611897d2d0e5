"""Explain holdings that left the account without an order of ours."""

from itertools import permutations

from trdrbot.engine.book.positions import Position, shift
from trdrbot.engine.book.state import Book
from trdrbot.engine.broker.port import MarketData
from trdrbot.engine.events.positions import Cause, ForeignSeen, HoldingChanged
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.terms.contracts import INDEX_ROOTS, MULTIPLIER, Contract, contract_of
from trdrbot.engine.terms.orders import CLIENT_ID, Activity
from trdrbot.engine.terms.sessions import day_of, last_session_by

# A contract that the broker no longer shows in full, and the change that would book it.
Missing = tuple[Position, Contract, int]


def shortfall(book: Book, position: Position, holdings: dict[str, int]) -> dict[str, int]:
    """The change that would bring each of a position's holdings down to what the broker has for it."""
    changes = {}
    for symbol, held in position.holdings.items():
        side = 1 if held > 0 else -1
        # Each share is allotted once, to older positions first; foreign ones take a loss before we do.
        older = sum(p.holdings.get(symbol, 0) for p in book.positions.values() if p.id < position.id)
        against = [p.holdings.get(symbol, 0) for p in book.positions.values() if p.id > position.id]
        against.append(book.foreign.get(symbol, 0))
        there = holdings.get(symbol, 0) - older - sum(n for n in against if n * side < 0)
        if missing := abs(held) - min(max(there * side, 0), abs(held)):
            changes[symbol] = -side * missing
    return changes


class Departures:
    """Activities are believed first. Paper accounts report them a day late, so the rest is inferred."""

    def __init__(
        self, ledger: Ledger, data: MarketData, holdings: dict[str, int], activities: list[Activity]
    ) -> None:
        self._ledger = ledger
        self._data = data
        self._holdings = holdings
        self._activities = activities

    def _missing(self, position: Position) -> dict[str, int]:
        return shortfall(self._ledger.book, position, self._holdings)

    async def explain(self, positions: list[Position], overdue: bool) -> None:
        everyone = list(self._ledger.book.positions.values())
        # These have an order out, so nothing is booked to them yet. Their shares are in the account all the same.
        busy = self._missing_options([position for position in everyone if position not in positions])
        # Every option first: what they delivered decides whether any shares are missing.
        for position, contract, _ in self._missing_options(positions):
            self._from_activities(position, contract.symbol)
        self._assigned_together(positions, busy)
        for missing in self._missing_options(positions):
            await self._infer(*missing)
        for position, contract, change in self._missing_options(positions) if overdue else ():
            if not _shorts(busy, position.underlying):
                self._write_off(position, contract.symbol, change)
        unsettled = {position.underlying for position, _, _ in self._missing_options(everyone)}
        for position in positions:
            if (name := position.underlying) not in unsettled:
                self._from_activities(position, name)
                if overdue and (shares := self._missing(position).get(name)):
                    self._write_off(position, name, shares)
        self._net_shares()
        for position in positions:
            self._net_foreign_shares(position)

    def _write_off(self, position: Position, symbol: str, change: int) -> None:
        self._ledger.record(HoldingChanged(position.id, symbol, change, None, "vanished"))
        text = f"#{position.id} lost {symbol} with no trace: check the account, then resume"
        self._ledger.alert("vanished", text)

    def _net_shares(self) -> None:
        """The broker nets one position's long shares with another's short, leaving neither any to trade."""
        for long, short in permutations(self._ledger.book.positions.values(), 2):
            name = long.underlying
            if (shares := min(long.holdings.get(name, 0), -short.holdings.get(name, 0))) > 0:
                price = long.mark.spot.price
                self._ledger.record(HoldingChanged(long.id, name, -shares, price, "netted"))
                self._ledger.record(HoldingChanged(short.id, name, shares, price, "netted"))

    def _net_foreign_shares(self, position: Position) -> None:
        """It nets them with the operator's own shares too, and only what is left can be closed."""
        ledger, name = self._ledger, position.underlying
        ours, others = position.holdings.get(name, 0), dict(ledger.book.foreign)
        if ours * others.get(name, 0) < 0 and not self._unexplained_shares(name):
            shares = min(-ours, others[name], key=abs)
            shift(others, name, -shares)
            ledger.record(HoldingChanged(position.id, name, shares, position.mark.spot.price, "netted"))
            ledger.record(ForeignSeen(others, ledger.book.foreign_risk_usd))
            text = f"#{position.id}'s delivery cancelled {shares:+d} {name} shares of your own"
            ledger.alert("vanished", f"{text}: check the account, then resume")

    def _missing_options(self, positions: list[Position]) -> list[Missing]:
        return [
            (position, contract, change)
            for position in positions
            for symbol, change in self._missing(position).items()
            if (contract := contract_of(symbol))
        ]

    def _unexplained_shares(self, name: str) -> int:
        return self._holdings.get(name, 0) - self._ledger.book.holdings.get(name, 0)

    def _assigned_together(self, positions: list[Position], busy: list[Missing]) -> None:
        """Puts and calls that were both assigned leave only their net shares to go by."""
        missing = self._missing_options(positions)
        for name in sorted({position.underlying for position in positions}):
            shorts, shares = _shorts(missing, name), self._unexplained_shares(name)
            # A busy position's shorts were either assigned as well, or bought back by its own order.
            if shares and shares in (_net(shorts), _net(shorts + _shorts(busy, name))):
                for each in shorts:
                    self._settle(*each, delivers=True)

    def _from_activities(self, position: Position, symbol: str) -> None:
        ledger, contract = self._ledger, contract_of(symbol)
        for row in reversed(self._activities):
            missing = self._missing(position).get(symbol, 0)
            if (
                row.symbol != symbol
                or row.quantity * missing <= 0
                or row.id in ledger.book.activities_seen
                or row.day < day_of(position.decided_at)
                or CLIENT_ID.fullmatch(row.client_id)
            ):
                continue
            change = min(row.quantity, missing, key=abs)
            # An expiry's shares and cash follow from the official close, which `_infer` reads.
            if row.kind == "fill":
                ledger.record(
                    HoldingChanged(position.id, symbol, change, row.price, "traded elsewhere", row.id)
                )
            elif contract and contract.root not in INDEX_ROOTS:
                self._settle(position, contract, change, delivers=row.kind != "expiry", activity=row.id)
            elif row.kind == "delivery":
                ledger.record(HoldingChanged(position.id, symbol, change, row.price, "delivered", row.id))

    async def _infer(self, position: Position, contract: Contract, change: int) -> None:
        ledger, last = self._ledger, last_session_by(contract.expiry)
        if ledger.now() >= last.closes:
            if (close := await self._data.official_close(position.underlying, last.day)) is None:
                return
            if contract.root in INDEX_ROOTS:
                ledger.record(
                    HoldingChanged(position.id, contract.symbol, change, contract.intrinsic(close), "settled")
                )
            else:
                self._settle(position, contract, change, delivers=contract.intrinsic(close) >= 0.01 - 1e-9)
            return
        if self._unexplained_shares(position.underlying) / _shares(contract, change) >= 1:
            self._settle(position, contract, change, delivers=True)

    def _settle(
        self, position: Position, contract: Contract, change: int, delivers: bool, activity: str = ""
    ) -> None:
        cause: Cause = "expired" if not delivers else "assigned" if change > 0 else "exercised"
        self._ledger.record(HoldingChanged(position.id, contract.symbol, change, 0.0, cause, activity))
        if delivers:
            shares = _shares(contract, change)
            self._ledger.record(
                HoldingChanged(position.id, position.underlying, shares, contract.strike, "delivered")
            )


def _shorts(missing: list[Missing], name: str) -> list[Missing]:
    return [each for each in missing if each[0].underlying == name and each[2] > 0]


def _net(missing: list[Missing]) -> int:
    return sum(_shares(contract, change) for _, contract, change in missing)


def _shares(contract: Contract, change: int) -> int:
    """What the account receives when its holding of a contract changes by exercise or assignment."""
    return change * MULTIPLIER * (1 if contract.right == "P" else -1)
