"""A series split by group, and by age so that its rates can be standardised."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from epidash.analyses.rates.standards import AgeWeights
from epidash.analyses.rates.wording import AGELESS_NOTE
from epidash.analyses.trends.population import Population
from epidash.analyses.trends.questions import SeriesQuestion
from epidash.analyses.trends.series import Series, TrendSpec
from epidash.analyses.trends.standardised import ages_of, standardised
from epidash.core.arrays import Floats, Integers, sum_by
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.wording import listed, quoted
from epidash.datasets.columns import as_levels
from epidash.datasets.dataset import Dataset
from epidash.present.policy import fewest

MOST_GROUPS = 1_000
_MOST_CELLS = 10_000_000


class DatedRows(NamedTuple):
    values: pd.DataFrame
    covariates: pd.DataFrame
    dates: Integers
    """Each row's place among the distinct dates, or -1."""
    periods: Integers
    """Each distinct date's place in the series."""


def broken_down(
    data: Dataset,
    spec: TrendSpec,
    whole: Series,
    rows: DatedRows,
    absent: str | None,
    blank: list[pd.Period],
    outside: Population | None,
) -> Series:
    """`absent` says what a group's missing row means. Nothing is known of the `blank` periods."""
    names, groups, notices = _groups(data, spec, len(rows.dates))
    ages = outside.ages if outside else ages_of(data, spec) if spec.age else None
    # Rows of no group or no age have a last place, so that they still count.
    shape = (len(rows.periods), len(names) + 1, len(ages.labels) + 1 if ages else 1)
    bands = ages.bands.clip(-1) % shape[2] if ages else np.zeros(len(groups), int)
    if ages and rows.values.outcome[ages.bands < 0].any():
        notices.append(Notice(code="population", level="info", message=AGELESS_NOTE))
    if np.prod(shape) > _MOST_CELLS:
        raise InputError(
            f"There are more than {_MOST_CELLS:,} combinations of date, group and age. Keep fewer "
            "dates or groups on the Data page."
        )
    is_used = rows.dates >= 0
    cells = np.ravel_multi_index([part[is_used] for part in (rows.dates, groups, bands)], shape)

    def summed(values: Floats) -> Floats:
        return sum_by(cells, values[is_used], int(np.prod(shape))).reshape(shape)

    def by_period(by_date: Floats) -> Floats:
        totals = np.zeros((len(index), *shape[1:]))
        np.add.at(totals, rows.periods, by_date)
        return totals

    def mean(values: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return by_period(summed(np.nan_to_num(values))).sum(2, keepdims=True) / by_period(
                summed(~np.isnan(values))
            ).sum(2, keepdims=True)

    index, sizes = whole.values.index, summed(np.ones(len(groups)))
    lacking = (sizes == 0) & sizes.any(axis=0) & (spec.outcome is not None)
    lacking[:, len(names)] &= not names
    lacking[:, :, -1] &= not ages
    if lacking.any() and absent is None and spec.kind == "count":
        raise _question(data, spec, names, lacking)
    totals = {}
    for role, column in rows.values.items():
        if spec.repeats == "mean":
            totals[role] = mean(column.to_numpy())
        else:
            by_date = summed(column.to_numpy())
            by_date[lacking] = 0 if absent == "zero" and role != "population" else np.nan
            totals[role] = by_period(by_date)
        totals[role][index.isin(blank)] = np.nan
    if "population" in totals:
        is_blank = by_period(summed(rows.values.population.isna().to_numpy())) > 0
        filled = _filled(totals["population"], np.unique(rows.periods))
        totals["population"] = np.where(is_blank, np.nan, filled)
    covariates = {name: mean(column.to_numpy()) for name, column in rows.covariates.items()}
    people = outside.of_groups(names, index) if outside else {}

    def with_no_age(population: Floats) -> Floats:
        return np.pad(population, ((0, 0), (0, bool(ages))))

    def has_people(place: int, name: str) -> bool:
        if outside:
            return name in people
        return "population" not in totals or bool(totals["population"][:, place].any())

    def group_values(place: int, name: str) -> pd.DataFrame:
        own = {role: by_group[:, place] for role, by_group in totals.items()}
        return _values(
            own | ({"population": with_no_age(people[name])} if outside else {}), index, ages
        )

    parts = {
        name: replace(
            whole,
            values=group_values(place, name),
            covariates=pd.DataFrame({c: m[:, place, 0] for c, m in covariates.items()}, index),
            notices=(),
            averaged=whole.averaged and fewest(by_period(sizes)[:, place].ravel()),
        )
        for place, name in enumerate(names)
        if sizes[:, place].any() and has_people(place, name)
    }
    values = whole.values
    if ages:
        every = {role: by_group.sum(axis=1) for role, by_group in totals.items()}
        if outside:
            every["population"] = with_no_age(outside.whole(index))
        values = _values(every, index, ages)
    return replace(whole, values=values, groups=parts, notices=(*whole.notices, *notices))


def _groups(data: Dataset, spec: TrendSpec, size: int) -> tuple[list[str], Integers, list[Notice]]:
    if spec.group is None:
        return [], np.zeros(size, int), []
    levels, name = as_levels(data.column(spec.group)), quoted(data.label(spec.group))
    names, notices = list(levels.categories), []
    if not 2 <= len(names) <= MOST_GROUPS:
        raise InputError(
            f"A series can be split into 2 to {MOST_GROUPS:,} groups, and {name} has "
            f"{len(names):,}. Choose another column.",
            column=spec.group,
        )
    if levels.isna().any():
        message = f"Rows with no {name} count towards the whole, but are in no group."
        notices.append(Notice(code="no_group", level="info", message=message))
    return names, np.where(levels.isna(), len(names), levels.codes), notices


def _question(data: Dataset, spec: TrendSpec, names: list[str], lacking: Floats) -> InputError:
    short = [quoted(name) for place, name in enumerate(names) if lacking[:, place].any()]
    whose = listed(short, 4) if short else f"some values of {quoted(data.label(str(spec.age)))}"
    return SeriesQuestion(
        f"Some dates have no row for {whose}. Say whether nothing happened then, or nothing is "
        "known.",
        code="gaps",
    )


def _filled(population: Floats, with_rows: Integers) -> Floats:
    """Where rows are absent, the population is that of the periods on either side."""
    known = pd.DataFrame(population.reshape(len(population), -1)).iloc[with_rows]
    every = known.reindex(range(len(population))).interpolate(limit_direction="both")
    return every.to_numpy().reshape(population.shape)


def _values(
    by_band: dict[str, Floats], index: pd.PeriodIndex, ages: AgeWeights | None
) -> pd.DataFrame:
    values = pd.DataFrame({role: totals.sum(axis=1) for role, totals in by_band.items()}, index)
    if ages:
        values = values.assign(
            **standardised(by_band["outcome"], by_band["population"], ages.weights)
        )
    return values
