"""Writing a file whole or not at all, and never over a journal."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trdrbot import places
from trdrbot.engine.terms.refusal import BadInput

_SQLITE = b"SQLite format 3\0"


@contextmanager
def drafted(path: Path, *, overwrite: bool) -> Iterator[Path]:
    """Yields a private file beside `path`, which takes its name only if the block ends well."""
    path = Path(os.path.realpath(path))
    try:
        _refuse_target(path, overwrite)
        descriptor, name = tempfile.mkstemp(prefix=".trdrbot-", suffix=".tmp", dir=path.parent)
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None
    try:
        yield Path(name)
        os.fsync(descriptor)
        if not overwrite:
            path.touch(exist_ok=False)
        Path(name).replace(path)
    finally:
        os.close(descriptor)
        Path(name).unlink(missing_ok=True)


def _refuse_target(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise BadInput(f"{path} already exists, and is never overwritten: name another file")
    if path.exists() and not path.is_file():
        raise BadInput(f"{path} is not an ordinary file: name the file to write")
    if path.name.endswith(("-wal", "-shm", ".lock")) or Path(f"{path}-wal").exists():
        raise BadInput(f"{path} belongs with a journal's working files: name another file")
    if overwrite and (path.name == places.JOURNAL or _is_database(path)):
        raise BadInput(
            f"{path} is a journal or another database, and is never overwritten: name another file"
        )


def _is_database(path: Path) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE
