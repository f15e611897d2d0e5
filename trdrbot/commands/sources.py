"""`trdrbot sources`."""

from collections.abc import Iterator
from typing import Annotated

import typer
lazy from rich.console import RenderableType

from trdrbot.commands.common import (
    AsJson,
    JournalPath,
    WhichBroker,
    ask_journal,
    engine_journal,
    print_json,
    show,
)
from trdrbot.commands.options.source import Source
from trdrbot.commands.wording import table, when
from trdrbot.engine.terms.refusal import BadInput
lazy from trdrbot.engine.book.desk import DeskState
lazy from trdrbot.engine.commands import Force
lazy from trdrbot.engine.terms.thesis import Proposal
lazy from trdrbot.hosting.mailbox import send

_Lines = Iterator["RenderableType"]


def sources(
    name: Annotated[
        Source | None, typer.Argument(help="One source. Default: all three.", show_default=False)
    ] = None,
    run: Annotated[bool, typer.Option("--run", help="Have the running engine run that source now.")] = False,
    journal: JournalPath = None,
    broker: WhichBroker = None,
    as_json: AsJson = False,
) -> None:
    """The regime page, discovery's funnel, the muse's chains, and proposals parked or dropped."""
    if run:
        if not name:
            raise BadInput(f"--run needs a source: {', '.join(Source)}")
        reply = send(engine_journal(journal, broker), Force(name.value))
        print_json(reply) if as_json else show(reply.text)
        raise typer.Exit(0 if reply.ok else 1)
    desk = ask_journal(journal, broker, lambda opened: opened.book()).desk
    chosen = [name] if name else list(Source)
    parked = [each for each in desk.parked.values() if not name or each.proposal.author.startswith(name)]
    dropped = [each for each in desk.dropped if not name or each.proposal.author.startswith(name)]
    if as_json:
        funnel = desk.funnel
        pages = {
            "research": {"regime": desk.regime, "note": desk.note},
            "discovery": {
                "funnel": dict(funnel.steps()) if funnel else None,
                "screened": funnel.screened if funnel else [],
            },
            "muse": {"chains": desk.arguments},
        }
        print_json({**{each.value: pages[each] for each in chosen}, "parked": parked, "dropped": dropped})
        return
    for each in chosen:
        show(each.upper(), *(list(_PAGES[each](desk)) or ["Nothing yet."]), "")
    show(*(f"Parked: {_named(each.proposal)} waits for {each.waits_for}" for each in parked))
    show(*(f"Dropped {when(each.at)}: {_named(each.proposal)}: {each.reason}" for each in dropped))


def _named(stated: Proposal) -> str:
    return f"{stated.underlying} {stated.claim} on {stated.expiry} ({stated.author})"


def _research(desk: DeskState) -> _Lines:
    if desk.regime and desk.note:
        yield f"{when(desk.regime.at)}, by {desk.regime.by}\n{desk.regime.text}\nDesk note: {desk.note.text}"


def _discovery(desk: DeskState) -> _Lines:
    if funnel := desk.funnel:
        yield f"{funnel.day}: " + " → ".join(f"{stage} {left}" for stage, left in funnel.steps())
        rows = (
            (x.underlying, x.nominated_by, x.stopped_at or "passed", x.earnings, x.detail)
            for x in funnel.screened
        )
        yield table("Name|From|Stopped at|Earnings|Why", rows)


def _muse(desk: DeskState) -> _Lines:
    for each in desk.arguments:
        yield f"{each.concept}, on {each.underlying}: " + " → ".join(each.steps)
        yield f"The sceptic {'passed' if each.survived else 'stopped'} it: {each.attack}"


_PAGES = {Source.research: _research, Source.discovery: _discovery, Source.muse: _muse}
