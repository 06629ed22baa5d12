"""Fit a curve to counts, by least squares or by negative-binomial likelihood."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np
from scipy import special

from epidash.core.arrays import Floats
from epidash.core.estimates import Estimates

Method = Literal["negative_binomial", "least_squares"]
Curve = Callable[[Floats], Floats]
"""From parameters, a column for each set, to expected counts, a row for each set."""

_STEP = 1e-5
_LEAST_MEAN = 1e-6
_LOG_SIZES = (-4, 14)
_MOST_ROUNDS = 40
_MOST_UNFINISHED = 4
_MOST_EVALUATIONS = 60


@dataclass(frozen=True, eq=False)
class CurveFit:
    parameters: Estimates
    expected: Floats
    gradient: Floats
    """Of the expected counts: a row for each count."""
    residuals: Floats
    size: float
    """The negative binomial's: the variance is mean + mean² / size."""
    converged: bool
    """False if the search ran out of steps or ended on a bound."""


def fit_curve(
    curve: Curve, counts: Floats, start: Floats, bounds: tuple[Floats, Floats], method: Method
) -> CurveFit:
    """The likelihood is maximised as least squares on deviance residuals, in turn with the size."""
    from scipy.optimize import least_squares

    width = len(start)
    steps = _STEP * np.hstack([np.zeros((width, 1)), np.eye(width), -np.eye(width)])

    @lru_cache(maxsize=4)
    def around(*params: float) -> Floats:
        return np.maximum(curve(np.array(params)[:, None] + steps), _LEAST_MEAN)

    def derivative(values: Floats) -> Floats:
        return (values[1 : width + 1] - values[width + 1 :]).T / (2 * _STEP)

    params, size = start, 5.0 if method == "negative_binomial" else None
    unfinished = 0
    for _ in range(_MOST_ROUNDS):
        result = least_squares(
            lambda x, size: _residuals(counts, around(*x)[0], size),
            params,
            lambda x, size: derivative(_residuals(counts, around(*x), size)),
            bounds,
            args=(size,),
            ftol=1e-11,
            max_nfev=_MOST_EVALUATIONS,
        )
        params, earlier = result.x, size
        expected = around(*params)[0]
        # Steps are short where the curve misses the counts, so a round may need another.
        unfinished += not result.success
        size = None if earlier is None else _estimate_size(counts, expected)
        is_steady = size is None or earlier is None or abs(np.log(size / earlier)) < 1e-3
        if (result.success and is_steady) or unfinished > _MOST_UNFINISHED:
            break
    gradient = derivative(around(*params))
    size, variance = adjusted_dispersion(counts, expected, gradient)
    inside = (params - bounds[0] > 1e-3).all() and (bounds[1] - params > 1e-3).all()
    parameters, residuals = with_covariance(params, gradient, variance), result.fun
    if method == "least_squares":
        parameters = _with_sandwich(params, gradient, counts - expected)
        residuals = _residuals(counts, expected, size)
    return CurveFit(
        parameters, expected, gradient, residuals, size, bool(result.success and inside)
    )


def adjusted_dispersion(counts: Floats, expected: Floats, gradient: Floats) -> tuple[float, Floats]:
    """The negative binomial's size by Cox and Reid's adjustment, and each count's variance."""
    size = _estimate_size(counts, expected, gradient)
    return size, expected + expected**2 / size


def with_covariance(params: Floats, gradient: Floats, variance: Floats) -> Estimates:
    """Scaled by n / (n - p), for t intervals. Vast along any direction that is unidentified."""
    df = len(gradient) - len(params)
    spread = np.sqrt(np.maximum(variance, 1e-12) * len(gradient) / df)
    _, singular, axes = np.linalg.svd((gradient.T / spread).T, full_matrices=False)
    return Estimates(params, axes.T / np.maximum(singular, 1e-6) ** 2 @ axes, df)


def _with_sandwich(params: Floats, gradient: Floats, residuals: Floats) -> Estimates:
    """HC3 errors: least squares weighs the counts alike, though the large ones vary more."""
    plain = with_covariance(params, gradient, np.ones(len(gradient)))
    influence = gradient @ plain.covariance * plain.df / len(gradient)
    leverage = (influence * gradient).sum(axis=1)
    influence *= (residuals / (1 - leverage).clip(1e-6))[:, None]
    return replace(plain, covariance=influence.T @ influence)


def pointwise(parameters: Estimates, values: Floats, gradient: Floats) -> Estimates:
    """The delta method along a curve, without the covariances between its thousands of days."""
    variances = np.abs((gradient @ parameters.covariance * gradient).sum(axis=1))
    # Where the curve is flat at zero the band closes, and is not withheld.
    return Estimates(values, variances.clip(min=1e-300), parameters.df)


def _residuals(counts: Floats, expected: Floats, size: float | None) -> Floats:
    excess = counts - expected
    if size is None:
        return excess
    half_deviance = special.xlog1py(counts, excess / expected) - special.xlog1py(
        counts + size, excess / (expected + size)
    )
    return np.sign(excess) * np.sqrt(2 * np.abs(half_deviance))


def _estimate_size(counts: Floats, expected: Floats, gradient: Floats | None = None) -> float:
    """With `gradient`, Cox and Reid's adjustment for the noise that the curve has absorbed."""
    from scipy.optimize import minimize_scalar

    def misfit(log_size: float) -> float:
        size = np.exp(log_size)
        terms = (
            special.betaln(counts + 1, size)
            + np.log(counts + size)
            + size * np.log1p(expected / size)
            + counts * np.log1p(size / expected)
        )
        if gradient is None:
            return float(terms.sum())
        singular = np.linalg.svdvals(gradient.T / np.sqrt(expected + expected**2 / size))
        return float(terms.sum() + np.log(np.maximum(singular, 1e-6)).sum())

    return float(np.exp(minimize_scalar(misfit, bounds=_LOG_SIZES, method="bounded").x))
