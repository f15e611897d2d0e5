"""Run many backtests and sum them up as distributions. Nothing here picks a winner."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, as_completed

import numpy as np
from msgspec import Struct

from trdrbot.engine.scoring.estimates import Estimate, share
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.text import one_line
from trdrbot.engine.terms.tiers import TIERS
from trdrbot.wiring.result import Result
from trdrbot.wiring.trials import Trial, run_trial

FIGURES = ("gain", "buy_and_hold", "max_drawdown", "evidence", "opened", "resolved")


class Spread(Struct, frozen=True):
    n: int
    min: float
    p25: float
    median: float
    p75: float
    max: float
    mean: float


class Run(Struct, frozen=True, omit_defaults=True):
    """One that failed has only its seed and `error`."""

    seed: int
    figures: dict[str, float | None] = {}
    peak_tier: str | None = None
    error: str | None = None


class Cell(Struct, frozen=True):
    """Every seed of one mix of settings. Spreads and shares are of the runs that finished.

    `reached` is the share whose peak tier was at least that rung.
    """

    varied: dict[str, str]
    trials: int
    failures: int
    spreads: dict[str, Spread | None]
    lost_money: Estimate
    reached: dict[str, Estimate]
    runs: list[Run]


class Sweep(Struct, frozen=True):
    trials: int
    failures: int
    cells: list[Cell]


def sweep(
    trials: Sequence[Trial], executor: Executor, on_done: Callable[[int], None] = lambda _: None
) -> Sweep:
    """Cells come in the order asked for, whatever their results."""
    futures = {executor.submit(run_trial, trial): place for place, trial in enumerate(trials)}
    runs: dict[int, Run] = {}
    for future in as_completed(futures):
        place = futures[future]
        seed = trials[place].recipe.seed
        try:
            runs[place] = _run(seed, future.result())
        except Exception as error:
            # Files that no trial has been able to read will fail all the rest too.
            if isinstance(error, BadInput) and all(run.error for run in runs.values()):
                raise
            runs[place] = Run(seed, error=one_line(f"{type(error).__name__}: {error}"))
        on_done(len(runs))
    grouped: dict[tuple[tuple[str, str], ...], list[Run]] = {}
    for place, trial in enumerate(trials):
        grouped.setdefault(trial.varied, []).append(runs[place])
    cells = [cell_of(dict(varied), own) for varied, own in grouped.items()]
    return Sweep(len(trials), sum(cell.failures for cell in cells), cells)


def _run(seed: int, result: Result) -> Run:
    return Run(seed, {name: getattr(result, name) for name in FIGURES}, result.peak_tier)


def cell_of(varied: dict[str, str], runs: list[Run]) -> Cell:
    finished, ladder = [run for run in runs if not run.error], list(TIERS)
    rungs = [ladder.index(run.peak_tier) for run in finished if run.peak_tier]
    gains = [gain for run in finished if (gain := run.figures["gain"]) is not None]
    return Cell(
        varied,
        len(runs),
        len(runs) - len(finished),
        {name: _spread(run.figures[name] for run in finished) for name in FIGURES},
        share(sum(gain < 0 for gain in gains), len(gains)),
        {tier: share(sum(peak >= rung for peak in rungs), len(rungs)) for rung, tier in enumerate(ladder)},
        runs,
    )


def _spread(figures: Iterable[float | None]) -> Spread | None:
    if not (known := [figure for figure in figures if figure is not None]):
        return None
    low, p25, median, p75, high = np.quantile(known, [0, 0.25, 0.5, 0.75, 1]).tolist()
    return Spread(len(known), low, p25, median, p75, high, float(np.mean(known)))
