"""Tools that read the journal."""

from typing import Annotated

from msgspec import Meta, structs

from trdrbot.analyst.tool import Answer, Number, Tool
from trdrbot.analyst.visit import Visit
from trdrbot.analyst.wording import candidate
from trdrbot.engine.book.decisions import Outcome
from trdrbot.engine.book.inbox import Entry
from trdrbot.engine.health import BAD, assess
from trdrbot.engine.portfolio import statement
from trdrbot.engine.terms.thesis import Proposal
from trdrbot.engine.terms.tiers import TIERS
from trdrbot.store import stories
from trdrbot.store.scorecard import scorecard

OPEN = ("positions", "working", "tickets", "foreign")
MAX_ROWS = 50


async def _statement(visit: Visit) -> tuple[Answer, str]:
    async with visit.journal() as journal:
        book = await journal.book()
    return statement(book), book.doubt


class Account(Tool, frozen=True):
    """Equity, buying power, defined risk and today's P&L in dollars, as of the engine's last tick. Caps are
    fractions of equity. Also your name on the record, and whether the engine runs. Null is unknown."""

    name = "account"

    async def run(self, visit: Visit) -> Answer:
        stated, doubt = await _statement(visit)
        tier = TIERS[str(stated["tier"])]
        return {key: value for key, value in stated.items() if key not in OPEN} | {
            "caps": {"position": tier.position_cap, "underlying": tier.underlying_cap, "book": tier.book_cap},
            "doubt": doubt,
            "you": visit.author,
            "engine_running": visit.engine_running,
            "allow_trading": visit.settings.mcp.allow_trading,
            "journal": str(visit.path),
        }


class Positions(Tool, frozen=True):
    """Open positions with their exits, working orders, held tickets, and holdings that trdrbot did not open.
    Entry and mark are dollars a share, negative for a credit; P&L and risk are dollars."""

    name = "positions"

    async def run(self, visit: Visit) -> Answer:
        stated, doubt = await _statement(visit)
        return {key: stated[key] for key in ("as_of", *OPEN)} | {"doubt": doubt}


class Theses(Tool, frozen=True):
    """Your open theses with their ids, and your proposals that wait for the open or were dropped."""

    name = "theses"

    async def run(self, visit: Visit) -> Answer:
        book = await visit.book()
        desk, own = book.desk, visit.author
        entries = [each for each in book.theses.values() if each.thesis.stated.author == own]
        return {
            "open": len(entries),
            "theses": [_entry(each) for each in entries[-MAX_ROWS:]],
            "waiting": [
                _gist(each.proposal) | {"reason": each.waits_for}
                for each in desk.parked.values()
                if each.proposal.author == own
            ],
            "dropped": [
                _gist(each.proposal) | {"reason": each.reason}
                for each in desk.dropped
                if each.proposal.author == own
            ],
        }


def _gist(stated: Proposal) -> Answer:
    return {
        "underlying": stated.underlying,
        "expiry": stated.expiry,
        "claim": str(stated.claim),
        "probability": stated.probability,
    }


def _entry(entry: Entry) -> Answer:
    thesis = entry.thesis
    return {
        "id": thesis.id,
        **_gist(thesis.stated),
        "market_probability": thesis.market_probability,
        "restates": thesis.restates,
        "status": entry.status,
        "note": entry.note,
    }


class Decisions(Tool, frozen=True):
    """The latest decisions, oldest first: traded, declined (the trader), refused (a gate) or failed (an error)."""

    name = "decisions"
    outcome: Outcome | None = None
    last: Annotated[int, Meta(ge=1, le=MAX_ROWS)] = 10

    async def run(self, visit: Visit) -> Answer:
        async with visit.journal() as journal:
            found = await stories.decisions(journal, self.outcome, self.last)
        keys = ("id", "at", "underlying", "outcome", "by", "reason")
        return {"decisions": [{key: getattr(each, key) for key in keys} for each in found]}


class Why(Tool, frozen=True):
    """Explain one decision: its thesis, each gate's figure and limit, the candidates in dollars a lot, what
    would have flipped it, and what happened next."""

    name = "why"
    id: Number

    async def run(self, visit: Visit) -> Answer:
        async with visit.journal() as journal:
            story = await stories.why(journal, self.id)
        weighing = story.weighed.weighing if story.weighed else None
        return structs.asdict(story.decision) | {
            "decided_by": stories.said_no(story.decision),
            "thesis": {
                "id": story.thesis.id,
                "market_probability": story.thesis.market_probability,
                "stated": story.thesis.stated,
            },
            "candidates": [candidate(each) for each in weighing.candidates] if weighing else [],
            "afterwards": [structs.asdict(line) for line in story.afterwards[-MAX_ROWS:]],
        }


class Scorecard(Tool, frozen=True):
    """The track record. Trust, 0 to 1, is the share of an author's claimed edge that was real. Evidence is what
    $1 became by betting every thesis at the market's odds; it and the tier belong to the account."""

    name = "scorecard"

    async def run(self, visit: Visit) -> Answer:
        async with visit.journal() as journal:
            card = await scorecard(journal)
        keys = ("name", "resolved", "trust", "trust_interval", "evidence", "tier", "peak_tier")
        return {
            "you": visit.author,
            "standing": card.standing,
            "open": card.open,
            "forecasters": [
                {key: getattr(each, key) for key in keys} | {"edge": each.skill.edge}
                for each in card.forecasters
            ],
            "baselines": {name: baseline.edge for name, baseline in card.baselines.items()},
            "verdicts": card.verdicts,
            "returns": card.returns,
        }


class Health(Tool, frozen=True):
    """Did each subsystem run and produce? Those that are EMPTY, LATE or FAILED come with a cause and advice."""

    name = "health"

    async def run(self, visit: Visit) -> Answer:
        async with visit.journal() as journal:
            book = await journal.book()
        subsystems = assess(book, book.at if book.simulated else (await visit.markets.clock(book)).now())
        return {
            "ok": not any(each.state in BAD for each in subsystems),
            "engine_running": visit.engine_running,
            "subsystems": [
                each if each.state in BAD else {"name": each.name, "state": each.state}
                for each in subsystems
                if each.state in BAD or not each.name.startswith("gate/")
            ],
        }
