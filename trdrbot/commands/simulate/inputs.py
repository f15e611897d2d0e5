"""The view, the chain and the past closes that `trdrbot simulate` is asked about."""

import asyncio
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path

from trdrbot.commands.common import BrokerName
from trdrbot.engine.terms.chain import Chain
from trdrbot.engine.terms.contracts import TICKER
from trdrbot.engine.terms.prices import MAX_PRICE
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.sessions import day_of
from trdrbot.engine.terms.text import one_line
from trdrbot.engine.terms.thesis import MAX_DRIFT, MAX_VOL, MIN_VOL, Claim, ClaimKind, View
lazy from trdrbot.engine.feeds.vendor.files import files_in
lazy from trdrbot.engine.feeds.vendor.hints import Hints
lazy from trdrbot.engine.feeds.vendor.history import read_bars
lazy from trdrbot.engine.feeds.vendor.snapshots import read_chain
lazy from trdrbot.wiring.markets import market_data

HISTORY = timedelta(days=5 * 365)
USUAL_HORIZON = timedelta(days=7)
LISTED_HORIZON = timedelta(days=60)


def view_from(
    claims: Mapping[ClaimKind, float | tuple[float, float] | None],
    prob: str,
    drift: float | None,
    vol: float | None,
) -> View:
    stated = [(kind, edges) for kind, edges in claims.items() if edges is not None]
    if len(stated) != 1:
        raise BadInput("state one claim: --above X, --below X, --between LO HI or --outside LO HI")
    kind, edges = stated[0]
    levels = edges if isinstance(edges, tuple) else (edges,)
    if not all(0 < level < MAX_PRICE for level in levels):
        raise BadInput(f"--{kind} takes prices above zero and under {MAX_PRICE:,.0f}")
    if len(levels) == 2 and levels[0] >= levels[1]:
        raise BadInput(f"--{kind} {levels[0]:g} {levels[1]:g}: LO must be under HI")
    if drift is not None and not abs(drift) < MAX_DRIFT:
        raise BadInput(
            f"--drift {drift:g}: give a fraction between -{MAX_DRIFT} and {MAX_DRIFT}, such as 0.02 for 2%"
        )
    if vol is not None and not MIN_VOL <= vol <= MAX_VOL:
        raise BadInput(f"--vol {vol:g}: give a fraction from {MIN_VOL} to {MAX_VOL}, such as 0.25 for 25%")
    return View(Claim(kind, *levels), _probability(prob), drift, vol)


def _probability(text: str) -> float | None:
    if text.strip().lower() == "market":
        return None
    try:
        probability = float(text)
    except ValueError:
        probability = math.nan
    if not 0 <= probability <= 1:
        raise BadInput(f"--prob {one_line(text, 40)}: give a fraction from 0 to 1, such as 0.45, or 'market'")
    return probability


def is_ticker(source: str) -> bool:
    return bool(TICKER.fullmatch(source.upper())) and not Path(source).exists()


def from_file(
    path: Path, expiry: date | None, on: date | None, hints: Hints, bar_files: Sequence[Path] | None
) -> tuple[Chain, list[float]]:
    chain = read_chain(path, expiry=expiry, on=on, hints=hints)
    closes: dict[date, float] = {}
    for bar_file in files_in(bar_files) if bar_files else ():
        for bars in read_bars(bar_file, [chain.underlying], hints.day_first, Counter()).values():
            closes |= {day: bar.close for day, bar in bars.items()}
    today = day_of(chain.at)
    history = [closes[day] for day in sorted(closes) if today - HISTORY <= day < today]
    if bar_files and not history:
        raise BadInput(f"--bars holds no closes for {chain.underlying} before {today}")
    return chain, history


def from_broker(broker: BrokerName, ticker: str, expiry: date | None) -> tuple[Chain, list[float]]:
    async def fetch() -> tuple[Chain, list[float]]:
        async with market_data(broker) as data:
            if not (spot := (await data.spots([ticker])).get(ticker)):
                raise BadInput(f"{ticker} is neither a file nor a ticker that the {broker} broker quotes")
            today = day_of(spot.at)
            listed = await data.expiries(ticker, max(today + LISTED_HORIZON, expiry or today))
            chosen = expiry or next((day for day in listed if day >= today + USUAL_HORIZON), None)
            if chosen is None or chosen not in listed:
                choices = ", ".join(map(str, listed)) or "none"
                raise BadInput(f"{ticker} has no expiry {expiry or 'a week out'}; it lists {choices}")
            bars = await data.bars(ticker, today - HISTORY)
            return await data.chain(ticker, chosen), [bar.close for bar in bars]

    return asyncio.run(fetch())
