"""Lumibot's pandas backtester holds the condors, and marks them in each minute's trading iteration."""

import json
import os
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

work = json.loads(Path(sys.argv[1]).read_text())
# It reads its switches on import, and writes logs and caches where it is run.
os.chdir((scratch := tempfile.TemporaryDirectory()).name)
os.environ.pop("LUMIWEALTH_API_KEY", None)
os.environ.update(
    IS_BACKTESTING="true",
    BACKTESTING_DATA_SOURCE="none",
    LUMIBOT_DISABLE_DOTENV="1",
    LUMIBOT_TELEMETRY="0",
    LUMIBOT_LOG_LEVEL="ERROR",
    LUMIBOT_CACHE_FOLDER=scratch.name,
)


def stay_offline(event: str, arguments: tuple) -> None:
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise OSError("the benchmark runs with no network")


sys.addaudithook(stay_offline)

from lumibot.backtesting import PandasDataBacktesting  # noqa: E402
from lumibot.entities import Asset, Data  # noqa: E402
from lumibot.strategies import Strategy  # noqa: E402

USD = Asset("USD", Asset.AssetType.FOREX)
times = pd.to_datetime(work["times"], unit="s", utc=True).tz_convert("America/New_York")


def contract(leg: dict) -> Asset:
    right = Asset.OptionRight.CALL if leg["right"] == "C" else Asset.OptionRight.PUT
    expiry = date.fromisoformat(leg["expiry"])
    return Asset(leg["underlying"], Asset.AssetType.OPTION, expiry, leg["strike"], right)


def bars(leg: dict) -> Data:
    frame = pd.DataFrame({"bid": leg["bid"], "ask": leg["ask"], "volume": 100}, index=times)
    # A session ends at its last bar, which gets no iteration, so each has one more.
    closing = frame.groupby(times.date).tail(1).shift(freq="min")
    frame = pd.concat([frame, closing]).sort_index()
    mid = (frame.bid + frame.ask) / 2
    return Data(contract(leg), frame.assign(open=mid, high=mid, low=mid, close=mid), quote=USD)


class Condors(Strategy):
    def initialize(self) -> None:
        self.sleeptime = "1M"
        self.condors = [[(contract(leg), leg["ratio"]) for leg in legs] for legs in work["condors"]]
        self.stops, self.ticks = [], 0

    def on_trading_iteration(self) -> None:
        if not times[0] <= self.get_datetime() <= times[-1]:
            return
        # Each bar's price is its mid, which is quicker to ask for than a whole quote.
        self.marks = [sum(ratio * self.get_last_price(leg) for leg, ratio in legs) for legs in self.condors]
        if not self.stops:
            self.stops = [mark - abs(mark) * work["stop_pct"] / 100 for mark in self.marks]
            for leg, ratio in (leg for legs in self.condors for leg in legs):
                self.submit_order(self.create_order(leg, 1, "buy_to_open" if ratio > 0 else "sell_to_open"))
            self.began = time.perf_counter()
            return
        for legs, mark, stop in zip(self.condors, self.marks, self.stops, strict=True):
            if mark <= stop:
                self.close_positions([leg for leg, _ in legs])
        self.ticks += 1
        self.ended = time.perf_counter()


_, strategy = Condors.run_backtest(
    PandasDataBacktesting,
    times[0].to_pydatetime(),
    times[-1].to_pydatetime() + timedelta(minutes=2),
    pandas_data=[bars(leg) for legs in work["condors"] for leg in legs],
    budget=1_000_000,
    minutes_before_closing=0,
    minutes_before_opening=0,
    risk_free_rate=0.0,
    benchmark_asset=None,
    analyze_backtest=False,
    save_stats_file=False,
    save_tearsheet=False,
    show_tearsheet=False,
    show_plot=False,
    show_indicators=False,
    show_progress_bar=False,
    quiet_logs=True,
)
assert sum(position.asset != USD for position in strategy.get_positions()) == 12
per_second = strategy.ticks / (strategy.ended - strategy.began)
print(json.dumps({"per_second": per_second, "ticks": strategy.ticks, "marks": strategy.marks}))
