"""Macro odds from Polymarket's Gamma API."""

from datetime import date, datetime

import msgspec
from msgspec import Struct

from trdrbot.engine.feeds.odds import Odds, busiest, two_sided
from trdrbot.engine.feeds.settings import FeedSettings
from trdrbot.engine.feeds.web import MAX_PAGES, Pace, Service
from trdrbot.engine.terms.text import one_line


class _Market(Struct, rename="camel"):
    question: str | None = None
    active: bool | None = None
    closed: bool | None = None
    end_date: str | None = None
    # Usually JSON inside a string.
    outcomes: str | list[str] | None = None
    # The book of the first outcome. `outcomePrices` is not used, as it shows 0.5 for an empty book.
    best_bid: float | None = None
    best_ask: float | None = None
    volume_24h: float | None = msgspec.field(name="volume24hr", default=None)


class _Event(Struct):
    id: str | int
    markets: list[_Market] | None = None


class _Page(Struct):
    events: list[_Event]
    next_cursor: str | None = None


class Polymarket:
    def __init__(self, settings: FeedSettings) -> None:
        self._settings = settings
        self._service = Service(Pace("Polymarket", 100, 10), "", settings.timeout_s)

    async def odds(self, limit: int = 12) -> list[Odds]:
        """The day's busiest open markets under the chosen tags."""
        events = {
            event.id: event for tag in self._settings.polymarket_tags for event in await self._list(tag)
        }
        markets = [(str(key), market) for key, event in events.items() for market in event.markets or ()]
        # Any one market may lack any field, but if all of them do, it has been renamed.
        if events and not any(_complete(market) for _, market in markets):
            raise self._service.changed("no market has a question, outcomes, a state and an ask")
        try:
            return busiest(filter(None, (_odds(event, market) for event, market in markets)), limit)
        except ValueError as error:
            raise self._service.changed(f"unreadable outcomes or end date ({error})") from None

    async def _list(self, tag: str) -> list[_Event]:
        query = {
            "tag_slug": tag,
            "closed": "false",
            "order": "volume24hr",
            "ascending": "false",
            "limit": "20",
        }
        events = []
        for _ in range(MAX_PAGES):
            page = await self._service.get(self._settings.polymarket_url, "/events/keyset", _Page, query)
            events += page.events
            if not page.next_cursor or page.next_cursor == query.get("after_cursor"):
                break
            query["after_cursor"] = page.next_cursor
        return events


def _complete(market: _Market) -> bool:
    return None not in (market.question, market.outcomes, market.active, market.best_ask)


def _odds(event: str, market: _Market) -> Odds | None:
    probability = two_sided(market.best_bid, market.best_ask)
    # An open event still lists its settled markets.
    if probability is None or market.closed or not (market.active and market.question):
        return None
    labels = market.outcomes
    if isinstance(labels, str):
        labels = msgspec.json.decode(labels or "[]", type=list[str])
    if not labels:
        return None
    question = one_line(market.question, 200)
    if labels[0].lower() != "yes":
        question += f" ({one_line(labels[0], 60)})"
    return Odds(
        "Polymarket", one_line(event), question, probability, _day(market.end_date), market.volume_24h
    )


def _day(stamp: str | None) -> date | None:
    return datetime.fromisoformat(stamp).date() if stamp else None
