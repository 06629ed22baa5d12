"""How far the answer moves under other models that a careful analyst might have chosen."""

from collections.abc import Callable, Iterator
from functools import partial
from math import isfinite, nan
from typing import NamedTuple

import numpy as np

from epidash.core.errors import InputError
from epidash.core.progress import tracked
from epidash.core.threads import in_parallel
from epidash.models.design.variables import Continuous
from epidash.models.fit import fit, refit
from epidash.models.postestimation.exposure import adjustable_covariates
from epidash.models.result import FittedModel

_FEWEST_VALUES_FOR_A_CURVE = 10


_Fits = Iterator[Callable[[], FittedModel]]


class OtherModels(NamedTuple):
    estimates: list[float]
    changes: list[str]
    """What was tried, in words."""


def other_models(
    model: FittedModel, estimate: Callable[[FittedModel], float], is_standardised: bool
) -> OtherModels:
    """All use the same rows. One that cannot be fitted, or has no estimate, is passed over."""
    kinds = {
        "leaving out one factor at a time": _smaller(model),
        "allowing for curved relations": _curved(model),
    }
    if is_standardised:
        kinds["letting the link differ between groups"] = _modified(model)
    tried = [(change, fitted) for change, fits in kinds.items() for fitted in fits]

    def estimate_of(fitted: Callable[[], FittedModel]) -> float:
        try:
            return estimate(fitted())
        except InputError:
            return nan

    fits = tracked([fitted for _, fitted in tried], "Other model")
    estimates = in_parallel(estimate_of, fits, model.cells)
    known = [(c, value) for (c, _), value in zip(tried, estimates, strict=True) if isfinite(value)]
    return OtherModels([value for _, value in known], list(dict.fromkeys(c for c, _ in known)))


def _smaller(model: FittedModel) -> _Fits:
    """Leaving out the only covariate would give the crude comparison, which is no rival."""
    covariates, adjustable = list(model.design.variables)[1:], adjustable_covariates(model)
    if len(adjustable) > 1:
        for column in adjustable:
            yield partial(refit, model, [other for other in covariates if other != column])


def _modified(model: FittedModel) -> _Fits:
    spec, adjustable = model.spec, adjustable_covariates(model)
    if len(adjustable) == 1:
        pairs = (*spec.interactions, (spec.exposure, adjustable[0]))
        yield partial(fit, model.data, spec.replace(interactions=pairs))


def _curved(model: FittedModel) -> _Fits:
    spec, variables = model.spec, model.design.variables
    straight = [
        column
        for column in adjustable_covariates(model)
        if isinstance(variable := variables[column], Continuous)
        and variable.shape == "linear"
        and len(np.unique(model.sample.predictors[column][:1_000])) >= _FEWEST_VALUES_FOR_A_CURVE
    ]
    if straight:
        shapes = spec.shapes | dict.fromkeys(straight, "spline")
        yield partial(fit, model.data, spec.replace(shapes=shapes))
