"""One session of the generated market: which options are listed, and their quotes minute by minute."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from numpy.typing import NDArray

from trdrbot.engine.broker.practice.fair import put_value
from trdrbot.engine.broker.practice.names import NAMES, ROW
from trdrbot.engine.broker.practice.paths import Paths
from trdrbot.engine.broker.practice.process import QUARTER
from trdrbot.engine.terms.chain import Chain, Floats
from trdrbot.engine.terms.contracts import contract_of
from trdrbot.engine.terms.increments import NICKELS_FROM
from trdrbot.engine.terms.market import Quote, Spot
from trdrbot.engine.terms.sessions import MINUTE_S, last_session_by

LISTED_FOR = timedelta(weeks=6)
STRIKES_EACH_SIDE = 16
_STRIKE_STEPS = np.array([0.05, 0.1, 0.25, 0.5, 1, 2, 2.5, 5, 10, 25, 50, 100, 250])
# Strike spacing as a share of one year's standard deviation.
_SPACING = 0.055


@dataclass(frozen=True, slots=True, eq=False)
class Series:
    """One name's options for one expiry. `carry` is the forward over the spot."""

    row: int
    strikes: Floats
    regime: int
    nights: int
    earnings: bool
    carry: float

    def quote(
        self, strike: Floats | float, is_call: NDArray[np.bool_] | bool, spot: Floats | float, left: Floats
    ) -> tuple[Floats, Floats]:
        """Bid and ask around the fair value, each rounded outward to the price tick."""
        forward = spot * self.carry
        moneyness = np.asarray(strike / forward)
        put = forward * put_value(self.row, self.regime, self.nights, self.earnings, moneyness, left)
        # American: a call ahead of a dividend is still worth exercising now.
        value = np.where(is_call, np.maximum(put + forward - strike, spot - strike), put)
        value = np.maximum(value, 0.0)
        half = NAMES[self.row].spread / 2 * (value + 0.002 * spot)
        bid, ask = np.maximum(value - half, 0.0) * 100, (value + half) * 100
        bid_tick, ask_tick = (np.where(cents < NICKELS_FROM * 100, 1.0, 5.0) for cents in (bid, ask))
        return np.floor(bid / bid_tick) * bid_tick / 100, np.ceil(ask / ask_tick) * ask_tick / 100


class Board:
    """A contract's whole day is priced as one vector when first asked for, so a tick only indexes lists."""

    def __init__(self, paths: Paths, number: int) -> None:
        self._paths = paths
        self._number = number
        self.session = paths.session(number)
        self._prices = paths.minutes(number)
        self.last_minute = len(self._prices) - 1
        self._times = [self.session.opens + MINUTE_S * minute for minute in range(self.last_minute + 1)]
        self._left = np.linspace(1, 0, self.last_minute + 1)
        day = self.session.day
        fridays = (day + timedelta(days=n) for n in range((4 - day.weekday()) % 7, LISTED_FOR.days, 7))
        self.expiries = [last_session_by(friday).day for friday in fridays]
        self._series: dict[tuple[int, date], Series] = {}
        self.spot_tapes: dict[str, list[Spot]] = {}
        self.quote_tapes: dict[str, list[Quote]] = {}

    def spot_tape(self, ticker: str) -> list[Spot] | None:
        if ticker in ROW and ticker not in self.spot_tapes:
            self.spot_tapes[ticker] = list(
                map(Spot, self._prices[:, ROW[ticker]].tolist(), self._times, strict=True)
            )
        return self.spot_tapes.get(ticker)

    def quote_tape(self, symbol: str) -> list[Quote] | None:
        if tape := self.quote_tapes.get(symbol):
            return tape
        contract = contract_of(symbol)
        series = self._listed(contract.root, contract.expiry) if contract else None
        if not contract or not series or contract.strike not in series.strikes:
            return None
        bid, ask = series.quote(
            contract.strike, contract.right == "C", self._prices[:, series.row], self._left
        )
        tape = self.quote_tapes[symbol] = list(
            map(Quote, bid.tolist(), ask.tolist(), self._times, strict=True)
        )
        return tape

    def chain(self, ticker: str, expiry: date, minute: int) -> Chain | None:
        if not (series := self._listed(ticker, expiry)):
            return None
        name, at, spot = NAMES[series.row], self._times[minute], float(self._prices[minute, series.row])
        strike = np.tile(series.strikes, 2)
        is_call = np.arange(len(strike)) < len(series.strikes)
        bid, ask = series.quote(strike, is_call, spot, self._left[minute : minute + 1])
        # Interest gathers near the money and near expiry.
        sigmas = np.log(strike / self._prices[0, series.row]) / (
            name.vol * np.sqrt((series.nights + 5) / 252)
        )
        daily = name.activity / (1 + sigmas**2) ** 1.5 / (1 + series.nights / 10)
        volume, interest = np.floor(daily * minute / self.last_minute), np.floor(4 * daily)
        quoted_at = np.full(len(strike), at)
        return Chain(
            ticker,
            ticker,
            expiry,
            at,
            spot,
            "practice",
            strike,
            is_call,
            bid,
            ask,
            quoted_at,
            volume,
            interest,
        )

    def _listed(self, ticker: str, expiry: date) -> Series | None:
        if ticker not in ROW or expiry not in self.expiries:
            return None
        key = ROW[ticker], expiry
        if key not in self._series:
            self._series[key] = self._list(*key)
        return self._series[key]

    def _list(self, row: int, expiry: date) -> Series:
        name, today = NAMES[row], self._number
        nights = self._paths.number_by(expiry) - today

        def before_expiry(day_of_quarter: int | None) -> bool:
            return day_of_quarter is not None and 0 < (day_of_quarter - today) % QUARTER <= nights

        carry = 1 - name.dividend * before_expiry(name.ex_dividend)
        regime = self._paths.regime(row, today)
        return Series(row, self._strikes(row, expiry), regime, nights, before_expiry(name.earnings), carry)

    def _strikes(self, row: int, expiry: date) -> Floats:
        """The step is fixed at listing. Strikes are added around every open since, and never removed."""
        listed = max(0, self._paths.number_by(expiry - LISTED_FOR))
        opens = self._paths.opens(row, listed, self._number)
        wanted = opens[0] * NAMES[row].vol * _SPACING
        step = _STRIKE_STEPS[np.abs(np.log(_STRIKE_STEPS / wanted)).argmin()]
        lowest = max(1, round(opens.min() / step) - STRIKES_EACH_SIDE)
        return np.asarray(
            (np.arange(lowest, round(opens.max() / step) + STRIKES_EACH_SIDE + 1) * step).round(2)
        )
