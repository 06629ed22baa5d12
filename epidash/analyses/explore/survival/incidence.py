"""The risk of each of several competing events, by Aalen and Johansen's estimator.

lifelines moves tied times at random, and statsmodels has no late entry or clusters.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from epidash.analyses.explore.clustered_survival import incidence_variance
from epidash.analyses.explore.survival.cohort import Cohort, follow
from epidash.analyses.explore.survival.gray import gray_test
from epidash.analyses.explore.survival.steps import read_at
from epidash.core.arrays import Flags, Floats
from epidash.core.errors import InputError
from epidash.core.estimates import ESTIMATE_COLUMNS, Estimates
from epidash.core.notices import Notice, OpenQuestion
from epidash.core.results import Result
from epidash.core.significance import Test
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset
from epidash.models.families.risk_sets import find_risk_sets
from epidash.models.focus import Focus

_FIGURES = ["estimate", "std_error", "conf_low", "conf_high"]


@dataclass(frozen=True, eq=False, repr=False)
class Incidence(Result):
    event: str
    curves: dict[str, dict[str, pd.DataFrame]]
    """By cause, the event first, then by group: time, events, estimate, std_error and limits."""
    event_free: dict[str, pd.DataFrame]
    """By group: time, at_risk, events of any kind, and the share that has had none."""
    groups: pd.DataFrame
    """people, events and longest follow-up, by group."""
    horizon: float
    at_risk: pd.DataFrame
    """By group (rows) at round times (columns)."""
    censored: dict[str, Floats]
    tests: dict[str, Test]
    """Gray's, by cause. Empty for one group, and with late entry or clusters."""
    notices: tuple[Notice, ...]

    def at(self, times: Sequence[float], cause: str | None = None) -> pd.DataFrame:
        """A row for each group and time. Past a group's follow-up, its figures are NaN."""
        parts, wanted = [], np.array(times, float)
        for group, curve in self.curves[cause or self.event].items():
            rows = read_at(curve, wanted, 0, _FIGURES)
            # No events so far is no proof of no risk.
            rows.loc[rows.estimate == 0, ["conf_low", "conf_high"]] = np.nan
            rows[wanted > self.groups.longest[group]] = np.nan
            parts.append(pd.DataFrame({"group": group, "time": wanted}).join(rows))
        return pd.concat(parts, ignore_index=True)

    def events_by(self, time: float) -> Floats:
        """By cause (rows) and group (columns)."""
        by_cause = (curves.values() for curves in self.curves.values())
        return np.array([[c.events[c.time <= time].sum() for c in each] for each in by_cause])

    def events_after(self, time: float) -> Floats:
        return (self.events_by(np.inf) - self.events_by(time)).ravel()


def cumulative_incidence(
    data: Dataset | pd.DataFrame,
    focus: Focus,
    by: str | None = None,
    times: Sequence[float] | None = None,
    landmark: float | None = None,
) -> pd.DataFrame:
    """Estimate the risk of an event by given times, allowing for the events that compete with it.

    Parameters
    ----------
    data : Dataset or DataFrame
    focus : the `outcome`, its `event`, the `competing` levels or columns, and the `time`. Any
        other level is censoring; if none competes, put the outcome in `confirmed`.
    by : the column of groups.
    times : by default, round times through follow-up.
    landmark : a time from which to follow people, in the groups that they were then in.

    Returns
    -------
    DataFrame : a row for each `group` and `time`, with `estimate`, `std_error`, `conf_low` and
        `conf_high`. `aalen_johansen` gives whole curves, Gray's test and the notices.

    Examples
    --------
    >>> focus = ed.Focus(outcome="end", event="Relapse", competing=["Death"], time="years")
    >>> ed.cumulative_incidence(data, focus, "sex", times=[5])
    """
    if times is not None and not all(time >= 0 for time in times):
        raise InputError("Give times that are zero or more.")
    found = aalen_johansen(data, focus, by, landmark=landmark)
    for notice in found.notices:
        if notice.code in ("competing_events", "late_exposure"):
            raise OpenQuestion(notice)
    risks = found.at(list(found.at_risk.columns) if times is None else times)
    risks.attrs["notices"] = [notice.message for notice in found.notices]
    return risks


