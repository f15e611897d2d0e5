"""The progress bar of a long command."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn


@contextmanager
def progress(waiting_for: str) -> Iterator[Callable[[str, int, int], None]]:
    """Yields a function of a label, the work done and the total. It draws only on a terminal."""
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    console, hidden = Console(stderr=True), not sys.stderr.isatty()
    bar = Progress(*columns, console=console, transient=True, refresh_per_second=4, redirect_stdout=False)
    task = bar.add_task(waiting_for, total=None)
    with nullcontext() if hidden else bar:
        yield lambda label, done, total: bar.update(task, description=label, completed=done, total=total)
