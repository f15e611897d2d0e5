"""The real engine with a desk that a test can talk to."""

import re
from contextlib import asynccontextmanager
from datetime import date

from msgspec import structs

from tests.rig import rig
from trdrbot.engine.book.decisions import Answer
from trdrbot.engine.book.desk import Lesson
from trdrbot.engine.broker.practice.generated import GeneratedMarket
from trdrbot.engine.desk.settings import DeskSettings, SeatSettings
from trdrbot.engine.events.desk import RegimeWritten, TurnTaken
from trdrbot.engine.terms.market import Headline
from trdrbot.engine.terms.sessions import moment
from trdrbot.engine.terms.thesis import Claim, Invalidation, Proposal
from trdrbot.settings import Settings

MONDAY, FRIDAY, NEXT_FRIDAY = date(2027, 1, 4), date(2027, 1, 8), date(2027, 1, 15)
PROSE = (
    "Orders for the new line are running well ahead of what the street has pencilled in for the quarter. "
    * 20
)


class Wire(GeneratedMarket):
    """The generated market, with only the headlines that a test puts in `news`."""

    def __init__(self, *news, **changes):
        super().__init__(1, **changes)
        self.news = list(news)

    def headlines(self, since, at):
        return [each for each in self.news if since < each.at <= at]


def room(folder, name):
    (folder / str(name)).mkdir(exist_ok=True)
    return folder / str(name)


def headline(text, *symbols, at=None):
    return Headline(at or moment(MONDAY, 9), text, symbols)


def modelled(api, *seats, **changes):
    chains = SeatSettings(**dict.fromkeys(seats, (api.endpoint(),)))
    return Settings(desk=DeskSettings(models="rules", seats=chains, models_in_simulation=True, **changes))


def hush(desk):
    """No source takes a turn unless it is forced to."""
    for name in ("research", "discovery", "muse"):
        desk.ledger.record(TurnTaken(name, moment(date(2030, 1, 1))))


@asynccontextmanager
async def quiet(folder, market=None, **changes):
    """At 10:05 on the first day, with an empty inbox."""
    async with rig(folder, market=market or Wire(), **changes) as desk:
        hush(desk)
        await desk.run(35 * 60)
        yield desk


async def cycle(desk, source=None):
    reply = desk.engine.desk.force(source)
    await desk.engine.desk.cycle()
    return reply


def spot(desk, name="BRDX"):
    return desk.market.spot(name, desk.clock.now()).price


def view(desk, name="BRDX", **changes):
    price = spot(desk, name)
    stated = Proposal(
        author="operator",
        underlying=name,
        expiry=NEXT_FRIDAY,
        claim=Claim("above", round(price, 2)),
        probability=0.75,
        reason="breadth is improving",
        invalidation=Invalidation(below=round(price * 0.9, 2)),
    )
    return structs.replace(stated, **changes)


async def propose(desk, name="BRDX", **changes):
    return await desk.engine.desk.propose(view(desk, name, **changes))


async def hold(desk, name="BRDX", answer=None, **changes):
    """Open a position without asking the trader."""
    reply = await propose(desk, name, **changes)
    decision = await desk.engine.floor.decide(reply.id, answer or Answer(by="operator", take=True))
    await desk.run(5 * 60)
    return desk.book.positions[decision.id]


def brief_of(body):
    return body["messages"][0]["content"]


def numbers(noun, body):
    return [int(each) for each in re.findall(rf"## {noun} (\d+)", brief_of(body))]


def stand_back(body):
    """As the trader, decline everything; as the keeper, hold everything."""
    if theses := numbers("Thesis", body):
        return {"answers": [{"thesis": n, "reason": "not today", "answer": "decline"} for n in theses]}
    return {"actions": [{"position": n, "action": "hold"} for n in numbers("Position", body)]}


async def crowd(desk):
    """Ten positions and ten waiting theses, with a full desk note, lessons and headlines."""
    hush(desk)
    await desk.run(35 * 60)
    names, book = desk.market.underlyings[:10], desk.book
    for name in names:
        reply = await propose(desk, name, reason=PROSE, names_earnings=True, probability=0.8)
        await desk.engine.floor.decide(reply.id, Answer(by="operator", take=True, approved_lots=1))
    await desk.run(5 * 60)
    for name in names:
        await propose(desk, name, reason=PROSE, expiry=FRIDAY)
    desk.ledger.record(RegimeWritten("research/rules", PROSE, PROSE))
    book.desk.lessons += [Lesson(1, name, "view wrong", PROSE) for name in names]
    now = desk.clock.now()
    desk.market.headlines = lambda since, at: [headline(PROSE, name, at=now) for name in names * 3]
    await desk.run(60)
    assert len(book.positions) == sum(entry.status == "waiting" for entry in book.theses.values()) == 10
