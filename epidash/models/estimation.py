"""Estimate a model once its rows and its design matrix are settled."""

from dataclasses import replace
from functools import partial

import numpy as np

from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.progress import checkpoint
from epidash.core.threads import in_parallel, on_one_thread
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset
from epidash.models.design.identification import redundant_covariates, unidentified_terms
from epidash.models.design.matrix import MOST_COLUMNS, Design
from epidash.models.design.time_effects import time_effects
from epidash.models.families import gee
from epidash.models.families.likelihood import Likelihood
from epidash.models.families.periods import period_likelihood
from epidash.models.families.registry import family_for
from epidash.models.optimise.problem import Optimum, Problem, maximum_likelihood
from epidash.models.optimise.quasi_newton import quasi_newton
from epidash.models.optimise.warm_start import Start, null_within, pilot_start, start_near
from epidash.models.question.follow_up import why_no_standardised_risk
from epidash.models.question.warnings import fit_warnings
from epidash.models.result import FittedModel
from epidash.models.sample.record import RowCount, Sample
from epidash.models.sample.survey import Replicates
from epidash.models.solution import Solution
from epidash.models.spec import ModelSpec
from epidash.models.variance.standard_errors import standard_errors

_FEWEST_CELLS_FOR_BFGS = 50_000
_MOST_FAILED = 0.1


@on_one_thread
def fit_design(
    data: Dataset,
    spec: ModelSpec,
    sample: Sample,
    rows: RowCount,
    design: Design,
    near: FittedModel | None = None,
    notices: tuple[Notice, ...] = (),
) -> FittedModel:
    """The step that every fit and refit shares.

    `near` is the same question with other terms, or on a resample. It only saves time.
    """
    family, problem = family_for(spec), _problem(spec, sample, design, near)
    if redundant := redundant_covariates(data, spec, design, problem.at_null.information):
        gone = {notice.column for notice in redundant}
        smaller = design.only([term for term in design.terms if gone.isdisjoint(term)])
        return fit_design(data, spec, sample, rows, smaller, notices=notices + redundant)
    found = family.solve(problem)
    if family.outcome == "survival" and (reason := why_no_standardised_risk(data, spec)):
        family = replace(family, no_absolute=reason)
    solution = Solution(data, spec, family, sample, design, found.likelihood, found.maximum)
    if family.least_squares:
        _require_residuals(solution, found.null_log_likelihood)
    if spec.correlation is None:
        errors = standard_errors(solution)
    else:
        solution, errors = gee.solve(solution)
    notices += (
        *unidentified_terms(solution),
        *found.notices,
        *errors.notices,
        *fit_warnings(solution, rows),
    )
    model = FittedModel(
        **vars(solution),
        rows=rows,
        errors=errors,
        null_log_likelihood=found.null_log_likelihood,
        at_null=problem.at_null,
        remarks=notices,
    )
    if sample.survey and sample.survey.replicates and sample.weight_gradient is None:
        return _with_replicate_errors(model, sample.survey.replicates)
    return model


@on_one_thread
def optimum(
    spec: ModelSpec, sample: Sample, design: Design, near: FittedModel | None = None
) -> Optimum:
    """The maximum alone, by the family's own method: no errors, notices or working correlation."""
    return family_for(spec).solve(_problem(spec, sample, design, near))


def _problem(
    spec: ModelSpec, sample: Sample, design: Design, near: FittedModel | None
) -> Problem[Likelihood]:
    checkpoint()
    family, matrix = family_for(spec), design.matrix
    likelihood: Likelihood
    if effects := time_effects(spec, sample, design):
        like = near.likelihood if near and near.sample is sample else None
        likelihood = period_likelihood(sample, matrix, effects, like)
    else:
        likelihood = family.likelihood(matrix, sample)
    if (count := len(likelihood.null)) > MOST_COLUMNS:
        raise InputError(
            f"The model has {count:,} coefficients, and the limit is {MOST_COLUMNS}. Use fewer "
            "covariates, or merge levels.",
            code="too_many_terms",
        )
    shared = null_within(near, sample, design) if near and not effects else None
    at_null = shared or likelihood.evaluate(likelihood.null)
    start, inverse = start_near(near, design, at_null) if near else Start()
    if start is None and not (effects or family.matched or family.bounded):
        start, inverse = pilot_start(family, sample, matrix)
    if (
        start is not None
        and inverse is not None
        and family.solve is maximum_likelihood
        and likelihood.has_cheap_score
        and likelihood.matrix.size >= _FEWEST_CELLS_FOR_BFGS
    ):
        start = quasi_newton(likelihood.score, start, inverse, at_null)
    return Problem(likelihood, at_null, start)


def _require_residuals(solution: Solution, null_log_likelihood: float) -> None:
    name = quoted(solution.data.label(solution.spec.outcome))
    if solution.residual_df < 1:
        raise InputError(
            f"The model has as many terms as data ({solution.sample.n_people:,} people), which "
            "leaves nothing to measure its uncertainty by. Use fewer covariates.",
            code="too_many_terms",
        )
    if solution.maximum.log_likelihood / null_log_likelihood < 1e-18:
        raise InputError(
            f"The predictors determine {name} exactly, so one of them is probably the outcome in "
            "another form. Leave it out.",
            code="determines_outcome",
            column=solution.spec.outcome,
        )


def _with_replicate_errors(model: FittedModel, replicates: Replicates) -> FittedModel:
    """Fit again with each replicate's weights."""
    sample, params = model.sample, model.maximum.params
    factors, cells = replicates.factors(sample.positions), model.cells
    again = np.array(list(in_parallel(partial(_replicate, model), factors, cells)))
    deviations, remarks = replicates.spread(again, params), model.remarks
    if failed := int(np.isnan(again).any(axis=1).sum()):
        message = f"The model could not be fitted in {failed:,} of the {len(again):,} replicates"
        if failed > _MOST_FAILED * len(again):
            raise InputError(
                f"{message}. Merge rare levels, or use fewer terms.", code="replicates"
            )
        message += ", which were left out. The intervals may be too narrow: merge rare levels."
        remarks += (Notice(code="failed_replicates", message=message),)
    errors = replace(model.errors, covariance=deviations.T @ deviations, deviations=deviations)
    return replace(model, errors=errors, remarks=remarks)


def _replicate(model: FittedModel, factors: Floats) -> Floats:
    sample, design, failure = model.sample, model.design, np.full(len(model.maximum.params), np.nan)
    if not factors @ sample.outcome**2 > 0:
        return failure
    sample = sample.weighted(factors)
    if model.family.outcome == "survival" and not factors.all():
        # Risk sets would count the events of people who weigh nothing.
        rows = np.flatnonzero(factors)
        sample, design = sample.take(rows), design.take(rows)
    try:
        found = optimum(model.spec, sample, design, model).maximum
    except InputError:
        return failure
    is_sound = found.lost <= model.maximum.lost and len(found.params) == len(failure)
    return found.params if is_sound else failure
