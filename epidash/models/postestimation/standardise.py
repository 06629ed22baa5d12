"""Standardisation: the average outcome if everyone in the sample had a given exposure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from epidash.core.arrays import Flags, Floats, by_block
from epidash.core.errors import InputError
from epidash.core.estimates import ESTIMATE_COLUMNS
from epidash.core.results import Result
from epidash.core.threads import on_one_thread
from epidash.models import measures
from epidash.models.design.matrix import Setting
from epidash.models.design.variables import Category
from epidash.models.imputation.pooled import pooled
from epidash.models.measures import Measure
from epidash.models.postestimation.averaging import averaged
from epidash.models.postestimation.cumulative_incidence import risk_averager, why_too_large
from epidash.models.postestimation.effects import comparisons, real_values, value_text
from epidash.models.postestimation.inference import Averages
from epidash.models.postestimation.survival import default_horizon
from epidash.models.result import FittedModel
from epidash.models.sample.cells import FEWEST_PEOPLE

_SETTINGS_AT_ONCE = 2


@dataclass(frozen=True, eq=False, repr=False)
class Standardised(Result):
    """`outcomes` has one row for each exposure value, the reference first.

    `ratios` and `differences` compare each later row with the first.
    """

    outcomes: pd.DataFrame
    ratios: pd.DataFrame | None
    differences: pd.DataFrame
    ratio: Measure | None
    difference: Measure
    horizon: float | None = None


def why_not_standardised(model: FittedModel) -> str | None:
    return model.family.no_absolute or why_not_absolute(model) or why_too_large(model)


def why_not_absolute(model: FittedModel) -> str | None:
    """What the question lacks for absolute figures, whatever its family."""
    if model.spec.exposure is None:
        return "Choose an exposure to see the outcome with and without it."
    if model.spec.design is None:
        return "Absolute figures depend on how people were sampled. State the study design."
    if model.spec.design == "case_control":
        return "A case-control study fixes the share of cases, so it gives no absolute figures."
    return None


def exposure_values(model: FittedModel) -> list[str] | list[float]:
    """The reference first: the levels, a curve's leading comparison, or else the quartiles."""
    column = model.spec.predictors[0]
    variable = model.design.variables[column]
    if isinstance(variable, Category):
        return [variable.reference, *variable.others]
    if variable.shape != "linear":
        leading = comparisons(model, column)[-1]
        return [float(leading.baseline), float(leading.value)]
    return real_values(model, column, (0.25, 0.75))


def standardise(
    model: FittedModel, horizon: float | None = None, among: Flags | None = None
) -> Standardised:
    """The average risk, rate or mean if everyone had each value of the exposure.

    Parameters
    ----------
    model : a FittedModel whose spec states the study design
    horizon : for survival, the time by which the risk is taken
    among : flags for the rows in use to average over; by default all

    Returns
    -------
    `outcomes` for each value, and their `ratios` and `differences` against the reference.
    """
    if reason := why_not_standardised(model):
        raise InputError(reason, code="unsupported")
    column, values = model.spec.predictors[0], exposure_values(model)
    if model.family.outcome == "survival" and horizon is None:
        horizon = default_horizon(model)
    means = average_outcomes(model, [{column: value} for value in values], horizon, among)
    return compare_outcomes(model, values, means, horizon)


def compare_outcomes(
    model: FittedModel, values: Sequence[str | float], means: Averages, horizon: float | None = None
) -> Standardised:
    """`means` are the standardised outcomes at these values of the exposure."""
    names = [value_text(model.data, model.spec.predictors[0], value) for value in values]
    against = np.eye(len(values))[1:] - np.eye(len(values))[0]
    texts = [f"{name} vs {names[0]}" for name in names[1:]]
    ratio, difference = _measures(model)
    first, later = means.values[0], means.values[1:]
    differences = means.combine(later - first, against).assign(comparison=texts)
    ratios = None
    if ratio is not None:
        slopes = against / np.nan_to_num(means.values, nan=1)
        ratios = means.combine(np.log(later / first), slopes, True).assign(comparison=texts)
    outcomes = outcome_intervals(model, means).assign(level=names, value=values)
    return Standardised(outcomes, ratios, differences, ratio, difference, horizon)


