"""The muse: random concepts meet the news, and a sceptic attacks each chain before it may enter the inbox."""

from trdrbot.engine.book.desk import Argument
from trdrbot.engine.desk import wiki
from trdrbot.engine.desk.briefs import Argued, Concept, ScepticBrief, SourceBrief
from trdrbot.engine.desk.house import muse as house
from trdrbot.engine.desk.office import Office
from trdrbot.engine.desk.replies import Attacks, Musing
from trdrbot.engine.desk.seats import Job, unanswered
from trdrbot.engine.desk.sources.ideas import Yield, invented
from trdrbot.engine.events.desk import ChainsArgued

CONCEPTS = 3
MAX_STOCKS = 6
MAX_HEADLINES = 15

MUSE: Job[SourceBrief, Musing] = Job(
    ("thesis", "muse"),
    Musing,
    house.muse,
    lambda brief, said: invented(brief, (c.thesis for c in said.chains)),
)
SCEPTIC: Job[ScepticBrief, Attacks] = Job(
    ("sceptic",),
    Attacks,
    house.sceptic,
    lambda brief, said: unanswered(
        "chain", [c.number for c in brief.chains], [a.chain for a in said.attacks]
    ),
)


async def run(office: Office) -> Yield:
    library, dice = office.library, office.seats.dice("draw")
    if not (news := await library.news()):
        return Yield()
    names = dice.sample(office.universe, min(MAX_STOCKS, len(office.universe)))
    if not (stocks := {stock.underlying: stock for stock in await library.stocks(names)}):
        return Yield(1, 0, "no name on the watchlist has a price")
    concepts = wiki.draw(office, dice, CONCEPTS)
    wikipedia = library.feeds.wikipedia if library.feeds else None
    if wikipedia and (article := await library.feed("wikipedia", wikipedia.random())):
        concepts[-1] = Concept(article.title, article.extract)
    backdrop = library.backdrop(names, news, MAX_HEADLINES)
    mused = await office.seats.ask(
        "muse", MUSE, SourceBrief(backdrop, tuple(stocks.values()), concepts=tuple(concepts))
    )
    if not mused.reply or not mused.reply.chains:
        return Yield(len(concepts), 0, mused.error)
    chains = tuple(
        Argued(
            number,
            tuple(each.steps),
            each.thesis.proposal(mused.by, mused.prompt),
            stocks[each.thesis.underlying],
        )
        for number, each in enumerate(mused.reply.chains, 1)
    )
    doubted = await office.seats.ask("sceptic", SCEPTIC, ScepticBrief(backdrop, chains))
    attacks = {each.chain: each for each in doubted.reply.attacks} if doubted.reply else {}
    arguments = []
    for chain, said in zip(chains, mused.reply.chains, strict=True):
        attack = attacks.get(chain.number)
        words, survived = (
            (attack.attack, attack.survives) if attack else (f"no answer ({doubted.error})", False)
        )
        arguments.append(Argument(said.concept, chain.stock.underlying, chain.steps, words, survived))
        if survived:
            await office.inbox.submit(chain.proposal)
        else:
            office.inbox.drop(chain.proposal, f"the sceptic: {words}")
    office.ledger.record(ChainsArgued(tuple(arguments)))
    return Yield(len(concepts), len(attacks), doubted.error)
