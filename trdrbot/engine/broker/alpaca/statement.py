"""The account's activities: what changed its holdings, on whose order, and what cash moved in or out."""

from collections.abc import Collection, Mapping
from datetime import date
from typing import Literal

from trdrbot.engine.broker.alpaca import wire
from trdrbot.engine.broker.alpaca.budget import Priority
from trdrbot.engine.broker.alpaca.tools import MAX_PAGES, Tools, endless
from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.terms.orders import Activity
from trdrbot.engine.terms.sessions import DAY_S, day_of, moment
from trdrbot.engine.terms.text import one_line

PAGE = 100
REMEMBERED_ORDERS = 10_000
MAX_REPLACEMENTS = 10
# A day order sent before a long weekend waits this long to fill.
ORDER_LIFE_S = 5 * DAY_S

KINDS: dict[str, Literal["fill", "assignment", "exercise", "expiry", "delivery"]] = {
    "FILL": "fill",
    "OPASN": "assignment",
    "OPEXC": "exercise",
    "OPEXP": "expiry",
    "OPTRD": "delivery",
}
TRANSFERS = ("CSD", "CSW", "JNLC", "ACATC")


class Statement:
    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        self._client_ids: dict[str, str] = {}

    def remember(self, order: wire.Order | wire.Listed, client_id: str) -> None:
        """A fill names its leg's order, which has an id and a client id of Alpaca's making."""
        for part in (order, *(order.legs or ())):
            self._client_ids[part.id] = client_id
        while len(self._client_ids) > REMEMBERED_ORDERS:
            del self._client_ids[next(iter(self._client_ids))]

    async def activities(self, since: date) -> list[Activity]:
        rows = await self._rows(KINDS, since, "urgent")
        wanted = {row.order_id for row in rows if row.order_id}
        client_ids = await self._find_orders(wanted, moment(since) - ORDER_LIFE_S)
        found = (activity(row, client_ids) for row in rows)
        return sorted((each for each in found if each.quantity), key=lambda each: each.day)

    async def transfers(self, since: date) -> list[tuple[str, float]]:
        return [transfer(row) for row in await self._rows(TRANSFERS, since, "prompt")]

    async def _rows(self, types: Collection[str], since: date, priority: Priority) -> list[wire.Activity]:
        rows: dict[tuple[str, str], wire.Activity] = {}
        token = None
        for _ in range(MAX_PAGES):
            reply = await self._tools.call(
                "get_account_activities",
                wire.Rows[wire.Activity],
                priority,
                activity_types=list(types),
                after=wire.stamp(moment(since) - DAY_S),
                direction="asc",
                page_size=PAGE,
                page_token=token,
            )
            page = reply.result
            rows |= {(row.id, row.activity_type): row for row in page if row.activity_type in types}
            if len(page) < PAGE:
                return [row for row in rows.values() if row.status != "canceled" and _day(row) >= since]
            # An assignment and its delivery can share an id, so resuming after the last id could skip one.
            token = next((row.id for row in reversed(page) if row.id != page[-1].id), page[-1].id)
        raise endless("get_account_activities")

    async def _find_orders(self, wanted: set[str], earliest: float) -> dict[str, str]:
        """Their client ids. Most orders never fill, and remembering those would push out the ones that did."""
        found = {name: self._client_ids[name] for name in wanted if name in self._client_ids}
        before = None
        for _ in range(MAX_PAGES):
            if wanted <= found.keys():
                return found
            reply = await self._tools.call(
                "get_orders",
                wire.Rows[wire.Listed],
                "urgent",
                status="all",
                nested=True,
                limit=PAGE,
                before_order_id=before,
            )
            for order in reply.result:
                if names := wanted.intersection(part.id for part in (order, *(order.legs or ()))):
                    client_id = self._client_ids.get(order.id) or await self._first_client_id(order)
                    found = dict.fromkeys(names, client_id) | found
                    self.remember(order, client_id)
            if len(reply.result) < PAGE or reply.result[-1].created_at.timestamp() < earliest:
                return found
            before = reply.result[-1].id
        raise endless("get_orders")

    async def _first_client_id(self, order: wire.Listed) -> str:
        """A replacement has a client id of Alpaca's making, but its fills were booked as the first order's."""
        for _ in range(MAX_REPLACEMENTS):
            if order.replaces:
                order = await self._tools.call(
                    "get_order_by_id", wire.Listed, "urgent", order_id=order.replaces, nested=True
                )
        return one_line(order.client_order_id)


def activity(row: wire.Activity, client_ids: Mapping[str, str]) -> Activity:
    if not row.symbol or row.qty is None:
        raise _incomplete(row, "symbol or quantity")
    kind, quantity, price = KINDS[row.activity_type], int(row.qty), 0.0
    if kind == "fill":
        if row.price is None or row.side not in ("buy", "sell", "sell_short"):
            raise _incomplete(row, "price or side")
        quantity, price = abs(quantity) * (1 if row.side == "buy" else -1), row.price
    elif kind == "delivery":
        if row.net_amount is None or not row.qty:
            raise _incomplete(row, "amount")
        price = abs(row.net_amount / row.qty)
    client_id = client_ids.get(row.order_id or "", "")
    return Activity(
        one_line(f"{row.id}/{kind}"), kind, _day(row), one_line(row.symbol), quantity, price, client_id
    )


def transfer(row: wire.Activity) -> tuple[str, float]:
    if row.net_amount is None:
        raise _incomplete(row, "amount")
    return one_line(row.id), row.net_amount


def _day(row: wire.Activity) -> date:
    if row.transaction_time:
        return day_of(row.transaction_time.timestamp())
    try:
        return date.fromisoformat((row.date or "")[:10])
    except ValueError:
        raise _incomplete(row, "date") from None


def _incomplete(row: wire.Activity, missing: str) -> BrokerError:
    return BrokerError(f"get_account_activities: a {row.activity_type} row has no {missing}")
