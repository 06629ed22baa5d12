"""Goodness of fit: Pearson and deviance, Hosmer-Lemeshow, and the figures of performance."""

from dataclasses import replace
from math import nan

import numpy as np
import pandas as pd
from scipy import special

from epidash.analyses.diagnostics.missing_interaction import missing_interaction
from epidash.analyses.diagnostics.verdicts import (
    Check,
    Limits,
    judged,
    not_applicable,
)
from epidash.core.arrays import Integers, sum_by
from epidash.core.significance import Test, chi_squared_test
from epidash.models.assumptions.residuals import Residuals, effective_sizes, quantile_bins
from epidash.models.assumptions.score_tests import gains
from epidash.models.families.risk_sets import find_risk_sets
from epidash.models.postestimation.discrimination import auc, brier, concordance, score_ranks
from epidash.models.result import FittedModel

MISPLACED = Limits(0.05, 0.1)
_ROUNDING = 1e-9
_MOST_CLUSTERED_GROUPS = 100


def calibration_groups(residuals: Residuals) -> pd.DataFrame:
    """people, observed and expected in up to ten groups of fitted risk."""
    return residuals.totals(_tenths(residuals))


def calibration_points(residuals: Residuals) -> pd.DataFrame:
    """x and y, the fitted and observed risks; Wilson's limits at two errors; people and events."""
    sample, tenths = residuals.model.sample, _tenths(residuals)
    totals = residuals.totals(tenths)
    risk = totals.observed / totals.people
    size = effective_sizes(sample, residuals.observed, tenths)[totals.index]
    middle = (size * risk + 2) / (size + 4)
    margin = 2 * np.sqrt(size * risk * (1 - risk) + 1) / (size + 4)
    return totals.assign(
        x=totals.expected / totals.people,
        y=risk,
        low=middle - margin,
        high=middle + margin,
        people=sum_by(tenths, sample.count)[totals.index],
        observed=sum_by(tenths, sample.count * residuals.observed)[totals.index],
    )


def pattern_groups(residuals: Residuals) -> pd.DataFrame:
    """The same for each row of events out of trials, or else each combination of predictors."""
    return residuals.totals(_patterns(residuals.model))


def calibration(residuals: Residuals) -> Check:
    model, kind = residuals.model, "calibration"
    if model.sample.levels:
        return _calibration_of_levels(residuals)
    if model.family.outcome != "binary" or model.family.matched:
        return not_applicable(kind, "This concerns fitted risks, which this model does not give.")
    outside = model.sample.count @ (np.abs(residuals.fitted - 0.5) > 0.5 + _ROUNDING)
    groups = calibration_groups(residuals)
    risks = groups.expected / groups.people
    if len(groups) < 3:
        return not_applicable(kind, "The model gives too few different risks to group them.")
    if not risks.between(_ROUNDING, 1 - _ROUNDING).all():
        check = not_applicable(kind, "Some groups have a fitted risk of 0% or 100%.")
    else:
        variance = groups.expected * (1 - risks)
        statistic = ((groups.observed - groups.expected) ** 2 / variance).sum()
        test = chi_squared_test("Hosmer-Lemeshow", statistic, len(groups) - 2)
        test = _allowing_for_clusters(model, test, _tenths(residuals))
        check = judged(kind, _misplaced(model, groups), MISPLACED, test)
        if variance.min() < 1:
            check = check.at_most("worth a look", "Some groups expect under one event.")
    if outside > 0.01 * model.n_used and not check.is_flagged:
        note = f"{outside / model.n_used:.0%} of the fitted risks are below 0% or above 100%."
        return replace(check, verdict="worth a look", size=nan, note=note)
    return _with_cure(model, check)


def table_fit(residuals: Residuals) -> Check:
    """Pearson's χ² and the deviance, which mean something only where the counts are large."""
    model, kind = residuals.model, "table_fit"
    is_binary = model.family.outcome == "binary"
    if model.family.outcome not in ("binary", "count") or model.family.matched:
        return not_applicable(kind, "This concerns unmatched yes/no outcomes, and counts.")
    patterns = _patterns(model)
    cells = residuals.totals(patterns)
    observed, expected = cells.observed.to_numpy(), cells.expected.to_numpy()
    if is_binary:
        observed = np.r_[observed, cells.people - observed]
        expected = np.r_[expected, cells.people - expected]
    if (df := len(cells) - model.rank) < 1:
        return not_applicable(kind, "The model has a coefficient for every group, so it must fit.")
    if expected.min() < 1 or (expected < 5).mean() > 0.2:
        return not_applicable(kind, "Pearson's χ² and the deviance need groups with larger counts.")
    pearson = ((cells.observed - cells.expected) ** 2 / cells.variance).sum()
    is_plain = not residuals.alpha and model.sample.cluster is None
    deviance = 2 * special.kl_div(observed, expected).sum() if is_plain else nan
    if model.sample.cluster is not None and len(cells) > _MOST_CLUSTERED_GROUPS:
        return not_applicable(
            kind, "There are too many groups for a test that allows for clusters."
        )
    test = _allowing_for_clusters(model, chi_squared_test("Pearson χ²", pearson, df), patterns)
    check = judged(kind, _misplaced(model, cells), MISPLACED, test, deviance=deviance)
    return _with_cure(model, check)


