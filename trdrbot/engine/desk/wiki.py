"""The Markdown wiki: concepts for the muse to draw, and the pages that the desk writes."""

import re
from functools import cache
from importlib.resources import files
from pathlib import Path
from random import Random

from trdrbot.engine.desk.briefs import Concept
from trdrbot.engine.desk.office import Office
from trdrbot.engine.events.control import Ran
from trdrbot.engine.terms.text import one_line

MAX_PAGE_CHARS = 100_000
_TITLE = re.compile(r"^# +(.+)$", re.MULTILINE)
_MARKUP = re.compile(r"([\\`*_<>\[\]#|])")


def concepts_in(text: str, title: str) -> list[Concept]:
    """Each top-level heading starts a concept. Text before the first is one too, under `title`."""
    parts = [title, *_TITLE.split(text)]
    found = (
        Concept(one_line(name, 80), one_line(body, 800))
        for name, body in zip(parts[::2], parts[1::2], strict=True)
    )
    return [concept for concept in found if concept.text]


@cache
def _starter_set() -> list[Concept]:
    return concepts_in((files("trdrbot.engine.desk") / "concepts.md").read_text("utf-8"), "")


def draw(office: Office, dice: Random, count: int) -> list[Concept]:
    """One comes from the operator's own pages, if there are any."""
    own: list[Concept] = []
    if folder := office.settings.wiki:
        error = "" if folder.expanduser().is_dir() else f"the wiki folder {folder} does not exist"
        try:
            if pages := sorted(page for page in folder.expanduser().rglob("*.md") if page.is_file()):
                page = dice.choice(pages)
                with page.open(encoding="utf-8", errors="replace") as text:
                    own = concepts_in(text.read(MAX_PAGE_CHARS), page.stem)
        except OSError as cause:
            error = str(cause)
        office.ledger.record(Ran("feed/wiki", 1, len(own), one_line(error)))
    own = dice.sample(own, min(1, len(own)))
    return own + dice.sample(_starter_set(), count - len(own))


def write_page(office: Office, name: Path, title: str, *paragraphs: str) -> None:
    """The journal has all that a page says, so one that cannot be written only shows in health."""
    page, error = office.wiki / name, ""
    body = "\n\n".join(_MARKUP.sub(r"\\\1", text) for text in (title, *paragraphs))
    try:
        page.parent.mkdir(parents=True, exist_ok=True)
        page.touch()
        # Written over and then cut to length: emptying a file first makes ext4 wait for the disk.
        with page.open("r+", encoding="utf-8") as text:
            text.write(f"# {body}\n")
            text.truncate()
    except OSError as cause:
        error = one_line(str(cause))
    office.ledger.record(Ran("wiki", 1, int(not error), error))
