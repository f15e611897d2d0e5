"""All that a seat, the operator or a client can ask of the code that trades."""

from msgspec import structs

from trdrbot.engine.book.decisions import Answer, Decision
from trdrbot.engine.book.positions import structure_of
from trdrbot.engine.broker.port import BrokerError, MarketData
from trdrbot.engine.events.deciding import Decided
from trdrbot.engine.events.positions import ExitFired, RulesChanged
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.terms.exits import ExitReason, ExitRules
from trdrbot.engine.terms.refusal import Refusal
from trdrbot.engine.terms.sessions import day_of, open_session
from trdrbot.engine.terms.text import one_line
from trdrbot.engine.trading import gates, tickets
from trdrbot.engine.trading.closing import begin_exits
from trdrbot.engine.trading.dossiers import Dossiers
from trdrbot.engine.trading.judgement import judge
from trdrbot.engine.trading.sense import senseless

_GONE = Refusal("position", "that position is no longer open")
_SETTLED = "the thesis was resolved or voided while it was being decided"


class Floor:
    def __init__(self, ledger: Ledger, data: MarketData, dossiers: Dossiers) -> None:
        self._ledger = ledger
        self._data = data
        self._dossiers = dossiers

    def barred(self) -> Refusal | None:
        """Why no entry can be made just now, such as the opening minutes. Asking the trader would waste a
        call, and spend the thesis on a refusal that will soon lift."""
        return gates.run(gates.account_checks(self._ledger.book, self._ledger.now()))[1]

    async def decide(self, thesis: int, answer: Answer) -> Decision:
        ledger = self._ledger
        if not (entry := ledger.book.theses.get(thesis)):
            return self.fail(thesis, answer.by, _SETTLED, answer.consultation)
        stated = entry.thesis.stated
        try:
            await self._dossiers.read(stated.underlying)
            closes = [bar.close for bar in await self._dossiers.bars(stated.underlying)]
            chain = await self._data.chain(stated.underlying, stated.expiry)
        except BrokerError as error:
            return self.fail(thesis, answer.by, f"the market could not be read: {error}", answer.consultation)
        if thesis not in ledger.book.theses:
            return self.fail(thesis, answer.by, _SETTLED, answer.consultation)
        # No await from here on: the caps that sized this ticket are the caps that reserve it.
        weighed, decided = judge(ledger.book, ledger.now(), entry, answer, chain, closes)
        ledger.record(weighed)
        ledger.record(decided)
        if decided.ticket:
            tickets.spend(ledger, decided.ticket)
        return decided.decision

    def fail(self, thesis: int, by: str, reason: str, consultation: int | None = None) -> Decision:
        book = self._ledger.book
        entry = book.theses.get(thesis)
        decision = Decision(
            id=book.last_decision + 1,
            at=self._ledger.now(),
            thesis=thesis,
            underlying=entry.thesis.stated.underlying if entry else "",
            outcome="failed",
            reason=one_line(reason),
            by=by,
            consultation=consultation,
        )
        self._ledger.record(Decided(decision))
        return decision

    def tighten(self, position_id: int, rules: ExitRules, by: str) -> Refusal | None:
        """A seat may bring a stop closer. It may not move one away, drop one, or touch the target."""
        if not (position := self._ledger.book.positions.get(position_id)):
            return _GONE
        if word := rules.loosened(position.rules):
            return Refusal("tighten only", f"'{word}' may only be tightened", str(rules), str(position.rules))
        return self.set_rules(position_id, structs.replace(rules, target_pct=position.rules.target_pct), by)

    def set_rules(self, position_id: int, rules: ExitRules, by: str) -> Refusal | None:
        if not (position := self._ledger.book.positions.get(position_id)):
            return _GONE
        # A rule that stands was checked when it was set, and may rightly be in breach by now.
        changed = {
            name: new for name, new in structs.asdict(rules).items() if new != getattr(position.rules, name)
        }
        refusal = senseless(
            ExitRules(**changed),
            structure_of(position.legs),
            entry=position.entry,
            spread=position.entry_spread,
            spot=position.mark.spot.price,
            days_left=(position.expiry - day_of(self._ledger.now())).days,
        )
        if changed and not refusal:
            self._ledger.record(RulesChanged(position_id, rules, by))
        return refusal

    def close(self, position_id: int, reason: ExitReason, note: str) -> Refusal | None:
        """While the market is closed, the order goes at the open."""
        if not (position := self._ledger.book.positions.get(position_id)):
            return _GONE
        if not position.closing:
            self._ledger.record(ExitFired(position_id, reason, one_line(note)))
        if open_session(self._ledger.now()):
            begin_exits(self._ledger)
        return None
