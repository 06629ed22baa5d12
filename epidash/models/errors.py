"""Standard errors: model-based, dispersion-scaled, robust and cluster-robust."""

from dataclasses import dataclass
from math import inf

import numpy as np
import pandas as pd
from scipy import special

from epidash.datasets.columns import Floats
from epidash.datasets.dataset import Dataset
from epidash.models.cells import cell_index, count_cells, is_categorical, with_two_values_as_levels
from epidash.models.design import Design
from epidash.models.families import Family
from epidash.models.glm import RowLikelihood, weighted_gram
from epidash.models.maximiser import Likelihood, Maximum
from epidash.models.parameters import equations
from epidash.models.sample import Sample
from epidash.models.spec import ErrorKind, ModelSpec
from epidash.notices import InputError, Notice, listed, quoted

FEWEST_CLUSTERS = 5
MANY_CLUSTERS = 40
_SMALL_TABLE = 30
_CLEAR_DISPERSION = 1.2
_CLEAR_P = 0.01
_MISFIT_P = 0.05


@dataclass(frozen=True, eq=False)
class Errors:
    kind: ErrorKind
    method: str
    covariance: Floats
    df: float = inf
    """Degrees of freedom for t and F; infinite for z and chi-squared."""
    dispersion: float | None = None
    """The residual variance of a linear model, or Pearson's dispersion for counts."""
    correction: float = 1.0
    """The small-sample factor on a sandwich."""
    untrusted: Floats | None = None
    """Directions (columns) in which a sandwich is falsely precise."""
    notices: tuple[Notice, ...] = ()
    correlation: float | None = None
    """The working correlation that a GEE estimated."""


@dataclass(frozen=True, eq=False)
class Solution:
    """A maximised likelihood and what it was built from."""

    data: Dataset
    spec: ModelSpec
    family: Family
    sample: Sample
    design: Design
    likelihood: Likelihood
    maximum: Maximum

    @property
    def residual_df(self) -> int:
        return self.sample.n_people - self.maximum.rank


def standard_errors(solution: Solution) -> Errors:
    spec, family = solution.spec, solution.family
    if spec.cluster is not None or (spec.errors or family.errors[0]) == "robust":
        return _sandwich(solution)
    inverse = solution.maximum.inverse_information
    if family.least_squares:
        variance = -2 * solution.maximum.log_likelihood / solution.residual_df
        return Errors("model", "model-based", inverse * variance, solution.residual_df, variance)
    if "scaled" in family.errors:
        return _count_errors(solution)
    return Errors("model", "model-based", inverse)


def gee_errors(solution: Solution) -> Errors:
    """All that goes with a GEE's sandwich, which is geepack's and so has no small-sample factor."""
    clusters, notices = _count_clusters(solution), []
    if clusters < MANY_CLUSTERS:
        message = (
            f"There are only {clusters} clusters, so the intervals use t on {clusters - 1} degrees "
            "of freedom. With so few, they may still be a little too narrow."
        )
        notices.append(
            Notice(code="few_clusters", level="info", column=solution.spec.cluster, message=message)
        )
    untrusted = _untrusted_directions(solution, notices)
    return Errors(
        "robust",
        f"cluster-robust ({clusters:,} clusters)",
        solution.maximum.inverse_information,
        clusters - 1 if clusters < MANY_CLUSTERS else inf,
        untrusted=untrusted,
        notices=tuple(notices),
    )


def sum_of_squares(sample: Sample, contributions: Floats) -> Floats:
    """The sandwich's filling: cross-products over people, or over clusters where there are any."""
    if sample.cluster is None:
        return weighted_gram(contributions, sample.people)
    codes = sample.cluster.codes.astype(np.intp)
    totals = np.array([np.bincount(codes, sample.people * part) for part in contributions.T])
    # Selection may leave a model with no intercept no column at all.
    return totals @ totals.T if len(totals) else np.zeros((0, 0))


def pearson_dispersion(solution: Solution) -> float:
    assert isinstance(solution.likelihood, RowLikelihood)
    terms = solution.likelihood.row_terms(solution.maximum.params)
    squares = terms.slope**2 / np.maximum(terms.curvature, 1e-300)
    return float(solution.sample.people @ squares) / solution.residual_df


def _count_errors(solution: Solution) -> Errors:
    spec, sample, df = solution.spec, solution.sample, solution.residual_df
    inverse = solution.maximum.inverse_information
    if df < 1:
        if spec.errors == "scaled":
            raise InputError(
                "The model fits every row exactly, so it has no dispersion to scale by."
            )
        return Errors("model", "model-based", inverse)
    dispersion = pearson_dispersion(solution)
    pearson = dispersion * df
    p_value = special.chdtrc(df, pearson) if sample.outcome.max() > 1 else 1.0
    is_table = is_small_table(solution)
    clear = not is_table and dispersion > _CLEAR_DISPERSION and p_value < _CLEAR_P
    found = f"The counts vary {dispersion:.2f} times as much as a Poisson model expects"
    scale = spec.errors == "scaled"
    notice = None
    if is_table and p_value < _MISFIT_P and not scale:
        notice = Notice(
            code="lack_of_fit",
            message=f"The model does not fit this table well (Pearson χ² {pearson:.1f} on {df} "
            "degrees of freedom). One effect may not hold in every group: check for interaction.",
        )
    elif clear and spec.errors == "model":
        notice = Notice(
            code="overdispersed", message=f"{found}, so these intervals are too narrow."
        )
    elif clear:
        scale = True
        message = f"{found}, so the intervals were widened to allow for it (quasi-Poisson)."
        notice = Notice(code="dispersion_scaled", level="info", message=message)
    notices = (notice,) if notice else ()
    if scale:
        covariance = inverse * dispersion
        return Errors("scaled", "dispersion-scaled", covariance, df, dispersion, notices=notices)
    return Errors("model", "model-based", inverse, dispersion=dispersion, notices=notices)


