"""Build the engine for a plan. The caller holds the journal's lock."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from msgspec import json
from pydantic import SecretStr

from trdrbot import places
from trdrbot.engine.book.state import Venue
from trdrbot.engine.broker.port import Broker
from trdrbot.engine.broker.practice.exchange import PracticeExchange
from trdrbot.engine.clock import Clock, SimulatedClock, WallClock
from trdrbot.engine.desk.desk import Desk
from trdrbot.engine.engine import Engine
from trdrbot.engine.events.control import Started
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.scheduler import Scheduler
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.timetable import ExchangeHours, Timetable
from trdrbot.engine.trading.dossiers import Dossiers
from trdrbot.engine.trading.floor import Floor
from trdrbot.settings import Keys, Settings, load_keys
from trdrbot.store.writer import JournalWriter, write_journal
from trdrbot.wiring.lock import Busy
from trdrbot.wiring.markets import alpaca, market_of
from trdrbot.wiring.plan import Plan
lazy from trdrbot.engine.feeds.outside import Feeds
lazy from trdrbot.wiring.account import BoundBroker, account_lock, require_confirmed


def assemble(
    ledger: Ledger,
    broker: Broker,
    timetable: Timetable,
    settings: Settings,
    *,
    venue: Venue,
    universe: Sequence[str],
    seed: int,
    folder: Path,
    api_key: SecretStr | None = None,
) -> Engine:
    ledger.record(Started(venue, broker.feed, timetable.daily, settings.limits))
    feeds = None
    if not ledger.book.simulated:
        # Today's feeds would tell a simulation its own future.
        feeds = Feeds(settings.feeds)
    dossiers = Dossiers(ledger, broker, benchmark=universe[0])
    floor = Floor(ledger, broker, dossiers)
    desk = Desk(
        ledger,
        floor,
        broker,
        settings.desk,
        universe=universe,
        seed=seed,
        wiki=folder / "wiki",
        api_key=api_key,
        feeds=feeds,
        reply_cache=places.data_folder() / "replies" if venue == "backtest" else None,
    )
    dossiers.earnings = desk.earnings
    return Engine(ledger, broker, timetable, dossiers, floor, desk)


async def claim(journal: JournalWriter, name: str, value: str) -> None:
    """A journal is one account's or one market's for good, so that no other's record can earn it size."""
    was = await journal.note(name)
    if was is None:
        await journal.keep_note(name, value.encode())
    elif was.decode() != value:
        raise BadInput(
            f"{journal.path} belongs to another {name} ({was.decode()}): move it, or name another journal"
        )


async def _bind(
    plan: Plan, settings: Settings, journal: JournalWriter, held: ExitStack, account: str
) -> None:
    if plan.venue == "live":
        require_confirmed(plan.journal, account)
    try:
        held.enter_context(account_lock(account, settings.alpaca.url))
    except Busy:
        raise Busy(f"another trdrbot, with another journal, is trading Alpaca account {account}") from None
    await claim(journal, "account", account)


@asynccontextmanager
async def open_engine(plan: Plan, settings: Settings, keys: Keys | None = None) -> AsyncIterator[Scheduler]:
    clock: Clock
    broker: Broker
    timetable: Timetable
    folder, recipe, keys = plan.journal.parent, plan.recipe, keys or load_keys()
    async with AsyncExitStack() as stack:
        # Whatever can be wrong with the input comes first, so that a failed start leaves no journal behind.
        if plan.simulated:
            market = market_of(recipe)
        else:
            unbound = await stack.enter_async_context(alpaca(plan.venue, settings, folder, keys))
        journal = await stack.enter_async_context(
            write_journal(plan.journal, survive_power_loss=not plan.simulated)
        )
        await claim(journal, "kind of desk", plan.venue)
        book = await journal.resume()
        if plan.simulated:
            await claim(journal, "market", recipe.fingerprint())
            await journal.keep_note("recipe", json.encode(recipe))
            clock = SimulatedClock(max(book.at, market.next_tick(market.starts - 1) or market.starts))
            saved, fee_usd = await journal.note("exchange"), settings.limits.fee_usd
            exchange = PracticeExchange(
                market, clock, cash=recipe.cash, seed=recipe.seed, fee_usd=fee_usd, saved=saved
            )
            journal.companions["exchange"] = exchange.save
            broker, timetable, universe = exchange, market, market.underlyings
        else:
            bind = partial(_bind, plan, settings, journal, stack.enter_context(ExitStack()))
            broker = BoundBroker(unbound, plan.venue == "live", bind)
            clock, timetable, universe = WallClock(), ExchangeHours(), settings.desk.watchlist
        engine = assemble(
            Ledger(book, clock, journal),
            broker,
            timetable,
            settings,
            venue=plan.venue,
            universe=universe,
            seed=recipe.seed,
            folder=folder,
            api_key=keys.anthropic_api_key,
        )
        yield Scheduler(engine, lockstep=plan.simulated)
