"""The command line. Exit status: 0 done, 1 unhealthy or failed, 2 bad input."""

import os
import sys
from importlib import import_module

import typer

from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.text import one_line

# Each command's module under `commands`, in the order that --help lists them. A function has its command's name.
COMMANDS = {
    "run": "run",
    **dict.fromkeys(("pause", "resume", "halt", "force", "close", "flatten", "stop"), "steer"),
    "propose": "propose",
    "init": "init",
    "doctor": "doctor",
    "health": "health",
    "positions": "positions",
    "decisions": "decisions",
    "why": "why",
    "sources": "sources",
    "usage": "usage",
    "scorecard": "scorecard",
    "replay": "replay",
    "report": "report",
    "export": "export",
    "backup": "backup",
    "simulate": "simulate",
    "import": "import_files",
    "backtest": "backtest",
    "sweep": "sweep",
    "study": "study",
    "mcp": "mcp",
}


def build(arguments: list[str]) -> typer.Typer:
    """Only the command that was asked for is loaded, which is most of a quick command's time."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    wanted = arguments[0] if arguments and arguments[0] in COMMANDS else None
    if wanted:
        app.callback()(lambda: None)
    else:
        app.callback(invoke_without_command=True)(import_module("trdrbot.commands.console").console)
    for name, module in COMMANDS.items():
        if name == wanted or (not wanted and arguments):
            found = import_module(f"trdrbot.commands.{module}")
            app.command(name)(getattr(found, name if name != "import" else module))
    return app


def main() -> None:
    # The engine's matrices are tiny: a pool of BLAS threads only slows the start and burns the CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        status = build(sys.argv[1:])(standalone_mode=False, prog_name="trdrbot")
    except BadInput as error:
        status = _complain(error, 2)
    except typer.TyperException as error:
        status = _complain(error.format_message(), 2)
    except (typer.Abort, KeyboardInterrupt):
        status = 130
    except Exception as error:
        from trdrbot.engine.broker.port import BrokerError
        from trdrbot.engine.ledger import JournalError

        if not isinstance(error, BrokerError | JournalError | OSError):
            raise
        status = _complain(error, 1)
    sys.exit(status)


def _complain(message: object, status: int) -> int:
    print(f"trdrbot: {one_line(str(message), 1000)}", file=sys.stderr)
    return status
