"""The keeper's seat: hold, bring a stop closer, or close. The exit rules run whatever it says."""

from collections.abc import Collection

from msgspec import structs

from trdrbot.engine.book.positions import Position
from trdrbot.engine.desk.briefs import Holding, KeeperBrief
from trdrbot.engine.desk.house import keeper as house
from trdrbot.engine.desk.office import Office
from trdrbot.engine.desk.replies import Actions, Close, Tighten
from trdrbot.engine.desk.seats import Job, unanswered
from trdrbot.engine.events.desk import TighteningRefused
from trdrbot.engine.terms.exits import ExitRules
from trdrbot.engine.trading.floor import Floor

MAX_HOLDINGS = 20
MAX_HEADLINES = 10

KEEPER: Job[KeeperBrief, Actions] = Job(
    ("keeper",),
    Actions,
    house.keep,
    lambda brief, said: unanswered(
        "position", [each.position.id for each in brief.holdings], [each.position for each in said.actions]
    ),
)


async def run(office: Office, floor: Floor, underlyings: Collection[str] | None) -> None:
    """Look at the positions on these underlyings, or with None at all of them."""
    library = office.library
    holdings = [
        Holding(
            p,
            100 * (p.mark.mid - p.entry) / abs(p.entry),
            library.observations(p.underlying),
            library.earnings(p.underlying),
        )
        for p in office.ledger.book.positions.values()
        if (underlyings is None or p.underlying in underlyings) and p.entry and not (p.closing or p.suspended)
    ]
    for start in range(0, len(holdings), MAX_HOLDINGS):
        await _consult(office, floor, tuple(holdings[start : start + MAX_HOLDINGS]))


async def _consult(office: Office, floor: Floor, holdings: tuple[Holding, ...]) -> None:
    about = [each.position.underlying for each in holdings]
    backdrop = office.library.backdrop(about, await office.library.news(about), MAX_HEADLINES)
    heard = await office.seats.ask("keeper", KEEPER, KeeperBrief(backdrop, holdings))
    for said in heard.reply.actions if heard.reply else ():
        if not (position := office.ledger.book.positions.get(said.position)):
            continue
        if isinstance(said, Close):
            floor.close(position.id, "keeper", f"{heard.by}: {said.no_longer_true}")
        elif isinstance(said, Tighten):
            rules = tightened(position, said)
            refusal = floor.tighten(position.id, rules, heard.by) if rules else None
            if refusal or not rules:
                why = refusal.reason if refusal else f"it has no level {said.stop} the spot"
                office.ledger.record(TighteningRefused(position.id, heard.by, why))


def tightened(position: Position, said: Tighten) -> ExitRules | None:
    """The keeper says only how much of the distance to give up, so it has no way to ask for more room."""
    rules, share = position.rules, said.closer_pct / 100
    if said.stop == "premium":
        return structs.replace(rules, stop_pct=round((rules.stop_pct or 100) * (1 - share), 1))
    levels = [level for x in (rules, position.invalidation) if (level := getattr(x, said.stop))]
    if not levels:
        return None
    nearest = max(levels) if said.stop == "below" else min(levels)
    return structs.replace(
        rules, **{said.stop: round(nearest + share * (position.mark.spot.price - nearest), 2)}
    )
