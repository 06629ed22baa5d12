"""Age-standardised rates, in the form that a trend is fitted to."""

import numpy as np
import pandas as pd

from epidash.analyses.rates.intervals import WeightedRates, crude_rates, direct_rates
from epidash.analyses.rates.standards import AgeWeights, age_weights
from epidash.analyses.trends.questions import SeriesQuestion
from epidash.analyses.trends.series import TrendSpec
from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset


def ages_of(data: Dataset, spec: TrendSpec) -> AgeWeights:
    assert spec.age is not None
    if spec.population is None:
        raise InputError(
            f"Standardising for {quoted(data.label(spec.age))} needs the population at each age. "
            "Choose that column, or no ages.",
            column=spec.age,
        )
    try:
        return age_weights(data, spec.age, spec.standard, spec.open_ended)
    except InputError as error:
        if error.code == "open_ended":
            raise SeriesQuestion(str(error), code=error.code, column=spec.age) from None
        raise


def standardised(cases: Floats, population: Floats, weights: Floats) -> dict[str, Floats]:
    """The effective population, from a row for each period and a column for each band.

    The cases over the effective population are the standardised rate. So a model of the real
    counts, with that as its offset, is a model of the standardised rates. The last band is of
    unknown age: its cases and people are taken to have the same ages as the rest.
    """
    sizes = population.sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        scale = _correction(population) / _correction(cases)
        rates = direct_rates(cases[:, :-1], population[:, :-1] * scale[:, None], weights)
        effective = cases.sum(axis=1) / rates.rate
    is_known = rates.rate > 0
    usual = np.median((effective / sizes)[is_known]) if is_known.any() else 1
    return {
        "population": np.where(rates.rate == 0, usual * sizes, effective),
        "variance": rates.variance,
        "step": rates.step,
    }


def _correction(by_band: Floats) -> Floats:
    known = by_band[:, :-1].sum(axis=1)
    return np.where(by_band[:, -1] == 0, 1, 1 + by_band[:, -1] / np.where(known, known, np.nan))


def period_rates(values: pd.DataFrame, confidence: float) -> pd.DataFrame:
    """Each period's rate per person, crude or standardised, with its gamma limits."""
    cases, population = values.outcome.to_numpy(), values.population.to_numpy()
    rates = crude_rates(cases, population)
    if "variance" in values:
        rates = WeightedRates(rates.rate, values.variance.to_numpy(), values.step.to_numpy())
    return rates.table(confidence).set_axis(values.index)