def aalen_johansen(
    data: Dataset | pd.DataFrame,
    focus: Focus,
    by: str | None = None,
    strata: str | None = None,
    horizon: float | None = None,
    landmark: float | None = None,
) -> Incidence:
    """Estimate the cumulative incidence of every cause, and compare groups by Gray's test.

    Parameters
    ----------
    data, focus, by, landmark : as for `cumulative_incidence`.
    strata : a column by which to stratify the test, and nothing else.
    horizon : the time at which a finding compares the groups.

    Returns
    -------
    Incidence : `curves` and `tests` by cause, `event_free`, `at_risk` and `notices`.
    """
    cohort = follow(data, focus, by, strata, landmark)
    causes, confidence = _causes(cohort), cohort.people.focus.confidence
    any_event = replace(cohort.sample, outcome=cohort.has_ended.astype(float), strata=None)
    sets = find_risk_sets(any_event)
    (at_risk, failing), counted = cohort.weighted_counts(sets), cohort.counts(sets)
    curves: dict[str, dict[str, pd.DataFrame]] = {cause: {} for cause in causes}
    event_free = {}
    for name, members, size, ended, people, leaving in zip(
        cohort.names, cohort.members, at_risk, failing, *counted, strict=True
    ):
        free = np.cumprod(1 - ended / np.maximum(size, 1))
        per_event = np.append(1, free[:-1]) / np.maximum(size, 1)
        steps = {"time": sets.times, "at_risk": people, "events": leaving, "estimate": free}
        event_free[name] = pd.DataFrame(steps)[ended > 0].reset_index(drop=True)
        for cause, had in causes.items():
            events = sets.sum_failing(any_event.weight * (members & had))
            variance = incidence_variance(
                any_event, sets, members, had, size, ended, events, per_event
            )
            at, cases = events > 0, sets.sum_failing(any_event.count * (members & had))
            risks = Estimates(np.cumsum(events * per_event)[at], variance[at], cohort.df)
            curves[cause][name] = _curve(sets.times[at], cases[at], risks, confidence)
    tests, untested = _tests(cohort, causes)
    return Incidence(
        event=next(iter(causes)),
        curves=curves,
        event_free=event_free,
        groups=cohort.sizes,
        horizon=cohort.horizon(horizon),
        at_risk=cohort.at_risk,
        censored=cohort.censored,
        tests=tests,
        notices=(*cohort.notices, *cohort.thin_start(sets.times, *counted), *untested),
    )


def _causes(cohort: Cohort) -> dict[str, Flags]:
    sample = cohort.sample
    causes = {str(sample.event): sample.outcome > 0}
    for number, cause in enumerate(cohort.people.focus.competing, start=1):
        if cause in causes:
            raise InputError(f"{quoted(cause)} is given twice among the events. Give it once.")
        causes[cause] = np.asarray(sample.competing == number)
    return causes


def _curve(times: Floats, events: Floats, risks: Estimates, confidence: float) -> pd.DataFrame:
    """With limits on the log scale, as survfit's."""
    risks = replace(risks, covariance=np.where(risks.variances > 1e-15, risks.variances, 0))
    limits = risks.to_scale("log").table(confidence)[ESTIMATE_COLUMNS].clip(upper=1)
    curve = limits.assign(time=times, events=events, std_error=np.sqrt(risks.variances))
    return curve[["time", "events", *_FIGURES]]


def _tests(cohort: Cohort, causes: dict[str, Flags]) -> tuple[dict[str, Test], list[Notice]]:
    sample = cohort.sample
    if len(cohort.names) < 2:
        return {}, []
    if sample.entry is not None or sample.is_grouped:
        message = (
            "Gray's test needs independent people who are all followed from time zero, so it is "
            "not given. A Cox model on the Fit page compares the groups."
        )
        return {}, [Notice(code="no_gray_test", level="info", message=message)]
    sets = find_risk_sets(replace(sample, outcome=cohort.has_ended.astype(float)))
    (at_risk, failing), tests = cohort.counts(sets), {}
    method = "Gray's test" if sample.strata is None else "Stratified Gray's test"
    for cause, had in causes.items():
        own = np.array([sets.sum_failing(sample.count * (had & rows)) for rows in cohort.members])
        tests[cause] = gray_test(method, at_risk, own, failing - own, sets.strata)
    return tests, []
