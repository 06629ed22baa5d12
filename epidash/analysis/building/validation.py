"""How well a model would predict new people: by bootstrap or k-fold, repeating any selection."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from epidash.analysis.building.performance import performance
from epidash.analysis.building.pool import Pool
from epidash.analysis.building.prediction import why_no_score
from epidash.analysis.building.stepwise import Strategy, check_strategy, search
from epidash.datasets.columns import Floats
from epidash.models.fitting import estimate
from epidash.models.result import FittedModel
from epidash.notices import InputError, Request

Progress = Callable[[float], object]
_FEWEST_USABLE = 0.5


class Resampling(Request):
    method: Literal["bootstrap", "k_fold"] = "bootstrap"
    resamples: int = Field(default=200, ge=20, le=2_000)
    folds: int = Field(default=10, ge=2, le=20)
    seed: int = Field(default=1, ge=0)


@dataclass(frozen=True, eq=False)
class Validation:
    measures: pd.DataFrame
    """measure, apparent, corrected."""
    tried: int
    usable: int
    """Resamples in which every coefficient had a finite estimate."""


def validate(
    full: FittedModel,
    strategy: Strategy | None = None,
    resampling: Resampling | None = None,
    progress: Progress | None = None,
) -> Validation:
    """`full` holds every candidate; with no strategy it is validated as it stands."""
    plan, strategy = resampling or Resampling(), strategy or Strategy(direction="none")
    random = np.random.default_rng(plan.seed)
    if plan.method == "k_fold":
        return _cross_validate(full, strategy, _folds(full, plan.folds, random), progress)
    draws = (_draw(full, random) for _ in range(plan.resamples))
    return bootstrap(full, strategy, _reporting(draws, plan.resamples, progress))


def bootstrap(full: FittedModel, strategy: Strategy, draws: Iterable[Floats]) -> Validation:
    """Harrell's optimism correction. Each draw says how many times each row is counted."""
    pool, apparent = _apparent(full, strategy)
    optimism, tried = [], 0
    for people in draws:
        tried += 1
        resample = pool.with_people(people)
        if (linear := _predictions(resample, strategy)) is not None:
            trained = performance(full, resample.sample, linear[resample.rows], is_own_fit=True)
            tested = performance(full, full.sample, linear)
            optimism.append([trained[name] - tested[name] for name in apparent])
    usable = pd.DataFrame(optimism, columns=list(apparent)).dropna()
    _require_enough(len(usable), tried)
    return _result(apparent, (pd.Series(apparent) - usable.mean()).to_dict(), tried, len(usable))


def _cross_validate(
    full: FittedModel, strategy: Strategy, folds: Floats, progress: Progress | None
) -> Validation:
    """Everyone is predicted by a model that never saw them, and the predictions are pooled."""
    pool, apparent = _apparent(full, strategy)
    samples, predictions = [], []
    for held_out in _reporting(folds, len(folds), progress):
        linear = _predictions(pool.with_people(full.sample.people - held_out), strategy)
        if linear is not None:
            samples.append(held_out)
            predictions.append(linear[held_out > 0])
    _require_enough(len(samples), len(folds))
    rows = np.concatenate([np.flatnonzero(held_out) for held_out in samples])
    people = np.concatenate([held_out[held_out > 0] for held_out in samples])
    pooled = replace(full.sample.take(rows), people=people)
    return _result(
        apparent, performance(full, pooled, np.concatenate(predictions)), len(folds), len(samples)
    )


def _apparent(full: FittedModel, strategy: Strategy) -> tuple[Pool, dict[str, float]]:
    if reason := why_no_score(full):
        raise InputError(reason, code="unsupported")
    pool = Pool.of(full)
    check_strategy(full, strategy)
    if (linear := _predictions(pool, strategy)) is None:
        raise InputError(
            "Some coefficients have no finite estimate, so the model cannot be validated. Merge "
            "rare levels, or use Firth regression.",
            code="separation",
        )
    return pool, performance(full, full.sample, linear, is_own_fit=True)


def _predictions(pool: Pool, strategy: Strategy) -> Floats | None:
    """Select and fit on the pool's rows; the linear predictor for all of the model's rows."""
    full = pool.full
    try:
        with np.errstate(all="ignore"):
            spec = full.spec if strategy.direction == "none" else search(pool, strategy).spec
            design = pool.design if strategy.direction == "none" else pool.design_for(spec)
            is_whole = design is pool.design
            maximum = estimate(spec, pool.sample, design, full if is_whole else None).maximum
    except (InputError, np.linalg.LinAlgError):
        return None
    if maximum.divergent.size or not np.isfinite(maximum.params).all():
        return None
    rows = full.design.matrix if is_whole else design.rows(full.sample.predictors, len(full.sample))
    return rows @ maximum.params[: rows.shape[1]]


def _draw(full: FittedModel, random: np.random.Generator) -> Floats:
    """People with replacement; or whole clusters, where there are any."""
    sample = full.sample
    if sample.cluster is not None:
        count = len(sample.cluster.categories)
        return (
            sample.people
            * np.bincount(random.integers(count, size=count), minlength=count)[sample.cluster.codes]
        )
    if sample.n_people == len(sample):
        return np.bincount(
            random.integers(len(sample), size=len(sample)), minlength=len(sample)
        ).astype(float)
    return random.multinomial(sample.n_people, sample.people / sample.n_people).astype(float)


def _folds(full: FittedModel, count: int, random: np.random.Generator) -> Floats:
    """For each fold, how many of each row's people are held out. A cluster is never split."""
    sample = full.sample
    units = sample.n_people if sample.cluster is None else len(sample.cluster.categories)
    count = min(count, units)
    if sample.cluster is not None:
        fold = (random.permutation(units) % count)[sample.cluster.codes]
        return (fold == np.arange(count)[:, None]) * sample.people
    if sample.n_people > len(sample):
        # Even shares of every counted row would make each fold a copy of the whole.
        shares = np.full(count, 1 / count)
        return random.multinomial(sample.people.round().astype(int), shares).T.astype(float)
    # Dealt out like cards, with events together, so that every fold gets its share of them.
    order = np.lexsort(
        (random.random(len(sample)), sample.outcome * (full.family.outcome != "continuous"))
    )
    return (np.argsort(order) % count == np.arange(count)[:, None]) * sample.people


def _reporting(items: Iterable[Floats], total: int, progress: Progress | None) -> Iterator[Floats]:
    for done, item in enumerate(items):
        if progress is not None:
            progress(done / total)
        yield item


def _require_enough(usable: int, tried: int) -> None:
    if usable < _FEWEST_USABLE * tried:
        raise InputError(
            f"The model could be fitted in only {usable} of {tried} resamples, so the data are too "
            "sparse to validate it. Use fewer candidates, or merge rare levels.",
            code="separation",
        )


def _result(
    apparent: dict[str, float], corrected: dict[str, float], tried: int, usable: int
) -> Validation:
    table = pd.DataFrame({"apparent": apparent, "corrected": corrected})
    return Validation(table.rename_axis("measure").reset_index(), tried, usable)
