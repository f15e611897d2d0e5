"""What the engine asks of any broker."""

from collections.abc import Collection
from datetime import date
from typing import Protocol

from trdrbot.engine.terms.market import Bar, CorporateAction, Feed, Headline, Mover, Quote, Spot
from trdrbot.engine.terms.orders import Activity, BrokerOrder, OrderRequest, Survey
lazy from trdrbot.engine.terms.chain import Chain


class BrokerError(Exception):
    """No trustworthy answer came. For an order, the outcome is unknown: look it up by client id."""


class OrderRejected(BrokerError):
    """The broker certainly did not take this order. A repeated client id is not a rejection."""


class MarketData(Protocol):
    """Reads only, so the desk can hold one. Nothing returned was unknowable at the clock's present.

    A failed or incomplete read raises `BrokerError`; a symbol with no data is left out of the answer.
    """

    @property
    def feed(self) -> Feed: ...

    async def spots(self, underlyings: Collection[str]) -> dict[str, Spot]: ...

    async def quotes(self, symbols: Collection[str]) -> dict[str, Quote]: ...

    async def expiries(self, underlying: str, until: date) -> list[date]: ...

    async def chain(self, underlying: str, expiry: date) -> Chain: ...

    async def bars(self, underlying: str, start: date) -> list[Bar]:
        """Finished sessions from `start`, oldest first, adjusted for splits."""

    async def official_close(self, underlying: str, day: date) -> float | None:
        """That day's close, unadjusted. None until it is known."""

    async def news(self, since: float) -> list[Headline]:
        """Headlines after `since`, oldest first."""

    async def movers(self) -> list[Mover]: ...

    async def corporate_actions(self, underlyings: Collection[str]) -> list[CorporateAction]:
        """Announced actions with an ex-date from ten days back to sixty ahead."""


class Broker(MarketData, Protocol):
    async def survey(self, symbols: Collection[str], underlyings: Collection[str]) -> Survey:
        """The tick's reads, together and with first claim on the rate limit. Never raises `BrokerError`."""

    async def submit(self, request: OrderRequest) -> BrokerOrder:
        """A single option's limit is rounded to its tick, toward the marketable side."""

    async def order(self, client_id: str) -> BrokerOrder | None:
        """None means not found yet, which is not proof that it never arrives."""

    async def cancel(self, order_id: str) -> None:
        """Only a request: the order may still fill. Too late to cancel is not an error."""

    async def activities(self, since: date) -> list[Activity]:
        """Every change to holdings from that day on, oldest first."""

    async def transfers(self, since: date) -> list[tuple[str, float]]:
        """Deposits (positive) and withdrawals from that day on, each with its id."""
