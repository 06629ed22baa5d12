"""Cases and population in each group and age band."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import prod

import numpy as np
import pandas as pd

from epidash.analyses.rates import cautions, coverage
from epidash.analyses.rates.keys import (
    NOT_ASKED,
    UNKNOWN,
    Key,
    age_key,
    group_key,
    population_columns,
    year_column,
    year_key,
)
from epidash.analyses.rates.population import Residents, residents
from epidash.analyses.rates.spec import RateSpec
from epidash.analyses.rates.totals import refuse_total_labels
from epidash.core.arrays import Flags, Floats, Integers, sum_by
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.progress import checkpoint
from epidash.core.wording import quoted
from epidash.datasets.columns import as_numbers, require_workable
from epidash.datasets.dataset import Dataset, as_dataset
from epidash.datasets.describe.rows import CountRows, SurveyRows

Tables = Mapping[str, Dataset | pd.DataFrame]
MOST_CELLS = 20_000_000
"""Groups, times years, times age bands."""


@dataclass(frozen=True, eq=False)
class Strata:
    """`cases` and `population` have a row for each group, and a column for each age band."""

    groups: pd.DataFrame
    cases: Floats
    """NaN where a count is blank."""
    population: Floats
    """Summed over the years. NaN where the table has no row."""
    bands: list[str]
    weights: Floats | None
    edges: Floats | None = None
    years: tuple[str, ...] = ()
    year: str | None = None
    shared: tuple[str, ...] = ()
    """The grouping columns whose levels each have the whole population."""
    left_out: tuple[float, float] = (0, 0)
    """The cases with a blank, and those with no population."""
    notices: tuple[Notice, ...] = ()

    @property
    def observed(self) -> Floats:
        return self.cases.sum(axis=1)

    @property
    def people(self) -> Floats:
        return np.nansum(self.population, axis=1)

    def pooled(self, columns: list[str], among: Flags | None = None) -> "Strata":
        """Summed over the other grouping columns, leaving out groups whose count is not known."""
        is_used = ~np.isnan(self.observed) & (True if among is None else among)
        index = group_index(self.groups, columns)
        first = np.unique(index, return_index=True)[1]
        # Groups that differ only in a shared column are the same people.
        kept = [c for c in self.groups if c in columns or c not in self.shared]
        people = np.where(is_used, group_index(self.groups, kept), -1)
        is_first = ~pd.Series(people).duplicated().to_numpy()

        def summed(values: Floats, rows: Flags) -> Floats:
            sums = pd.DataFrame(values[rows]).groupby(index[rows]).sum(min_count=1)
            return sums.reindex(range(len(first))).to_numpy(float)

        return replace(
            self,
            groups=self.groups.iloc[first][columns].reset_index(drop=True),
            cases=summed(self.cases, is_used),
            population=summed(self.population, is_used & is_first),
            shared=tuple(column for column in self.shared if column in columns),
        )

    def by_age(self, column: str) -> "Strata":
        """Each age band as a group of its own, under this column."""
        size = len(self.bands)
        groups = self.groups.loc[self.groups.index.repeat(size)].reset_index(drop=True)
        groups[column] = pd.Categorical(self.bands * len(self.groups), self.bands)
        cases, population = self.cases.reshape(-1, 1), self.population.reshape(-1, 1)
        return replace(
            self, groups=groups, cases=cases, population=population, bands=[], weights=None
        )


def group_index(groups: pd.DataFrame, columns: list[str]) -> Integers:
    if not columns:
        return np.zeros(len(groups), np.intp)
    return groups.groupby(columns, observed=True).ngroup().to_numpy()


def population_table(data: Dataset, spec: RateSpec, tables: Tables | None) -> Dataset:
    if spec.table is None:
        return data
    if spec.table not in (tables or {}):
        raise InputError(
            f"There is no table called {quoted(spec.table)}. Add it, or choose another.",
            code="unknown_table",
        )
    return as_dataset((tables or {})[spec.table])


def rates_as_described(data: Dataset, spec: RateSpec) -> RateSpec:
    """Counted rows bring their own cases."""
    if isinstance(data.rows, CountRows) and spec.cases is None:
        return spec.replace(cases=data.rows.cases or data.rows.people)
    return spec


def build_strata(data: Dataset, spec: RateSpec, people: Dataset) -> Strata:
    return strata_and_keys(data, spec, people)[0]


def strata_and_keys(
    data: Dataset, spec: RateSpec, people: Dataset
) -> tuple[Strata, dict[str, Key]]:
    """Cases are added up and then joined to the population, so an empty stratum counts as zero."""
    spec = rates_as_described(data, spec)
    counts = _case_counts(data, spec, people)
    year = year_column(data, people, spec)
    if any(spec.years) and year is None:
        raise InputError("A range of years needs the column of years or dates.", code="no_year")
    matched = population_columns(data, people, spec, year)
    theirs = [other for other in matched.values() if other is not None]
    for name in (*theirs, spec.population):
        if people is not data and (asked := people.question_about(name)):
            raise InputError(
                f"The table {quoted(spec.table)} has a question to answer on the Data page. "
                f"{asked.message}"
            )
        people.column(name)
    their_year, remarks = matched[year] if year else None, list[Notice]()
    if spec.nearest_year and year and their_year and people is not data:
        people, remarks = coverage.with_nearest_years(data, people, year, their_year)
    found = residents(people, spec, theirs, their_year)
    if people is data and spec.cases is None and found.rows.all():
        raise InputError(
            "Each row has a population of its own, so the rows look like totals and not cases. "
            "Choose the column that counts the cases.",
            code="no_question",
        )
    for column, other in matched.items():
        if other in found.repeated_over and column != year:
            matched[column] = None
    found = coverage.over_periods(people, spec, theirs, their_year, found)
    if people is not data:
        found = coverage.at_risk(data, people, spec, matched, year, found)
    keys = {c: group_key(data, c, people, matched[c]) for c in spec.groups if c != year}
    if year is not None:
        keys[year] = year_key(data, year, people, their_year, spec)
        # A population on each dated row adds up to the time covered by itself.
        if people is not data or found.repeated_over or found.is_averaged:
            keys[year], more = coverage.with_part_years(data, keys[year], spec)
            remarks += more
    ages = None
    if spec.age is not None:
        if (other := matched[spec.age]) is None:
            raise InputError(
                f"The population is the same for every {quoted(data.label(spec.age))}, so it is "
                "not divided by age. Choose a population that is, or go without the age.",
                code="not_by_age",
            )
        ages = age_key(data, spec.age, people, other, spec)
        keys[spec.age] = ages.key
    order = list(dict.fromkeys([*spec.groups, *keys]))
    strata = _joined(data, spec, year, [keys[column] for column in order], counts, found)
    strata = replace(
        strata,
        bands=ages.key.labels if ages else [],
        weights=ages.weights if ages else None,
        edges=ages.edges if ages else None,
        years=tuple(keys[year].labels) if year else (),
        year=year,
        shared=tuple(c for c in spec.groups if keys[c].people is None and c != year),
    )
    notices = (
        *found.notices,
        *remarks,
        *strata.notices,
        *cautions.about_the_tables(data, people, spec, matched, strata.years, year),
        *cautions.about_the_groups(strata.groups, strata.cases, strata.population, strata.weights),
        *(ages.notices if ages else ()),
    )
    return replace(strata, notices=notices), keys


def _case_counts(data: Dataset, spec: RateSpec, people: Dataset) -> Floats:
    roles = [spec.cases, None if spec.table else spec.population, spec.age, spec.year]
    roles += [column for column in spec.groups if column != spec.year]
    for column in spec.columns:
        data.column(column)
        if roles.count(column) > 1:
            raise InputError(f"{quoted(data.label(column))} has two roles. Give it one.")
    if isinstance(data.rows, SurveyRows):
        raise InputError(
            "These rows are a survey sample, and rates need every case in the population. "
            "Prevalence from a survey is on the Explore page.",
            code="unsupported",
        )
    if data.frame.empty or people.frame.empty:
        raise InputError("There are no rows, so there is nothing to count.", code="no_rows")
    if spec.cases is None:
        return np.ones(len(data.frame))
    counts = require_workable(data, spec.cases, as_numbers(data, spec.cases))
    name = quoted(data.label(spec.cases))
    if data.about(spec.cases).kind == "running_total":
        raise InputError(f"{name} is a running total. Choose a column of new cases.")
    if (odd := counts[(counts < 0) | (counts % 1 > 0)]).size:
        raise InputError(
            f"{name} holds values such as {odd[0]:g}, which is no count of cases. Choose a column "
            "of whole numbers, and set any codes for unknown to missing.",
            code="not_counts",
            column=spec.cases,
        )
    refuse_total_labels(data, data.frame.columns, counts)
    return np.nan_to_num(counts) if spec.blank_cases == "zero" else counts


def _joined(
    data: Dataset,
    spec: RateSpec,
    year: str | None,
    keys: list[Key],
    counts: Floats,
    found: Residents,
) -> Strata:
    shape = [len(key.labels) for key in keys]
    if prod(shape) > 2**62:
        raise _too_many_groups()
    strides = [prod(shape[place + 1 :]) for place in range(len(keys))]
    population = _population_cells(keys, strides, found)
    cells, lowest = np.zeros(len(counts), np.int64), np.zeros(len(counts), np.int64)
    for key, stride in zip(keys, strides, strict=True):
        cells, lowest = cells + key.cases.astype(np.int64) * stride, np.minimum(lowest, key.cases)
    places = np.where(lowest == 0, population.index.get_indexer(cells), -1)
    is_matched = np.append(population.people.to_numpy() > 0, False)[places]
    is_blank = lowest == UNKNOWN
    is_unmatched = ~is_matched & ~is_blank & (lowest != NOT_ASKED) & (counts > 0)
    if is_unmatched.any() and spec.unmatched == "refuse":
        raise cautions.no_population(data, keys, year, is_unmatched, counts)
    if not is_matched.any():
        raise InputError(
            "No case is left that has a population. Check the columns, years and ages.",
            code="no_rows",
        )
    checkpoint()
    cases = sum_by(places[is_matched], counts[is_matched], len(population))
    ids = population.index.to_numpy()
    size = shape[-1] if spec.age else 1
    # The grouping columns come first, and so make the leading digits of a cell's number.
    stride = prod(shape[len(spec.groups) :])
    groups, rows = np.unique(ids // stride, return_inverse=True)
    index, total = rows * size + ids % size, len(groups) * size
    if total > MOST_CELLS:
        raise _too_many_groups()
    given = sum_by(index, population.rows.to_numpy(), total)
    sizes = np.where(given > 0, sum_by(index, population.people.to_numpy(), total), np.nan)
    frame = pd.DataFrame(index=range(len(groups)))
    for key, own in zip(keys[: len(spec.groups)], strides, strict=False):
        codes = groups * stride // own % len(key.labels)
        frame[key.column] = pd.Categorical.from_codes(codes, key.labels).remove_unused_categories()
    left_out = (float(np.nansum(counts[is_blank])), float(counts[is_unmatched].sum()))
    cases, sizes = sum_by(index, cases, total).reshape(-1, size), sizes.reshape(-1, size)
    if np.isnan(cases).any(axis=1).all():
        raise cautions.only_blank_counts(quoted(data.label(str(spec.cases))))
    notices = tuple(cautions.about_the_rows(frame, given.reshape(-1, size)))
    return Strata(frame, cases, sizes, [], None, left_out=left_out, notices=notices)


def _population_cells(keys: list[Key], strides: list[int], found: Residents) -> pd.DataFrame:
    """`people` and their `rows`, indexed by the number of each cell that has any."""
    cells, is_used = np.zeros(len(found.sizes), np.int64), found.rows
    for key, stride in zip(keys, strides, strict=True):
        if key.people is not None:
            cells = cells + key.people.astype(np.int64) * stride
            is_used = is_used & (key.people >= 0)
    codes, ids = pd.factorize(cells[is_used])
    sums = np.column_stack([sum_by(codes, found.sizes[is_used]), np.bincount(codes)])
    for key, stride in zip(keys, strides, strict=True):
        if key.people is None:
            if len(ids) * len(key.labels) > MOST_CELLS:
                raise _too_many_groups()
            ids = np.add.outer(ids, stride * np.arange(len(key.labels))).ravel()
            sums = np.repeat(sums, len(key.labels), axis=0)
        if key.shares is not None:
            sums[:, 0] *= key.shares[ids // stride % len(key.labels)]
    return pd.DataFrame(sums, ids, ["people", "rows"])


def _too_many_groups() -> InputError:
    return InputError(
        f"These columns make over {MOST_CELLS:,} groups and age bands. Choose fewer.",
        code="too_many_groups",
    )
