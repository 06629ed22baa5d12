"""Kaplan-Meier curves, medians, restricted means and the log-rank test.

These rest on the Cox model's risk sets, because lifelines ignores strata and late entry in its
log-rank test and misplaces a median where the curve lies at one half.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from epidash.analyses.explore.clustered import Clusters
from epidash.analyses.explore.clustered_survival import (
    log_variance,
    mean_influence,
    robust_log_rank,
)
from epidash.analyses.explore.matched import within_sets_test
from epidash.analyses.explore.occurrence import reference_level
from epidash.analyses.explore.survival.cohort import Cohort, follow
from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.estimates import ESTIMATE_COLUMNS, Estimates
from epidash.core.notices import Notice
from epidash.core.results import Result
from epidash.core.significance import Test
from epidash.core.wording import listed, quoted
from epidash.datasets.dataset import Dataset
from epidash.models.families.risk_sets import find_risk_sets
from epidash.models.focus import Focus

_AT_HALF = 1.5e-8


@dataclass(frozen=True, eq=False, repr=False)
class Survival(Result):
    event: str | None
    curves: dict[str, pd.DataFrame]
    """By group, at each of its event times: time, at_risk, events, estimate and its limits."""
    groups: pd.DataFrame
    """people, events and longest follow-up, by group."""
    medians: pd.DataFrame
    """NaN where the curve, or a limit of its band, stays above one half."""
    horizon: float
    restricted_means: pd.DataFrame
    differences: pd.DataFrame
    """In restricted mean, from the reference group."""
    at_risk: pd.DataFrame
    """By group (rows) at round times (columns)."""
    censored: dict[str, Floats]
    """By group, the distinct times at which somebody left with no event."""
    test: Test
    mean_estimates: Estimates
    """The restricted means with their covariance."""
    cumulative_hazards: dict[str, Estimates]
    """Minus the logarithm of each curve, with the variances behind its band."""
    notices: tuple[Notice, ...]

    @property
    def at_horizon(self) -> pd.Series:
        """The share of each group that is still free of the event."""
        before = (curve.estimate[curve.time <= self.horizon] for curve in self.curves.values())
        return pd.Series([np.append(1, shares)[-1] for shares in before], list(self.curves))

    def events_after(self, time: float) -> Floats:
        return np.array([curve.events[curve.time > time].sum() for curve in self.curves.values()])


def kaplan_meier(
    data: Dataset | pd.DataFrame,
    focus: Focus,
    by: str | None = None,
    strata: str | None = None,
    horizon: float | None = None,
    landmark: float | None = None,
) -> Survival:
    """Estimate survival curves, their medians and restricted means, and the log-rank test.

    Parameters
    ----------
    data : Dataset or DataFrame
    focus : the outcome and its `time`, with `entry` if people join late.
    by : the column of groups to compare.
    strata : a column by which to stratify the test, and nothing else.
    horizon : where the restricted mean ends; by default the last round time with a tenth of every
        group still at risk.
    landmark : a time from which to follow people, in the groups that they were then in.

    Returns
    -------
    Survival : `curves`, `medians`, `restricted_means`, their `differences`, `at_risk` and `test`.
    """
    cohort = follow_alone(data, focus, by, strata, landmark)
    sample, names, members, focus = cohort.sample, cohort.names, cohort.members, cohort.people.focus
    sets, is_clustered = find_risk_sets(replace(sample, strata=None)), sample.is_grouped
    (at_risk, failing), counted = cohort.weighted_counts(sets), cohort.counts(sets)
    notices = (*cohort.notices, *cohort.thin_start(sets.times, *counted))
    curves, hazards = {}, {}
    for name, own, size, events, people, cases in zip(
        names, members, at_risk, failing, *counted, strict=True
    ):
        variance = log_variance(sample, sets, own, size, events) if is_clustered else None
        curve, hazards[name] = _curve(size, events, focus.confidence, variance, cohort.df)
        steps = pd.DataFrame({"time": sets.times, "at_risk": people, "events": cases})
        curves[name] = steps[events > 0].reset_index(drop=True).join(curve)
    horizon = cohort.horizon(horizon)
    areas, variances = np.transpose([_restricted_mean(c, horizon) for c in curves.values()])
    means = Estimates(areas, variances)
    if is_clustered:
        counts = zip(members, at_risk, failing, strict=True)
        rows = np.transpose([m * mean_influence(sample, sets, n, d, horizon) for m, n, d in counts])
        means = Estimates(areas, Clusters(sample).sum_of_squares(rows), cohort.df)
    reference = names[0] if by is None else reference_level(cohort.people, by, names)
    gaps = means.contrast(np.eye(len(names)) - (cohort.groups.categories == reference))
    restricted, differences = (
        each.table(focus.confidence)[ESTIMATE_COLUMNS].set_axis(names) for each in (means, gaps)
    )
    if strata is not None:
        sets = find_risk_sets(sample)
        at_risk, failing = cohort.weighted_counts(sets)
    method = "Stratified log-rank test" if strata else "Log-rank test"
    test = within_sets_test(method, failing.T, at_risk.T)
    if is_clustered and len(names) > 1:
        test = robust_log_rank(sample, sets, members, at_risk, failing)
    medians = [[_median(c.time, c[part]) for part in ESTIMATE_COLUMNS] for c in curves.values()]
    return Survival(
        event=sample.event,
        curves=curves,
        groups=cohort.sizes,
        medians=pd.DataFrame(medians, names, ESTIMATE_COLUMNS),
        horizon=horizon,
        restricted_means=restricted,
        differences=differences.drop(reference),
        at_risk=cohort.at_risk,
        censored=cohort.censored,
        test=test,
        mean_estimates=means,
        cumulative_hazards=hazards,
        notices=notices,
    )


def follow_alone(
    data: Dataset | pd.DataFrame,
    focus: Focus,
    by: str | None,
    strata: str | None,
    landmark: float | None,
) -> Cohort:
    """For a curve that is a risk only if no other event competes."""
    cohort = follow(data, focus, by, strata, landmark)
    if competing := cohort.people.focus.competing:
        raise InputError(
            f"{listed(list(map(quoted, competing)))} can rule the event out, and under competing "
            "events a survival curve overstates the risk. Use the cumulative incidence.",
            code="unsupported",
        )
    return cohort


def _curve(
    at_risk: Floats, events: Floats, confidence: float, robust: Floats | None, df: float
) -> tuple[pd.DataFrame, Estimates]:
    """With log-log limits, undefined once it reaches zero. Greenwood's, unless `robust`."""
    robust = None if robust is None else robust[events > 0]
    at_risk, events = at_risk[events > 0], events[events > 0]
    estimate = np.cumprod(1 - events / at_risk)
    with np.errstate(divide="ignore"):
        variance = np.cumsum(events / (at_risk * (at_risk - events)))
        if robust is not None:
            variance = np.where(robust > 1e-14, robust, np.nan)
        hazard = Estimates(-np.log(estimate), variance, df).to_scale("log")
    high, low = np.exp(-hazard.table(confidence)[["conf_low", "conf_high"]].to_numpy().T)
    return pd.DataFrame({"estimate": estimate, "conf_low": low, "conf_high": high}), hazard


def _median(times: pd.Series, curve: pd.Series) -> float:
    """The middle of the stretch, where the curve lies at exactly one half."""
    reached, passed = times[curve < 0.5 + _AT_HALF], times[curve < 0.5 - _AT_HALF]
    if reached.empty:
        return math.nan
    return float(reached.iloc[0] if passed.empty else (reached.iloc[0] + passed.iloc[0]) / 2)


def _restricted_mean(curve: pd.DataFrame, horizon: float) -> tuple[float, float]:
    within = curve[curve.time <= horizon]
    at_risk, events = within.at_risk.to_numpy(), within.events.to_numpy()
    areas = np.diff(within.time, prepend=0, append=horizon) * np.append(1, within.estimate)
    beyond = np.cumsum(areas[::-1])[::-1]
    survivors = np.where(at_risk > events, at_risk - events, np.inf)
    return float(beyond[0]), float(beyond[1:] ** 2 @ (events / (at_risk * survivors)))
