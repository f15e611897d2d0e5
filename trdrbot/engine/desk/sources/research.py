"""Research, daily and from the top down: figures, news and prediction markets become a regime page and theses."""

from pathlib import Path

from trdrbot.engine.desk.briefs import SourceBrief
from trdrbot.engine.desk.house import sources as house
from trdrbot.engine.desk.office import Office
from trdrbot.engine.desk.replies import Outlook
from trdrbot.engine.desk.seats import Job
from trdrbot.engine.desk.sources.ideas import Yield, invented
from trdrbot.engine.desk.wiki import write_page
from trdrbot.engine.events.desk import RegimeWritten
from trdrbot.engine.feeds.odds import Odds
from trdrbot.engine.terms.sessions import day_of

MAX_STOCKS = 30
MAX_HEADLINES = 30
ODDS_A_VENUE = 8
LATELY = 8

RESEARCH: Job[SourceBrief, Outlook] = Job(
    ("thesis", "research"), Outlook, house.research, lambda brief, said: invented(brief, said.theses)
)


async def run(office: Office) -> Yield:
    ledger, library = office.ledger, office.library
    if not (stocks := await library.stocks(office.universe[:MAX_STOCKS])):
        return Yield(1, 0, "no name on the watchlist has a price")
    # The first name stands for the market.
    stocks = (await library.with_implied(stocks[0]), *stocks[1:])
    odds: list[Odds] = []
    if feeds := library.feeds:
        for name, venue in (("polymarket", feeds.polymarket), ("kalshi", feeds.kalshi)):
            if venue:
                odds += (await library.feed(name, venue.odds()) or [])[:ODDS_A_VENUE]
    backdrop = library.backdrop(office.universe, await library.news(), MAX_HEADLINES)
    decisions = list(ledger.book.decisions.values())[-LATELY:]
    lately = tuple(f"{each.outcome} {each.underlying}: {each.reason}" for each in decisions)
    heard = await office.seats.ask("research", RESEARCH, SourceBrief(backdrop, stocks, tuple(odds), lately))
    if not (said := heard.reply):
        return Yield(len(stocks), 0, heard.error)
    ledger.record(RegimeWritten(heard.by, said.regime, said.desk_note))
    title = f"Regime on {day_of(ledger.now())}, by {heard.by}"
    write_page(office, Path("regime.md"), title, said.regime, f"Desk note: {said.desk_note}")
    for idea in said.theses:
        await office.inbox.submit(idea.proposal(heard.by, heard.prompt))
    return Yield(len(stocks), 1 + len(said.theses))
