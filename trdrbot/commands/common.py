"""Options and output that commands share."""

import codecs
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TextIO, cast

import typer
lazy import msgspec
lazy from rich.console import Console, RenderableType

from trdrbot import places
from trdrbot.engine.terms.refusal import BadInput
lazy from trdrbot.hosting.steering import running_journal
lazy from trdrbot.store.drafts import drafted
lazy from trdrbot.store.journal import Journal, ask

STANDARD_OUTPUT = Path("-")


class BrokerName(StrEnum):
    practice = "practice"
    paper = "paper"
    live = "live"


AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
JournalPath = Annotated[
    Path | None,
    typer.Option("--journal", help="A journal or its folder, such as a backtest's.", show_default=False),
]
WhichBroker = Annotated[
    BrokerName | None,
    typer.Option("--broker", help="Whose journal. Default: live or paper if used, else the latest."),
]
Desk = Annotated[Path | None, typer.Option("--journal", help="The desk's journal, or its folder.")]
RunningBroker = Annotated[
    BrokerName | None, typer.Option("--broker", help="Which desk. Default: the one running.")
]


def engine_journal(journal: Path | None, broker: BrokerName | None) -> Path:
    """The journal of the engine that a command is for."""
    return journal_path(journal, broker) if journal or broker else running_journal()


def journal_path(journal: Path | None, broker: BrokerName | None) -> Path:
    if journal and broker:
        raise BadInput("give --broker or --journal, not both")
    if journal:
        return journal / places.JOURNAL if journal.is_dir() else journal
    return places.journal_of(broker) if broker else places.usual_journal()


def ask_journal[T](
    journal: Path | None, broker: BrokerName | None, question: Callable[[Journal], Awaitable[T]]
) -> T:
    return ask(journal_path(journal, broker), question)


@contextmanager
def output_file(path: Path, as_json: bool) -> Iterator[TextIO]:
    """What `-o` names, as UTF-8 in any locale."""
    if path != STANDARD_OUTPUT:
        with drafted(path, overwrite=True) as draft, draft.open("w", encoding="utf-8", newline="") as out:
            yield out
    elif as_json:
        raise BadInput("--json and -o - both want standard output: name a file")
    else:
        yield cast("TextIO", codecs.getwriter("utf-8")(sys.stdout.buffer))


def print_json(value: object) -> None:
    """Takes structs, dataclasses and dates as they are. NaN becomes null."""
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value, enc_hook=str)) + b"\n")


def show(*renderables: RenderableType) -> None:
    """Markup is off, so that outside text stays text."""
    console = Console(markup=False, highlight=False, emoji=False)
    with console.capture() as drawn:
        for renderable in renderables:
            console.print(renderable)
    # Tables pad their lines, which would wrap in a narrower window and clutter a file.
    sys.stdout.writelines(f"{line.rstrip()}\n" for line in drawn.get().splitlines())
