"""A market made from a seed. Every answer is a pure function of the seed, the edge and the time."""

import math
from collections.abc import Collection
from datetime import date, timedelta
from functools import lru_cache

from trdrbot.engine.broker.practice.board import Board
from trdrbot.engine.broker.practice.headlines import write_headlines
from trdrbot.engine.broker.practice.names import NAMES, ROW
from trdrbot.engine.broker.practice.paths import Paths
from trdrbot.engine.broker.practice.process import QUARTER
from trdrbot.engine.terms.chain import Chain
from trdrbot.engine.terms.market import Bar, CorporateAction, Feed, Headline, Quote, Spot
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.sessions import MINUTE_S, day_of, moment, next_session

FIRST_MONDAY = date(2027, 1, 4)
HISTORY = timedelta(weeks=54)


class GeneratedMarket:
    """Outside market hours it shows the last close. `starts` is the first open on or after that day."""

    feed: Feed = "practice"
    daily = False
    underlyings: tuple[str, ...] = tuple(ROW)

    def __init__(self, seed: int, edge: float = 0.0, starts: date = FIRST_MONDAY) -> None:
        if not 0 <= edge <= 1:
            raise BadInput(f"edge must be from 0 to 1, not {edge}")
        self.starts = next_session(moment(starts)).opens
        self._paths = paths = Paths(seed, starts - HISTORY)
        self._boards = lru_cache(2)(lambda number: Board(paths, number))
        self._news = lru_cache(32)(lambda number: write_headlines(paths, number, edge))
        self._board: Board | None = None
        self._opens = self._closes = self._next_opens = -math.inf

    def next_tick(self, after: float) -> float | None:
        tick = (after // MINUTE_S + 1) * MINUTE_S
        if self._opens <= tick < self._closes:
            return float(tick)
        return float(max(tick, next_session(tick).opens))

    def underlying_of(self, root: str) -> str:
        return root

    def spot(self, underlying: str, at: float) -> Spot | None:
        board, minute = self._locate(at)
        tape = board and (board.spot_tapes.get(underlying) or board.spot_tape(underlying))
        return tape[minute] if tape else None

    def quotes(self, symbols: Collection[str], at: float) -> dict[str, Quote]:
        board, minute = self._locate(at)
        if board is None:
            return {}
        tapes = board.quote_tapes
        quotes = {s: tape[minute] for s in symbols if (tape := tapes.get(s) or board.quote_tape(s))}
        if minute == board.last_minute:
            expired = f"{board.session.day:%y%m%d}"
            return {symbol: quote for symbol, quote in quotes.items() if symbol[-15:-9] != expired}
        return quotes

    def expiries(self, underlying: str, at: float) -> list[date]:
        board, minute = self._locate(at)
        if board is None or underlying not in ROW:
            return []
        return [day for day in board.expiries if day > board.session.day or minute < board.last_minute]

    def chain(self, underlying: str, expiry: date, at: float) -> Chain | None:
        board, minute = self._locate(at)
        return (
            board.chain(underlying, expiry, minute)
            if board and expiry in self.expiries(underlying, at)
            else None
        )

    def bars(self, underlying: str, start: date, at: float) -> list[Bar]:
        first, last = max(self._paths.number_by(start), 0), self._last_closed(at)
        if underlying not in ROW or first > last:
            return []
        quarters = range(first // QUARTER, last // QUARTER + 1)
        bars = [*self._paths.bars(quarter)[ROW[underlying]] for quarter in quarters]
        return [bar for bar in bars[first % QUARTER :][: last - first + 1] if bar.day >= start]

    def official_close(self, underlying: str, day: date, at: float) -> float | None:
        if underlying not in ROW or day > day_of(at):
            return None
        number = self._paths.number_by(day)
        known = 0 <= number <= self._last_closed(at) and self._paths.session(number).day == day
        return self._paths.close(ROW[underlying], number) if known else None

    def headlines(self, since: float, at: float) -> list[Headline]:
        first, last = (self._paths.number_by(day_of(max(when, 0))) for when in (since, at))
        days = (self._news(number) for number in range(max(first, 0), last + 1))
        return [headline for day in days for headline in day if since < headline.at <= at]

    def corporate_actions(self, underlying: str, at: float) -> list[CorporateAction]:
        """Those within a quarter of `at`. An earnings `ex_date` is the session that opens on the news."""
        today = self._last_closed(at)
        if underlying not in ROW or today < 0:
            return []
        row, actions = ROW[underlying], []
        name = NAMES[row]
        for number in range(max(today - QUARTER, 0), today + QUARTER + 1):
            if number % QUARTER == name.earnings:
                actions.append(CorporateAction("earnings", underlying, self._paths.session(number).day))
            if number % QUARTER == name.ex_dividend and name.dividend:
                # Declared a quarter ahead, on that day's close.
                amount = round(name.dividend * self._paths.close(row, max(number - QUARTER, 0)), 2)
                actions.append(
                    CorporateAction("dividend", underlying, self._paths.session(number).day, amount)
                )
        return actions

    def _last_closed(self, at: float) -> int:
        number = self._paths.number_by(day_of(at))
        return number - (number >= 0 and at < self._paths.session(number).closes)

    def _locate(self, at: float) -> tuple[Board | None, int]:
        """The last session to have opened, and the minute that it has reached."""
        if not self._opens <= at < self._next_opens:
            number = self._last_closed(at)
            number += self._paths.session(number + 1).opens <= at
            if number < 0:
                return None, 0
            self._board = self._boards(number)
            self._opens, self._closes = self._board.session.opens, self._board.session.closes
            self._next_opens = self._paths.session(number + 1).opens
        return self._board, int((at if at < self._closes else self._closes) - self._opens) // MINUTE_S
