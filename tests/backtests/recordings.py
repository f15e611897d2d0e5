"""The generated market, written out as a vendor would."""

import csv
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache
from random import Random

from trdrbot.engine.broker.practice.generated import GeneratedMarket
from trdrbot.engine.terms.sessions import DAY_S, day_of, exchange_time, next_session, session_on
from trdrbot.wiring.plan import Recipe

NAMES = ("BRDX", "QVLT", "ZNBY", "HLVK")


@dataclass(frozen=True)
class Recording:
    """Each row begins with the moment that it became known."""

    quotes: list
    bars: list
    headlines: list

    @property
    def moments(self):
        return sorted({row[0] for row in self.quotes})

    def write(self, folder):
        folder.mkdir()
        files = {
            "chains.csv": ("time,underlying,spot,expiry,right,strike,bid,ask", self.quotes, _stamp),
            "bars.csv": ("date,symbol,close", self.bars, day_of),
            "news.csv": ("time,headline,symbols", self.headlines, _stamp),
        }
        for name, (header, rows, written) in files.items():
            with (folder / name).open("w", newline="") as file:
                csv.writer(file).writerows([header.split(","), *((written(at), *rest) for at, *rest in rows)])
        data, bars, headlines = ((str(folder / name),) for name in files)
        return Recipe(data=data, bars=bars, headlines=headlines)

    def scrambled_after(self, cut):
        dice = Random(1)

        def quote(at, name, spot, expiry, right, strike, bid, ask):
            times, spot = dice.uniform(0.3, 3), spot * Random(f"{at}{name}").uniform(0.98, 1.02)
            return (
                at,
                name,
                round(spot, 2),
                expiry,
                right,
                strike,
                round(bid * times, 2),
                round(ask * times, 2),
            )

        kept = [row for row in self.quotes if row[0] <= cut or dice.random() > 0.1]
        texts = [text for _, text, _ in self.headlines]
        return replace(
            self,
            quotes=[row if row[0] <= cut else quote(*row) for row in kept],
            bars=[
                (at, name, x if at <= cut else round(x * dice.uniform(0.99, 1.01), 2))
                for at, name, x in self.bars
            ],
            headlines=[
                (at, x if at <= cut else dice.choice(texts), names) for at, x, names in self.headlines
            ],
        )


@cache
def _stamp(at):
    return exchange_time(at).isoformat()


@cache
def recording(sessions, minutes=(90,)):
    """Snapshots at these minutes after each open. 90 is 11:00, when a daily snapshot is shown."""
    market, quotes = GeneratedMarket(1, 0.5), []
    session = next_session(market.starts)
    for _ in range(sessions):
        for at in (session.opens + 60 * minute for minute in minutes):
            for name in NAMES:
                for expiry in market.expiries(name, at):
                    if expiry - session.day <= timedelta(18):
                        chain = market.chain(name, expiry, at)
                        rights = ["C" if call else "P" for call in chain.is_call]
                        prices = zip(
                            rights, chain.strike.tolist(), chain.bid.tolist(), chain.ask.tolist(), strict=True
                        )
                        quotes += [(at, name, chain.spot, expiry, *each) for each in prices]
        ends, session = session.closes, next_session(session.closes)
    since = day_of(market.starts - 150 * DAY_S)
    bars = [
        (session_on(bar.day).closes, name, bar.close)
        for name in NAMES
        for bar in market.bars(name, since, ends)
    ]
    news = [(x.at, x.text, " ".join(x.symbols)) for x in market.headlines(market.starts - DAY_S, ends)]
    return Recording(quotes, bars, news)
