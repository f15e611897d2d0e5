"""NautilusTrader's backtest engine holds the condors, and marks them on each minute's last quote."""

import json
import sys
import time
from pathlib import Path

import pandas as pd
from nautilus_trader.backtest.engine import BacktestEngine
from nautilus_trader.config import BacktestEngineConfig, LoggingConfig
from nautilus_trader.model.currencies import USD
from nautilus_trader.model.data import QuoteTick
from nautilus_trader.model.enums import AccountType, AssetClass, OmsType, OptionKind, OrderSide
from nautilus_trader.model.identifiers import InstrumentId, Symbol, Venue
from nautilus_trader.model.instruments import OptionContract
from nautilus_trader.model.objects import Money, Price, Quantity
from nautilus_trader.trading.strategy import Strategy

VENUE = Venue("OPRA")
work = json.loads(Path(sys.argv[1]).read_text())


def contract(leg: dict) -> OptionContract:
    return OptionContract(
        instrument_id=InstrumentId(Symbol(leg["symbol"]), VENUE),
        raw_symbol=Symbol(leg["symbol"]),
        asset_class=AssetClass.EQUITY,
        currency=USD,
        price_precision=2,
        price_increment=Price(0.01, 2),
        multiplier=Quantity.from_int(100),
        lot_size=Quantity.from_int(1),
        underlying=leg["underlying"],
        option_kind=OptionKind.CALL if leg["right"] == "C" else OptionKind.PUT,
        strike_price=Price(leg["strike"], 2),
        activation_ns=0,
        expiration_ns=pd.Timestamp(f"{leg['expiry']} 16:00", tz="America/New_York").value,
        ts_event=0,
        ts_init=0,
    )


class Condors(Strategy):
    def __init__(self) -> None:
        super().__init__()
        self.condors = [[(contract(leg).id, leg["ratio"]) for leg in legs] for legs in work["condors"]]
        self.stops, self.ticks = [], 0

    def on_start(self) -> None:
        # The cache has every leg's latest quote, so one call a minute is enough.
        self.subscribe_quote_ticks(self.condors[-1][-1][0])

    def on_quote_tick(self, tick: QuoteTick) -> None:
        self.marks = [sum(ratio * self.mid(leg) for leg, ratio in legs) for legs in self.condors]
        if not self.stops:
            self.stops = [mark - abs(mark) * work["stop_pct"] / 100 for mark in self.marks]
            for leg, ratio in (leg for legs in self.condors for leg in legs):
                side = OrderSide.BUY if ratio > 0 else OrderSide.SELL
                self.submit_order(self.order_factory.market(leg, side, Quantity.from_int(1)))
            self.began = time.perf_counter()
            return
        for legs, mark, stop in zip(self.condors, self.marks, self.stops, strict=True):
            if mark <= stop:
                for leg, _ in legs:
                    self.close_all_positions(leg)
        self.ticks += 1
        self.ended = time.perf_counter()

    def mid(self, leg: InstrumentId) -> float:
        quote = self.cache.quote_tick(leg)
        return (quote.bid_price.as_double() + quote.ask_price.as_double()) / 2


engine = BacktestEngine(BacktestEngineConfig(logging=LoggingConfig(bypass_logging=True), run_analysis=False))
engine.add_venue(VENUE, OmsType.NETTING, AccountType.MARGIN, [Money(1_000_000, USD)], base_currency=USD)
size, stamps = Quantity.from_int(100), [int(at) * 10**9 for at in work["times"]]
for leg in (leg for legs in work["condors"] for leg in legs):
    engine.add_instrument(option := contract(leg))
    rows = zip(leg["bid"], leg["ask"], stamps, strict=True)
    engine.add_data([QuoteTick(option.id, Price(b, 2), Price(a, 2), size, size, at, at) for b, a, at in rows])
engine.add_strategy(strategy := Condors())
engine.run()
assert engine.cache.positions_open_count() == 12
per_second = strategy.ticks / (strategy.ended - strategy.began)
print(json.dumps({"per_second": per_second, "ticks": strategy.ticks, "marks": strategy.marks}))