@on_one_thread
@np.errstate(over="ignore", invalid="ignore")  # An outlier may overflow: its mean is withheld.
def average_outcomes(
    model: FittedModel,
    settings: Sequence[Setting],
    horizon: float | None = None,
    among: Flags | None = None,
) -> Averages:
    """The mean outcome under each setting, with the covariates held as they were observed."""
    if model.family.no_absolute:
        raise InputError(model.family.no_absolute, code="unsupported")
    if model.pooling:
        return pooled(model, lambda each: average_outcomes(each, settings, horizon, among))
    sample = model.sample
    weights = sample.person_time if model.family.outcome == "count" else sample.weight
    weights = weights if among is None else weights * among
    weights = weights / weights.sum()
    if model.family.outcome == "survival":
        horizon = default_horizon(model) if horizon is None else horizon
        means = risk_averager(model, settings, weights).at(horizon)
    else:
        means = _average_predictions(model, settings, weights)
    if model.spec.log_outcome:
        geometric = np.exp(means.values)
        means = means.through(geometric, np.diag(np.nan_to_num(geometric, posinf=0)))
    # Infinite slopes would spoil the intervals of the other settings too.
    overflows = ~np.isfinite(np.square(means.gradients).sum(axis=1))
    means = replace(means, gradients=np.where(overflows[:, None], 0, means.gradients))
    return means.withholding(overflows | ~_is_supported(model, settings, means.values, weights))


def outcome_intervals(model: FittedModel, means: Averages) -> pd.DataFrame:
    """Intervals on the scale that keeps a risk within 0 to 1, and a rate positive."""
    values, kind = means.values, model.family.outcome
    if kind == "continuous" and not model.spec.log_outcome:
        return means.combine(values, np.eye(len(values)))[ESTIMATE_COLUMNS]
    known = np.nan_to_num(values, nan=0.5)
    if kind in ("count", "continuous"):
        return means.combine(np.log(values), np.diag(1 / known), True)[ESTIMATE_COLUMNS]
    log_odds = means.combine(special.logit(values), np.diag(1 / (known * (1 - known))))
    return special.expit(log_odds[ESTIMATE_COLUMNS])


def _average_predictions(
    model: FittedModel, settings: Sequence[Setting], weights: Floats
) -> Averages:
    by_row = np.empty((len(settings), len(weights)))
    starts = range(0, len(settings), _SETTINGS_AT_ONCE)
    batches = (slice(at, at + _SETTINGS_AT_ONCE) for at in starts)
    gradients = [_predict(model, settings[batch], weights, by_row[batch]) for batch in batches]
    return averaged(model, weights, by_row, np.vstack(gradients))


def _predict(
    model: FittedModel, settings: Sequence[Setting], weights: Floats, by_row: Floats
) -> Floats:
    """Fill in each row's mean under each setting, and return the gradients of their averages."""
    design, link = model.design, model.family.link
    params = model.absolute_inference.params[: len(design.scale)]
    changes = [design.changed_by(model.sample, setting) for setting in settings]

    def of_block(block: Floats, rows: slice) -> Floats:
        observed, gradients = np.dot(block, params), np.empty((len(settings), len(params)))
        for (places, change), means, gradient in zip(changes, by_row, gradients, strict=True):
            means[rows] = link.mean(observed + np.dot(change[rows], params[places]))
            slopes = weights[rows] * link.slope(means[rows])
            np.dot(slopes, block, out=gradient)
            gradient[places] += np.dot(slopes, change[rows])
        return gradients

    return sum(by_block(of_block, design.matrix), np.zeros((len(settings), len(params))))


def _is_supported(
    model: FittedModel, settings: Sequence[Setting], values: Floats, weights: Floats
) -> Flags:
    """False for an impossible value, and where a setting's effect is infinite for anyone."""
    supported = np.isfinite(values)
    if model.family.outcome != "continuous":
        ceiling = np.inf if model.family.outcome == "count" else 1 - 1e-9
        supported &= (values > 0) & (values < ceiling)
    if (divergent := model.maximum.divergent[: len(model.design.scale)]).size:
        # Someone whose outcome is certain must be so whatever their exposure.
        observed = model.design.matrix @ divergent
        usual = np.median(observed, axis=0)
        for place, setting in enumerate(settings):
            columns, change = model.design.changed_by(model.sample, setting)
            shift = change @ divergent[columns]
            moved = (np.abs(shift).max(axis=1) > 1e-6) & (weights > 0)
            # But the few people of a thin level may join the rest, and cost the rest nothing.
            is_few = model.sample.count @ moved < FEWEST_PEOPLE < model.n_used / 2
            joins = np.abs(observed + shift - usual)[moved].max(initial=0) <= 1e-6
            supported[place] &= not moved.any() or (is_few and joins)
    return supported


def _measures(model: FittedModel) -> tuple[Measure | None, Measure]:
    match model.family.outcome:
        case "continuous" if model.spec.log_outcome:
            return measures.GEOMETRIC_RATIO, measures.GEOMETRIC_DIFFERENCE
        case "continuous":
            return None, measures.MEAN_DIFFERENCE
        case "count":
            ratio = measures.COUNT_RATIO if model.spec.time is None else measures.RATE_RATIO
            return ratio, measures.RATE_DIFFERENCE
    design = None if model.family.outcome == "survival" else model.spec.design
    return measures.risk_measures(design, model.spec.event_is_good)
