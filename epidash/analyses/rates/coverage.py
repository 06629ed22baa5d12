"""Make the population cover the same people and the same time as the cases."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from epidash.analyses.rates.absent_rows import grid_of
from epidash.analyses.rates.dating import dates_within_years, part_column
from epidash.analyses.rates.keys import AgeKey, Key
from epidash.analyses.rates.levels import counterpart, levels_of, match_levels, year_columns
from epidash.analyses.rates.population import Residents
from epidash.analyses.rates.spec import RateSpec
from epidash.core.arrays import Floats, sum_by
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.wording import listed, quoted
from epidash.datasets.columns import column_kind
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.guess import named
from epidash.datasets.describe.hints import hints_of
from epidash.datasets.describe.rows import CountRows
from epidash.datasets.level_order import means_unknown
from epidash.datasets.periods import as_dates
from epidash.datasets.wording import question, remark, some

_CASES_FOR_EACH_LEVEL = 10
_FEW_LEVELS = 20
_ONES = "\1"
"""The counts of a line list. No column is called this."""
_CASES_AT_AN_EDGE = 20
_DAYS_UNNOTICED = 14
_FURTHEST_YEAR = 10


def with_nearest_years(
    data: Dataset, people: Dataset, year: str, other: str
) -> tuple[Dataset, list[Notice]]:
    """The population with a copy of the nearest year's rows for each year that it lacks."""
    levels = levels_of(people, other)
    own, theirs = (
        pd.to_numeric(each.categories, errors="coerce") for each in (levels_of(data, year), levels)
    )
    if own.hasnans or theirs.hasnans or own.empty or levels.isna().any():
        return people, []
    frame = people.frame.assign(**{other: theirs.to_numpy(int)[levels.codes]})
    nearest = {
        wanted: int(theirs[np.abs(theirs - wanted).argmin()])
        for wanted in range(int(own.min()), int(own.max()) + 1)
        if 0 < np.abs(theirs - wanted).min() <= _FURTHEST_YEAR
    }
    if not nearest:
        return people, []
    copies = [frame[frame[other] == near].assign(**{other: y}) for y, near in nearest.items()]
    message = f"The nearest year's population is used for {listed(list(map(str, nearest)), 4)}."
    extended = replace(people, frame=pd.concat([frame, *copies], ignore_index=True))
    return extended, [remark("nearest_year", message)]


def with_absent_rows(
    data: Dataset, spec: RateSpec, counts: Floats, year: str | None
) -> tuple[Dataset, RateSpec, list[Notice]]:
    """For a table that holds its own population, and seems to have rows only where cases were."""
    if spec.absent_rows == "nobody" or (counts == 0).any():
        return data, spec, []
    years = np.zeros(len(counts), int) if year is None else levels_of(data, year).codes
    skipped = {spec.cases, year, *year_columns(data), *_parts_of_years(data)}
    grid = grid_of(data, spec.population, counts, years, skipped)
    if grid is None or not grid.is_doubtful:
        return data, spec, []
    found = "Some groups have no row, and so no population, and no count is zero."
    if spec.absent_rows is None:
        message = f"{found} Say whether they had no cases, or nobody at risk."
        return data, spec, [question("absent_rows", message, spec.population)]
    if grid.lacks_groups or year is None:
        raise InputError(
            f"{found} Their people are nowhere in this table. Add the population as a table of its "
            "own, on the Data page.",
            code="unsupported",
        )
    if spec.cases is None:
        data = replace(data, frame=data.frame.assign(**{_ONES: 1}))
        spec = spec.replace(cases=_ONES, repeats="once")
    message = (
        "A year with no row had no cases, and takes the population of the year beside it. A group "
        "with no row in any year is not counted."
    )
    return grid.filled(data, [str(spec.cases)], [year]), spec, [remark("absent_rows", message)]


def at_risk(
    data: Dataset,
    people: Dataset,
    spec: RateSpec,
    matched: Mapping[str, str | None],
    year: str | None,
    found: Residents,
) -> Residents:
    """Asks about groups with no case, as when the cases are women and the population has men."""
    rows, notices = found.rows, list(found.notices)
    for column, other in _shared_groups(data, people, spec, matched, year):
        own, theirs = list(levels_of(data, column).categories), levels_of(people, other)
        places, name = match_levels(own, list(theirs.categories)), quoted(data.label(column))
        strays = [v for v, p in zip(own, places, strict=True) if p < 0 and not means_unknown(v)]
        unused = np.setdiff1d(np.arange(len(theirs.categories)), places)
        if strays and column not in matched:
            message = f"The cases' {name} includes {some(strays, 3)}, which the population lacks."
            notices.append(Notice(code="unshared_levels", message=message))
        # Among places, or many groups, some have no case by chance.
        are_many = column == spec.place or len(theirs.categories) > _FEW_LEVELS
        enough = _CASES_FOR_EACH_LEVEL * (len(own) if are_many else len(theirs.categories))
        if strays or len(unused) <= (len(own) if are_many else 0) or len(data.frame) < enough:
            continue
        nobody = f"No case has {some(list(theirs.categories[unused]), 3)} for {name}"
        if spec.without_cases is None:
            message = f"{nobody}. Say whether those people count in the population."
            notices.append(question("without_cases", message, column))
        elif spec.without_cases == "leave_out":
            rows = rows & ~np.isin(theirs.codes, unused)
            message = f"{nobody}, so those people are left out of the population."
            notices.append(remark("population_left_out", message))
    return found._replace(rows=rows, notices=notices)


