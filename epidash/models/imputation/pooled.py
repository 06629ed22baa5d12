"""Fit a model to each imputation, and pool it and whatever is averaged from it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from math import isfinite

import numpy as np
from scipy import special

from epidash.core.errors import InputError
from epidash.core.estimates import Transform
from epidash.core.notices import Notice
from epidash.core.pooling import pool
from epidash.core.progress import tracked
from epidash.core.threads import in_parallel
from epidash.datasets.dataset import Dataset
from epidash.models.design.matrix import Design
from epidash.models.imputation.record import Imputed
from epidash.models.postestimation.inference import Averages
from epidash.models.propensity import fit_weighted
from epidash.models.result import FittedModel, Pooling
from epidash.models.sample.record import RowCount, Sample
from epidash.models.spec import ModelSpec


def fit_pooled(
    data: Dataset,
    spec: ModelSpec,
    rows: RowCount,
    sample: Sample,
    design: Design,
    imputed: Imputed,
    near: FittedModel | None = None,
) -> FittedModel:
    """`sample` is the first imputation. Only a few others are in memory at a time."""
    first = fit_weighted(data, spec, sample, rows, design.on(sample), near)
    parts, remarks = [], dict[tuple[str, str | None], Notice]()
    for model in _fits(first, imputed):
        parts.append(model.inference)
        remarks |= {(notice.code, notice.column): notice for notice in reversed(model.remarks)}
    estimates = pool([replace(part.estimates, df=_complete_df(first)) for part in parts])
    inference = replace(
        first.inference,
        estimates=estimates,
        unidentified=np.hstack([part.unidentified for part in parts]),
        untrusted=np.hstack([part.untrusted for part in parts]),
    )
    shared = " A person's spells share each value." if imputed.people.have_spells else ""
    message = (
        f"Missing values were imputed {imputed.count} times, which assumes that they are missing "
        f"at random, given the other columns.{shared}"
    )
    notices = (Notice(code="imputed", level="info", message=message), *reversed(remarks.values()))
    return replace(first, pooling=Pooling(imputed, inference), remarks=notices)


def each_imputation(model: FittedModel) -> Iterator[FittedModel]:
    """The fit to each imputation in turn; without imputation, the model itself."""
    if model.pooling is None:
        return iter([model])
    return _fits(replace(model, pooling=None), model.pooling.imputed)


def pooled(
    model: FittedModel, averages: Callable[[FittedModel], Averages], scale: Transform | None = None
) -> Averages:
    return pool_averages(model, list(map(averages, each_imputation(model))), scale)


def pool_averages(
    model: FittedModel, parts: Sequence[Averages], scale: Transform | None = None
) -> Averages:
    if model.pooling is None:
        return parts[0]
    scale, df = scale or pooling_scale(model), model.inference.df
    found = pool([replace(part.estimates(), df=df).to_scale(scale) for part in parts])
    values, slopes = found.values, np.ones(len(found.values))
    if scale != "identity":
        values = np.exp(values) if scale == "log" else special.expit(values)
        slopes = np.nan_to_num(values if scale == "log" else values * (1 - values))
    gradients = np.mean([part.gradients for part in parts], axis=0)
    return Averages(model.inference, values, gradients, found.delta(values, np.diag(slopes)))


def pooling_scale(model: FittedModel) -> Transform:
    """Risks are pooled as log odds, and rates and geometric means as logarithms."""
    if model.family.outcome == "continuous" and not model.spec.log_outcome:
        return "identity"
    return "log" if model.family.outcome in ("count", "continuous") else "logit"


def _fits(first: FittedModel, imputed: Imputed) -> Iterator[FittedModel]:
    yield first
    design = (first.propensity or first).design
    # One kind of errors, or dispersion would be allowed for in only some of the imputations.
    spec = first.spec.replace(errors=first.errors.kind)

    def fitted(number: int) -> FittedModel:
        sample = imputed.sample(number)
        try:
            model = fit_weighted(first.data, spec, sample, first.rows, design.on(sample), first)
            if model.design.terms != first.design.terms:
                raise InputError("A covariate repeats the others there. Leave it out.")
        except InputError as error:
            raise error.after(f"Imputation {number + 1} of {imputed.count} failed.") from None
        return model

    numbers = tracked(range(1, imputed.count), "Fitting imputation")
    yield from in_parallel(fitted, numbers, first.cells)


def _complete_df(model: FittedModel) -> float:
    """What the model would have without missing values, counted as in mice."""
    if isfinite(model.errors.df):
        return model.errors.df
    size = model.sample.n_events if model.family.outcome == "survival" else model.n_used
    return max(size - model.rank, 1)
