"""Putting a question to a seat, whether a model or the house's rules sit in it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from random import Random

from msgspec import json
from pydantic import SecretStr

from trdrbot.engine.desk.briefs import Brief
from trdrbot.engine.desk.models.client import ModelClient, Tab
from trdrbot.engine.desk.models.endpoint import knowledge_cutoff
from trdrbot.engine.desk.render import render
from trdrbot.engine.desk.replies import Said
from trdrbot.engine.desk.settings import SEATS, DeskSettings
from trdrbot.engine.events.control import Ran
from trdrbot.engine.events.desk import Consulted
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.terms.calls import Call
from trdrbot.engine.terms.sessions import HOUR_S, day_of
from trdrbot.engine.terms.text import one_line

RULES = "rules"
# A shorter prompt may be under a model's minimum for caching, so a miss on it is no fault.
CACHEABLE_TOKENS = 2048


@dataclass(frozen=True)
class Job[B: Brief, R: Said]:
    """`prompts` are the files that make up its instructions. `check` names anything that a reply invented."""

    prompts: tuple[str, ...]
    schema: type[R]
    house: Callable[[B, Random], R]
    check: Callable[[B, R], str | None] = lambda brief, reply: None

    @cached_property
    def instructions(self) -> str:
        folder = files("trdrbot.engine.desk") / "prompts"
        return "\n".join((folder / f"{name}.md").read_text("utf-8") for name in ("desk", *self.prompts))

    @cached_property
    def fingerprint(self) -> str:
        prefix = json.encode((self.instructions, self.schema.model_json_schema()))
        return hashlib.sha256(prefix).hexdigest()[:10]


@dataclass(frozen=True)
class Heard[R: Said]:
    """Without a `reply`, `error` names the failure."""

    reply: R | None
    by: str
    prompt: str
    consultation: int
    error: str


class Seats:
    def __init__(self, ledger: Ledger, clients: dict[str, ModelClient], budget_usd: float, seed: int) -> None:
        self._ledger = ledger
        self._clients = clients
        self._budget_usd = budget_usd
        self._seed = seed
        self._cached_until: dict[tuple[str, str], float] = {}

    def dice(self, purpose: str) -> Random:
        """The same at the same moment, so that a resumed run repeats."""
        return Random(f"{self._seed} {purpose} {self._ledger.now()}")

    async def ask[B: Brief, R: Said](self, seat: str, job: Job[B, R], brief: B) -> Heard[R]:
        ledger, text = self._ledger, render(brief)
        reply: R | None
        calls: tuple[Call, ...] = ()
        tab = Tab()
        if client := self._clients.get(seat):
            answer = await client.ask(
                job.instructions, text, job.schema, lambda said: job.check(brief, said), afford=self._afford
            )
            reply, sitter, prompt, calls = answer.value, answer.model, job.fingerprint, answer.calls
            tab = answer.tab
            error = one_line(f"{answer.failure}: {answer.detail}") if answer.failure else ""
            self._watch_cache(prompt, calls)
        else:
            reply, sitter, prompt, error = job.house(brief, self.dice(seat)), RULES, RULES, ""
        number, by = ledger.book.desk.last_consultation + 1, f"{seat}/{sitter}"
        said = reply.model_dump_json(exclude_defaults=True) if reply else ""
        hindsight = self._hindsight(calls)
        ledger.record(
            Consulted(
                number, seat, by, prompt, text, said, calls, hindsight, tab.estimates_usd, tab.recalled_usd
            )
        )
        ledger.record(Ran(f"seat/{seat}", 1, int(reply is not None), error))
        return Heard(reply, by, prompt, number, error)

    def _afford(self, usd: float) -> bool:
        used_usd = self._ledger.book.desk.budget_used_on(day_of(self._ledger.now()))
        return not usd or used_usd + usd <= self._budget_usd

    def _hindsight(self, calls: tuple[Call, ...]) -> tuple[str, ...]:
        """An unknown cut-off may be any day, which matters only where the day really happened."""
        book, today = self._ledger.book, day_of(self._ledger.now())
        return tuple(
            model
            for model in dict.fromkeys(call.model for call in calls if call.reply and book.simulated)
            if (today <= cutoff if (cutoff := knowledge_cutoff(model)) else book.feed == "recorded")
        )

    def _watch_cache(self, prompt: str, calls: tuple[Call, ...]) -> None:
        now = self._ledger.now()
        for call in calls:
            if call.prompt_tokens and not call.from_cache:
                warm = now < self._cached_until.get((prompt, call.model), 0.0)
                expected = warm and (call.cache_written_tokens > 0 or call.prompt_tokens >= CACHEABLE_TOKENS)
                self._cached_until[prompt, call.model] = now + HOUR_S
                self._ledger.record(Ran("prompt cache", int(expected), int(call.cached_tokens > 0)))


def model_clients(
    settings: DeskSettings, api_key: SecretStr | None, cache: Path | None
) -> dict[str, ModelClient]:
    settings.require_key(api_key)
    return {seat: ModelClient(chain, cache) for seat in SEATS if (chain := settings.chain(seat, api_key))}


async def probe_models(settings: DeskSettings, api_key: SecretStr | None) -> list[tuple[str, bool, str]]:
    """(name, ok, detail) for each configured model, asked once however many seats it fills."""
    endpoints = list(dict.fromkeys(each for seat in SEATS for each in settings.chain(seat, api_key)))
    if not endpoints:
        return [("models", True, "every seat is rule-based")]
    return await ModelClient(endpoints).probe()


def unanswered(noun: str, asked: list[int], answered: list[int]) -> str | None:
    """A reply must speak once of each thing that it was asked about, and of nothing else."""
    if sorted(asked) == sorted(answered):
        return None
    return f"the brief has {noun} {', '.join(map(str, asked))}: answer each once, and no other"
