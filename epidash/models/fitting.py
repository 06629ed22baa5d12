"""Fit a model, or a variation of one on the same rows."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from epidash.datasets.columns import Floats
from epidash.datasets.dataset import Dataset, as_dataset
from epidash.models import gee
from epidash.models.cautions import cautions
from epidash.models.checks import check_no_leak, check_spec
from epidash.models.design import MOST_COLUMNS, Design, build_design, terms_of
from epidash.models.errors import Solution, standard_errors
from epidash.models.families import Family, family_for
from epidash.models.identification import redundant_covariates, unidentified_terms
from epidash.models.maximiser import Likelihood, maximise
from epidash.models.periods import period_likelihood
from epidash.models.result import FittedModel
from epidash.models.rows import select_rows
from epidash.models.sample import RowCount, Sample
from epidash.models.solving import Estimate, Problem
from epidash.models.spec import ModelSpec
from epidash.notices import InputError, Notice, quoted

_PILOT_ROWS = 30_000


def fit(data: Dataset | pd.DataFrame, spec: ModelSpec) -> FittedModel:
    """Fit `spec` to the rows that are complete in its columns."""
    dataset, family = as_dataset(data), family_for(spec)
    check_spec(dataset, spec, family)
    sample, rows = select_rows(dataset, spec, family.outcome)
    design = build_design(dataset, spec, sample, family.intercept)
    if family.outcome in ("binary", "survival") and not family.penalised:
        check_no_leak(dataset, spec, sample)
    return fit_design(dataset, spec, sample, rows, design)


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
    terms = terms_of(spec)
    if set(terms) <= set(model.design.terms):
        design = model.design.only(terms)
    else:
        design = build_design(model.data, spec, model.sample, model.family.intercept)
    start = warm_start(model, design)
    return fit_design(model.data, spec, model.sample, model.rows, design, start)


def fit_design(
    data: Dataset,
    spec: ModelSpec,
    sample: Sample,
    rows: RowCount,
    design: Design,
    start: Floats | None = None,
    notices: tuple[Notice, ...] = (),
) -> FittedModel:
    """The step that every fit and refit shares, once the rows and the matrix are settled."""
    family, problem = family_for(spec), _problem(spec, sample, design, start)
    if redundant := redundant_covariates(data, spec, design, problem.at_null.information):
        gone = {notice.column for notice in redundant}
        smaller = design.only([term for term in design.terms if gone.isdisjoint(term)])
        return fit_design(data, spec, sample, rows, smaller, notices=notices + redundant)
    found = family.solve(problem)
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
        *cautions(solution, rows),
    )
    return FittedModel(
        **vars(solution),
        rows=rows,
        errors=errors,
        null_log_likelihood=found.null_log_likelihood,
        notices=notices,
    )


def estimate(
    spec: ModelSpec, sample: Sample, design: Design, start: Floats | None = None
) -> Estimate:
    """The maximum alone, by the family's own method: no errors, notices or working correlation."""
    return family_for(spec).solve(_problem(spec, sample, design, start))


def warm_start(model: FittedModel, design: Design) -> Floats | None:
    """Where to start a fit of other terms on the same rows, if the model's estimates will do."""
    maximum, names = model.maximum, model.design.names()
    if maximum.divergent.size or maximum.aliased.size or len(maximum.params) != len(names):
        return None
    wanted = design.names()
    if len(set(names)) < len(names) or len(set(wanted)) < len(wanted):
        return None
    # The maximum of the likelihood's quadratic approximation, with the dropped columns at zero.
    params, inverse = maximum.params, maximum.inverse_information
    dropped = [place for place, name in enumerate(names) if name not in wanted]
    if 2 * len(dropped) > len(names):
        return None
    shift = np.linalg.lstsq(inverse[np.ix_(dropped, dropped)], params[dropped])[0]
    known = dict(zip(names, params - inverse[:, dropped] @ shift, strict=True))
    return np.array([known.get(name, 0.0) for name in wanted])


def _problem(spec: ModelSpec, sample: Sample, design: Design, start: Floats | None) -> Problem:
    family, matrix = family_for(spec), design.matrix
    likelihood: Likelihood
    if spec.periods and (varying := design.columns.get(spec.predictors[:1])):
        likelihood = period_likelihood(sample, matrix, spec.periods, varying)
    else:
        likelihood = family.likelihood(sample, matrix)
    if (count := len(likelihood.null)) > MOST_COLUMNS:
        raise InputError(
            f"The model has {count:,} coefficients, and the limit is {MOST_COLUMNS}. Use fewer "
            "covariates, or merge levels.",
            code="too_many_terms",
        )
    if start is None and not (spec.periods or family.matched or family.bounded):
        start = _pilot_estimate(family, sample, matrix)
    return Problem(sample, matrix, likelihood, likelihood.evaluate(likelihood.null), start)


def _pilot_estimate(family: Family, sample: Sample, matrix: Floats) -> Floats | None:
    """A fit to a spread of the rows, from which a large fit needs only two or three steps."""
    if family.least_squares or len(sample) < 3 * _PILOT_ROWS:
        return None
    spread = slice(None, None, len(sample) // _PILOT_ROWS | 1)
    pilot = sample.take(spread)
    if np.count_nonzero(pilot.outcome) < 10 * matrix.shape[1]:
        return None
    with suppress(InputError, np.linalg.LinAlgError), np.errstate(all="ignore"):
        likelihood = family.likelihood(pilot, np.asfortranarray(matrix[spread]))
        found = maximise(likelihood.evaluate, likelihood.null, likelihood.evaluate(likelihood.null))
        return None if found.divergent.size else found.params
    return None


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
