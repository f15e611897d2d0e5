"""`trdrbot init`."""

from trdrbot.commands.common import AsJson
from trdrbot.commands.doctor import report
lazy from trdrbot.hosting.first_files import write_first_files
lazy from trdrbot.settings import load_keys, load_settings


def init(as_json: AsJson = False) -> None:
    """Write a commented settings file, and a private file for keys. It never overwrites either."""
    checks = write_first_files()
    load_settings(), load_keys()
    report([*checks, ("settings", True, "they can be read")], as_json)
    if not as_json:
        print("\nFor paper trading, fill in the keys file and run `trdrbot doctor --broker paper`.")
