"""What the three sources share."""

from collections.abc import Iterable
from typing import NamedTuple

from trdrbot.engine.desk.briefs import SourceBrief
from trdrbot.engine.desk.replies import Idea


class Yield(NamedTuple):
    """One run of a source. A reasoned rejection counts as `produced`."""

    offered: int = 0
    produced: int = 0
    error: str = ""


def invented(brief: SourceBrief, ideas: Iterable[Idea]) -> str | None:
    listed = {stock.underlying: {each.expiry for each in stock.horizons} for stock in brief.stocks}
    for idea in ideas:
        if idea.underlying not in listed:
            return f"the ticker {idea.underlying!r} is not in the brief"
        if idea.expiry not in listed[idea.underlying]:
            return f"the brief lists no {idea.expiry} expiry for {idea.underlying}"
    return None
