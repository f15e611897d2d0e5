"""The files that `init` writes."""

import os
from importlib.resources import files
from pathlib import Path

from trdrbot import places
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.settings import Keys, keys_file


def write_first_files() -> list[tuple[str, bool, str]]:
    names = "".join(f"{name.upper()}=\n" for name in Keys.model_fields)
    keys = f"# The environment wins over this file. Practice needs none, and only live needs the last two.\n{names}"
    settings = files(__package__).joinpath("settings.toml").read_text("utf-8")
    return [
        ("settings file", True, _write(places.settings_file(), settings)),
        ("keys file", True, _write(keys_file(), keys)),
    ]


def _write(path: Path, text: str) -> str:
    """For the owner alone, since the settings can hold tokens too."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        if os.path.lexists(path):
            return f"kept {path}"
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(text.encode())
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None
    return f"wrote {path}"
