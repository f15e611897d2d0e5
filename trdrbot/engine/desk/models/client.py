"""Asking a chain of models for one structured answer."""

import asyncio
import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import BaseModel

from trdrbot.engine.desk.models.cache import entry, keep, recall
from trdrbot.engine.desk.models.endpoint import Endpoint
from trdrbot.engine.desk.models.reply import Fault, Reply, judge
from trdrbot.engine.terms.calls import Call, Failure
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.text import plain
lazy from trdrbot.engine.desk.models import prices, wire
lazy from trdrbot.engine.desk.models.prices import Charge

RETRY_PAUSE_S = 1.0
# Asked to wait any longer, go down the chain instead.
MAX_PAUSE_S = 20.0

_BAD_REPLY = ("truncated", "refused", "invalid", "invented")
_PASSING = ("timeout", "unavailable", "rate_limited")


@dataclass
class Tab:
    """All that one question counts against the budget. The other two fields are parts of `total_usd`."""

    total_usd: float = 0.0
    estimates_usd: dict[str, float] = field(default_factory=dict)
    recalled_usd: float = 0.0

    def add(self, model: str, charge: Charge, *, recalled: bool = False) -> float | None:
        """Returns what the call cost now, or None if that is unknown."""
        self.total_usd += charge.usd
        if recalled:
            self.recalled_usd += charge.usd
            return 0.0
        if charge.listed:
            return charge.usd
        if charge.usd:
            self.estimates_usd[model] = self.estimates_usd.get(model, 0.0) + charge.usd
        return None


@dataclass(frozen=True)
class Answer[T: BaseModel]:
    """Either `value` or `failure` is set. Text inside `value` is as the model wrote it, not yet cleaned."""

    value: T | None
    model: str
    failure: Failure | None
    detail: str
    calls: tuple[Call, ...]
    tab: Tab


class _Ready(BaseModel):
    ready: bool


@dataclass
class _Question[T: BaseModel]:
    system: str
    brief: str
    schema: type[T]
    check: Callable[[T], str | None] | None
    afford: Callable[[float], bool]
    cache: Path | None
    calls: list[Call] = field(default_factory=list)
    tab: Tab = field(default_factory=Tab)

    async def put_to(self, endpoint: Endpoint) -> T:
        brief = self.brief
        try:
            return await self.attempt(endpoint, brief)
        except Fault as fault:
            if fault.failure in _BAD_REPLY:
                brief += f"\n\nAn earlier answer was discarded as {fault.failure} ({fault.detail})."
                brief += " Answer afresh."
            elif fault.failure in _PASSING and fault.wait_s <= MAX_PAUSE_S:
                await asyncio.sleep(max(fault.wait_s, RETRY_PAUSE_S))
            else:
                raise
        return await self.attempt(endpoint, brief)

    async def attempt(self, endpoint: Endpoint, brief: str) -> T:
        reply, cost_usd, recalled = await self._obtain(endpoint, brief)
        fault = None
        try:
            return judge(reply, self.schema, self.check)
        except Fault as error:
            fault = error
            raise
        finally:
            self.calls.append(_call(endpoint, reply, fault, cost_usd, recalled))

    async def _obtain(self, endpoint: Endpoint, brief: str) -> tuple[Reply, float | None, bool]:
        """The reply, its cost, and whether it came from disk. The budget treats both kinds alike."""
        # Importing these would stall the loop that also runs the exits.
        for module in ("prices", "wire"):
            await asyncio.to_thread(importlib.import_module, f"{__package__}.{module}")
        model, prompt = endpoint.model, f"{self.system}{brief}{self.schema.model_json_schema()}"
        worst = await asyncio.to_thread(prices.worst_case, endpoint, prompt)
        at_stake_usd = worst.usd + self.tab.total_usd if worst.usd else 0.0
        if not self.afford(at_stake_usd):
            raise Fault("budget", f"the budget cannot cover the ${at_stake_usd:.2f} that this could cost")
        path = self.cache and entry(self.cache, endpoint, self.system, brief, self.schema)
        if path and (reply := recall(path)):
            return reply, self.tab.add(model, prices.charge(endpoint, reply), recalled=True), True
        try:
            reply = await wire.send(endpoint, self.system, brief, self.schema)
        except Fault as fault:
            # A request given up on may still run to its end and be billed.
            cost_usd = self.tab.add(model, worst) if fault.failure == "timeout" else 0.0
            self.calls.append(Call(model, "", fault.failure, fault.detail, cost_usd=cost_usd))
            raise
        if path:
            keep(path, reply)
        return reply, self.tab.add(model, prices.charge(endpoint, reply)), False


def _call(endpoint: Endpoint, reply: Reply, fault: Fault | None, usd: float | None, recalled: bool) -> Call:
    return Call(
        model=endpoint.model,
        reply=plain(reply.text),
        failure=fault.failure if fault else None,
        detail=fault.detail if fault else "",
        input_tokens=reply.input_tokens,
        cached_tokens=reply.cached_tokens,
        cache_written_tokens=reply.cache_written_tokens,
        output_tokens=reply.output_tokens,
        cost_usd=usd,
        from_cache=recalled,
    )


class ModelClient:
    """Holds no connection between questions, so there is nothing to close."""

    def __init__(self, endpoints: Sequence[Endpoint], cache: Path | None = None) -> None:
        if not endpoints:
            raise BadInput("a seat needs at least one model")
        self.endpoints = tuple(endpoints)
        self._cache = cache

    async def ask[T: BaseModel](
        self,
        system: str,
        brief: str,
        schema: type[T],
        check: Callable[[T], str | None] | None = None,
        *,
        afford: Callable[[float], bool],
    ) -> Answer[T]:
        """Try each model up to twice. `check` names anything invented, or returns None.

        Before each request, `afford` is given the most that the whole question could then have cost,
        earlier attempts included, or zero for a free model. Spend is the caller's to record.
        """
        question = _Question(plain(system), plain(brief), schema, check, afford, self._cache)
        for endpoint in self.endpoints:
            try:
                value = await question.put_to(endpoint)
            except Fault as fault:
                last = fault
            else:
                return Answer(value, endpoint.model, None, "", tuple(question.calls), question.tab)
        return Answer(None, endpoint.model, last.failure, last.detail, tuple(question.calls), question.tab)

    async def probe(self) -> list[tuple[str, bool, str]]:
        """Put one tiny question to each model: nothing less proves the key, the credit and the schema."""
        return [await _probe(endpoint) for endpoint in self.endpoints]


async def _probe(endpoint: Endpoint) -> tuple[str, bool, str]:
    question = _Question("This is a connection test.", "Are you ready?", _Ready, None, lambda _: True, None)
    brisk = replace(
        endpoint, max_tokens=min(endpoint.max_tokens, 2048), timeout_s=min(endpoint.timeout_s, 60.0)
    )
    try:
        await question.attempt(brisk, question.brief)
    except Fault as fault:
        hint = '; the server may ignore schemas (for llama-server, set kind = "llama.cpp")'
        return endpoint.model, False, f"{fault.failure}: {fault.detail}{hint * (fault.failure == 'invalid')}"
    price = f"${question.tab.total_usd:.4f}"
    if question.calls[0].cost_usd is None:
        price = f"unpriced, so the daily budget counts it as {price}"
    return endpoint.model, True, f"structured answer from {endpoint.address}, {price}"
