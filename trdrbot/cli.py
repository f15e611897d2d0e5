"""The command line. Exit status: 0 done, 1 unhealthy or failed, 2 bad input."""

# Whatever Python has not loaded already is lazy, so that it loads in `main`, where Ctrl-C is quiet.
import os
import sys
lazy import atexit
lazy import gc
lazy import io
lazy from importlib import import_module
lazy from importlib.metadata import version

lazy import typer

lazy from trdrbot.commands.console import console
lazy from trdrbot.commands.help import Command, Group
lazy from trdrbot.commands.sitting import open_practice
lazy from trdrbot.engine.broker.port import BrokerError
lazy from trdrbot.engine.ledger import JournalError
lazy from trdrbot.engine.terms.refusal import BadInput
lazy from trdrbot.engine.terms.text import one_line

# Under each heading of --help: a command, its module in `commands`, and its summary.
SECTIONS = {
    "Set up": {
        "init": ("init", "Write a settings file and a keys file"),
        "doctor": ("doctor", "Try the broker, every model and every feed"),
    },
    "Run and steer": {
        "run": ("run", "Run the engine with no screen"),
        "pause": ("steer", "Make no new decisions; exits keep running"),
        "halt": ("steer", "Stop entries, and withdraw those that are working"),
        "resume": ("steer", "Lift a pause or a halt"),
        "force": ("steer", "Run a decide cycle now"),
        "propose": ("propose", "Put your own thesis in the inbox"),
        "close": ("steer", "Close one position"),
        "flatten": ("steer", "Halt, and close every position"),
        "stop": ("steer", "End the engine, leaving positions unguarded"),
        "mcp": ("mcp", "Serve trdrbot's tools to an MCP client"),
    },
    "Read a journal": {
        "health": ("health", "Did each subsystem run and produce?"),
        "positions": ("positions", "Open positions and working orders"),
        "decisions": ("decisions", "What was traded, declined, refused or failed"),
        "why": ("why", "Explain one decision"),
        "sources": ("sources", "What research, discovery and the muse last wrote"),
        "usage": ("usage", "Model spend"),
        "scorecard": ("scorecard", "Right or lucky: the track record"),
        "replay": ("replay", "Step through a journal, or verify it"),
        "report": ("report", "Write the record and every trade as one HTML file"),
        "export": ("export", "Write CSV or JSON Lines"),
        "backup": ("backup", "Copy a journal safely while its engine runs"),
    },
    "Research": {
        "simulate": ("simulate", "Price and size a view on a chain"),
        "import": ("import_files", "Check and summarise vendor files"),
        "backtest": ("backtest", "Run the engine at full speed"),
        "sweep": ("sweep", "Backtest over many seeds and settings"),
        "study": ("study", "Put skilled and unskilled agents through the scoring"),
    },
}
COMMANDS = {
    name: (heading, *entry) for heading, entries in SECTIONS.items() for name, entry in entries.items()
}
EPILOG = "`trdrbot COMMAND --help` has a command's options. `trdrbot --version` prints the version."


def build(arguments: list[str]) -> typer.Typer:
    """Only the command that was asked for is loaded, which is most of a quick command's time."""
    app = typer.Typer(
        cls=Group,
        epilog=EPILOG,
        context_settings={"help_option_names": ["--help", "-h"]},
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    wanted = arguments[0] if arguments and arguments[0] in COMMANDS else None
    if wanted:
        app.callback()(lambda: None)
    else:
        app.callback(invoke_without_command=True)(console)
    only_options = "".join(arguments).startswith("-") and not {"--help", "-h", *COMMANDS} & {*arguments}
    for name, (heading, module, summary) in COMMANDS.items():
        if name == wanted or not (wanted or only_options):
            found = import_module(f"trdrbot.commands.{module}")
            function = getattr(found, name if name != "import" else module)
            app.command(name, cls=Command, short_help=summary, rich_help_panel=heading)(function)
    return app


def main() -> None:
    # The engine's matrices are tiny: a pool of BLAS threads only slows the start and burns the CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        atexit.register(gc.freeze)  # collecting on the way out would be a tenth of a quick command
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # for a locale that has no × or →
        status = _run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    sys.exit(status)


def _run(arguments: list[str]) -> int | None:
    status: int | None = 0
    try:
        if arguments == ["--version"]:
            print(f"trdrbot {version('trdrbot')}")
        elif arguments[:1] == ["help"]:
            return _run([*arguments[1:2], "--help"])
        elif arguments:
            status = build(arguments)(arguments, standalone_mode=False, prog_name="trdrbot")
        else:  # nothing to parse, and loading a parser would delay the first paint
            open_practice()
        sys.stdout.flush()
    except BadInput as error:
        status = _complain(error, 2)
    except typer.TyperException as error:
        status = _complain(error.format_message(), 2)
    except typer.Abort:
        status = 130
    except BrokenPipeError:
        # Python flushes again on its way out, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except OSError as error:
        named = f"{error.filename}: {error.strerror}" if error.filename else error
        status = _complain(named, 2 if isinstance(error, PermissionError) else 1)
    except Exception as error:
        if str(error) == "Query interrupted":  # what DuckDB makes of Ctrl-C
            return 130
        if not isinstance(error, BrokerError | JournalError):
            raise
        status = _complain(error, 1)
    return status


def _complain(message: object, status: int) -> int:
    print(f"trdrbot: {one_line(str(message), 1000)}", file=sys.stderr)
    return status
