"""How the main screen's rows are shared out. Every pane keeps enough to be read, and money comes first."""

from math import inf
from typing import NamedTuple

from textual.geometry import Size

from trdrbot.widgets.pane import roomy

BAR_ROWS = 4
# With fewer rows than this below the positions, the activity gives its place to the detail.
ACTIVITY_FROM = 22


class Claim(NamedTuple):
    least: int
    weight: float
    most: float = inf


def heights(size: Size, positions: int, timeline: bool, focused: str | None) -> dict[str, int]:
    """Rows by pane. One that is left out is hidden. `positions` is what that pane would take to show all."""
    rows = size.height - BAR_ROWS
    if not roomy(size):
        claims = {
            **({"timeline": Claim(3, 2, 6)} if timeline else {}),
            "positions": Claim(3, 6, max(positions, 4)),
            "inbox": Claim(3, 4),
            "candidates": Claim(4, 4.5, 9),
            "sizing": Claim(2, 2, 10),
            "health": Claim(2, 1.9),
        }
        if focused in claims:
            claims[focused] = claims[focused]._replace(weight=9)
        return _shared(rows, claims)
    above = {
        **({"timeline": Claim(5, 4, 8)} if timeline else {}),
        "positions": Claim(5, 9, max(positions, 6)),
    }
    top = _shared(rows, {**above, "lower": Claim(16, 21)})
    lower = top.pop("lower")
    left = {"inbox": Claim(5, 8), "candidates": Claim(6, 9, 11), "sizing": Claim(4, 7, 12)}
    right = {"health": Claim(5, 5), "detail": Claim(8, 14)}
    if lower >= ACTIVITY_FROM:
        right["activity"] = Claim(4, 5)
    return top | _shared(lower, left) | _shared(lower, right)


def _shared(rows: int, claims: dict[str, Claim]) -> dict[str, int]:
    """Each spare row goes to whichever pane has the fewest for its weight."""
    given = {name: claim.least for name, claim in claims.items()}
    for _ in range(rows - sum(given.values())):
        wanting = (name for name, claim in claims.items() if given[name] < claim.most)
        given[min(wanting, key=lambda name: given[name] / claims[name].weight)] += 1
    return given
