"""How well a model would predict new people: by bootstrap or k-fold, repeating any selection."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import nan
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from epidash.analyses.selection.candidates import Candidates
from epidash.analyses.selection.stepwise import Strategy, check_strategy, search
from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.progress import tracked
from epidash.core.records import Request
from epidash.core.results import Result
from epidash.core.threads import in_parallel, on_one_thread
from epidash.models.estimation import fit_design, optimum
from epidash.models.optimise.problem import Optimum
from epidash.models.postestimation.performance import Predicted, performance, predicted_by
from epidash.models.postestimation.prediction import why_no_score
from epidash.models.postestimation.survival import (
    default_horizon,
    longest_follow_up,
    require_follow_up,
)
from epidash.models.question.compatibility import require_supported
from epidash.models.result import FittedModel
from epidash.models.sample.record import Sample

_FEWEST_USABLE = 0.5


class Resampling(Request):
    """How to resample for validation.

    Parameters
    ----------
    method : "bootstrap" with so many `resamples`, or "k_fold" with so many `folds`
    seed : makes the draws repeatable
    """

    method: Literal["bootstrap", "k_fold"] = "bootstrap"
    resamples: int = Field(default=200, ge=20, le=2_000)
    folds: int = Field(default=10, ge=2, le=20)
    seed: int = Field(default=1, ge=0)


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Result):
    measures: pd.DataFrame
    """measure, apparent, corrected."""
    tried: int
    usable: int
    """Resamples in which every coefficient had a finite estimate."""
    horizon: float | None
    """The time by which a survival model's Brier score judges its risks."""


@on_one_thread
def validate(
    full: FittedModel,
    strategy: Strategy | None = None,
    resampling: Resampling | None = None,
    horizon: float | None = None,
) -> Validation:
    """How well a model would predict new people. Any selection is repeated in each resample.

    Parameters
    ----------
    full : the model with every candidate
    strategy : a Strategy; with none, the model is validated as it stands
    resampling : a Resampling
    horizon : for survival, the time at which the Brier score is taken

    Returns
    -------
    `measures`, a frame of the apparent and the corrected performance.
    """
    plan, strategy = resampling or Resampling(), strategy or Strategy(direction="none")
    random, recipe = np.random.default_rng(plan.seed), Recipe.of(full, strategy, horizon)
    if plan.method == "k_fold":
        return _cross_validate(recipe, _folds(full, plan.folds, random))
    draws = (_draw(full, random) for _ in tracked(range(plan.resamples), "Resample"))
    return bootstrap(recipe, draws)


def has_horizon(model: FittedModel) -> bool:
    """With late entry, or sampling on the outcome, those followed do not show the risk."""
    spec = model.spec
    return model.family.outcome == "survival" and not spec.entry and spec.design != "case_control"


@dataclass(frozen=True, eq=False)
class Recipe:
    """All that is repeated in each resample: select, fit, predict and judge."""

    candidates: Candidates
    strategy: Strategy
    horizon: float | None

    @classmethod
    def of(cls, full: FittedModel, strategy: Strategy, horizon: float | None = None) -> Self:
        require_supported(full, "validation")
        if reason := why_no_score(full):
            raise InputError(reason, code="unsupported")
        check_strategy(full, strategy)
        if not has_horizon(full):
            return cls(Candidates.of(full), strategy, None)
        horizon = default_horizon(full) if horizon is None else horizon
        if horizon == 0:
            raise InputError("Nobody has an event by time 0. Choose a later time.")
        require_follow_up(full, horizon, longest_follow_up(full))
        return cls(Candidates.of(full), strategy, horizon)

    def apparent(self) -> dict[str, float]:
        if (predicted := self.predictions(self.candidates)) is None:
            raise InputError(
                "Some coefficients have no finite estimate, so the model cannot be validated. "
                "Merge rare levels, or use Firth regression.",
                code="separation",
            )
        return self.judge(self.candidates.sample, predicted, is_own_fit=True)

    def judge(
        self, sample: Sample, predicted: Predicted, is_own_fit: bool = False
    ) -> dict[str, float]:
        return performance(self.candidates.full, sample, predicted, self.horizon, is_own_fit)

    def predictions(self, candidates: Candidates) -> Predicted | None:
        """Select and fit on these rows, and predict for all of the model's."""
        full, is_fixed = candidates.full, self.strategy.direction == "none"
        try:
            with np.errstate(all="ignore"):
                spec = full.spec if is_fixed else search(candidates, self.strategy).spec
                design = candidates.design if is_fixed else candidates.design_for(spec)
                is_whole = design is candidates.design
                if spec.correlation:
                    solved = fit_design(full.data, spec, candidates.sample, full.rows, design)
                    found = Optimum(solved.likelihood, solved.maximum)
                    design, is_whole = solved.design, solved.design is candidates.design
                else:
                    found = optimum(spec, candidates.sample, design, full if is_whole else None)
        except (InputError, np.linalg.LinAlgError):
            return None
        return predicted_by(found, full, None if is_whole else design, self.horizon)

    def result(
        self, apparent: dict[str, float], corrected: dict[str, float], tried: int, usable: int
    ) -> Validation:
        table = pd.DataFrame({"apparent": apparent, "corrected": corrected})
        return Validation(table.rename_axis("measure").reset_index(), tried, usable, self.horizon)