def ages_at_risk(
    ages: AgeKey, counts: Floats, spec: RateSpec
) -> tuple[tuple[int | None, int | None], list[Notice]]:
    """Cases that stop short at an age, as after a filter, may cover only part of the population."""
    bands, (first, last), ends = ages.key.cases, spec.ages, []
    sums = sum_by(bands[bands >= 0], np.nan_to_num(counts[bands >= 0]), len(ages.key.labels))
    if ages.case_ages < 2 or not sums.any() or spec.without_cases == "keep":
        return spec.ages, []
    low, high = np.flatnonzero(sums)[[0, -1]]
    if first is None and low > 0 and sums[low] >= _CASES_AT_AN_EDGE:
        ends.append(f"under {(first := int(ages.edges[low]))}")
    if last is None and high < len(sums) - 1 and sums[high] >= _CASES_AT_AN_EDGE:
        ends.append(f"over {(last := int(ages.edges[high + 1]) - 1)}")
    if not ends:
        return spec.ages, []
    nobody = f"No case is aged {' or '.join(ends)}"
    if spec.without_cases is None:
        message = f"{nobody}. Say whether those people count in the population."
        return spec.ages, [question("without_cases", message, ages.key.column)]
    message = f"{nobody}, so those people are left out of the population."
    return (first, last), [remark("population_left_out", message)]


def _shared_groups(
    data: Dataset,
    people: Dataset,
    spec: RateSpec,
    matched: Mapping[str, str | None],
    year: str | None,
) -> Iterator[tuple[str, str]]:
    """The columns of both tables that name groups, whether or not the rates are split by them."""
    stated = {**spec.matches, **matched}
    skipped = {year, spec.age, spec.cases, *year_columns(data)}
    for column in (c for c in data.frame if c not in skipped and "age" not in hints_of(c)):
        other = stated[column] if column in stated else counterpart(data, column, people)
        if other is None or other == spec.population or other not in people.frame:
            continue
        if data.question_about(column) or people.question_about(other):
            continue
        values = people.frame[other]
        is_coded = "place" in hints_of(column) or column in stated
        if is_coded or column_kind(values) == "category" or values.nunique() <= _FEW_LEVELS:
            yield column, other


def over_periods(
    people: Dataset, spec: RateSpec, keys: Collection[str], year: str | None, found: Residents
) -> Residents:
    """A population for each week or month is averaged over them, unless it is person-time."""
    rows = people.rows
    is_time = isinstance(rows, CountRows) and rows.person_time == spec.population
    if is_time or "person_time" in hints_of(spec.population) or spec.periods == "sum":
        return found
    dated = [c for c in year_columns(people) if column_kind(people.frame[c]) == "date"]
    years = np.zeros(len(found.sizes)) if year is None else levels_of(people, year).codes
    for column in (c for c in (*dated, *_parts_of_years(people)) if c not in found.repeated_over):
        counts = people.frame[column].groupby(years).transform("nunique").to_numpy()
        if (column in keys and column != year) or counts.max() < 2:
            continue
        if spec.periods == "mean":
            return found._replace(sizes=found.sizes / counts.clip(1), is_averaged=True)
        message = (
            f"There is a population for each {quoted(people.label(column))}. Say whether it counts "
            "the same people again, or adds up, as births and person-years do."
        )
        return found._replace(notices=[*found.notices, question("summed_periods", message, column)])
    return found


def _parts_of_years(data: Dataset) -> list[str]:
    return [column for hint in ("week", "month", "quarter") for column in named(data, hint)]


def with_part_years(data: Dataset, key: Key, spec: RateSpec) -> tuple[Key, list[Notice]]:
    """A stretch with no dates is a sign only if it is far longer than the usual gap."""
    is_dated = column_kind(data.frame[key.column]) == "date"
    if spec.part_years == "whole" or not (is_dated or part_column(data, key.column)):
        return key, []
    dates = (as_dates if is_dated else dates_within_years)(data, key.column)
    days = pd.DatetimeIndex(dates.dropna().unique()).normalize().unique().sort_values()
    gaps = np.diff(days.to_numpy()) / np.timedelta64(1, "D")
    if len(gaps) < 2 or np.median(gaps) > 300:
        return key, []
    is_regular = gaps.max() <= 1.2 * gaps.min()
    longest = max(_DAYS_UNNOTICED, (1 if is_regular else 6) * gaps.mean() + 3)
    # A date may stand for the week or month that it begins.
    step = gaps.mean() if is_regular else 1 if (gaps % 7).any() else 7
    first, last = (pd.Period(year, "Y") for year in levels_of(data, key.column).categories[[0, -1]])
    ends = [
        (first, (days[0] - first.start_time).days, f"start in {days[0]:%B %Y}"),
        (last, (last.end_time - days[-1]).days + 1 - step, f"end in {days[-1]:%B %Y}"),
    ]
    shares, short = np.ones(len(key.labels)), []
    for year, lacking, words in ends:
        if str(year) in key.labels and lacking + step > longest + 1:
            shares[key.labels.index(str(year))] -= lacking / year.end_time.dayofyear
            short.append(words)
    if not short:
        return key, []
    if spec.part_years is None:
        message = f"The cases {listed(short)}. Say whether the rest of the year was counted too."
        return key, [question("part_year", message, key.column)]
    message = (
        f"The cases {listed(short)}, so only that part of the year counts. If cases are seasonal, "
        "its rate is not comparable with a whole year's."
    )
    return replace(key, shares=shares), [remark("covered_part", message)]


def whole_period(data: Dataset) -> str:
    """`2001–2008`, if the cases' one column of years or dates spans several."""
    columns = year_columns(data)
    if len(columns) != 1 or data.question_about(columns[0]):
        return ""
    years = levels_of(data, columns[0]).categories
    return f"{years[0]}–{years[-1]}" if len(years) > 1 else ""
