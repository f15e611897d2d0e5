"""A market played back from vendor files. It shows what was recorded, when it could be known, and no more."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from datetime import date
from typing import Literal

import msgspec
import numpy as np

from trdrbot.engine.feeds.vendor.closes import official_closes, snapshot_closes
from trdrbot.engine.feeds.vendor.files import Paths
from trdrbot.engine.feeds.vendor.hints import Hints
from trdrbot.engine.feeds.vendor.history import Bars, read_headlines
from trdrbot.engine.feeds.vendor.listings import Listing
from trdrbot.engine.feeds.vendor.reader import no_quotes, read_tape
from trdrbot.engine.feeds.vendor.roots import MORNING_SETTLED, ticker_of
from trdrbot.engine.feeds.vendor.rows import shown_at
from trdrbot.engine.feeds.vendor.summary import summarise, usable
from trdrbot.engine.feeds.vendor.tape import Tape
from trdrbot.engine.terms.chain import Chain
from trdrbot.engine.terms.contracts import contract_of
from trdrbot.engine.terms.market import Bar, CorporateAction, Feed, Headline, Quote, Spot
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.sessions import ONE_DAY, day_of, last_session_by, moment, next_session, session_on

# One symbol's day: its stamps, and its price before the first and at each, None where there was no usable one.
type _Track[T] = tuple[list[float], list[T | None]]


class RecordedMarket:
    """`closes_from` is "bars" only when bars cover every recorded day; otherwise results should say
    that theses were scored, and contracts settled, on snapshot prices."""

    feed: Feed = "recorded"

    @classmethod
    def load(
        cls, paths: Paths, *, hints: Hints | None = None, bars: Paths = (), headlines: Paths = ()
    ) -> RecordedMarket:
        hints = hints or Hints()
        tape = read_tape(paths, hints)
        summary = summarise(tape)
        skipped = Counter(summary.skipped)
        if not summary.quotes:
            raise no_quotes(paths, skipped)
        if summary.days_without_spot == summary.days:
            raise BadInput("the chains have no spot price; pass --spot or --column spot=NAME")
        if not tape.daily and not tape.timed:
            raise BadInput("some chains are intraday and others have only a date; play them separately")
        if not (underlyings := sorted({name for name, _, root in tape.series if _is_offered(root)})):
            raise BadInput("every contract is adjusted or settles in the morning, so none can be traded")
        skipped["morning-settled contract"] = summary.morning_settled
        closes = official_closes(bars, tape, underlyings, hints.day_first, skipped)
        return cls(tape, closes, read_headlines(headlines, hints.day_first, skipped), skipped)

    def __init__(
        self, tape: Tape, closes: dict[str, Bars], headlines: list[Headline], skipped: Counter[str]
    ) -> None:
        self.underlyings = tuple(closes)
        self.daily = tape.daily
        self.skipped = dict(+skipped)
        self._tape = tape
        self._headlines = sorted(map(self._after_quotes, headlines), key=lambda each: each.at)
        self._series = {s[:2]: s for s in tape.series if s[0] in closes and _is_offered(s[2])}
        self._roots = {root: underlying for underlying, _, root in self._series.values()}
        days = sorted({day for name, day in tape.spots if name in closes and session_on(day)})
        self._ticks = [at for day in days for at in self._ticks_on(day)]
        if not self._ticks:
            raise BadInput("none of the quotes were taken in market hours; times with no zone are New York's")
        self.starts = next_session(self._ticks[0]).opens
        self._closes = {
            name: dict(sorted((snapshot_closes(tape, name) | bars).items())) for name, bars in closes.items()
        }
        covered = all(day in closes[name] for name in closes for day in days if (name, day) in tape.spots)
        self.closes_from: Literal["bars", "snapshots"] = "bars" if covered else "snapshots"
        self._tracks: dict[str, _Track[Quote]] = {}
        self._spot_tracks: dict[str, _Track[Spot]] = {}
        self._asked_at, self._day, self._by = math.nan, date.min, -math.inf

    def underlying_of(self, root: str) -> str:
        return self._roots.get(root) or ticker_of(root) or root

    def next_tick(self, after: float) -> float | None:
        index = bisect_right(self._ticks, after)
        return self._ticks[index] if index < len(self._ticks) else None

    def spot(self, underlying: str, at: float) -> Spot | None:
        if at != self._asked_at:
            self._turn_to(at)
        if (track := self._spot_tracks.get(underlying)) is None:
            track = self._spot_tracks[underlying] = self._spot_track(underlying, self._day)
        spot = track[1][bisect_right(track[0], self._by)]
        return Spot(spot.price, at) if spot and self.daily else spot

    def quotes(self, symbols: Collection[str], at: float) -> dict[str, Quote]:
        if at != self._asked_at:
            self._turn_to(at)
        found, tracks, by = {}, self._tracks, self._by
        for symbol in symbols:
            if symbol not in tracks:
                tracks[symbol] = self._track(symbol, self._day)
            times, quotes = tracks[symbol]
            if (quote := quotes[bisect_right(times, by)]) is not None:
                found[symbol] = quote
        return {symbol: Quote(q.bid, q.ask, at) for symbol, q in found.items()} if self.daily else found

    def expiries(self, underlying: str, at: float) -> list[date]:
        quoted = self._tape.quoted(*self._visible(at))
        return [s[1] for s in quoted if s[0] == underlying and self._series.get(s[:2]) == s]

    def chain(self, underlying: str, expiry: date, at: float) -> Chain | None:
        series = self._series.get((underlying, expiry))
        if not series or not (chain := self._tape.chain(series, *self._visible(at))):
            return None
        return replace(chain, at=at, quoted_at=np.full(len(chain.bid), at) if self.daily else chain.quoted_at)

    def bars(self, underlying: str, start: date, at: float) -> list[Bar]:
        bars = list(self._closes.get(underlying, {}).values())
        first, stop = (
            bisect_left(bars, day, key=lambda bar: bar.day) for day in (start, next_session(at).day)
        )
        return bars[first:stop]

    def official_close(self, underlying: str, day: date, at: float) -> float | None:
        session = last_session_by(day)
        bar = self._closes.get(underlying, {}).get(session.day)
        return bar.close if bar and at >= session.closes else None

    def headlines(self, since: float, at: float) -> list[Headline]:
        first, stop = (bisect_right(self._headlines, t, key=lambda each: each.at) for t in (since, at))
        return self._headlines[first:stop]

    def corporate_actions(self, underlying: str, at: float) -> list[CorporateAction]:
        """Chain files record none."""
        return []

    def _visible(self, at: float) -> tuple[date, float]:
        """The day whose rows can be seen, and the latest stamp among them that can."""
        day = day_of(at)
        if not (session := session_on(day)):
            return day, -math.inf
        if not self.daily:
            return day, at
        return day, math.inf if shown_at(day) <= at < session.closes else -math.inf

    def _after_quotes(self, headline: Headline) -> Headline:
        """An early snapshot is shown as fresh later on. News from in between would beat its prices."""
        day = day_of(headline.at)
        if self.daily and headline.at <= shown_at(day):
            stamps = self._tape.at[self._tape.rows(day)]
            if len(stamps) and stamps.min() < headline.at:
                return msgspec.structs.replace(headline, at=moment(day + ONE_DAY))
        return headline

    def _turn_to(self, at: float) -> None:
        """A tick asks about one moment many times, and about one day's contracts all day."""
        (day, self._by), self._asked_at = self._visible(at), at
        if day != self._day:
            self._day, self._tracks, self._spot_tracks = day, {}, {}

    def _spot_track(self, underlying: str, day: date) -> _Track[Spot]:
        times, prices = (
            column.tolist() for column in self._tape.spots.get((underlying, day), np.empty((2, 0)))
        )
        return times, [None, *map(Spot, prices, times, strict=True)]

    def _ticks_on(self, day: date) -> list[float]:
        if self.daily:
            return [shown_at(day)]
        session = last_session_by(day)
        times = np.unique(self._tape.at[self._tape.rows(day)]).tolist()
        return [at for at in times if session.opens <= at < session.closes]

    def _track(self, symbol: str, day: date) -> _Track[Quote]:
        tape = self._tape
        if not (contract := contract_of(symbol)) or contract.root not in self._roots:
            return [], [None]
        root = contract.root
        listing = Listing(self._roots[root], contract.expiry, root, contract.right, contract.strike)
        rows = tape.rows(
            day, range(bisect_left(tape.listings, listing), bisect_right(tape.listings, listing))
        )
        times = tape.at[rows].tolist()
        bids, asks = tape.bid[rows], tape.ask[rows]
        quotes: list[Quote | None] = [None, *map(Quote, bids.tolist(), asks.tolist(), times, strict=True)]
        for row in np.flatnonzero(~usable(bids, asks)):
            quotes[row + 1] = None
        return times, quotes


def _is_offered(root: str) -> bool:
    return root.isalpha() and root not in MORNING_SETTLED