def performance(residuals: Residuals) -> dict[str, float]:
    """How well the model predicts the very rows that it was fitted to."""
    model, figures = residuals.model, residuals.model.statistics
    sample, kind = model.sample, model.family.outcome
    if kind == "binary" and not model.family.matched:
        scored = (sample.outcome, residuals.fitted, sample.weight)
        return {"auc": auc(*scored), "brier": brier(*scored)}
    if model.family.subdistribution and model.spec.competing:
        return {}
    if sums := residuals.hazard_sums:
        return {"concordance": concordance(sums.sample, sums.linear, sums.sets)}
    if kind == "survival":
        return {"concordance": concordance(sample, -residuals.linear)}
    if kind in ("binary", "ordinal"):
        # The case of a set, or the higher level, is as if it failed first.
        ones = np.ones(len(sample))
        ranked = replace(sample, time=sample.outcome.max() - sample.outcome, outcome=ones)
        sets = find_risk_sets(replace(ranked, count=ones))
        return {"concordance": concordance(ranked, residuals.linear, sets)}
    if kind == "nominal":
        return {"mcfadden": 1 - model.maximum.log_likelihood / model.null_log_likelihood}
    names = ("r_squared", "adjusted_r_squared", "residual_sd", "deviance", "dispersion")
    return {name: value for name in names if (value := getattr(figures, name)) is not None}


def _calibration_of_levels(residuals: Residuals) -> Check:
    """The same test over every level, in groups of the chance of passing the first level."""
    sample, shares = residuals.model.sample, residuals.shares
    groups = quantile_bins(sample, -shares[0], 10)
    used = np.bincount(groups) > 0
    expected = np.array([sum_by(groups, sample.weight * share)[used] for share in shares])
    at_levels = (sample.weight * (sample.outcome == level) for level in range(len(shares)))
    observed = np.array([sum_by(groups, people)[used] for people in at_levels])
    if used.sum() < 3 or expected.min() < 0.5:
        return not_applicable("calibration", "There are too few groups, or some are too sparse.")
    df = (int(used.sum()) - 2) * (len(shares) - 1)
    if residuals.model.family.outcome == "ordinal":
        df += len(shares) - 2
    test = chi_squared_test("Hosmer-Lemeshow", ((observed - expected) ** 2 / expected).sum(), df)
    test = _allowing_for_clusters(residuals.model, test, groups)
    size = np.abs(observed - expected).sum() / 2 / (sample.n_people - observed.sum(axis=1).max())
    return _with_cure(residuals.model, judged("calibration", size, MISPLACED, test))


def _tenths(residuals: Residuals) -> Integers:
    return quantile_bins(residuals.model.sample, residuals.fitted, 10)


def _patterns(model: FittedModel) -> Integers:
    # The rows of a cluster may differ from the model together: its errors allow for that.
    if model.spec.trials and model.sample.cluster is None:
        return model.sample.positions
    order, ranks = score_ranks(model.design.fingerprints())
    patterns = np.empty_like(ranks)
    patterns[order] = ranks
    return patterns


def _allowing_for_clusters(model: FittedModel, test: Test, groups: Integers) -> Test:
    """With clusters, the score test of a term for each group takes the place of `test`."""
    if not model.sample.is_grouped:
        return test
    others = np.unique(groups)[1:]
    (gain,) = gains(model, [lambda rows: [(groups[rows] == each) * 1.0 for each in others]])
    return gain.test


def _misplaced(model: FittedModel, groups: pd.DataFrame) -> float:
    """The gaps between observed and expected, as a share of the events (or the rarer outcome)."""
    events = model.sample.weighted_events
    if model.family.outcome == "binary":
        events = min(events, model.n_used - events)
    return float((groups.observed - groups.expected).abs().sum() / events)


def _with_cure(model: FittedModel, check: Check) -> Check:
    """Misfit is a symptom. It counts as a problem once a missing term explains it."""
    if check.is_flagged and (cure := missing_interaction(model)):
        return check.offering(cure)
    return check.at_most("worth a look")
