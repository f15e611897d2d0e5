"""Discovery, from the bottom up: news and movers nominate names, and the gauntlet's survivors are written up."""

from collections import Counter

from msgspec import structs

from trdrbot.engine.book.desk import Screened
from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.desk.briefs import SourceBrief, Stock
from trdrbot.engine.desk.house import sources as house
from trdrbot.engine.desk.office import Office
from trdrbot.engine.desk.replies import MAX_IDEAS, WriteUp
from trdrbot.engine.desk.seats import Job
from trdrbot.engine.desk.sources.gauntlet import Stopped, screen
from trdrbot.engine.desk.sources.ideas import Yield, invented
from trdrbot.engine.events.desk import NomineesScreened
from trdrbot.engine.terms.contracts import TICKER
from trdrbot.engine.terms.market import Headline
from trdrbot.engine.terms.sessions import day_of
from trdrbot.engine.terms.text import one_line

# Each nominee costs several of the broker's rate-limited reads.
MOST_FROM_NEWS, MOST_FROM_A_LIST = 10, 4
LEAST_MOVE_PCT = 2.0
MAX_HEADLINES = 20

DISCOVERY: Job[SourceBrief, WriteUp] = Job(
    ("thesis", "discovery"), WriteUp, house.discovery, lambda brief, said: invented(brief, said.theses)
)


async def run(office: Office) -> Yield:
    ledger, library = office.ledger, office.library
    read_to = ledger.book.desk.news_read_to
    news = [each for each in await library.news() if each.at > read_to]
    if not (nominees := await _nominate(office, news)):
        return Yield()
    screened, survivors = await _screen(office, nominees)
    proposals, error = [], ""
    if survivors:
        about = [stock.underlying for stock in survivors]
        relevant = [each for each in news if any(name in about for name in each.symbols)]
        brief = SourceBrief(library.backdrop(about, relevant, MAX_HEADLINES), tuple(survivors))
        heard = await office.seats.ask("discovery", DISCOVERY, brief)
        error = heard.error
        proposals = (
            [idea.proposal(heard.by, heard.prompt) for idea in heard.reply.theses] if heard.reply else []
        )
    # News that no model got to read is read again next time.
    ledger.record(
        NomineesScreened(tuple(screened), len(proposals), news[-1].at if news and not error else read_to)
    )
    for proposal in proposals:
        await office.inbox.submit(proposal)
    return Yield(len(nominees), 0 if error else len(screened), error)


async def _nominate(office: Office, news: list[Headline]) -> dict[str, str]:
    """Who nominated each name. Fresh news nominates a name again; a list does so once a day."""
    library, funnel = office.library, office.ledger.book.desk.funnel
    mentions = Counter(*each.symbols for each in reversed(news))
    nominees = {name: "news" for name, _ in mentions.most_common(MOST_FROM_NEWS)}
    today = funnel.screened if funnel and funnel.day == day_of(office.ledger.now()) else []
    seen = {each.underlying for each in today}
    movers = await library.feed("movers", library.data.movers(), expected=False) or []
    lists = {"movers": [each.symbol for each in movers if abs(each.change_pct) >= LEAST_MOVE_PCT]}
    if library.feeds and (stocktwits := library.feeds.stocktwits):
        lists["stocktwits"] = await library.feed("stocktwits", stocktwits.trending()) or []
    for by, names in lists.items():
        fresh = [
            name for name in names if TICKER.fullmatch(name) and name not in seen and name not in nominees
        ]
        nominees |= dict.fromkeys(fresh[:MOST_FROM_A_LIST], by)
    return nominees


async def _screen(office: Office, nominees: dict[str, str]) -> tuple[list[Screened], list[Stock]]:
    screened: list[Screened] = []
    survivors: list[Stock] = []
    for name, by in nominees.items():
        result = await _judge(office, name, by == "news", full=len(survivors) == MAX_IDEAS)
        earnings = str(office.library.earnings(name) or "unknown")
        if isinstance(result, Stopped):
            screened.append(Screened(name, by, result.stage, result.detail, earnings))
        else:
            screened.append(Screened(name, by, None, result.notes[-1], earnings))
            survivors.append(await _with_sentiment(office, await office.library.with_implied(result)))
    return screened, survivors


async def _judge(office: Office, name: str, in_the_news: bool, *, full: bool) -> Stock | Stopped:
    if name in office.settings.blocklist:
        return Stopped("universe", "on the blocklist")
    try:
        if not (found := await office.library.stocks([name])):
            return Stopped("universe", "no price")
        result = await screen(office, found[0], in_the_news)
    except BrokerError as error:
        return Stopped("universe", one_line(f"could not be read: {error}"))
    return (
        Stopped("shortlist", f"{MAX_IDEAS} came before it") if full and isinstance(result, Stock) else result
    )


async def _with_sentiment(office: Office, stock: Stock) -> Stock:
    library = office.library
    if not library.feeds or not (stocktwits := library.feeds.stocktwits):
        return stock
    mood = await library.feed("stocktwits", stocktwits.sentiment(stock.underlying), expected=False)
    tags = f"{mood.bullish} bullish and {mood.bearish} bearish in {mood.posts} posts" if mood else "unknown"
    return structs.replace(stock, notes=(*stock.notes, f"StockTwits: {tags}."))
