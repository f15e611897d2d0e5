"""The trader's seat: decline each waiting thesis, or take it and hand structures and exits to the code."""

from msgspec import structs

from trdrbot.engine.book.decisions import Answer
from trdrbot.engine.book.inbox import Entry
from trdrbot.engine.desk.briefs import Case, Strike, TraderBrief
from trdrbot.engine.desk.house import trader as house
from trdrbot.engine.desk.odds import Priced
from trdrbot.engine.desk.office import Office
from trdrbot.engine.desk.registration import registered
from trdrbot.engine.desk.replies import Answers, Decline, Take
from trdrbot.engine.desk.seats import Heard, Job, unanswered
from trdrbot.engine.events.control import CooledOff
from trdrbot.engine.events.desk import ThesisShelved
from trdrbot.engine.terms.refusal import Refusal
from trdrbot.engine.terms.sessions import MINUTE_S
from trdrbot.engine.terms.thesis import Claim, Proposal
from trdrbot.engine.terms.tiers import TIERS
from trdrbot.engine.trading.floor import Floor

MAX_CASES = 10
MAX_HEADLINES = 10
# A probability this near the author's is the same one, rounded.
SAME_WITHIN = 0.011


def _invented(brief: TraderBrief, said: Answers) -> str | None:
    shown = {case.thesis.id: {row.strike for row in case.strikes} for case in brief.cases}
    if fault := unanswered("thesis", list(shown), [each.thesis for each in said.answers]):
        return fault
    for take in said.answers:
        for leg in (*legs for legs in take.structures) if isinstance(take, Take) else ():
            if leg.strike not in shown[take.thesis]:
                return f"the strike {leg.strike:.10g} is not in the brief for thesis {take.thesis}"
    return None


TRADER = Job(("trader",), Answers, house.trade, _invented)


async def run(office: Office, floor: Floor) -> None:
    ledger, book = office.ledger, office.ledger.book
    if book.paused or not (waiting := office.inbox.ranked()) or floor.barred():
        return
    cases = [case for entry in waiting[:MAX_CASES] if (case := await _case(office, floor, entry))]
    if not cases or not book.account:
        return
    about, tier = [case.stock.underlying for case in cases], TIERS[book.standing().tier]
    backdrop = office.library.backdrop(about, await office.library.news(about), MAX_HEADLINES)
    risk_usd, cap_usd = book.risk_usd(), book.account.equity * tier.book_cap
    room = 1 - risk_usd / cap_usd if risk_usd is not None and risk_usd < cap_usd else 0.0
    heard = await office.seats.ask("trader", TRADER, TraderBrief(backdrop, tier.name, room, tuple(cases)))
    if heard.reply and (rest := heard.reply.cool_off):
        ledger.record(CooledOff(ledger.now() + rest.minutes * MINUTE_S, heard.by, rest.reason))
    answers = {each.thesis: each for each in heard.reply.answers} if heard.reply else {}
    for case in cases:
        if not _waits(office, case.thesis.id):
            continue
        if not heard.reply:
            floor.fail(case.thesis.id, heard.by, heard.error, heard.consultation)
        # A take that outlived the chance to act on it is dropped, and the thesis waits to be asked again.
        elif isinstance(answers[case.thesis.id], Decline) or not (book.paused or floor.barred()):
            await _act(office, floor, case, answers[case.thesis.id], heard)


def _waits(office: Office, thesis: int) -> bool:
    entry = office.ledger.book.theses.get(thesis)
    return entry is not None and entry.status == "waiting"


async def _case(office: Office, floor: Floor, entry: Entry) -> Case | None:
    thesis, stated = entry.thesis, entry.thesis.stated
    priced = await office.library.priced(stated.underlying, stated.expiry)
    if isinstance(priced, Refusal):
        if _waits(office, thesis.id):
            floor.fail(thesis.id, "inbox", f"it could not be put to the trader: {priced.reason}")
        return None
    return Case(
        thesis,
        await office.library.stock(stated.underlying, priced.spot, apart_from=thesis.id),
        q := priced.market.probability(stated.claim),
        entry.probability(q),
        priced.market.implied_vol,
        office.ledger.book.record.trust(stated.author, office.ledger.now()),
        _strikes(priced, stated.claim),
    )


def _strikes(priced: Priced, claim: Claim) -> tuple[Strike, ...]:
    """Those nearest each edge of the claim, and one a standard deviation beyond either end."""
    board = priced.board
    rows = zip(*(x[board.tradeable].tolist() for x in (board.strike, board.is_call, board.mid)), strict=True)
    mids = {(strike, is_call): mid for strike, is_call, mid in rows}
    listed = list(dict.fromkeys(strike for strike, _ in mids))
    low, high, reach = claim.level, claim.upper or claim.level, priced.spot * priced.market.width
    each = 3 if claim.upper else 6
    shown = {
        strike
        for aim, count in ((low, each), (high, each), (low - reach, 1), (high + reach, 1))
        for _, strike in sorted((abs(strike - aim), strike) for strike in listed)[:count]
    }
    return tuple(
        Strike(strike, mids.get((strike, True)), mids.get((strike, False))) for strike in sorted(shown)
    )


async def _act(office: Office, floor: Floor, case: Case, said: Take | Decline, heard: Heard[Answers]) -> None:
    thesis, stated = case.thesis.id, case.thesis.stated
    answer = Answer(by=heard.by, take=False, words=said.reason, consultation=heard.consultation)
    if isinstance(said, Take):
        answer = structs.replace(
            answer, take=True, structures=said.legs(stated.expiry), rules=said.exits.rules()
        )
        p = said.probability
        if p is not None and abs(p - stated.probability) > SAME_WITHIN:
            if p <= case.market_probability:
                words = f"its own {p:.0%} is no better than the market's {case.market_probability:.0%}"
                answer = structs.replace(answer, take=False, words=f"{words}: {said.reason}")
            elif stated.author != heard.by:
                own = structs.replace(stated, author=heard.by, probability=p, prompt=heard.prompt, zone=None)
                if not (thesis := await _restate(office, floor, thesis, own, heard)):
                    return
    await floor.decide(thesis, answer)


async def _restate(office: Office, floor: Floor, thesis: int, own: Proposal, heard: Heard[Answers]) -> int:
    """The restatement's id, or zero if there is nothing to trade."""
    ledger = office.ledger
    priced = await office.library.priced(own.underlying, own.expiry)
    event = (
        priced.reason
        if isinstance(priced, Refusal)
        else registered(ledger.book, ledger.now(), own, priced, 0)
    )
    if not _waits(office, thesis):
        return 0
    if isinstance(event, str) or event.thesis.stated.claim != own.claim:
        why = event if isinstance(event, str) else "the market's odds have passed it"
        floor.fail(
            thesis, heard.by, f"its own probability could not be registered: {why}", heard.consultation
        )
        return 0
    ledger.record(event)
    ledger.record(ThesisShelved(thesis, "superseded", f"restated by the trader as thesis {event.thesis.id}"))
    return event.thesis.id
