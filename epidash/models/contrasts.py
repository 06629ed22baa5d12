"""Intervals and tests for anything with a gradient in the parameters: the delta method, once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf, isfinite, nan
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from epidash.datasets.columns import Flags, Floats

_ORTHOGONAL = 1e-6
ESTIMATE_COLUMNS = ["estimate", "conf_low", "conf_high"]
_WALD_COLUMNS = pd.Index(["estimate", "std_error", "conf_low", "conf_high", "p_value"])


@dataclass(frozen=True)
class Test:
    __test__ = False

    method: str
    statistic: float
    df: int
    p_value: float
    denominator_df: float = inf


@dataclass(frozen=True, eq=False)
class Inference:
    """Parameters with their covariance, and the directions in which either is not to be used."""

    params: Floats
    covariance: Floats
    df: float
    confidence: float
    unidentified: Floats
    untrusted: Floats
    profile: Callable[[Floats, float], Floats] | None = None
    """Gives a contrast's limits and p-value, for a model whose Wald intervals are poor."""

    @property
    def critical_value(self) -> float:
        return critical_value(self.confidence, self.df)

    def estimable(self, gradients: Floats) -> Flags:
        return avoids(self._padded(gradients), self.unidentified)

    def contrast(self, contrasts: Floats, exponentiate: bool = False) -> pd.DataFrame:
        """Linear combinations of the parameters, one to a row."""
        contrasts = self._padded(contrasts)
        return self.delta(contrasts @ self.params, contrasts, exponentiate)

    def reported(self, contrasts: Floats, exponentiate: bool = False) -> pd.DataFrame:
        """As `contrast`, with profile limits where the model has them. Those cost several fits."""
        table, contrasts = self.contrast(contrasts, exponentiate), self._padded(contrasts)
        if self.profile is not None:
            for row in np.flatnonzero(table.std_error.notna()):
                *limits, p_value = self.profile(contrasts[row], self.critical_value)
                with np.errstate(over="ignore"):
                    shown = np.exp(limits) if exponentiate else limits
                table.loc[row, ["conf_low", "conf_high", "p_value"]] = [*shown, p_value]
        return table

    def delta(
        self,
        estimates: Floats,
        gradients: Floats,
        exponentiate: bool = False,
        variances: Floats | None = None,
    ) -> pd.DataFrame:
        """estimate, std_error, conf_low, conf_high, p_value; NaN where the data cannot say.

        `std_error` stays on the scale of `estimates`. `variances` replaces the delta method's
        where the estimates have a source of error beside the parameters.
        """
        gradients = self._padded(gradients)
        if variances is None:
            variances = np.einsum("ij,ij->i", gradients @ self.covariance, gradients)
        estimates = np.where(self.estimable(gradients), estimates, nan)
        trusted = avoids(gradients, self.untrusted) & np.isfinite(estimates) & (variances > 0)
        errors = np.sqrt(np.where(trusted, variances, nan))
        return wald_table(estimates, errors, self.confidence, self.df, exponentiate)

    def wald_test(self, contrasts: Floats) -> Test:
        """That all these combinations are zero. No test is built on a part that is withheld."""
        contrasts = self._padded(contrasts)
        count = len(contrasts)
        method = "Wald F" if isfinite(self.df) else "Wald"
        table = self.contrast(contrasts)
        errors = table.std_error.to_numpy()
        correlation = contrasts @ self.covariance @ contrasts.T / np.outer(errors, errors)
        if np.isnan(errors).any() or np.linalg.matrix_rank(correlation, tol=1e-10) < count:
            return Test(method, nan, count, nan, self.df)
        z = table.estimate.to_numpy() / errors
        return chi_squared_test(method, float(z @ np.linalg.solve(correlation, z)), count, self.df)

    def _padded(self, gradients: Floats) -> Floats:
        """Design rows say nothing about parameters that follow the design's columns."""
        rows = np.atleast_2d(gradients)
        return np.hstack([rows, np.zeros((len(rows), len(self.params) - rows.shape[1]))])


@dataclass(frozen=True, eq=False)
class Averages:
    """Several smooth functions of the parameters, ready to be compared with each other."""

    inference: Inference
    values: Floats
    gradients: Floats
    covariance: Floats | None = None
    """Given where the values have a source of error beside the parameters."""

    def combine(
        self, estimates: Floats, slopes: Floats, exponentiate: bool = False
    ) -> pd.DataFrame:
        """Intervals for functions of the values; `slopes` are their derivatives, one to a row."""
        variances = None
        if self.covariance is not None:
            variances = np.einsum("ij,ij->i", slopes @ self.covariance, slopes)
        return self.inference.delta(estimates, slopes @ self.gradients, exponentiate, variances)

    def withholding(self, unsupported: Flags) -> Self:
        return replace(self, values=np.where(unsupported, nan, self.values))


def critical_value(confidence: float, df: float = inf) -> float:
    share = (1 + confidence) / 2
    return float(special.stdtrit(df, share) if isfinite(df) else special.ndtri(share))


def wald_table(
    estimates: Floats,
    errors: Floats,
    confidence: float,
    df: float = inf,
    exponentiate: bool = False,
) -> pd.DataFrame:
    """Wald intervals with their two-sided p-values."""
    margin, tail = critical_value(confidence, df) * errors, -np.abs(estimates / errors)
    shown = np.array([estimates, estimates - margin, estimates + margin])
    with np.errstate(over="ignore"):
        estimate, low, high = np.exp(shown) if exponentiate else shown
    p_value = 2 * (special.stdtr(df, tail) if isfinite(df) else special.ndtr(tail))
    figures = np.column_stack([estimate, errors, low, high, p_value])
    return pd.DataFrame(figures, columns=_WALD_COLUMNS.view())


def chi_squared_test(method: str, statistic: float, df: int, denominator_df: float = inf) -> Test:
    """Refer a statistic to chi-squared, or to F (after dividing by `df`) given a denominator."""
    if df < 1:
        return Test(method, nan, df, nan, denominator_df)
    statistic = float(np.maximum(statistic, 0.0))
    if isfinite(denominator_df):
        p_value = float(special.fdtrc(df, denominator_df, statistic / df))
        return Test(method, statistic / df, df, p_value, denominator_df)
    return Test(method, statistic, df, float(special.chdtrc(df, statistic)))


def avoids(gradients: Floats, directions: Floats) -> Flags:
    overlap = np.abs(gradients @ directions).max(axis=1, initial=0.0)
    return overlap <= _ORTHOGONAL * np.linalg.norm(gradients, axis=1)
