"""Proposals that wait for a price. Code drops one past its cancel level; its source restates one that arrives."""

from collections.abc import Mapping

from msgspec import structs

from trdrbot.engine.book.inbox import Parked
from trdrbot.engine.desk.briefs import ZoneBrief
from trdrbot.engine.desk.house import sources as house
from trdrbot.engine.desk.odds import NOT_YET
from trdrbot.engine.desk.office import Office
from trdrbot.engine.desk.replies import Restatement
from trdrbot.engine.desk.seats import Job
from trdrbot.engine.desk.sources.turns import SOURCES
from trdrbot.engine.terms.refusal import Refusal

RESTATE = Job(("restate",), Restatement, house.restate)


async def tend(office: Office, spots: Mapping[str, float], *, at_bar_close: bool) -> None:
    """A touch of the zone is enough, but only a 15-minute close cancels."""
    for parked in list(office.ledger.book.desk.parked.values()):
        zone, spot = parked.proposal.zone, spots.get(parked.proposal.underlying)
        if not zone or spot is None:
            continue
        if zone.low <= spot <= zone.high:
            await _arrive(office, parked)
        elif at_bar_close and (spot < zone.cancel if zone.cancel < zone.low else spot > zone.cancel):
            reason = f"a 15-minute close at {spot:.2f} passed its cancel level of {zone.cancel:.10g}"
            office.inbox.drop(parked.proposal, reason, parked.id)


async def _arrive(office: Office, parked: Parked) -> None:
    stated, library, inbox = parked.proposal, office.library, office.inbox
    # The operator and clients cannot be asked again, so their probability stands as the one for the zone.
    if (seat := stated.author.partition("/")[0]) in SOURCES:
        priced = await library.priced(stated.underlying, stated.expiry)
        if isinstance(priced, Refusal):
            if priced.gate != NOT_YET:
                inbox.drop(stated, priced.reason, parked.id)
            return
        about = [stated.underlying]
        backdrop = library.backdrop(about, await library.news(about), 10)
        stock = await library.stock(stated.underlying, priced.spot)
        brief = ZoneBrief(backdrop, stated, stock, priced.on_spot.probability(stated.claim))
        heard = await office.seats.ask(seat, RESTATE, brief)
        if not heard.reply or not heard.reply.still_stands:
            why = (
                f"withdrawn at its zone: {heard.reply.reason}"
                if heard.reply
                else f"not restated: {heard.error}"
            )
            inbox.drop(stated, why, parked.id)
            return
        stated = structs.replace(
            stated, author=heard.by, probability=heard.reply.probability, reason=heard.reply.reason
        )
    await inbox.admit(stated, parked.id)
