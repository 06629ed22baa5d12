"""Fit a model, or a variation of one on the same rows."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from epidash.datasets.columns import Floats
from epidash.datasets.dataset import Dataset, as_dataset
from epidash.models.checks import check_no_leak, check_spec
from epidash.models.design import Design, build_design, terms_of
from epidash.models.errors import Solution, standard_errors
from epidash.models.families import Family, family_named
from epidash.models.identification import redundant_covariates, unidentified_terms
from epidash.models.maximiser import maximise
from epidash.models.result import FittedModel
from epidash.models.rows import select_rows
from epidash.models.sample import RowCount, Sample
from epidash.models.spec import ModelSpec
from epidash.notices import InputError, Notice, quoted

_PILOT_ROWS = 30_000
_FEW_EVENTS_EACH = 5
_MANY_DROPPED = 0.1


def fit(data: Dataset | pd.DataFrame, spec: ModelSpec) -> FittedModel:
    """Fit `spec` to the rows that are complete in its columns."""
    dataset, family = as_dataset(data), family_named(spec.family)
    check_spec(dataset, spec, family)
    sample, rows = select_rows(dataset, spec, family.outcome)
    design = build_design(dataset, spec, sample, family.intercept)
    if family.outcome in ("binary", "survival"):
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
    terms, start = terms_of(spec), None
    if set(terms) <= set(model.design.terms):
        design = model.design.only(terms)
        if not model.maximum.divergent.size and len(model.maximum.params) == len(
            model.design.scale
        ):
            start = model.maximum.params[model.design.places(terms)]
    else:
        design = build_design(model.data, spec, model.sample, model.family.intercept)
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
    family = family_named(spec.family)
    likelihood = family.likelihood(sample, design.matrix)
    at_null = likelihood.evaluate(likelihood.null)
    if redundant := redundant_covariates(data, spec, design, at_null.information):
        gone = {notice.column for notice in redundant}
        smaller = design.only([term for term in design.terms if gone.isdisjoint(term)])
        return fit_design(data, spec, sample, rows, smaller, notices=notices + redundant)
    if start is None:
        start = _pilot_estimate(family, sample, design.matrix)
    maximum = maximise(likelihood.evaluate, likelihood.null, at_null, start)
    solution = Solution(data, spec, family, sample, design, likelihood, maximum)
    if family.least_squares:
        _require_residuals(solution, at_null.log_likelihood)
    errors = standard_errors(solution)
    notices += (*unidentified_terms(solution), *errors.notices, *_cautions(solution, rows))
    return FittedModel(
        **vars(solution),
        rows=rows,
        errors=errors,
        null_log_likelihood=at_null.log_likelihood,
        notices=notices,
    )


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


def _cautions(solution: Solution, rows: RowCount) -> list[Notice]:
    sample, family, notices = solution.sample, solution.family, []
    slopes = solution.maximum.rank - family.intercept
    events = sample.n_events
    if family.outcome == "binary":
        events = min(events, sample.n_people - events)
    if family.outcome != "continuous" and slopes > 1 and events < _FEW_EVENTS_EACH * slopes:
        what = "events" if events == sample.n_events else "people without the event"
        message = (
            f"There are only {events:,} {what} for {slopes:,} coefficients. With fewer than "
            f"{_FEW_EVENTS_EACH} each, estimates tend to be exaggerated. Use fewer covariates."
        )
        notices.append(Notice(code="few_events", message=message))
    dropped = rows.total - rows.used - rows.weightless
    if dropped > _MANY_DROPPED * rows.total:
        worst = max(rows.missing, key=lambda column: rows.missing[column])
        message = (
            f"{dropped / rows.total:.0%} of the rows were left out for missing values, most of "
            f"them in {quoted(solution.data.label(worst))}. Those who remain may not be typical."
        )
        notices.append(Notice(code="many_missing", column=worst, message=message))
    return notices
