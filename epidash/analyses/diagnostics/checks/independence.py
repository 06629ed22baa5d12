"""Are the rows independent: along the file, and within anything that looks like a cluster."""

from math import inf

import numpy as np

from epidash.analyses.diagnostics.verdicts import Check, Limits, judged, not_applicable, remedy
from epidash.core.arrays import Floats, sum_by
from epidash.core.significance import chi_squared_test, one_sided
from epidash.datasets.describe.guess import named
from epidash.models.assumptions.residuals import Residuals
from epidash.models.variance.sandwich import FEWEST_CLUSTERS

AUTOCORRELATION = Limits(0.15, inf)
DESIGN_EFFECT = Limits(1.1, 1.3)
_MOST_CANDIDATES = 3


def serial_correlation(residuals: Residuals) -> Check:
    """Durbin and Watson's statistic. The order of a file may mean nothing, so never a problem."""
    model, kind = residuals.model, "serial_correlation"
    sample = model.sample
    if sample.cluster is not None or model.family.matched:
        return not_applicable(kind, "The model already allows for clusters or matched sets.")
    if sample.n_people != len(sample) or model.spec.trials or model.residual_df < 20:
        return not_applicable(kind, "The rows are totals, or too few, so order says nothing.")
    is_survival = model.family.outcome == "survival" and sample.time is not None
    if _is_sorted(sample.outcome) or (is_survival and _is_sorted(np.asarray(sample.time))):
        return not_applicable(kind, "The rows are sorted by outcome, so order says nothing.")
    values = _evened(residuals)
    squares = values @ values
    correlation = float(values[1:] @ values[:-1] / squares)
    test = one_sided("Lag-one correlation", correlation * np.sqrt(len(values)))
    durbin_watson = (np.diff(values) ** 2).sum() / squares
    return judged(kind, correlation, AUTOCORRELATION, test, durbin_watson=durbin_watson)


def clustering(residuals: Residuals) -> list[Check]:
    model = residuals.model
    if model.sample.survey is not None:
        return [Check("clustering", "allowed for")]
    if model.spec.cluster is not None:
        name = model.data.label(model.spec.cluster)
        return [
            Check("clustering", "allowed for", name, note="The errors allow for these clusters.")
        ]
    if model.family.matched:
        return [not_applicable("clustering", "The model already allows for the matched sets.")]
    # Residuals also differ by any omitted cause of the outcome, so only the name marks a cluster.
    candidates = [
        column
        for column in named(model.data, "cluster")
        if column not in (*model.spec.predictors, *model.spec.roles.values())
        and model.data.question_about(column) is None
    ][:_MOST_CANDIDATES]
    checks = [_within(residuals, column, len(candidates)) for column in candidates]
    reason = "No unused column is named like a cluster and repeats. Only the design can tell."
    return [check for check in checks if check] or [not_applicable("clustering", reason)]


def cluster_means(residuals: Residuals, column: str) -> tuple[Floats, Floats]:
    """Each cluster's size and mean residual, in units of the residuals' overall spread."""
    model, values = residuals.model, _evened(residuals)
    codes = model.data.frame[column].iloc[model.sample.positions].factorize()[0]
    known = codes >= 0
    codes, values, people = codes[known], values[known], model.sample.count[known]
    sizes, total = sum_by(codes, people), max(people.sum(), 1)
    values = values - people @ values / total
    return sizes, sum_by(codes, people * values) / sizes / (
        np.sqrt(people @ values**2 / total) or 1
    )


def _within(residuals: Residuals, column: str, among: int) -> Check | None:
    """One-way analysis of variance of the residuals, and the design effect that it implies."""
    model, (sizes, means) = residuals.model, cluster_means(residuals, column)
    groups, total, explained = len(sizes), sizes.sum(), sizes @ means**2
    if groups < FEWEST_CLUSTERS or min(total, len(model.sample)) < 1.2 * groups:
        return None
    within = max(total - explained, 1e-12) / (total - groups)
    test = chi_squared_test("F", explained / within, groups - 1, total - groups)
    typical = (total - sizes @ sizes / total) / (groups - 1)
    correlation = (test.statistic - 1) / (test.statistic - 1 + typical)
    label, effect = model.data.label(column), 1 + (typical - 1) * correlation
    check = judged("clustering", effect, DESIGN_EFFECT, test, label, among, correlation=correlation)
    cure = remedy(model, f"Cluster errors by {label}", cluster=column, errors=None)
    return check.about(column).offering(cure if "robust" in model.family.errors else None)


def _evened(residuals: Residuals) -> Floats:
    """Residuals of like spread, without the huge values that tiny risks would give."""
    is_bounded = residuals.is_yes_no or residuals.model.family.outcome == "survival"
    return residuals.response if is_bounded else residuals.pearson


def _is_sorted(values: Floats) -> bool:
    """Far fewer steps go one way than in a shuffled file."""
    steps, shuffled = np.diff(values), np.diff(np.random.default_rng(0).permutation(values))
    return bool(min((steps > 0).sum(), (steps < 0).sum()) < 0.15 * (shuffled > 0).sum())
