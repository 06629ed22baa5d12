"""Add up the cases, and join them to their population."""

from collections.abc import Mapping
from dataclasses import replace
from math import prod

import numpy as np
import pandas as pd

from epidash.analyses.rates import cautions, coverage, unknowns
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
from epidash.analyses.rates.names import names_in_tables
from epidash.analyses.rates.population import Residents, residents
from epidash.analyses.rates.spec import RateSpec
from epidash.analyses.rates.strata import Strata
from epidash.analyses.rates.totals import refuse_total_labels
from epidash.core.arrays import Flags, Floats, sum_by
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
    strata = strata_and_keys(data, spec, people)[0]
    if not spec.groups or (column := spec.groups[0]) == strata.year:
        return strata
    codes = list(strata.groups[column].cat.categories)
    names = names_in_tables(codes, data, column, people, spec.matches.get(column))
    return replace(strata, names={c: n for c, n in zip(codes, names, strict=True) if c != n})


def strata_and_keys(
    data: Dataset, spec: RateSpec, people: Dataset
) -> tuple[Strata, dict[str, Key]]:
    """Cases are added up and then joined to the population, so an empty stratum counts as zero."""
    spec = rates_as_described(data, spec)
    counts = _case_counts(data, spec, people)
    year = year_column(data, people, spec)
    if any(spec.years) and year is None:
        raise InputError("A range of years needs the column of years or dates.", code="no_year")
    remarks: list[Notice] = []
    if people is data:
        data, spec, remarks = coverage.with_absent_rows(data, spec, counts, year)
        people, counts = data, np.pad(counts, (0, len(data.frame) - len(counts)))
    matched = population_columns(data, people, spec, year)
    theirs = [other for other in matched.values() if other is not None]
    for name in (*theirs, spec.population):
        if people is not data and (asked := people.question_about(name)):
            raise InputError(
                f"The table {quoted(spec.table)} has a question to answer on the Data page. "
                f"{asked.message}"
            )
        people.column(name)
    their_year = matched[year] if year else None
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
    keys = {
        c: group_key(data, c, people, matched[c], found.sizes) for c in spec.groups if c != year
    }
    if year is not None:
        keys[year] = year_key(data, year, people, their_year, found.sizes, spec)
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
        if people is not data:
            covered, more = coverage.ages_at_risk(ages, counts, spec)
            if covered != spec.ages:
                ages = age_key(data, spec.age, people, other, spec.replace(ages=covered))
            remarks += more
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
        *cautions.about_the_ages(strata.groups, strata.correction),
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
    people = unknowns.shared_among_ages(keys, found.sizes * found.rows) if spec.age else found.sizes
    population = _population_cells(keys, strides, found._replace(sizes=people))
    cells, lowest = np.zeros(len(counts), np.int64), np.zeros(len(counts), np.int64)
    for key, stride in zip(keys, strides, strict=True):
        cells, lowest = cells + key.cases.astype(np.int64) * stride, np.minimum(lowest, key.cases)
    places = np.where(lowest == 0, population.index.get_indexer(cells), -1)
    is_matched = np.append(population.people.to_numpy() > 0, False)[places]
    is_unmatched = ~is_matched & ~np.isin(lowest, (UNKNOWN, NOT_ASKED)) & (counts > 0)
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
    cases, sizes = sum_by(index, cases, total).reshape(-1, size), sizes.reshape(-1, size)
    if np.isnan(cases).any(axis=1).all():
        raise cautions.only_blank_counts(quoted(data.label(str(spec.cases))))
    notices = tuple(cautions.about_the_rows(frame, given.reshape(-1, size)))
    strata = Strata(frame, cases, sizes, np.zeros(len(frame)), np.zeros(len(frame)))
    is_blank, is_lost = lowest == UNKNOWN, _has_no_total(spec, year, keys, found)
    if (is_blank & ~is_lost).any():
        strata = _with_unknowns(strata, spec, keys, (lowest < 0) & ~is_lost, counts)
    left_out = (float(np.nansum(counts[is_blank & is_lost])), float(counts[is_unmatched].sum()))
    return replace(strata, left_out=left_out, notices=notices)


def _has_no_total(spec: RateSpec, year: str | None, keys: list[Key], found: Residents) -> Flags:
    """The cases that belong in no total, whatever their age."""
    rows = np.zeros(len(keys[0].cases) if keys else 1, bool)
    for key in (key for key in keys if key.column != spec.age):
        is_unknown = key.cases == UNKNOWN
        rows |= key.cases < UNKNOWN
        if key.column == year and (key.cases < UNKNOWN).any():
            rows |= is_unknown  # They may be of the years that are left out.
        elif spec.table is None and spec.cases and key.people is not None:
            rows |= is_unknown & (found.sizes > 0)  # Their own people are left out with them.
    return rows


def _with_unknowns(
    strata: Strata, spec: RateSpec, keys: list[Key], rows: Flags, counts: Floats
) -> Strata:
    groups, table = unknowns.tally(
        strata.groups, keys, keys[-1] if spec.age else None, rows, counts
    )
    own, strays = np.split(table, [len(strata.groups)])
    is_all_ages = not table[:, -2].any()
    ungrouped = Strata(
        groups.iloc[len(own) :],
        strays[:, :-2],
        np.full_like(strays[:, :-2], np.nan),
        strays[:, -1],
        strays[:, -2],
        is_all_ages,
    )
    return replace(
        strata,
        cases=strata.cases + own[:, :-2],
        ageless=own[:, -1],
        elsewhere=own[:, -2],
        is_all_ages=is_all_ages,
        strays=ungrouped if strays.any() else None,
    )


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
