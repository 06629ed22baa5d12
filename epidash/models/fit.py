"""Fit a model, or a variation of one on the same rows."""

from collections.abc import Sequence

import pandas as pd

from epidash.core.threads import on_one_thread
from epidash.datasets.dataset import Dataset, as_dataset
from epidash.models.design.matrix import build_design, terms_of
from epidash.models.families.registry import family_for
from epidash.models.imputation.chained import impute, with_gaps_filled
from epidash.models.imputation.pooled import fit_pooled
from epidash.models.propensity import fit_weighted
from epidash.models.question.described import as_described, require_honoured
from epidash.models.question.follow_up import follow_up_questions
from epidash.models.question.validation import check_no_leak, check_spec
from epidash.models.result import FittedModel
from epidash.models.sample.selection import select_rows
from epidash.models.spec import ModelSpec


@on_one_thread
def fit(data: Dataset | pd.DataFrame, spec: ModelSpec) -> FittedModel:
    """Fit a model to the rows that are complete in its columns.

    Parameters
    ----------
    data : a Dataset or a DataFrame
    spec : the question, as a ModelSpec

    Returns
    -------
    A FittedModel. Read its `effects` and its `notices`.

    Examples
    --------
    >>> ed.fit(data, ed.ModelSpec(family="logistic", outcome="ill", exposure="smoker")).effects
    """
    dataset = as_dataset(data)
    spec = as_described(dataset, spec)
    family = family_for(spec)
    require_honoured(dataset, spec)
    check_spec(dataset, spec, family)
    if family.outcome == "survival" or spec.event is not None:
        follow_up_questions(dataset, spec)  # Refuses where the answer would surely be wrong.
    filled = with_gaps_filled(dataset, spec) if spec.imputation else dataset
    sample, rows = select_rows(filled, spec, family.outcome)
    design = build_design(dataset, spec, sample)
    if family.outcome in ("binary", "survival") and not family.penalised:
        check_no_leak(dataset, spec, sample)
    if filled is not dataset and (imputed := impute(dataset, spec, sample, design)):
        return fit_pooled(dataset, spec, rows, imputed.sample(0), design, imputed)
    return fit_weighted(dataset, spec, sample, rows, design)


@on_one_thread
def refit(
    model: FittedModel,
    covariates: Sequence[str] | None = None,
    interactions: Sequence[tuple[str, str]] | None = None,
) -> FittedModel:
    """Other terms from the model's own predictors, on the same rows and kind of errors."""
    spec = model.spec.replace(complete_on=model.spec.columns, errors=model.errors.kind)
    if covariates is not None:
        spec = spec.adjusted_for(tuple(covariates))
    if interactions is not None:
        spec = spec.replace(interactions=interactions)
    if not spec.covariates:
        spec = spec.replace(propensity=None)
    terms, unweighted = terms_of(spec), model.propensity or model
    sample, design = unweighted.sample, unweighted.design
    if set(terms) <= set(design.terms):
        design = design.only(terms)
    else:
        design = build_design(model.data, spec, sample, like=design)
    if model.pooling:
        return fit_pooled(
            model.data, spec, model.rows, sample, design, model.pooling.imputed, model
        )
    return fit_weighted(model.data, spec, sample, model.rows, design, model)
