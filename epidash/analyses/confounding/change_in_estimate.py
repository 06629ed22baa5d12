"""How far each covariate moves the exposure's effect. Significance plays no part."""

from collections.abc import Iterable, Sequence
from math import nan

import numpy as np
import pandas as pd

from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.estimates import ESTIMATE_COLUMNS
from epidash.core.progress import tracked
from epidash.core.threads import in_parallel
from epidash.models.fit import refit
from epidash.models.postestimation.exposure import (
    Contrast,
    adjustable_covariates,
    conditional_effects,
    exposure_contrasts,
    is_collapsible,
    members,
    outcome_sd,
    standardised_risks,
    why_no_risks,
)
from epidash.models.question.compatibility import require_supported
from epidash.models.result import FittedModel

NEAR_NULL = 0.25
"""A difference is near the null below this share of the outcome's SD, or of its risk or rate."""


class Adjustments:
    """The exposure's effect under any subset of the covariates, each fitted once."""

    def __init__(self, model: FittedModel) -> None:
        require_supported(model, "confounding")
        self.model = model
        self.contrasts = exposure_contrasts(model)
        self.covariates = adjustable_covariates(model)
        self.floor = np.array([self._floor(each) for each in self.contrasts])
        self.standardised = not (is_collapsible(model.measure) or why_no_risks(model))
        self._cache: dict[frozenset[str], dict[str, Floats]] = {}
        if self.standardised and np.isnan(self.with_only(self.covariates)["judged"]).all():
            self.standardised, self._cache = False, {}

    def with_only(self, covariates: Sequence[str]) -> dict[str, Floats]:
        """estimate, its limits, and `judged`: the figure on which confounding is judged.

        That is the standardised ratio, of the risks `exposed` and `unexposed`, where the model's
        own measure would move without any confounding.
        """
        if (key := frozenset(covariates)) not in self._cache:
            self._cache[key] = self._estimate(key)
        return self._cache[key]

    def fit_all(self, subsets: Iterable[Sequence[str]]) -> None:
        """So that `with_only` has them at once."""
        new = [key for key in dict.fromkeys(map(frozenset, subsets)) if key not in self._cache]
        found = in_parallel(self._estimate, tracked(new, "Model"), self.model.cells)
        self._cache |= zip(new, found, strict=True)

    def change(self, before: Floats, after: Floats) -> Floats:
        """A share of the ratio itself, or of a difference that is not near the null."""
        return (after - before) / np.where(
            np.abs(before) < self.floor, self.floor * np.where(before < 0, -1, 1), before
        )

    def _estimate(self, covariates: frozenset[str]) -> dict[str, Floats]:
        model, contrasts = self.model, self.contrasts
        left_out = set(self.covariates) - covariates
        names = (*ESTIMATE_COLUMNS, "judged", "exposed", "unexposed")
        found = {name: np.full(len(contrasts), nan) for name in names}
        if left_out:
            try:
                model = refit(model, [c for c in model.design.variables if c not in left_out][1:])
            except InputError:
                return found
        effects = conditional_effects(model, contrasts)
        found |= {name: effects[name].to_numpy() for name in ESTIMATE_COLUMNS}
        if not self.standardised:
            return found | {"judged": found["estimate"]}
        risks = np.array([standardised_risks(model, contrast) for contrast in contrasts])
        exposed, unexposed = np.where(np.isnan(found["estimate"]), nan, risks.T)
        return found | {"judged": exposed / unexposed, "exposed": exposed, "unexposed": unexposed}

    def _floor(self, contrast: Contrast) -> float:
        model, sample = self.model, self.model.sample
        if model.measure.is_ratio:
            return 0.0
        if (inside := members(model, contrast)) is not None:
            sample = sample.take(inside)
        if model.family.outcome == "continuous":
            return NEAR_NULL * outcome_sd(sample)
        rate = sample.event_rate
        return (
            NEAR_NULL * (min(rate, 1 - rate) if model.family.outcome == "binary" else rate) or nan
        )


def change_in_estimate(adjustments: Adjustments) -> pd.DataFrame:
    """One row for each contrast, covariate and step, the covariate that moves it most first.

    `alone` and `cumulative` changes are from the crude figure, `removed` ones from the adjusted.
    """
    covariates, with_only = adjustments.covariates, adjustments.with_only
    without = {column: [other for other in covariates if other != column] for column in covariates}
    adjustments.fit_all([*without.values(), *([column] for column in covariates)])
    crude, full = with_only(()), with_only(covariates)
    sizes = {
        column: np.nan_to_num(adjustments.change(crude["judged"], with_only([column])["judged"]))
        for column in covariates
    }
    # One order for all the contrasts, so that they share their refits.
    ordered = sorted(covariates, key=lambda column: -np.abs(sizes[column]).max())
    adjustments.fit_all(ordered[:count] for count in range(len(ordered), 0, -1))
    rows = []
    for count, column in enumerate(ordered, start=1):
        steps = {
            "alone": (crude, with_only([column])),
            "removed": (full, with_only(without[column])),
            "cumulative": (crude, with_only(ordered[:count])),
        }
        for step, (before, after) in steps.items():
            figures = {name: after[name] for name in (*ESTIMATE_COLUMNS, "judged")} | {
                "estimate_change": adjustments.change(before["estimate"], after["estimate"]),
                "change": adjustments.change(before["judged"], after["judged"]),
            }
            rows += [
                (place, column, step, *values)
                for place, values in enumerate(zip(*figures.values(), strict=True))
            ]
    names = ["contrast", "covariate", "step", *ESTIMATE_COLUMNS]
    return pd.DataFrame(rows, columns=[*names, "judged", "estimate_change", "change"])
