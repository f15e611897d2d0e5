"""Options and output that commands share."""

import codecs
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO, TypeVar, cast

import typer

from trdrbot import places
from trdrbot.engine.terms.refusal import BadInput

if TYPE_CHECKING:
    from rich.console import RenderableType

    from trdrbot.store.journal import Journal

T = TypeVar("T")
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
    from trdrbot.hosting.steering import running_journal

    return journal_path(journal, broker) if journal or broker else running_journal()


def journal_path(journal: Path | None, broker: BrokerName | None) -> Path:
    if journal and broker:
        raise BadInput("give --broker or --journal, not both")
    if journal:
        return journal / places.JOURNAL if journal.is_dir() else journal
    return places.journal_of(broker) if broker else places.usual_journal()


def ask_journal(
    journal: Path | None, broker: BrokerName | None, question: Callable[["Journal"], Awaitable[T]]
) -> T:
    from trdrbot.store.journal import ask

    return ask(journal_path(journal, broker), question)


@contextmanager
def output_file(path: Path, as_json: bool) -> Iterator[TextIO]:
    """What `-o` names, as UTF-8 in any locale."""
    from trdrbot.store.drafts import drafted

    if path != STANDARD_OUTPUT:
        with drafted(path, overwrite=True) as draft, draft.open("w", encoding="utf-8", newline="") as out:
            yield out
    elif as_json:
        raise BadInput("--json and -o - both want standard output: name a file")
    else:
        yield cast("TextIO", codecs.getwriter("utf-8")(sys.stdout.buffer))


def print_json(value: object) -> None:
    """Takes structs, dataclasses and dates as they are. NaN becomes null."""
    import msgspec

    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value, enc_hook=str)) + b"\n")


def show(*renderables: "RenderableType") -> None:
    """Markup is off, so that outside text stays text."""
    from rich.console import Console

    console = Console(markup=False, highlight=False, emoji=False)
    with console.capture() as drawn:
        for renderable in renderables:
            console.print(renderable)
    # Tables pad their lines, which would wrap in a narrower window and clutter a file.
    sys.stdout.writelines(f"{line.rstrip()}\n" for line in drawn.get().splitlines())
