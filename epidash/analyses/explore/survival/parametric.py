"""Smooth survival curves fitted by lifelines, which can be carried beyond follow-up."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from epidash.analyses.explore.kaplan_meier import follow_alone
from epidash.analyses.explore.survival.cohort import Cohort
from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.estimates import Estimates
from epidash.core.notices import Notice
from epidash.core.progress import tracked
from epidash.core.results import Result
from epidash.core.wording import listed, quoted
from epidash.datasets.dataset import Dataset, as_dataset
from epidash.datasets.tally import tally
from epidash.models.focus import Focus
from epidash.models.question.described import refuse_survey

Distribution = Literal["Weibull", "Log-normal", "Log-logistic", "Spline"]
DISTRIBUTIONS: tuple[Distribution, ...] = ("Weibull", "Log-normal", "Log-logistic", "Spline")
FEWEST_EVENTS = 10
MOST_DISTINCT_ROWS = 50_000
_KNOTS = np.linspace(0, 1, 4)
_SHORT_OF_MAXIMUM = 0.03
"""The furthest that a fit may be from the maximum, in standard errors."""
_RESTARTS = 3
_STEP = 1e-5


class _Fit(NamedTuple):
    fitter: Any
    unit: float
    """The length of time that the fitter takes as one."""
    log_likelihood: float

    def at(self, times: Floats, confidence: float) -> pd.DataFrame:
        fitter, scaled = self.fitter, times / self.unit
        values = fitter.params_.to_numpy()

        def log_total(params: Floats) -> Floats:
            return np.asarray(np.log(fitter._cumulative_hazard(params, scaled)))

        with np.errstate(all="ignore"):
            slopes = _slopes(log_total, values)
            variances = np.einsum("it,ij,jt->t", slopes, fitter.variance_matrix_, slopes)
            limits = Estimates(log_total(values), variances, scale="log").table(confidence)
            hazard = fitter.hazard_at_times(scaled).to_numpy() / self.unit
        free = np.exp(-limits[["estimate", "conf_high", "conf_low"]].to_numpy())
        curve = pd.DataFrame(free, columns=["estimate", "conf_low", "conf_high"])
        return curve.assign(hazard=hazard)


@dataclass(frozen=True, eq=False, repr=False)
class ParametricCurves(Result):
    models: pd.DataFrame
    """By distribution, the best first: parameters, log_likelihood and aic, summed over groups."""
    longest: pd.Series
    """By group, the end of follow-up."""
    fits: dict[tuple[str, str], _Fit]
    confidence: float
    notices: tuple[Notice, ...]

    def at(self, times: ArrayLike) -> pd.DataFrame:
        """By distribution, group and time: survival and its limits, hazard, and `extrapolated`."""
        wanted, parts = np.atleast_1d(np.asarray(times, float)), []
        if not (np.isfinite(wanted) & (wanted > 0)).all():
            raise InputError("Give a time above zero to carry the curves to.")
        for name, (group, end) in product(self.models.index, self.longest.items()):
            keys = pd.DataFrame({"distribution": name, "group": group, "time": wanted})
            curve = self.fits[name, group].at(wanted, self.confidence)
            parts.append(keys.join(curve).assign(extrapolated=wanted > end))
        return pd.concat(parts, ignore_index=True)


def parametric_curves(
    data: Dataset | pd.DataFrame, focus: Focus, by: str | None = None, landmark: float | None = None
) -> ParametricCurves:
    """Fit Weibull, log-normal, log-logistic and spline survival curves to each group.

    Parameters
    ----------
    data, focus, by, landmark : as for `kaplan_meier`.

    Returns
    -------
    ParametricCurves : `models` compares them by AIC, and `at(times)` gives survival and hazards.
        A distribution that does not reach its maximum in every group is left out, with a notice.

    Examples
    --------
    >>> ed.parametric_curves(data, ed.Focus(outcome="died", time="years"), "arm").at([5, 20])
    """
    refuse_survey(as_dataset(data))
    cohort = follow_alone(data, focus, by, None, landmark)
    rows, failed = _distinct_rows(cohort), []
    fits: dict[tuple[str, str], _Fit] = {}
    for name in tracked(DISTRIBUTIONS, "Distribution"):
        own = {(str(name), group): fit for group in rows if (fit := _fit(name, rows[group]))}
        if len(own) == len(rows):
            fits |= own
        else:
            failed.append(str(name))
    refusal = f"No sound maximum of the likelihood was reached for {listed(failed)}"
    if not fits:
        raise InputError(f"{refusal}. Use the Kaplan-Meier curve.", code="not_converged")
    each = [(name, len(fit.fitter.params_), fit.log_likelihood) for (name, _), fit in fits.items()]
    models = pd.DataFrame(each, columns=["distribution", "parameters", "log_likelihood"])
    models = models.groupby("distribution").sum()
    models["aic"] = 2 * (models.parameters - models.log_likelihood)
    left_out = [Notice(code="not_converged", message=f"{refusal}, so no such curve is given.")]
    return ParametricCurves(
        models=models.sort_values("aic"),
        longest=cohort.sizes.longest,
        fits=fits,
        confidence=cohort.people.focus.confidence,
        notices=(*cohort.notices, *(left_out if failed else ())),
    )


def _distinct_rows(cohort: Cohort) -> dict[str, pd.DataFrame]:
    """By group: each combination of time, entry and event, with its number of people."""
    sample = cohort.sample
    if cohort.people.is_clustered and cohort.is_exit.all() and sample.cluster is not None:
        raise InputError(
            "Fitted curves and their AIC need independent people, and these are in clusters. A "
            "Weibull model on the Fit page allows for that.",
            code="unsupported",
        )
    if (sample.outcome[cohort.time == 0] > 0).any():
        raise InputError(
            "Some events come at time zero, where a smooth curve can have none. Give them a "
            "short time, such as half a day, or filter them out."
        )
    if (events := cohort.sizes.events).min() < FEWEST_EVENTS:
        raise InputError(
            f"A fitted curve needs {FEWEST_EVENTS} events in each group, and "
            f"{quoted(events.idxmin())} has fewer. Merge groups, or use the Kaplan-Meier curve.",
            code="unsupported",
        )
    entry = 0.0 if sample.entry is None else sample.entry
    keys = {"time": cohort.time, "entry": entry, "event": sample.outcome}
    frame = pd.DataFrame(keys | {"people": sample.count})
    rows = {
        name: frame[members & (cohort.time > 0)].groupby(list(keys), as_index=False).sum()
        for name, members in zip(cohort.names, cohort.members, strict=True)
    }
    if sum(map(len, rows.values())) > MOST_DISTINCT_ROWS:
        raise InputError(
            f"Fitted curves take at most {MOST_DISTINCT_ROWS:,} distinct times. Round the times, "
            "or use a Weibull model on the Fit page.",
            code="unsupported",
        )
    return rows


def _fit(name: Distribution, rows: pd.DataFrame) -> _Fit | None:
    """None unless the score is zero, since lifelines can stop short without saying so."""
    from lifelines.exceptions import ConvergenceError

    had = rows.event.to_numpy() > 0
    event_times = tally(rows.time[had].to_numpy(), rows.people[had].to_numpy())
    # In units of the median, and started there, its optimiser meets a well-scaled problem.
    unit = float(event_times.quantiles(0.5)[0])
    time, entry, people = (rows.time / unit).to_numpy(), (rows.entry / unit).to_numpy(), rows.people
    knots = event_times.quantiles(*_KNOTS) / unit
    if len(set(knots)) < (len(knots) if name == "Spline" else 2):
        return None
    fitter, start = _fitter(name, knots)

    def log_likelihood(params: Floats) -> float:
        total = fitter._cumulative_hazard
        late = people[entry > 0] @ total(params, entry[entry > 0])
        failing = people[had] @ fitter._log_hazard(params, time[had])
        return float(failing - people @ total(params, time) + late)

    for _ in range(_RESTARTS):
        with warnings.catch_warnings(action="ignore"):
            try:
                fitter.fit(time, had, entry=entry, weights=people, initial_point=start)
            except (ConvergenceError, ValueError):
                return None
            values, covariance = fitter.params_.to_numpy(), fitter.variance_matrix_.to_numpy()
            score = _slopes(log_likelihood, values)
            hazards = fitter.hazard_at_times(np.geomspace(knots[0], knots[-1], 200))
        if not np.isfinite(covariance).all() or np.linalg.eigvalsh(covariance).min() <= 0:
            return None
        if score @ covariance @ score < _SHORT_OF_MAXIMUM**2:
            found = _Fit(fitter, unit, log_likelihood(values) - people[had].sum() * np.log(unit))
            return found if (hazards > 0).all() else None
        start = values + covariance @ score
    return None


def _fitter(name: Distribution, knots: Floats) -> tuple[Any, Floats]:
    import lifelines

    match name:
        case "Weibull":
            return lifelines.WeibullFitter(), np.ones(2)
        case "Log-normal":
            return lifelines.LogNormalFitter(), np.array([0.0, 1.0])
        case "Log-logistic":
            return lifelines.LogLogisticFitter(), np.ones(2)
        case "Spline":
            return lifelines.SplineFitter(knots), np.eye(len(knots))[1]


def _slopes(function: Callable[[Floats], Any], at: Floats) -> Floats:
    steps = _STEP * np.eye(len(at))
    return np.array([function(at + step) - function(at - step) for step in steps]) / (2 * _STEP)
