"""The structures that were weighed: arithmetic on one side, a model's figures on the other."""

from collections.abc import Hashable, Sequence

from trdrbot.engine.terms.candidates import Candidate, Facts, Weighing
from trdrbot.engine.terms.contracts import MULTIPLIER
from trdrbot.engine.terms.prices import net_price
from trdrbot.widgets.figures import UNKNOWN, day, gain, number, percent, structure, terse
from trdrbot.widgets.ink import BOLD, FACT, GOOD, MODEL, MUTED, WARN, Part, Styled, line, wrap
from trdrbot.widgets.pane import Page, Pane, nothing
from trdrbot.widgets.table import Column, tabulate
from trdrbot.widgets.workings import Bench, letter

_FACTS, _MODELS = ("FACTS", FACT), ("MODEL thesis (mkt)", MODEL)
COLUMNS = (
    Column("Structure", least=19, shorten=terse),
    Column("Result", least=12),
    Column("Price", True, 1, group=_FACTS),
    Column("Gain/loss", True, group=_FACTS),
    Column("B/even", True, 2, group=_FACTS),
    Column("P(profit)", True, group=_MODELS),
    Column("EV", True, group=_MODELS),
    Column("Win/loss", True, 3, group=_MODELS),
)


class CandidatesPane(Pane):
    title = "Candidates"
    leads = True
    about = (
        "The structures weighed for the chosen thesis or position, in dollars a lot. FACTS are exact at bid "
        "and ask. MODEL figures assume holding to expiry, after costs, under the thesis, with the market's "
        "in brackets. A result that is not a size names the gate that refused it: no: edge is an EV "
        "that is gone once the thesis has been shrunk by its author's trust."
    )

    def __init__(self, bench: Bench, number: int) -> None:
        super().__init__("candidates", number)
        self.bench = bench

    def first_choice(self, keys: Sequence[Hashable]) -> Hashable:
        winner = self.bench.workings and self.bench.workings.weighing.winner
        return winner if winner in keys else keys[0]

    def page(self, width: int, height: int) -> Page:
        if not (workings := self.bench.workings):
            return nothing(self.bench.missing, width)
        stated, weighing = workings.thesis.stated, workings.weighing
        note = line(
            f"{stated.underlying} {workings.view.claim} on {day(stated.expiry)}",
            (", indicative quotes" if self.bench.indicative else "", WARN),
            (f", {weighing.searched:,} searched" if weighing.searched else "", MUTED),
        )
        if not weighing.candidates:
            reason = weighing.refused.reason if weighing.refused else "no structure was proposed"
            return Page(wrap(f"Nothing was priced: {reason}", width, WARN), note=note)
        head, body = candidate_rows(weighing, width)
        return Page(body, head, range(len(body)), note)


def candidate_rows(weighing: Weighing, width: int) -> tuple[list[Styled], list[Styled]]:
    rows = [_row(n, each, n == weighing.winner) for n, each in enumerate(weighing.candidates)]
    return tabulate(COLUMNS, rows, width)


def _row(place: int, candidate: Candidate, won: bool) -> list[Part]:
    facts, thesis, market, refused = candidate.facts, candidate.thesis, candidate.market, candidate.refused
    name = line((letter(place), BOLD), " ", structure(candidate.name))
    if refused and not facts:
        return [name, (f"refused: {refused.reason}", WARN)]
    if refused:
        result: Part = (f"no: {refused.gate}", WARN)
    else:
        result = (f"×{candidate.contracts} best", GOOD + BOLD) if won else f"×{candidate.contracts}"
    row = [name, result, *(_facts(facts) if facts else [UNKNOWN] * 3)]
    if not (thesis and market):
        return [*row, *[("-", MUTED)] * 3]
    return [
        *row,
        line(percent(thesis.p_profit), (f" ({percent(market.p_profit)})", MUTED)),
        line(gain(thesis.ev), (f" ({number(market.ev, '+,.0f')})", MUTED)),
        f"{thesis.mean_win:,.0f}/{thesis.mean_loss:,.0f}",
    ]


def _facts(facts: Facts) -> list[Part]:
    most = "∞" if facts.max_profit is None else number(facts.max_profit, "+,.0f")
    if facts.max_profit and facts.max_profit >= 10_000:  # a put's, were the price to fall to nothing
        most = f"{facts.max_profit / 1000:+,.0f}k"
    least = "-∞" if facts.max_loss is None else number(-facts.max_loss, "+,.0f")
    evens = "/".join(
        f"{price:.2f}" if len(facts.breakevens) == 1 else f"{price:.0f}" for price in facts.breakevens
    )
    return [net_price(facts.net_debit / MULTIPLIER), f"{most}/{least}", evens or "none"]
