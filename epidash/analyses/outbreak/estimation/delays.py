"""The incubation period or serial interval, fitted by lifelines to interval-censored times."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from epidash.analyses.outbreak.estimation.onset_windows import DelaySpec, onset_windows
from epidash.analyses.outbreak.estimation.reproduction import SerialInterval
from epidash.core.arrays import Floats, Integers
from epidash.core.errors import InputError
from epidash.core.estimates import ESTIMATE_COLUMNS, Estimates
from epidash.core.notices import Notice
from epidash.core.results import Result
from epidash.datasets.dataset import Dataset, as_dataset

FEWEST_CASES = 10
CENTILES = (5, 25, 50, 75, 95, 99)
_SHORT_OF_MAXIMUM = 0.01
"""The furthest that a fit may be from the maximum, in standard errors."""
_MOST_BACKWARDS = 0.25
_OVERDUE = 3
"""Once an outbreak is over, the fit expects about one onset after the last, seldom this many."""
_WIDEST_RATIO = 5


@dataclass(frozen=True, eq=False, repr=False)
class Delay(Result):
    """In days, by the distribution with the lowest AIC."""

    distribution: str
    centiles: pd.DataFrame
    mean: float
    sd: float
    curve: pd.DataFrame
    """The estimate and limits of each centile from 1 to 99."""
    models: pd.DataFrame
    """By distribution: aic, median and centile_95."""
    cases: int
    left_out: int
    """Cases whose onset came before their start."""
    is_truncated: bool
    """Whether the fit allows for long delays that have not had time to show."""
    notices: tuple[Notice, ...]

    @property
    def serial_interval(self) -> SerialInterval:
        return SerialInterval(mean=float(f"{self.mean:.4g}"), sd=float(f"{self.sd:.4g}"))


class _Fit(NamedTuple):
    """The log of the time is a location, plus a scale times a standard variable."""

    parameters: Estimates
    shape: Any
    """SciPy's distribution of that variable."""
    aic: float

    def centiles(self, centiles: Integers) -> pd.DataFrame:
        rows = np.column_stack([np.ones(len(centiles)), self.shape.ppf(centiles / 100)])
        return self.parameters.contrast(rows).table(0.95)[ESTIMATE_COLUMNS].set_axis(centiles)

    def share_beyond(self, days: Floats) -> Floats:
        location, scale = self.parameters.values
        return np.asarray(self.shape.sf((np.log(days.clip(1e-9)) - location) / scale))

    def moment(self, power: int) -> float:
        location, scale = power * self.parameters.values
        factor = np.exp(scale**2 / 2) if self.shape.name == "norm" else special.gamma(1 + scale)
        return float(np.exp(location) * factor)


def fit_delay(data: Dataset | pd.DataFrame, spec: DelaySpec) -> Delay:
    """Estimate the incubation period or the serial interval from windows of exposure and onset.

    Parameters
    ----------
    data : a row for each case.
    spec : the columns that hold the windows.

    Returns
    -------
    Delay, with its `centiles`, `mean` and `sd`, and a `serial_interval` for `estimate_rt`.
    """
    windows = onset_windows(as_dataset(data), spec)
    is_forwards = windows.longest > 0
    if len(is_forwards) and (~is_forwards).mean() > _MOST_BACKWARDS:
        raise InputError(
            "In over a quarter of the cases the onset comes before the start. Check that the "
            "columns are the right way round. These distributions allow no negative times."
        )
    low, high = windows.shortest[is_forwards].clip(0), windows.longest[is_forwards]
    if len(low) < FEWEST_CASES:
        raise InputError(
            f"This needs at least {FEWEST_CASES} cases with both a start and an onset, and there "
            f"are {len(low)}. Check the columns.",
            code="too_few",
        )
    if low.max() <= high.min():
        raise InputError(
            "One length of time would fit every case's window, so the data cannot tell how much "
            "it varies. It takes more cases, or narrower windows.",
            code="unsupported",
        )
    tried = {name: _fit(name, low, high) for name in ("Log-normal", "Weibull")}
    if not (fits := {name: fit for name, fit in tried.items() if fit}):
        raise InputError(
            "Neither fit reached its maximum, so no figure is given. Look for mistyped dates, or "
            "windows so wide that they say little.",
            code="not_converged",
        )
    followed = windows.followed[is_forwards]
    overdue = min(fits.values(), key=lambda fit: fit.aic).share_beyond(followed).sum()
    if is_truncated := bool(overdue > _OVERDUE and np.ptp(followed[followed < np.inf]) > 1):
        tried = {name: _truncated(fit, low, high, followed) for name, fit in fits.items()}
        if not (fits := {name: fit for name, fit in tried.items() if fit}):
            raise InputError(
                "Many of these cases began too recently for a long delay to have shown, and the "
                "rest cannot tell how long delays can be. Use a published figure until there are "
                "more cases.",
                code="unidentified",
            )
    models = pd.DataFrame(
        [(fit.aic, *fit.centiles(np.array([50, 95])).estimate) for fit in fits.values()],
        list(fits),
        ["aic", "median", "centile_95"],
    ).sort_values("aic")
    best = fits[models.index[0]]
    curve, mean = best.centiles(np.arange(1, 100)), best.moment(1)
    return Delay(
        distribution=models.index[0],
        centiles=curve.loc[list(CENTILES)],
        mean=mean,
        sd=float(np.sqrt(best.moment(2) - mean**2)),
        curve=curve,
        models=models,
        cases=len(low),
        left_out=int((~is_forwards).sum()),
        is_truncated=is_truncated,
        notices=tuple(
            Notice(
                code="not_converged",
                level="info",
                message=f"The {name} fit found no clear maximum, and is left out.",
            )
            for name in tried
            if name not in fits
        ),
    )


