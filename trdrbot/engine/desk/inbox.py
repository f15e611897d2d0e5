"""The inbox: proposals come in, wait if they must, and are ranked for the trader until they go stale."""

from collections.abc import Collection

from msgspec import ValidationError, json, structs

from trdrbot.engine.book.inbox import Entry, Parked
from trdrbot.engine.commands import Reply
from trdrbot.engine.desk.library import Library
from trdrbot.engine.desk.odds import NOT_YET
from trdrbot.engine.desk.registration import flaw, registered
from trdrbot.engine.events.control import Ran
from trdrbot.engine.events.desk import ProposalDropped, ProposalParked, ThesisShelved
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.terms.refusal import Refusal
from trdrbot.engine.terms.sessions import day_of, next_session, open_session, session_after
from trdrbot.engine.terms.text import one_line
from trdrbot.engine.terms.thesis import Proposal, Zone

MAX_PARKED = 50
ZONE_SESSIONS = 3


class Inbox:
    def __init__(self, ledger: Ledger, library: Library, blocklist: Collection[str]) -> None:
        self._ledger = ledger
        self._library = library
        self._blocklist = blocklist

    async def submit(self, stated: Proposal) -> Reply:
        stated = structs.replace(
            stated,
            author=one_line(stated.author, 240),
            underlying=one_line(stated.underlying, 12),
            reason=one_line(stated.reason),
            prompt=one_line(stated.prompt, 40),
        )
        if fault := self._flaw(stated):
            reply = self.drop(stated, fault) if _storable(stated) else Reply(False, fault)
        elif (zone := stated.zone) and await self._must_wait(stated, zone):
            reply = self._park(stated, f"{zone.low:.10g}-{zone.high:.10g}", ZONE_SESSIONS)
        else:
            reply = await self.admit(stated)
        self._ledger.record(Ran("inbox", 1, 1))
        return reply

    async def _must_wait(self, stated: Proposal, zone: Zone) -> bool:
        priced = await self._library.priced(stated.underlying, stated.expiry)
        return (
            priced.gate == NOT_YET
            if isinstance(priced, Refusal)
            else not zone.low <= priced.spot <= zone.high
        )

    async def admit(self, stated: Proposal, parked: int = 0) -> Reply:
        """Register it on fresh quotes. Without them it is parked, or stays so."""
        if fault := self._flaw(stated):
            return self.drop(stated, fault, parked)
        priced = await self._library.priced(stated.underlying, stated.expiry)
        if isinstance(priced, Refusal):
            if priced.gate != NOT_YET:
                return self.drop(stated, priced.reason, parked)
            return (
                Reply(True, priced.reason)
                if parked
                else self._park(stated, f"{NOT_YET} ({priced.reason})", 1)
            )
        event = registered(self._ledger.book, self._ledger.now(), stated, priced, parked)
        if isinstance(event, str):
            return self.drop(stated, event, parked)
        thesis, told = event.thesis, event.tell(self._ledger.book)
        self._ledger.record(event)
        if thesis.restates:
            told += f"; thesis {thesis.restates} is scored on that close, so this adds no evidence"
            if (event.scored_ratio or 1.0) <= 1:
                note = f"the scored thesis {thesis.restates} gives this claim no edge"
                self._ledger.record(ThesisShelved(thesis.id, "refused", note))
                told += " and cannot be traded"
        return Reply(True, f"thesis {thesis.id}, {told}", thesis.id)

    def drop(self, stated: Proposal, reason: str, parked: int = 0) -> Reply:
        self._ledger.record(ProposalDropped(stated, reason, parked))
        return Reply(False, reason)

    def _flaw(self, stated: Proposal) -> str | None:
        return flaw(stated, next_session(self._ledger.now()).day, self._blocklist)

    def _park(self, stated: Proposal, waits_for: str, sessions: int) -> Reply:
        desk, now = self._ledger.book.desk, self._ledger.now()
        if len(desk.parked) >= MAX_PARKED:
            return self.drop(stated, f"{MAX_PARKED} proposals are already waiting")
        gist = ("author", "underlying", "expiry", "claim")
        if any(all(getattr(x.proposal, f) == getattr(stated, f) for f in gist) for x in desk.parked.values()):
            return self.drop(stated, "it repeats a proposal that is waiting")
        last = next_session(now)
        for _ in range(sessions - 1):
            last = session_after(last.day)
        self._ledger.record(ProposalParked(Parked(desk.last_parked + 1, now, last.closes, stated, waits_for)))
        return Reply(True, f"not yet registered: it waits for {waits_for}")

    async def sweep(self) -> None:
        """Expire what has waited too long, and register what only lacked quotes."""
        book, now = self._ledger.book, self._ledger.now()
        for entry in self._waiting():
            last_day = min(session_after(day_of(entry.thesis.at)).day, entry.thesis.stated.expiry)
            if day_of(now) > last_day:
                self._ledger.record(
                    ThesisShelved(entry.thesis.id, "expired", "not decided by the next close")
                )
        for parked in list(book.desk.parked.values()):
            if now >= parked.until:
                self.drop(parked.proposal, f"it waited in vain for {parked.waits_for}", parked.id)
        if ready := [
            each for each in book.desk.parked.values() if not each.proposal.zone and open_session(now)
        ]:
            for parked in ready:
                await self.admit(parked.proposal, parked.id)
            self._ledger.record(
                Ran("inbox", len(ready), sum(each.id not in book.desk.parked for each in ready))
            )

    def _waiting(self) -> list[Entry]:
        return [entry for entry in self._ledger.book.theses.values() if entry.status == "waiting"]

    def ranked(self) -> list[Entry]:
        """The waiting theses, with the most edge that their authors can be trusted for first."""
        record, now = self._ledger.book.record, self._ledger.now()

        def promise(entry: Entry) -> float:
            q = entry.thesis.market_probability
            return record.trust(entry.thesis.stated.author, now) * (entry.probability(q) - q)

        # A client sizes its own theses, so that one which may not trade cannot have the trader do it.
        queue = (entry for entry in self._waiting() if entry.thesis.source != "mcp")
        return sorted(queue, key=promise, reverse=True)


def _storable(stated: Proposal) -> bool:
    """JSON has no NaN or infinity, so a proposal that holds one could not be read back."""
    try:
        return json.decode(json.encode(stated), type=Proposal) == stated
    except ValidationError:
        return False
