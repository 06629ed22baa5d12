"""Directly standardised rates, and the limits of rates and ratios that rest on Poisson counts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from epidash.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class WeightedRates:
    """Weighted sums of Poisson counts, per person. A crude rate is the case of one age band."""

    rate: Floats
    variance: Floats
    step: Floats
    """The most that one further case could add to the rate."""

    def table(self, confidence: float) -> pd.DataFrame:
        """estimate, with Fay and Feuer's gamma limits. For one band these are the exact ones."""
        tail, raised = (1 - confidence) / 2, self._with_one_more
        low = np.where(self.rate == 0, 0, self._quantile(tail))
        return _frame(self.rate, low, raised._quantile(1 - tail))

    def over(self, other: "WeightedRates", confidence: float) -> pd.DataFrame:
        """Ratios of independent rates, with Fay's F limits. For one band these are exact too."""
        tail = (1 - confidence) / 2
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = np.where(other.rate > 0, self.rate / other.rate, np.nan)
        low = np.where(self.rate == 0, 0, self._ratio_quantile(other._with_one_more, tail))
        high = self._with_one_more._ratio_quantile(other, 1 - tail)
        return _frame(ratio, np.where(np.isnan(ratio), np.nan, low), high)

    @property
    def _with_one_more(self) -> "WeightedRates":
        return WeightedRates(self.rate + self.step, self.variance + self.step**2, self.step)

    @property
    def _shape(self) -> Floats:
        return self.rate**2 / self.variance

    def _quantile(self, share: float) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            # Crude rates' shapes are the counts, which repeat, and each quantile is slow.
            shapes, places = np.unique(self._shape, return_inverse=True)
            return special.gammaincinv(shapes, share)[places] * self.variance / self.rate

    def _ratio_quantile(self, other: "WeightedRates", share: float) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return special.fdtri(2 * self._shape, 2 * other._shape, share) * self.rate / other.rate


def direct_rates(cases: Floats, population: Floats, weights: Floats) -> WeightedRates:
    """From a row for each group and a column for each age band, whose weights add up to 1.

    A band with nobody in it adds nothing. One whose population is NaN withholds the rate.
    """
    with np.errstate(divide="ignore"):
        each = np.where(population == 0, 0, weights / population)
    each[~population.any(axis=1)] = np.nan
    return WeightedRates(
        (each * cases).sum(axis=1), (each**2 * cases).sum(axis=1), each.max(axis=1)
    )


def crude_rates(cases: Floats, population: Floats) -> WeightedRates:
    """Given expected cases for the population, these are standardised ratios."""
    return direct_rates(cases[:, None], population[:, None], np.ones(1))


def _frame(estimate: Floats, low: Floats, high: Floats) -> pd.DataFrame:
    return pd.DataFrame({"estimate": estimate, "conf_low": low, "conf_high": high})
