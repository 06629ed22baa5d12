"""Crude and standardised rates, their ratios, and observed against expected cases."""

from collections.abc import Callable
from copy import copy

import numpy as np
import pandas as pd

from epidash.analyses.rates.intervals import WeightedRates, crude_rates, direct_rates
from epidash.analyses.rates.joining import Tables, build_strata, population_table
from epidash.analyses.rates.spec import RateSpec
from epidash.analyses.rates.strata import Strata, group_index
from epidash.core.arrays import Flags, Floats
from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset, as_dataset
from epidash.datasets.wording import some

Shown = Callable[[Strata], Strata]
FEW_CASES = 20
"""Below this, a rate's standard error is over 23% of the rate."""


def rate_table(
    data: Dataset | pd.DataFrame, spec: RateSpec, tables: Tables | None = None
) -> pd.DataFrame:
    """Crude and age-standardised rates, with a row for each group.

    Parameters
    ----------
    data, spec
        The cases, as a line list or as counts, and the RateSpec.
    tables
        Other tables by name, where `spec.table` says that the population is in one.

    Returns
    -------
    DataFrame
        The grouping columns, `cases`, `population`, `crude`, `standardised`, `conf_low`,
        `conf_high` and `few_cases`. With no standardised rate, the limits are the crude rate's.
        `crude`, `ratio` (to the reference) and `smr` (cases over `expected`) have limits that end
        in `_low` and `_high`. `attrs["notices"]` holds the warnings.

    Examples
    --------
    >>> rate_table(deaths, RateSpec(cases="n", population="people", age="band", by=["area"]))
    """
    data = as_dataset(data)
    strata = build_strata(data, spec, population_table(data, spec, tables))
    if spec.age is not None and spec.age in (spec.place, *spec.by):
        strata = strata.by_age(spec.age)
    return with_groups(strata, rates_of(strata, spec))


def with_groups(strata: Strata, figures: pd.DataFrame) -> pd.DataFrame:
    """A grouping column that has a figure's name gets `_group` after its own."""
    groups = strata.groups.rename(columns=lambda c: f"{c}_group" if c in figures else c)
    table = pd.concat([groups, figures], axis=1)
    table.attrs["notices"] = strata.notices
    return table


def rates_of(strata: Strata, spec: RateSpec, shown: Shown = copy) -> pd.DataFrame:
    """The figures of `rate_table`. `shown` may round each set of counts just before its use."""
    own, confidence = shown(strata), spec.confidence
    observed, people, rates = own.observed, own.people, main_rates(own)
    main = rates.table(confidence) * spec.per
    crude = main
    if strata.weights is not None:
        crude = crude_rates(observed, people / own.uncounted).table(confidence) * spec.per
    expected = expected_cases(strata, spec, shown)
    return pd.DataFrame(
        {"cases": observed, "population": people}
        | _named("crude", crude)
        | {"standardised": np.nan if strata.weights is None else main.estimate}
        | {"conf_low": main.conf_low, "conf_high": main.conf_high}
        | {"few_cases": observed < FEW_CASES}
        | _named("ratio", _ratios(strata, spec, rates, shown))
        | {"expected": expected}
        | _named("smr", crude_rates(observed, expected).table(confidence))
    )


def main_rates(strata: Strata) -> WeightedRates:
    """Standardised where there is a standard, and otherwise crude."""
    if strata.weights is None:
        return crude_rates(strata.observed, strata.people / strata.uncounted)
    return direct_rates(
        strata.cases, strata.population / strata.correction[:, None], strata.weights
    )


def is_reference(strata: Strata, spec: RateSpec) -> Flags:
    """The groups that the rate ratios are against: those stated, or else the first level."""
    if strata.groups.columns.empty:
        return np.ones(len(strata.groups), bool)
    levels = strata.groups.iloc[:, 0]
    if absent := [level for level in spec.reference if level not in levels.cat.categories]:
        raise InputError(
            f"{quoted(levels.name)} has no {some(absent)} to compare with. Choose another "
            "reference.",
            code="unknown_level",
        )
    return levels.isin(spec.reference or levels.cat.categories[:1]).to_numpy()


def expected_cases(strata: Strata, spec: RateSpec, shown: Shown) -> Floats:
    """At the reference's rates by age, or everyone's, within the other grouping columns."""
    first, others = list(strata.groups.columns[:1]), list(strata.groups.columns[1:])
    if first and first[0] in strata.shared and not spec.reference:
        return np.full(len(strata.groups), np.nan)
    among = is_reference(strata, spec) if spec.reference else None
    reference = shown(strata.pooled(others, among))
    with np.errstate(divide="ignore", invalid="ignore"):
        rates = reference.cases * reference.correction[:, None] / reference.population
    rates = rates[group_index(strata.groups, others)]
    expected = np.where(strata.population > 0, rates * strata.population, 0).sum(axis=1)
    expected /= strata.uncounted
    return np.where(np.isnan(strata.observed), np.nan, expected)


def _ratios(strata: Strata, spec: RateSpec, rates: WeightedRates, shown: Shown) -> pd.DataFrame:
    """The reference's own groups get none, since they are not independent of it."""
    among, others = is_reference(strata, spec), list(strata.groups.columns[1:])
    pooled = main_rates(shown(strata.pooled(others, among)))
    rows = group_index(strata.groups, others)
    against = WeightedRates(pooled.rate[rows], pooled.variance[rows], pooled.step[rows])
    ratios = rates.over(against, spec.confidence)
    ratios.loc[among] = np.nan
    return ratios


def _named(name: str, estimates: pd.DataFrame) -> dict[str, pd.Series]:
    columns = {name: "estimate", f"{name}_low": "conf_low", f"{name}_high": "conf_high"}
    return {own: estimates[column] for own, column in columns.items()}
