"""Explain holdings that left the account without an order of ours."""

from itertools import accumulate, permutations

from trdrbot.engine.book.positions import Position, shift
from trdrbot.engine.book.state import Book
from trdrbot.engine.broker.port import MarketData
from trdrbot.engine.events.positions import Cause, ForeignSeen, HoldingChanged
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.terms.contracts import INDEX_ROOTS, MULTIPLIER, Contract, contract_of, name_behind
from trdrbot.engine.terms.orders import Activity
from trdrbot.engine.terms.sessions import day_of, last_session_by
from trdrbot.engine.trading.activities import receipt, unbooked, unbooked_since_opening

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
        for name in sorted({position.underlying for position in positions}):
            named = [position for position in positions if position.underlying == name]
            await self._infer(name, named, [each for each in busy if each[0].underlying == name], overdue)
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
        self._ask_to_check(f"#{position.id} lost {symbol} with no trace")

    def _ask_to_check(self, text: str) -> None:
        # An alert that is showing is not repeated, and this may be news of something else.
        self._ledger.alert("vanished", None)
        self._ledger.alert("vanished", f"{text}: check the account, then resume")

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
            self._ask_to_check(f"#{position.id}'s delivery cancelled {shares:+d} {name} shares of your own")

    def _missing_options(self, positions: list[Position]) -> list[Missing]:
        return [
            (position, contract, change)
            for position in positions
            for symbol, change in self._missing(position).items()
            if (contract := contract_of(symbol))
        ]

    def _unexplained_shares(self, name: str) -> int:
        return self._holdings.get(name, 0) - self._ledger.book.holdings.get(name, 0)

    def _deliveries(self, name: str) -> list[int]:
        """The shares that options may have delivered: those unexplained, or what that was before each of
        today's trades by hand. Any earlier delivery is in the activities by now."""
        today = day_of(self._ledger.now())
        rows = [row for row in self._activities if (row.symbol, row.kind, row.day) == (name, "fill", today)]
        undone = (-left for _, left in reversed(unbooked(self._ledger.book, rows)))
        return list(accumulate(undone, initial=self._unexplained_shares(name)))

    def _operator_dealt_in(self, name: str) -> bool:
        """Whether stray shares could be the operator's: bought, or delivered by options that are not ours."""
        book = self._ledger.book
        traded = (row.symbol for row, left in unbooked(book, self._activities) if left and row.kind == "fill")
        return any(name_behind(symbol) == name for symbol in (*traded, *filter(contract_of, book.foreign)))

    def _from_activities(self, position: Position, symbol: str) -> None:
        ledger, contract = self._ledger, contract_of(symbol)
        side = 1 if position.holdings.get(symbol, 0) < 0 else -1
        rows = unbooked_since_opening(ledger.book, position, symbol, side, self._activities)
        for row, left in reversed(rows):
            if not (change := min(left, self._missing(position).get(symbol, 0), key=abs)):
                continue
            seen = receipt(row, left - change)
            # An expiry's shares and cash follow from the official close, which `_infer` reads.
            if row.kind == "fill":
                ledger.record(
                    HoldingChanged(position.id, symbol, change, row.price, "traded elsewhere", seen)
                )
            elif contract and contract.root not in INDEX_ROOTS:
                self._settle(position, contract, change, delivers=row.kind != "expiry", activity=seen)
            elif row.kind == "delivery":
                ledger.record(HoldingChanged(position.id, symbol, change, row.price, "delivered", seen))

    async def _infer(self, name: str, positions: list[Position], busy: list[Missing], overdue: bool) -> None:
        """The surest first: what the official close decides, and then what the shares left over show."""
        lapsed = await self._settle_expired(positions)
        # Beside the operator's trades, a delivery looks like a lagging read or a close by hand not yet listed.
        if overdue or not self._operator_dealt_in(name):
            self._taken_up_together(name, self._missing_unexpired(positions), busy, overdue)
            for position, contract, change in self._missing_unexpired(positions):
                if self._unexplained_shares(name) / _shares(contract, change) >= 1:
                    self._settle(position, contract, change, delivers=True)
        for each in lapsed:
            self._settle_lapsed(*each, stray=0 if busy else self._unexplained_shares(name))
        if overdue:
            self._cancelled_out(name, self._missing_unexpired(positions))

    def _settle_lapsed(self, position: Position, contract: Contract, change: int, stray: int) -> None:
        """Its holder may exercise all the same, as happens when the close is near the strike."""
        name, assigned = position.underlying, max(0, min(change, stray // _shares(contract, 1)))
        if assigned and self._operator_dealt_in(name):
            self._ask_to_check(
                f"{stray:+d} {name} shares are left as yours, but #{position.id} may have been assigned"
            )
            assigned = 0
        if assigned:
            self._settle(position, contract, assigned, delivers=True)
        if rest := change - assigned:
            self._settle(position, contract, rest, delivers=False)

    def _has_expired(self, contract: Contract) -> bool:
        return self._ledger.now() >= last_session_by(contract.expiry).closes

    def _missing_unexpired(self, positions: list[Position]) -> list[Missing]:
        return [each for each in self._missing_options(positions) if not self._has_expired(each[1])]

    async def _settle_expired(self, positions: list[Position]) -> list[Missing]:
        """All but the shorts that ended out of the money, which are returned, the nearest to it first."""
        lapsed = []
        for position, contract, change in self._missing_options(positions):
            if not self._has_expired(contract):
                continue
            close = await self._data.official_close(position.underlying, last_session_by(contract.expiry).day)
            if close is None:
                continue
            worth = contract.intrinsic(close)
            if contract.root in INDEX_ROOTS:
                self._ledger.record(HoldingChanged(position.id, contract.symbol, change, worth, "settled"))
            elif (delivers := worth >= 0.01 - 1e-9) or change < 0:
                self._settle(position, contract, change, delivers)
            else:
                lapsed.append((abs(close - contract.strike), (position, contract, change)))
        return [missing for _, missing in sorted(lapsed, key=lambda each: each[0])]

    def _taken_up_together(
        self, name: str, missing: list[Missing], busy: list[Missing], overdue: bool
    ) -> None:
        """Options that were assigned or exercised together leave only their net shares to go by."""
        deliveries = set(self._deliveries(name)) - {0}
        # Exercised longs also fit a spread that was closed by hand, so that guess waits as long as a write-off.
        for taken in (_shorts(missing, name), missing if overdue else []):
            # A busy position's shorts were either assigned as well, or bought back by its own order.
            if taken and (fits := deliveries & {_net(taken), _net(taken + _shorts(busy, name))}):
                if self._unexplained_shares(name) not in fits:
                    self._ask_to_check(f"{name} legs are booked as assigned, going by your trades in shares")
                for each in taken:
                    self._settle(*each, delivers=True)
                return

    def _cancelled_out(self, name: str, missing: list[Missing]) -> None:
        """With no shares to show for it, this is only likelier than a loss with no trace, so the operator is told."""
        # A whole spread that is merely lost must not be booked at its full width, unless it is worth about that.
        in_the_money = all(contract.intrinsic(position.mark.spot.price) for position, contract, _ in missing)
        if missing and not _net(missing) and (in_the_money or missing == _shorts(missing, name)):
            for each in missing:
                self._settle(*each, delivers=True)
            self._ask_to_check(
                f"{name} legs left with no trade, and are booked as assigned or exercised against each other"
            )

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
