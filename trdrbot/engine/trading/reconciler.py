"""Compare the book's quantities with the broker's, and book the difference once it is certain."""

from trdrbot.engine.book.positions import Position
from trdrbot.engine.broker.port import Broker, BrokerError
from trdrbot.engine.events.positions import ExitFired, MismatchSeen
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.terms.sessions import day_of
from trdrbot.engine.trading import corporate, foreign
from trdrbot.engine.trading.closing import retire_flat
from trdrbot.engine.trading.departures import Departures, shortfall
from trdrbot.engine.trading.dossiers import Dossiers

# The broker's positions can trail its orders, so a name is left alone this long after a fill of ours.
GRACE_S = 45
# A leg that is gone with no trace is written off only after this long, in case the read is what is wrong.
VANISHED_AFTER_S = 300


def _symbols(position: Position) -> set[str]:
    return {position.underlying, *(leg.symbol for leg in position.legs)}


class Reconciler:
    def __init__(self, ledger: Ledger, broker: Broker, dossiers: Dossiers) -> None:
        self._ledger = ledger
        self._broker = broker
        self._dossiers = dossiers

    async def reconcile(self, holdings: dict[str, int]) -> None:
        """`holdings` is a complete read. Running this again with the same one changes nothing."""
        ledger, book = self._ledger, self._ledger.book
        differences, seen = self._differences(holdings), book.mismatch
        if differences != (seen.differences if seen else {}):
            ledger.record(MismatchSeen(differences))
            # One read can be wrong, so act only on a second that agrees. Daily snapshots have no second.
            seen = book.mismatch if book.daily else None
        if seen:
            try:
                await self._repair(holdings, ledger.now() - seen.since >= VANISHED_AFTER_S)
                trouble = "no activity explains it yet"
            except BrokerError as error:
                trouble = f"the broker's records cannot be read: {error}"
            if (left := self._differences(holdings)) != differences:
                ledger.record(MismatchSeen(left))
            if left:
                listed = ", ".join(f"{quantity:+d} {symbol}" for symbol, quantity in left.items())
                ledger.alert("mismatch", f"the broker differs from the book by {listed}; {trouble}")
        if not book.mismatch:
            ledger.alert("mismatch", None)

    def _trading(self) -> set[str]:
        """Symbols with an order out or a fill just booked, on which the two views cannot agree yet."""
        book, now = self._ledger.book, self._ledger.now()
        out = {leg.symbol for intent in book.intents.values() if intent.order for leg in intent.legs}
        return out | {symbol for symbol, at in book.traded_at.items() if now - at < GRACE_S}

    def _in_motion(self) -> set[str]:
        """Those, with the other legs and the shares of the positions that they belong to."""
        trading = self._trading()
        positions = self._ledger.book.positions.values()
        return trading.union(*(symbols for p in positions if (symbols := _symbols(p)) & trading))

    def _differences(self, holdings: dict[str, int]) -> dict[str, int]:
        ours = self._ledger.book.holdings
        return {
            symbol: difference
            for symbol in sorted({*ours, *holdings} - self._in_motion())
            if (difference := holdings.get(symbol, 0) - ours.get(symbol, 0))
        }

    async def _repair(self, holdings: dict[str, int], overdue: bool) -> None:
        ledger, book, trading = self._ledger, self._ledger.book, self._trading()

        def short() -> list[Position]:
            settled = (p for p in book.positions.values() if not _symbols(p) & trading)
            return [p for p in settled if shortfall(book, p, holdings)]

        # A split makes every leg vanish, so rule that out before reading anything into it.
        for position in short():
            await self._dossiers.read_calendar(position.underlying)
            corporate.remap(ledger, position, holdings)
        if positions := short():
            since = min(day_of(position.decided_at) for position in positions)
            departures = Departures(ledger, self._broker, holdings, await self._broker.activities(since))
            before = [(position, dict(position.holdings)) for position in positions]
            try:
                await departures.explain(positions, overdue)
            finally:
                # A read that fails halfway must not leave what was already booked unwatched.
                for position, held in before:
                    if position.holdings and position.holdings != held and not position.intact:
                        ledger.record(
                            ExitFired(position.id, "broken", "a leg is gone, so the rest must go too")
                        )
                retire_flat(ledger)
        # Until our own positions are explained, new holdings may turn out to be part of them.
        if not short():
            others = dict(book.foreign)
            for symbol, difference in self._differences(holdings).items():
                others[symbol] = others.get(symbol, 0) + difference
            await foreign.count(ledger, self._broker, {symbol: n for symbol, n in others.items() if n})