def bootstrap(recipe: Recipe, draws: Iterable[Floats]) -> Validation:
    """Harrell's optimism correction. Each draw says how many times each row is counted."""
    apparent = recipe.apparent()

    def optimism(people: Floats) -> list[float]:
        resample = recipe.candidates.resampled(people)
        if (predicted := recipe.predictions(resample)) is None:
            return [nan] * len(apparent)
        trained = recipe.judge(resample.sample, predicted.take(resample.rows), is_own_fit=True)
        tested = recipe.judge(recipe.candidates.sample, predicted)
        return [trained[name] - tested[name] for name in apparent]

    found = list(in_parallel(optimism, draws, recipe.candidates.full.cells))
    usable, tried = pd.DataFrame(found, columns=list(apparent)).dropna(), len(found)
    _require_enough(len(usable), tried)
    corrected = (pd.Series(apparent) - usable.mean()).to_dict()
    return recipe.result(apparent, corrected, tried, len(usable))


def _cross_validate(recipe: Recipe, folds: Floats) -> Validation:
    """Everyone is predicted by a model that never saw them, and the predictions are pooled."""
    apparent, whole, parts = recipe.apparent(), recipe.candidates.sample, []

    def without(held_out: Floats) -> Predicted | None:
        return recipe.predictions(recipe.candidates.resampled(whole.count - held_out))

    found = in_parallel(without, tracked(folds, "Fold"), recipe.candidates.full.cells)
    for held_out, predicted in zip(folds, found, strict=True):
        if predicted is not None:
            rows = np.flatnonzero(held_out)
            parts.append((rows, held_out[rows], *predicted.take(rows)))
    _require_enough(len(parts), len(folds))
    rows, people, *pooled = map(np.concatenate, zip(*parts, strict=True))
    corrected = recipe.judge(replace(whole.take(rows), count=people), Predicted(*pooled))
    return recipe.result(apparent, corrected, len(folds), len(parts))


def _draw(full: FittedModel, random: np.random.Generator) -> Floats:
    """People with replacement; or whole clusters, where there are any."""
    sample = full.sample

    def times_drawn(count: int) -> Floats:
        return np.bincount(random.integers(count, size=count), minlength=count).astype(float)

    if sample.cluster is not None:
        return sample.count * times_drawn(len(sample.cluster.categories))[sample.cluster.codes]
    if sample.n_people == len(sample):
        return times_drawn(len(sample))
    return random.multinomial(sample.n_people, sample.count / sample.n_people).astype(float)


def _folds(full: FittedModel, count: int, random: np.random.Generator) -> Floats:
    """For each fold, how many of each row's people are held out. A cluster is never split."""
    sample = full.sample
    units = sample.n_people if sample.cluster is None else len(sample.cluster.categories)
    count = min(count, units)
    if sample.cluster is not None:
        fold = (random.permutation(units) % count)[sample.cluster.codes]
        return (fold == np.arange(count)[:, None]) * sample.count
    if sample.n_people > len(sample):
        # Even shares of every counted row would make each fold a copy of the whole.
        shares = np.full(count, 1 / count)
        return random.multinomial(sample.count.round().astype(int), shares).T.astype(float)
    # Dealt out like cards, with events together, so that every fold gets its share of them.
    order = np.lexsort(
        (random.random(len(sample)), sample.outcome * (full.family.outcome != "continuous"))
    )
    return (np.argsort(order) % count == np.arange(count)[:, None]) * sample.count


def _require_enough(usable: int, tried: int) -> None:
    if usable < _FEWEST_USABLE * tried:
        raise InputError(
            f"The model could be fitted in only {usable} of {tried} resamples, so the data are too "
            "sparse to validate it. Use fewer candidates, or merge rare levels.",
            code="separation",
        )
