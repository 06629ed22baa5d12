"""Which places differ from the rest by more than chance, and steadier ratios for small ones."""

from dataclasses import dataclass
from math import inf, sqrt

import numpy as np
import pandas as pd
from scipy import special

from epidash.analyses.rates.joining import Tables, build_strata, population_table
from epidash.analyses.rates.spec import RateSpec
from epidash.analyses.rates.strata import Strata
from epidash.analyses.rates.table import rates_of, with_groups
from epidash.core.arrays import Floats, Integers
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.results import Result
from epidash.datasets.dataset import Dataset, as_dataset
from epidash.models.fit import fit
from epidash.models.spec import ModelSpec

INNER, OUTER = 0.95, 0.998
"""The shares of ordinary places that the funnel's two pairs of limits hold."""
FEWEST_FOR_DISPERSION = 10
_WINSORISED = 0.1


@dataclass(frozen=True)
class Funnel:
    dispersion: float
    """The mean square of the winsorised z-scores."""
    is_widened: bool

    def limits(self, expected: Floats, share: float) -> tuple[Floats, Floats]:
        """As ratios. A count beyond them has an exact Poisson tail under (1 − share) / 2."""
        tail = (1 - share) / 2
        # The Poisson distribution function, continued between the whole numbers.
        low = np.where(np.exp(-expected) < tail, special.pdtrik(tail, expected), 0)
        high = special.pdtrik(1 - tail, expected) + 1
        high = np.where(np.exp(-expected) > 1 - tail, 1 - 1e-9, high)
        if self.is_widened:
            margin = -special.ndtri(tail) * sqrt(self.dispersion) / 2
            low = np.minimum(low, np.maximum(np.sqrt(expected) - margin, 0) ** 2)
            high = np.maximum(high, (np.sqrt(expected) + margin) ** 2)
        return low / expected, high / expected

    def sides(self, observed: Floats, expected: Floats) -> Integers:
        """1 above the outer limits, −1 below them, and otherwise 0."""
        with np.errstate(divide="ignore", invalid="ignore"):
            (low, high), ratios = self.limits(expected, OUTER), observed / expected
        return (ratios > high).astype(int) - (ratios < low)


@dataclass(frozen=True)
class Prior:
    """The gamma distribution of the places' true ratios. With no spread its shape is infinite."""

    shape: float
    mean: float

    def smoothed(self, observed: Floats, expected: Floats, confidence: float) -> pd.DataFrame:
        """Posterior means, with credible limits that take the prior as known."""
        if self.shape == inf:
            means = np.where(np.isnan(observed + expected), np.nan, self.mean)
            return pd.DataFrame({"estimate": means, "conf_low": np.nan, "conf_high": np.nan})
        shape, rate = observed + self.shape, expected + self.shape / self.mean
        low, high = (special.gammaincinv(shape, (1 + side * confidence) / 2) for side in (-1, 1))
        return pd.DataFrame({"estimate": shape, "conf_low": low, "conf_high": high}).div(
            rate, axis=0
        )


@dataclass(frozen=True, eq=False, repr=False)
class Places(Result):
    """What `compare_places` returns.

    Attributes
    ----------
    table : `rate_table`'s columns, with `stands_out` (1 above, −1 below) and `smoothed` and limits
    funnel, prior : the overdispersion, and the gamma prior of the smoothed ratios
    notices : what to know before using it
    """

    table: pd.DataFrame
    funnel: Funnel
    prior: Prior
    notices: tuple[Notice, ...]


def compare_places(
    data: Dataset | pd.DataFrame, spec: RateSpec, tables: Tables | None = None
) -> Places:
    """Compare each place with all of them together, by a funnel plot and empirical Bayes.

    Parameters
    ----------
    data, spec, tables
        As for `rate_table`. The places are `spec.place`, or else the first of `spec.by`.

    Examples
    --------
    >>> compare_places(deaths, RateSpec(cases="n", population="people", place="area")).table
    """
    data, spec = as_dataset(data), by_place(spec)
    strata = build_strata(data, spec, population_table(data, spec, tables))
    rates = place_rates(strata, spec)
    observed, expected = rates.cases.to_numpy(), rates.expected.to_numpy()
    funnel, prior = fit_funnel(observed, expected), fit_prior(observed, expected)
    smoothed = prior.smoothed(observed, expected, spec.confidence)
    rates["stands_out"] = funnel.sides(observed, expected)
    rates[["smoothed", "smoothed_low", "smoothed_high"]] = smoothed.to_numpy()
    return Places(with_groups(strata, rates), funnel, prior, strata.notices)


def by_place(spec: RateSpec) -> RateSpec:
    """The same question, for whole places against all of them together."""
    if not spec.groups:
        raise InputError("Choose the column that names the places.", code="no_question")
    return spec.replace(place=spec.groups[0], by=(), reference=())


def place_rates(strata: Strata, spec: RateSpec) -> pd.DataFrame:
    if strata.shared:
        raise InputError(
            "Each place needs a population of its own to be compared with the others.",
            code="unsupported",
        )
    rates = rates_of(strata, spec)
    if not rates.cases.sum():
        raise InputError("There are no cases, so no place can differ.", code="unsupported")
    if (rates.expected > 0).sum() < 2:
        raise InputError(
            "There is only one place, so there is none to compare it with. Clear the place to see "
            "its rate.",
            code="unsupported",
        )
    return rates


def fit_funnel(observed: Floats, expected: Floats) -> Funnel:
    """Spiegelhalter's estimate of overdispersion, used only where it is beyond chance."""
    observed, expected = observed[expected > 0], expected[expected > 0]
    dispersion = _winsorised_mean_square(2 * (np.sqrt(observed) - np.sqrt(expected)))
    # Where few cases are expected, square roots look overdispersed even for Poisson counts.
    pearson = _winsorised_mean_square((observed - expected) / np.sqrt(expected))
    is_clear = min(dispersion, pearson) > 1 + 2 * sqrt(2 / len(observed))
    return Funnel(dispersion, is_clear and len(observed) >= FEWEST_FOR_DISPERSION)


def fit_prior(observed: Floats, expected: Floats) -> Prior:
    """By maximum likelihood: Poisson counts with gamma ratios are negative binomial."""
    rows = pd.DataFrame({"observed": observed, "expected": expected})[expected > 0]
    model = fit(rows, ModelSpec(family="negative_binomial", outcome="observed", time="expected"))
    alpha = model.statistics.alpha
    return Prior(1 / alpha if alpha else inf, float(np.exp(model.coefficients.estimate.iloc[0])))


def _winsorised_mean_square(scores: Floats) -> float:
    return float(
        np.mean(np.clip(scores, *np.quantile(scores, [_WINSORISED, 1 - _WINSORISED])) ** 2)
    )
