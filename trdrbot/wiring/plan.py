"""Which desk to run. Light enough to make before the first paint, and to hand to another process."""

import hashlib
from pathlib import Path

from msgspec import Struct, json

from trdrbot import places
from trdrbot.engine.book.state import Venue
from trdrbot.engine.feeds.vendor.hints import Hints
from trdrbot.engine.terms.refusal import BadInput


class Recipe(Struct, frozen=True, omit_defaults=True):
    """A simulated market: recorded files, or with none, generated from the seed. `days` counts sessions."""

    seed: int = 1
    edge: float = 0.5
    cash: float = 100_000.0
    days: int | None = None
    data: tuple[str, ...] = ()
    bars: tuple[str, ...] = ()
    headlines: tuple[str, ...] = ()
    hints: Hints | None = None

    def fingerprint(self, settings: bytes = b"") -> str:
        """Changes when the recipe, one of its files, or `settings` does."""
        files = []
        for path in map(Path, (*self.data, *self.bars, *self.headlines)):
            if not path.exists():
                raise BadInput(f"{path}: no such file or folder")
            for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
                files.append((file.name, file.stat().st_size, file.stat().st_mtime_ns))
        return hashlib.sha256(json.encode((self, files)) + settings).hexdigest()[:10]


class Plan(Struct, frozen=True):
    """`speed` is market seconds a second on the practice desk."""

    venue: Venue
    path: str
    recipe: Recipe = Recipe()
    speed: float = 300.0

    @property
    def journal(self) -> Path:
        return Path(self.path)

    @property
    def simulated(self) -> bool:
        return self.venue in ("practice", "backtest")


def usual_path(venue: Venue, recipe: Recipe) -> str:
    """Every market has its own journal, and so its own track record."""
    plain = venue != "practice" or recipe == Recipe()
    return str(places.journal_of(venue if plain else f"practice-{recipe.fingerprint()}"))
