"""The report: one HTML file with no script, and nothing to fetch."""

from collections.abc import AsyncIterator, Sequence
from typing import TextIO

import jinja2
from msgspec import Struct, json
from msgspec.structs import asdict

from trdrbot.engine.book.state import Book
from trdrbot.engine.terms.candidates import Candidate
from trdrbot.engine.terms.figures import figure
from trdrbot.engine.terms.prices import net_price
from trdrbot.engine.terms.sessions import exchange_time
from trdrbot.engine.terms.text import plain
from trdrbot.reports import plots, rows
from trdrbot.reports.conditions import NOTE, Conditions, caveats
from trdrbot.store import stories
from trdrbot.store.journal import Journal
from trdrbot.store.scorecard import scorecard

# Every trade has its story. Charts are most of a story's size, so only the latest have them.
CHARTED = 200


class Chapter(Struct, frozen=True):
    """An adopted position has no `story`."""

    trade: rows.Trade
    story: stories.Story | None
    chosen: Candidate | None
    plots: tuple[plots.Plot, plots.Plot] | None


class _Snapshot(Journal):
    """Each open trade's story asks for the last book, and with no usable checkpoint that is a whole refold."""

    _last: Book | None = None

    async def book(self, seq: int | None = None) -> Book:
        self._last = self._last or await super().book()
        return self._last if seq in (None, self._last.seq) else await super().book(seq)


async def write_page(opened: Journal, out: TextIO) -> int:
    """Returns the number of trades."""
    journal = _Snapshot(opened.path, opened.db)
    # One snapshot, so that the figures and the stories agree while an engine is running.
    await journal.rows("BEGIN")
    card, book = await scorecard(journal), await journal.book()
    trades = [trade async for trade in rows.trades(journal)][::-1]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("trdrbot.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: plain(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        enable_async=True,
    )
    templates.filters.update(figure=_figure, net_price=net_price, exchange_time=exchange_time)
    page = templates.get_template("report.html").generate_async(
        card=card,
        book=book,
        caveats=await _caveats(journal, book),
        equity=card.equity and plots.equity(card.equity),
        drawdown=card.equity and plots.drawdown(card.equity),
        evidence=card.evidence and plots.evidence(card.evidence),
        split=asdict(card.split),
        trades=trades,
        charted=CHARTED,
        chapters=_chapters(journal, trades),
    )
    async for piece in page:
        out.write(piece)
    return len(trades)


def _figure(value: float | None, style: str) -> str:
    """What rounds to nothing has no sign."""
    text = figure(value, style)
    return text.replace("-", "−") if text.strip("+-0.%") else text.lstrip("+-")


async def _caveats(journal: Journal, book: Book) -> list[tuple[str, str]]:
    if noted := await journal.note(NOTE):
        return list(caveats(json.decode(noted, type=Conditions)))
    if not book.simulated or not book.ticks:
        return []
    generated = "Generated, and any edge in it is planted. It says nothing of real markets."
    found = [("Market", generated if book.feed == "practice" else "Recorded, with simulated fills.")]
    if book.venue == "backtest":
        found.append(("Run", "This backtest has not finished."))
    return found + [("Hindsight", f"{model} may remember what happened.") for model in book.desk.hindsight]


async def _chapters(journal: Journal, trades: Sequence[rows.Trade]) -> AsyncIterator[Chapter]:
    for place, trade in enumerate(trades):
        story = await stories.why(journal, trade.id) if trade.thesis else None
        weighing = story.weighed.weighing if story and story.weighed else None
        chosen = weighing.candidates[weighing.winner] if weighing and weighing.winner is not None else None
        path = await stories.price_path(journal, trade.id) if place < CHARTED else []
        edges = (story.thesis.stated.claim.level, story.thesis.stated.claim.upper) if story else ()
        levels = [(edge, "claim") for edge in edges if edge is not None]
        yield Chapter(trade, story, chosen, plots.life(path, levels, trade.entry) if path else None)
