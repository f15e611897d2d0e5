"""The desk as the engine sees it: what wakes it, and one cycle of its seats."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from pydantic import SecretStr

from trdrbot.engine.book.desk import Wake
from trdrbot.engine.broker.port import BrokerError, MarketData
from trdrbot.engine.commands import Reply
from trdrbot.engine.desk import keeper, lookout, reviewer, trader, zones
from trdrbot.engine.desk.inbox import Inbox
from trdrbot.engine.desk.library import Library
from trdrbot.engine.desk.office import Office
from trdrbot.engine.desk.seats import Seats, model_clients
from trdrbot.engine.desk.settings import DeskSettings
from trdrbot.engine.desk.sources.turns import SOURCES, take_turn
from trdrbot.engine.desk.wakes import CYCLE_S, Owner, next_cycle, next_morning, owner_of
from trdrbot.engine.events.control import Ran
from trdrbot.engine.events.desk import CycleEnded, PriceAlertsSet, TurnTaken, Woken
from trdrbot.engine.feeds.outside import Feeds
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.terms.market import Spot
from trdrbot.engine.terms.sessions import MINUTE_S, open_session
from trdrbot.engine.terms.text import one_line
from trdrbot.engine.terms.thesis import Proposal
from trdrbot.engine.trading.floor import Floor

# Opening quotes are too wide to judge a position by.
KEEPER_AFTER_OPEN_S = 30 * MINUTE_S
OPTIONAL_FEEDS = ("polymarket", "kalshi", "edgar", "stocktwits", "wikipedia")


class Desk:
    """All that it remembers is in the book, so a restart carries on where the journal ends."""

    def __init__(
        self,
        ledger: Ledger,
        floor: Floor,
        data: MarketData,
        settings: DeskSettings,
        *,
        universe: Sequence[str],
        seed: int,
        wiki: Path,
        api_key: SecretStr | None,
        feeds: Feeds | None,
        reply_cache: Path | None,
    ) -> None:
        uses_models = settings.models_in_simulation or data.feed not in ("practice", "recorded")
        clients = model_clients(settings, api_key, reply_cache) if uses_models else {}
        library = Library(ledger, data, settings, feeds)
        self._office = Office(
            ledger,
            settings,
            tuple(name for name in dict.fromkeys(universe) if name not in settings.blocklist),
            wiki,
            library,
            Seats(ledger, clients, settings.daily_budget_usd, seed),
            Inbox(ledger, library, settings.blocklist),
        )
        self._ledger = ledger
        self._floor = floor
        # What has been switched off will never run again, and so would stay FAILED or EMPTY for good.
        parts: dict[str, object] = {"prompt cache": clients, "feed/wiki": settings.wiki}
        parts |= {f"feed/{name}": feeds and getattr(feeds, name) for name in OPTIONAL_FEEDS}
        for name, pulse in ledger.book.pulses.items():
            if pulse.offered and not parts.get(name, True):
                ledger.record(Ran(name))

    @property
    def watched(self) -> Collection[str]:
        return self._ledger.book.desk.price_alerts

    def observe(self, spots: Mapping[str, Spot]) -> None:
        for name, (floor, ceiling) in tuple(self._ledger.book.desk.price_alerts.items()):
            spot = spots.get(name)
            crossed = spot and ((floor and spot.price <= floor) or (ceiling and spot.price >= ceiling))
            if spot and crossed and open_session(self._ledger.now()):
                lookout.note_touches(self._office, name, spot.price)
                self._ledger.record(Woken(Wake("alert", name)))

    def due(self) -> bool:
        book = self._ledger.book
        desk = book.desk
        return (
            bool(desk.wakes)
            or self._ledger.now() >= desk.next_cycle_at
            or (tuple(book.positions) != desk.positions_seen)
        )

    def earnings(self, underlying: str) -> date | None:
        """The next earnings date already read, or given by the operator. None is unknown."""
        known = self._office.library.earnings(underlying)
        return known.day if known else None

    def force(self, source: str | None) -> Reply:
        book, wake = self._ledger.book, Wake("operator", source or "")
        if source and source not in SOURCES:
            return Reply(False, f"there is no source {one_line(source, 30)!r}: try {', '.join(SOURCES)}")
        if wake not in book.desk.wakes:
            self._ledger.record(Woken(wake))
        barred = self._floor.barred() if book.account else None
        bar = "entries are paused" if book.paused else barred.reason if barred else ""
        if not (bar or source or self._office.inbox.ranked()):
            bar = "no thesis is waiting"
        outlook = f"; it will open nothing: {bar}" if bar else ""
        return Reply(True, f"Running {source or 'a decide cycle'} now{outlook}")

    async def propose(self, proposal: Proposal) -> Reply:
        """The operator's reaches the trader at the next cycle. A client sizes its own."""
        reply = await self._office.inbox.submit(proposal)
        await self._set_price_alerts()
        return reply

    async def cycle(self) -> None:
        ledger, book = self._ledger, self._ledger.book
        desk, now, positions = book.desk, ledger.now(), tuple(book.positions)
        wakes, served, next_at = list(desk.wakes), len(desk.wakes), desk.next_cycle_at
        if now >= next_at:
            wakes.append(Wake("timer"))
            next_at = next_cycle(now)
        if changed := positions != desk.positions_seen:
            opened = (
                book.positions[each].underlying for each in positions if each not in desk.positions_seen
            )
            wakes += [Wake("fill", name) for name in opened] or [Wake("fill")]
        ended = CycleEnded(next_at, served, positions if changed else None)
        try:
            await self._answer(wakes)
        except Exception:
            # A wake that cannot be answered must not ring for ever. A cancelled one rings again.
            ledger.record(ended)
            raise
        ledger.record(ended)

    async def _answer(self, wakes: list[Wake]) -> None:
        office, book = self._office, self._ledger.book
        subjects: dict[Owner, set[str]] = {}
        for wake in wakes:
            subjects.setdefault(owner_of(wake, book), set()).add(wake.subject)
        rounds, now = "clerk" in subjects, self._ledger.now()
        session = open_session(now)

        if rounds and self._takes_turn("lookout"):
            await lookout.mark_levels(office)
        if session and book.positions:
            whole_book = Wake("operator") in wakes or (
                rounds and now >= session.opens + KEEPER_AFTER_OPEN_S and self._takes_turn("keeper")
            )
            if whole_book or "keeper" in subjects:
                await keeper.run(office, self._floor, None if whole_book else subjects["keeper"])
        if session and (spots := await self._zone_spots()):
            await zones.tend(office, spots, at_bar_close=rounds and now >= session.opens + CYCLE_S)
        await office.inbox.sweep()
        for name in SOURCES:
            # Discovery judges liquidity, which only an open market shows.
            its_turn = rounds and now >= book.desk.turns.get(name, 0.0) and (session or name != "discovery")
            if its_turn or name in subjects.get("source", ()):
                await take_turn(office, name)
        await trader.run(office, self._floor)
        if rounds and book.desk.unreviewed:
            await reviewer.run(office)
        await self._set_price_alerts()

    async def _set_price_alerts(self) -> None:
        book = self._ledger.book
        alerts = lookout.price_alerts(book, await self._zone_spots())
        if alerts != book.desk.price_alerts:
            self._ledger.record(PriceAlertsSet(alerts))

    def _takes_turn(self, name: str) -> bool:
        """True once a day."""
        if (now := self._ledger.now()) < self._ledger.book.desk.turns.get(name, 0.0):
            return False
        self._ledger.record(TurnTaken(name, next_morning(now)))
        return True

    async def _zone_spots(self) -> dict[str, float]:
        """One that cannot be read is left out."""
        parked = self._ledger.book.desk.parked.values()
        if names := {each.proposal.underlying for each in parked if each.proposal.zone}:
            with suppress(BrokerError):
                return {
                    name: spot.price for name, spot in (await self._office.library.data.spots(names)).items()
                }
        return {}
