"""Variances of survival curves by the infinitesimal jackknife, for clusters or a survey."""

from dataclasses import replace

import numpy as np
import pandas as pd

from epidash.analyses.explore.clustered import Clusters
from epidash.analyses.explore.significance import score_test
from epidash.core.arrays import Flags, Floats
from epidash.core.estimates import Estimates
from epidash.core.significance import Test
from epidash.models.families.risk_sets import RiskSets
from epidash.models.sample.record import Sample


def martingale_residuals(sample: Sample, sets: RiskSets, weights: Floats, hazard: Floats) -> Floats:
    """For each row, its martingale residual with a weight for each risk set."""
    at_exit = np.append(weights, 0.0)[sets.last]
    return sample.outcome * at_exit - sets.sum_while_at_risk(weights * hazard)


def log_variance(
    sample: Sample, sets: RiskSets, members: Flags, at_risk: Floats, events: Floats
) -> Floats:
    """Of the logarithm of one group's Kaplan-Meier curve, at each risk set."""
    jump = _per_survivor(at_risk, events)
    greenwood = np.cumsum(jump * events / np.maximum(at_risk, 1))
    at_exit = sample.outcome * np.append(jump, 0.0)[sets.last]
    return _running_variance(sample, sets, members, [at_exit], [greenwood], [np.ones(len(sets))])


def incidence_variance(
    sample: Sample,
    sets: RiskSets,
    members: Flags,
    had: Flags,
    at_risk: Floats,
    failing: Floats,
    events: Floats,
    per_event: Floats,
) -> Floats:
    """Of one group's cumulative incidence F of one cause, at each risk set.

    `failing` counts every cause, and `events` those who `had` this one. Each of those raises F by
    `per_event`, and an event of any cause at time s scales down what is to come, F(t) - F(s).
    """
    risk, jump = np.cumsum(events * per_event), _per_survivor(at_risk, failing)
    hazard, own_hazard = failing / np.maximum(at_risk, 1), events / np.maximum(at_risk, 1)
    by_any, by_own, so_far = (np.append(v, 0.0)[sets.last] for v in (jump, per_event, risk))
    at_exit = [had * by_own + sample.outcome * by_any * so_far, sample.outcome * by_any]
    expected = [np.cumsum(per_event * own_hazard + jump * hazard * risk), np.cumsum(jump * hazard)]
    return _running_variance(sample, sets, members, at_exit, expected, [np.ones(len(sets)), -risk])


def _per_survivor(at_risk: Floats, events: Floats) -> Floats:
    return np.divide(1, at_risk - events, np.zeros(len(events)), where=at_risk > events)


def _running_variance(
    sample: Sample,
    sets: RiskSets,
    members: Flags,
    at_exit: list[Floats],
    expected: list[Floats],
    factors: list[Floats],
) -> Floats:
    """Of a sum of martingales, each multiplied by a factor that changes with time.

    A row's martingale jumps by `at_exit`, and loses the rise in `expected` while it is at risk. So
    it is a constant, less `expected` if the row is at risk: both change only at entry and exit.
    """
    if not sample.is_grouped:
        # A count is so many independent people, whose squares add up.
        own = pd.Categorical.from_codes(np.arange(len(sample)), pd.RangeIndex(len(sample)))
        sample = replace(sample, cluster=own, count=np.sqrt(sample.count))
    rows = np.flatnonzero(members & (sets.last < len(sets)))
    last = sets.last[rows]
    before = np.full(len(rows), len(sets)) if sets.before_first is None else sets.before_first[rows]
    when = np.r_[np.where(before == len(sets), 0, before + 1), last]
    constants = [
        np.r_[np.append(total, 0.0)[before], jump[rows] - total[last]]
        for jump, total in zip(at_exit, expected, strict=True)
    ]
    steps = np.column_stack([*constants, np.repeat([1, -1], len(rows))])
    squares = Clusters(sample).running_sum_of_squares(np.tile(rows, 2), when, steps, len(sets) + 1)
    weights = np.array([*factors, -np.multiply(factors, expected).sum(axis=0)])
    variance: Floats = np.einsum("it,ijt,jt->t", weights, squares[:, :, :-1], weights)
    return variance.clip(min=0)


def mean_influence(
    sample: Sample, sets: RiskSets, at_risk: Floats, events: Floats, horizon: float
) -> Floats:
    """Of each row on the restricted mean, were the row in the group with these counts."""
    hazard = events / np.maximum(at_risk, 1)
    widths = np.diff(np.minimum(sets.times, horizon), append=horizon)
    beyond = np.cumsum((np.cumprod(1 - hazard) * widths)[::-1])[::-1]
    return martingale_residuals(sample, sets, beyond * _per_survivor(at_risk, events), hazard)


def robust_log_rank(
    sample: Sample, sets: RiskSets, groups: list[Flags], at_risk: Floats, failing: Floats
) -> Test:
    """The robust score test of a Cox model with Breslow's handling of ties."""
    total = at_risk.sum(axis=0)
    hazard = failing.sum(axis=0) / total
    plain = martingale_residuals(sample, sets, np.ones(len(sets)), hazard)
    scores = np.zeros((len(sample), len(groups) - 1))
    for place, (members, size) in enumerate(zip(groups[1:], at_risk[1:], strict=True)):
        scores[:, place] = members * plain - martingale_residuals(
            sample, sets, size / total, hazard
        )
    clusters = Clusters(sample)
    covariance = clusters.sum_of_squares(scores)
    if sample.survey is None:
        return score_test("Log-rank test, by cluster", sample.count @ scores, covariance)
    totals = Estimates(sample.weight @ scores, covariance, clusters.df, is_survey=True)
    return replace(totals.wald_test(), method="Log-rank test, design-based")