def is_small_table(solution: Solution) -> bool:
    """A few rows of totals, where misfit says more about the terms than about dispersion."""
    sample = solution.sample
    if sample.n_people >= _SMALL_TABLE:
        return False
    if sample.time is not None:
        return True
    columns = list(sample.predictors)
    return (
        is_categorical(sample, columns) and not pd.DataFrame(sample.predictors).duplicated().any()
    )


def _sandwich(solution: Solution) -> Errors:
    family, sample, params = solution.family, solution.sample, solution.maximum.params
    inverse = solution.maximum.inverse_information
    scores = solution.likelihood.row_scores(params)
    is_linear = family.outcome == "continuous"
    method, df, correction = "robust (HC0)", inf, 1.0
    notices: list[Notice] = []
    if sample.cluster is not None:
        method, df, correction = _cluster_convention(solution, notices)
    elif is_linear:
        assert isinstance(solution.likelihood, RowLikelihood)
        matrix, precision = solution.design.matrix, solution.likelihood.row_terms(params).curvature
        leverage = precision * np.einsum("ij,ij->i", matrix @ inverse, matrix)
        scores /= np.where(leverage < 1 - 1e-9, 1 - leverage, inf)[:, None]
        method, df = "robust (HC3)", solution.residual_df
    elif family.outcome == "count" and (solution.residual_df < 1 or is_small_table(solution)):
        raise InputError(
            f"Robust errors need many rows, and this table has {sample.n_people}: the intervals "
            "would be falsely narrow. Use the model's own errors.",
            code="unsupported",
        )
    covariance = correction * inverse @ sum_of_squares(sample, scores) @ inverse
    untrusted = _untrusted_directions(solution, notices)
    return Errors("robust", method, covariance, df, None, correction, untrusted, tuple(notices))


def _count_clusters(solution: Solution) -> int:
    column = solution.spec.roles["cluster"]
    clusters = len(pd.Categorical(solution.sample.cluster).categories)
    if clusters < FEWEST_CLUSTERS:
        raise InputError(
            f"{quoted(solution.data.label(column))} has only {clusters} clusters, and "
            f"cluster-robust errors need at least {FEWEST_CLUSTERS}. "
            "Adjust for it as a covariate instead.",
            code="few_clusters",
            column=column,
        )
    return clusters


def _cluster_convention(solution: Solution, notices: list[Notice]) -> tuple[str, float, float]:
    """The factors of sandwich::vcovCL and survival::coxph, made safer for few clusters."""
    family, sample, column = solution.family, solution.sample, solution.spec.roles["cluster"]
    clusters = _count_clusters(solution)
    found = f"{quoted(solution.data.label(column))} has only {clusters} clusters"
    few = clusters < MANY_CLUSTERS
    correction = clusters / (clusters - 1) if few or family.outcome != "survival" else 1.0
    if family.least_squares:
        correction *= (sample.n_people - 1) / max(1, solution.residual_df)
    if few:
        message = f"{found}, so the intervals use a small-sample correction (CR1, with t)."
        notices.append(Notice(code="few_clusters", level="info", column=column, message=message))
    df = clusters - 1 if few or family.outcome == "continuous" else inf
    return f"cluster-robust ({clusters:,} clusters)", df, correction


def _untrusted_directions(solution: Solution, notices: list[Notice]) -> Floats | None:
    """A sandwich sees no variation in a group with one outcome, one person or one cluster."""
    sample, design = with_two_values_as_levels(solution.sample), solution.design
    units = np.arange(len(sample)) if sample.cluster is None else sample.cluster.codes
    shifts = []
    for term in (term for term in design.terms if is_categorical(sample, term)):
        cells, index = count_cells(sample, term), cell_index(sample, term)
        uniform = (cells.events == 0) | (cells.events == cells.people)
        uniform &= solution.family.outcome == "binary"
        lone = cells.people == 1
        if sample.cluster is not None:
            any_unit = np.zeros(len(cells), units.dtype)
            any_unit[index] = units
            lone |= np.bincount(index, units != any_unit[index], len(cells)) == 0
        name = " × ".join(quoted(solution.data.label(column)) for column in term)
        unit = "person" if sample.cluster is None else "cluster"
        causes = {"no events, or only events": uniform, f"only one {unit}": lone & ~uniform}
        for cause, flagged in causes.items():
            places = np.flatnonzero(flagged & (cells.people > 0))
            if places.size:
                shifts += [(index == place) @ design.matrix for place in places]
                groups = listed([quoted(", ".join(cells.levels[place])) for place in places])
                message = (
                    f"In {name}, {groups} has {cause}. A robust interval would be falsely narrow "
                    "there, so it is withheld. Merge the level with another if you can."
                )
                notices.append(Notice(code="interval_withheld", column=term[0], message=message))
    if not shifts:
        return None
    gram = design.matrix.T @ design.matrix
    directions = np.linalg.lstsq(gram, np.transpose(shifts), rcond=1e-11)[0]
    directions = np.hstack([each.selector.T @ directions for each in equations(solution)])
    return directions / np.linalg.norm(directions, axis=0)
