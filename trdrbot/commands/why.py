"""`trdrbot why`."""

from collections.abc import Iterator
from typing import Annotated

import typer
lazy from msgspec import structs
lazy from rich.console import RenderableType

from trdrbot.commands.common import AsJson, JournalPath, WhichBroker, ask_journal, print_json, show
from trdrbot.commands.wording import table, usd, when
from trdrbot.engine.terms.text import plain
lazy from trdrbot.engine.terms.candidates import Candidate
lazy from trdrbot.store import stories
lazy from trdrbot.store.stories import Story, said_no


def why(
    decision: Annotated[int, typer.Argument(metavar="ID", help="A number from `trdrbot decisions`.")],
    brief: Annotated[
        bool, typer.Option("--brief", help="Also print the trader's brief and its reply.")
    ] = False,
    gates: Annotated[bool, typer.Option("--gates", help="Also list the gates that it passed.")] = False,
    journal: JournalPath = None,
    broker: WhichBroker = None,
    as_json: AsJson = False,
) -> None:
    """Explain one decision: who said no, what would have flipped it, and what happened next."""
    story = ask_journal(journal, broker, lambda opened: stories.why(opened, decision))
    if not as_json:
        show(*_telling(story, brief, gates))
        return
    weighing, refusal = story.weighed and story.weighed.weighing, story.decision.refusal
    print_json(
        structs.asdict(story.decision)
        | {
            "decided_by": stories.said_no(story.decision),
            "would_flip": refusal.would_flip if refusal else None,
            "thesis": story.thesis,
            "candidates": weighing.candidates if weighing else [],
            "brief": story.consulted and story.consulted.brief,
            "reply": story.consulted and story.consulted.reply,
            "afterwards": [structs.asdict(line) for line in story.afterwards],
            "later_spot": story.later_spot and dict(zip(("at", "price"), story.later_spot, strict=True)),
        }
    )


def _telling(story: Story, brief: bool, every_gate: bool) -> Iterator[RenderableType]:
    decision, thesis, stated = story.decision, story.thesis, story.thesis.stated
    yield f"#{decision.id} {decision.underlying} {decision.outcome.upper()} by {said_no(decision)}, {when(decision.at)}"
    yield plain(decision.reason)
    if decision.refusal and decision.refusal.would_flip:
        yield plain(f"Would flip if: {decision.refusal.would_flip}")
    yield (
        f"\nThesis ({stated.author}): {stated.claim} on {stated.expiry}, {stated.probability:.0%} against the "
        f"market's {thesis.market_probability:.0%}. Wrong if {stated.invalidation}."
    )
    yield plain(f'"{stated.reason}"')
    if decision.words and decision.words != decision.reason:
        yield plain(f'Trader ({decision.by}, unverified): "{decision.words}"')
    # Thirty gates that passed would bury the one that did not.
    if listed := [gate for gate in decision.gates if every_gate or not gate.passed]:
        rows = ((g.gate, "ok" if g.passed else "STOP", g.observed, g.limit) for g in listed)
        yield from ("", table("Gate||Observed~|Limit~", rows))
    if unlisted := len(decision.gates) - len(listed):
        yield f"\nGates passed: {unlisted}. --gates lists them."
    if story.weighed and (weighing := story.weighed.weighing) and weighing.candidates:
        yield "\nDollars a lot. Cost and max loss are facts; P(profit) and EV are models, with the market's beside."
        weighed = (_candidate(each, n == weighing.winner) for n, each in enumerate(weighing.candidates))
        yield table("Candidate~|Cost>|Max loss>|P(profit)>|EV>|Size", weighed)
    yield "\nAfterwards"
    if story.later_spot:
        at, price = story.later_spot
        yield f"{decision.underlying} was {price:,.2f} ({price / thesis.spot - 1:+.1%}) at {when(at)}."
    if story.afterwards:
        yield table("New York||", ((when(line.at), line.topic, line.text) for line in story.afterwards))
    if not any(line.topic == "horizon" for line in story.afterwards):
        yield f"The thesis is scored on the close of {stated.expiry}, traded or not."
    if brief and story.consulted:
        yield plain(
            f"\nBrief (prompt {story.consulted.prompt})\n{story.consulted.brief}\n\nReply\n{story.consulted.reply}"
        )


def _candidate(candidate: Candidate, won: bool) -> tuple[str, ...]:
    facts, ours, market = candidate.facts, candidate.thesis, candidate.market
    priced = (usd(facts.net_debit), usd(facts.max_loss, "unbounded")) if facts else ("", "")
    odds = ("", "")
    if ours and market:
        odds = (f"{ours.p_profit:.0%} ({market.p_profit:.0%})", f"{ours.ev:+,.0f} ({market.ev:+,.0f})")
    size = f"no: {candidate.refused.gate}" if candidate.refused else f"×{candidate.contracts}"
    return (candidate.name, *priced, *odds, size + " best" * won)
