"""More about whatever the cursor is on."""

from collections.abc import Hashable, Sequence
from math import inf

from trdrbot.engine.book.positions import Position
from trdrbot.engine.terms.prices import net_price
from trdrbot.engine.terms.thesis import Thesis
from trdrbot.widgets.chart import Chart, Point
from trdrbot.widgets.figures import author, day, gain, number, percent, stamp, state, structure
from trdrbot.widgets.health import subsystem_lines
from trdrbot.widgets.ink import (
    ACCENT,
    ALARM,
    BOLD,
    LABEL,
    MUTED,
    WARN,
    Part,
    Styled,
    fit,
    labelled,
    line,
    what_fits,
    wrap,
)
from trdrbot.widgets.pane import Page, nothing
from trdrbot.widgets.payoff import payoff_lines, payoff_name
from trdrbot.widgets.positions import bid_and_ask, distance, foreign
from trdrbot.widgets.scene import Row, Scene
from trdrbot.widgets.table import Column, table
from trdrbot.widgets.workings import Bench

EXITS = (Column("Exit"), Column("Rule", least=22), Column("Now", True, 1), Column("Distance"))
LEAST_CHART_ROWS, READABLE_ROWS = 4, 10
ABOUT_DETAIL = (
    "Follows the cursor. A position shows its thesis, greeks, price path and the distance to each exit. "
    "A thesis or candidate shows its payoff at expiry over where the thesis and the market expect the "
    "close, bright where the claim holds. A subsystem shows its cause and what to do."
)


def detail_page(
    scene: Scene,
    subject: Hashable,
    thesis: Thesis | None,
    bench: Bench,
    path: Sequence[Point],
    width: int,
    height: int,
) -> Page:
    """`subject` is a row of the positions pane or a subsystem's name. With neither, the thesis is shown."""
    book = scene.book
    if subsystem := next((each for each in scene.health if each.name == subject), None):
        return Page(subsystem_lines(subsystem, width))
    if isinstance(subject, Row) and subject.kind == "foreign":
        return Page(wrap(foreign(book, subject.underlying), width), note=subject.underlying)
    if isinstance(subject, Row) and (position := book.positions.get(subject.id)):
        name = f"#{position.id} {position.underlying}, {structure(position.name)}"
        return Page(position_lines(scene, position, path, width, height), note=name)
    if not thesis:
        return nothing("Nothing is chosen.", width)
    words = thesis_lines(thesis, width)
    if (entry := book.theses.get(thesis.id)) and entry.note:
        words += wrap(entry.note, width, lead=fit(line(state(entry.status)), LABEL))
    if not bench.workings or bench.workings.thesis.id != thesis.id:
        return Page(words, note=thesis.stated.underlying)
    payoff = payoff_lines(bench, width, _chart_rows(height, words))
    return Page([*payoff, *words], note=f"{thesis.stated.underlying} {payoff_name(bench)}")


def claim_of(thesis: Thesis) -> str:
    stated = thesis.stated
    odds = f"{percent(stated.probability)} (mkt {percent(thesis.market_probability)})"
    return f"{stated.claim} on {day(stated.expiry)}, {odds}"


def thesis_lines(thesis: Thesis, width: int) -> list[Styled]:
    stated = thesis.stated
    views = (("drift", stated.drift, "+.1%"), ("vol", stated.vol, ".0%"))
    shape = "".join(f", {name} {value:{form}}" for name, value, form in views if value is not None)
    return [
        *labelled("Claim", f"{stated.underlying} {claim_of(thesis)}{shape}", width),
        *origin_lines(thesis, width),
    ]


def origin_lines(thesis: Thesis, width: int) -> list[Styled]:
    stated = thesis.stated
    return [
        *labelled("Because", stated.reason, width),
        *labelled("Wrong if", str(stated.invalidation), width),
        *labelled("By", f"{author(stated.author)}, {stamp(thesis.at)}, at {thesis.spot:,.2f}", width),
    ]


def position_lines(
    scene: Scene, position: Position, path: Sequence[Point], width: int, height: int
) -> list[Styled]:
    greeks, thesis, rules = scene.greeks[position.id], position.thesis, scene.distances[position.id]
    # A locked rule that waits on an event has no distance, so it needs no row.
    standing = [rule for rule in rules if rule.locked and rule.away_days == inf]
    rows: list[list[Part]] = [
        [
            "locked" if rule.locked else rule.reason.replace("invalidation", "wrong if"),
            rule.rule,
            rule.now,
            distance(rule),
        ]
        for rule in rules
        if rule not in standing
    ]
    pnl = gain(position.pnl_usd if position.pnl_known else None)
    prices = f"{net_price(position.entry)} → {net_price(position.mark.mid)}  "
    money = line(prices, pnl, f" of {position.risk_usd:,.0f} at risk")
    lines = [
        *wrap(claim_of(thesis) if thesis else "Adopted, with no thesis to score.", width, BOLD),
        what_fits([(0, money), (1, (f"quoted {bid_and_ask(position)}", MUTED))], width),
        line(
            f"Δ {greeks.delta:+z,.0f}  Γ {greeks.gamma:+z,.1f}  Θ {greeks.theta:+z,.0f}/day  "
            f"vega {greeks.vega:+z,.0f}"
            if greeks
            else ("Greeks unknown", MUTED)
        ),
        *(wrap(f"Closing: {position.closing_note}", width, ALARM) if position.closing else ()),
        *(wrap(f"Price rules suspended: {position.suspended}", width, ALARM) if position.suspended else ()),
        *table(EXITS, rows, width),
    ]
    rest = [
        *(origin_lines(thesis, width) if thesis else ()),
        *labelled("Locked", "closes if " + ", or ".join(rule.rule for rule in standing), width),
        *labelled("Legs", ", ".join(f"{n:+} {symbol}" for symbol, n in position.holdings.items()), width),
    ]
    return [*lines, *_path(position, path, width, _chart_rows(height - len(lines), rest) - 1), *rest]


def _chart_rows(free: int, below: list[Styled]) -> int:
    """A chart makes way for the words below it only while it stays readable."""
    return free - len(below) if free - len(below) >= READABLE_ROWS else max(free, LEAST_CHART_ROWS)


def _path(position: Position, path: Sequence[Point], width: int, rows: int) -> list[Styled]:
    """One step a mark, so that nights and weekends take no room."""
    points = [*path, (position.mark.spot.at, position.mark.spot.price)]
    prices = [price for _, price in points]
    sides = (position.rules, position.invalidation)
    levels = [level for side in sides for level in (side.below, side.above) if level is not None]
    chart = Chart((0, len(prices) - 1), [*prices, *levels], width, rows)
    for level in levels:
        chart.level(level, _price(level), WARN)
    for price in (prices[-1], max(prices), min(prices)):
        chart.level(price, _price(price))
    chart.trace(list(enumerate(prices)), ACCENT)
    return [
        *chart.lines(),
        chart.axis([(chart.left, stamp(points[0][0])), (chart.right, stamp(points[-1][0]))]),
    ]


def _price(price: float) -> str:
    return number(price, ".2f" if price < 1000 else ".0f")
