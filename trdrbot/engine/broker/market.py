"""What the practice exchange needs of a market, generated or recorded."""

from collections.abc import Collection
from datetime import date
from typing import Protocol

from trdrbot.engine.terms.market import Bar, CorporateAction, Feed, Headline, Quote, Spot
lazy from trdrbot.engine.terms.chain import Chain


class Market(Protocol):
    """Each answer depends only on its arguments, and holds nothing that was unknowable at `at`."""

    feed: Feed
    underlyings: tuple[str, ...]
    starts: float
    # One snapshot a day: it is shown at 11:00, stamped with the time of asking, until that day's close.
    daily: bool

    def next_tick(self, after: float) -> float | None:
        """The first moment later than `after` with new quotes, in market hours. None when the data ends."""

    def underlying_of(self, root: str) -> str:
        """The underlying of an option root, such as SPX for SPXW. An unknown root stands for itself."""

    def spot(self, underlying: str, at: float) -> Spot | None: ...

    def quotes(self, symbols: Collection[str], at: float) -> dict[str, Quote]: ...

    def expiries(self, underlying: str, at: float) -> list[date]: ...

    def chain(self, underlying: str, expiry: date, at: float) -> Chain | None: ...

    def bars(self, underlying: str, start: date, at: float) -> list[Bar]: ...

    def official_close(self, underlying: str, day: date, at: float) -> float | None: ...

    def headlines(self, since: float, at: float) -> list[Headline]: ...

    def corporate_actions(self, underlying: str, at: float) -> list[CorporateAction]: ...