def _fit(name: str, low: Floats, high: Floats) -> _Fit | None:
    """None unless the score is zero, since lifelines can stop short without saying so."""
    import lifelines
    from lifelines.exceptions import ConvergenceError
    from scipy import stats

    # In units of the median, and started there, its optimiser meets a well-scaled problem.
    middles = np.where(np.isfinite(high), (low + high) / 2, low)
    unit, spread = np.median(middles[middles > 0]), max(np.log(middles[middles > 0]).std(), 0.05)
    bounds, counts = np.unique(np.column_stack([low, high]) / unit, axis=0, return_counts=True)
    is_weibull = name == "Weibull"
    fitter = lifelines.WeibullFitter() if is_weibull else lifelines.LogNormalFitter()
    start = np.array([1, 1 / spread] if is_weibull else [0, spread])
    with warnings.catch_warnings(action="ignore"):
        try:
            fitter.fit_interval_censoring(*bounds.T, weights=counts, initial_point=start)
        except (ConvergenceError, np.linalg.LinAlgError):
            return None
    first, second = fitter.params_
    values = np.array([np.log(first), 1 / second] if is_weibull else [first, second])
    slopes = np.diag([1 / first, -1 / second**2] if is_weibull else [1.0, 1.0])
    values[0] += np.log(unit)
    covariance = slopes @ fitter.variance_matrix_.to_numpy() @ slopes
    shape = stats.gumbel_l if is_weibull else stats.norm

    def likelihood(at: Floats) -> float:
        return float(counts @ _log_likelihoods(shape, at, *(bounds * unit).T))

    return _at_maximum(likelihood, values, covariance, shape)


def _truncated(start: _Fit, low: Floats, high: Floats, followed: Floats) -> _Fit | None:
    """Given that each delay was short enough to have shown by now, which lifelines cannot fit."""
    from scipy.optimize import minimize

    shape, rows = start.shape, np.column_stack([low, np.minimum(high, followed), followed])
    rows, counts = np.unique(rows[followed > 0], axis=0, return_counts=True)

    def likelihood(at: Floats) -> float:
        with np.errstate(divide="ignore", invalid="ignore"):
            seen = shape.logcdf((np.log(rows[:, 2]) - at[0]) / at[1])
            total = counts @ (_log_likelihoods(shape, at, rows[:, 0], rows[:, 1]) - seen)
        return float(total) if at[1] > 0 and np.isfinite(total) else -1e300

    precise = {"xatol": 1e-8, "fatol": 1e-10}
    values = minimize(
        lambda at: -likelihood(at), start.parameters.values, method="Nelder-Mead", options=precise
    ).x
    steps = 1e-4 * np.eye(2)
    bends = [
        _score(likelihood, values - h, 1e-4) - _score(likelihood, values + h, 1e-4) for h in steps
    ]
    fit = _at_maximum(
        likelihood, values, np.linalg.pinv(np.array(bends) / 2e-4).astype(float), shape
    )
    if fit is None:
        return None
    with np.errstate(over="ignore"):
        late = fit.centiles(np.array([95])).iloc[0]
    return fit if late.conf_high < _WIDEST_RATIO * late.conf_low else None


def _log_likelihoods(shape: Any, at: Floats, low: Floats, high: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        lower, upper = (np.log([low, high]) - at[0]) / at[1]
        exact = shape.pdf(upper) / (at[1] * high)
        return np.log(np.where(lower == upper, exact, shape.sf(lower) - shape.sf(upper)))


def _score(likelihood: Callable[[Floats], float], at: Floats, step: float = 1e-6) -> Floats:
    return np.array([likelihood(at + h) - likelihood(at - h) for h in step * np.eye(2)]) / (
        2 * step
    )


def _at_maximum(
    likelihood: Callable[[Floats], float], values: Floats, covariance: Floats, shape: Any
) -> _Fit | None:
    score = _score(likelihood, values)
    if not ((np.diag(covariance) > 0).all() and score @ covariance @ score < _SHORT_OF_MAXIMUM**2):
        return None
    return _Fit(Estimates(values, covariance, scale="log"), shape, 4 - 2 * likelihood(values))
