"""The trials of a sweep, and how one is run. A trial is all that a worker is ever sent."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, fields
from itertools import product
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct
from msgspec.structs import replace
from pydantic import TypeAdapter, ValidationError

from trdrbot import places
from trdrbot.engine.desk.settings import DeskSettings
from trdrbot.engine.terms.limits import Limits
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.text import one_line
from trdrbot.settings import Keys, Settings, describe
from trdrbot.wiring.backtest import play
from trdrbot.wiring.plan import Plan, Recipe
from trdrbot.wiring.result import Result

MAX_TRIALS = 10_000
# The other settings are lists, keys or addresses, or have no effect on the house analyst in a simulation.
SWEEPABLE = (*(f"limits.{field.name}" for field in fields(Limits)), "desk.discovery_minutes")
_DESK_KEPT = ("blocklist", "discovery_minutes", "earnings")


class Trial(Struct, frozen=True):
    """`varied` names its cell. The rules sit in every seat, so `desk` holds no model, address or key."""

    varied: tuple[tuple[str, str], ...]
    recipe: Recipe
    limits: Limits
    desk: DeskSettings


def trials_of(recipes: Sequence[Recipe], seeds: int, settings: Settings, sets: Sequence[str]) -> list[Trial]:
    """Each recipe under each mix of `sets`, written `section.name=1,2`, for that many seeds from its own."""
    axes: dict[str, dict[str, None]] = {}
    for text in sets:
        name, _, listed = (part.strip() for part in text.partition("="))
        if name not in SWEEPABLE:
            raise BadInput(f"--set {one_line(name, 60)}: a sweep can vary {', '.join(SWEEPABLE)}")
        if not all(values := [value.strip() for value in listed.split(",")]):
            raise BadInput(f"--set {name}: give its values, as in limits.daily_loss_pct=1,2")
        axes.setdefault(name, {}).update(dict.fromkeys(values))
    if (count := len(recipes) * seeds * prod(map(len, axes.values()))) > MAX_TRIALS:
        raise BadInput(f"that is {count:,} trials, and the limit is {MAX_TRIALS:,}")
    trials = []
    for recipe, chosen in product(recipes, product(*axes.values())):
        changes = tuple(zip(axes, chosen, strict=True))
        varied = changes if recipe.data else (("edge", f"{recipe.edge:g}"), *changes)
        limits, desk = _changed(settings, changes)
        trials += [Trial(varied, replace(recipe, seed=recipe.seed + n), limits, desk) for n in range(seeds)]
    return trials


_SECTIONS = TypeAdapter(tuple[Limits, DeskSettings])


def _changed(settings: Settings, changes: Sequence[tuple[str, str]]) -> tuple[Limits, DeskSettings]:
    desk = {"models": "rules"} | {name: getattr(settings.desk, name) for name in _DESK_KEPT}
    sections = {"limits": asdict(settings.limits), "desk": desk}
    for name, value in changes:
        section, _, field = name.partition(".")
        sections[section][field] = value
    try:
        return _SECTIONS.validate_python(tuple(sections.values()))
    except ValidationError as error:
        raise BadInput(describe(error, "--set").partition(".")[2]) from None


def run_trial(trial: Trial) -> Result:
    """The worker's own settings and keys are never read, and the journal goes when the trial ends."""
    settings = Settings.model_construct(limits=trial.limits, desk=trial.desk)
    with TemporaryDirectory(prefix="trdrbot-trial-") as folder:
        plan = Plan("backtest", str(Path(folder, places.JOURNAL)), trial.recipe)
        return asyncio.run(play(plan, settings, Keys.model_construct()))
