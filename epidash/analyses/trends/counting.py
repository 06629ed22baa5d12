"""A regular time series from dated rows or a line list. Gaps and repeats are never guessed at."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from epidash.analyses.rates.absent_rows import Grid, grid_of
from epidash.analyses.rates.dating import part_column, week_column
from epidash.analyses.rates.joining import Tables
from epidash.analyses.rates.names import names_in_tables
from epidash.analyses.rates.unknowns import without_people
from epidash.analyses.trends.breakdown import DatedRows, broken_down
from epidash.analyses.trends.coverage import complete_groups, short_dates
from epidash.analyses.trends.population import (
    SHARED_POPULATION,
    copies_of_population,
    joined_population,
    shares_population,
)
from epidash.analyses.trends.questions import SeriesQuestion
from epidash.analyses.trends.series import (
    MOST_PERIODS,
    Period,
    Series,
    TrendSpec,
    period_name,
)
from epidash.analyses.trends.spacing import frequency_of, natural_period, partly_covered, row_dates
from epidash.core.arrays import Integers, sum_by
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.wording import listed, quoted
from epidash.datasets.columns import as_numbers, numbered, require_workable
from epidash.datasets.dataset import Dataset, as_dataset
from epidash.datasets.describe.calendar import year_dates
from epidash.datasets.describe.running_totals import new_counts
from epidash.datasets.wording import question
from epidash.models.focus import Focus
from epidash.models.question.described import refuse_survey
from epidash.models.question.open_questions import row_questions, size_questions
from epidash.models.sample.outcomes import require_counts

_ENOUGH_YEARS = 11


def build_series(data: Dataset, spec: TrendSpec, tables: Tables | None = None) -> Series:
    if len(set(spec.columns)) < len(spec.columns):
        raise InputError("A column is used twice. Give each one role.", code="two_roles")
    refuse_survey(data)
    spec, dates, part = _dated(data, spec)
    values, notices = _row_values(data, spec, dates)
    grid = _grid(data, spec, dates, values)
    if grid and spec.uneven == "zero" and (grid.rows < 0).any():
        # The absent rows had people too.
        filled = grid.filled(
            data, [*filter(None, (spec.outcome, spec.control))], _dated_by(data, spec)
        )
        series = build_series(filled, spec, tables)
        message = "Absent rows count as zero, with the population of the date beside them."
        remark = Notice(code="uneven", level="info", message=message)
        return replace(series, notices=(remark, *(n for n in series.notices if n.code != "uneven")))
    each_covariate = pd.DataFrame(
        {c: _numbers(data, spec, c, "covariate") for c in spec.lags}, dates.index
    )
    if outside := joined_population(data, spec, tables):
        values.loc[outside.left_out, "outcome"] = 0.0
        notices += outside.notices
    spec = _with_implied_repeats(data, spec, numbered(dates)[0])
    each_row = values.copy() if spec.group or spec.age else values
    is_shared = shares_population(data, spec, dates)
    if is_shared and spec.population_repeats is None:
        notices.append(question("population_repeats", SHARED_POPULATION, spec.population))
    if is_once := is_shared and spec.population_repeats == "once":
        people = values.population.copy()
        each_row["population"] = people / copies_of_population(data, spec, dates, spec.group)
        values["population"] = people / copies_of_population(data, spec, dates)
        together = each_row.assign(population=values.population)
    short = short_dates(dates) if spec.outcome and spec.repeats == "sum" else []
    if grid and grid.lacks_zeros and spec.repeats == "sum" and not len(short):
        lacking = grid.rows.max(axis=0)[(grid.rows < 0).any(axis=0)]
        short = pd.DatetimeIndex(dates.iloc[lacking])
    if len(short):
        notices.append(_uneven_notice(data, spec, dates, short))
        if spec.uneven == "complete_groups" and outside:
            raise InputError(
                "The population would still hold the groups that are left out. Filter them out on "
                "the Data page instead, or treat dates with fewer rows another way.",
                code="unsupported",
            )
        if spec.uneven == "complete_groups":
            dates = dates.where(complete_groups(data, dates)[0])
        elif spec.uneven == "unknown":
            values.loc[dates.isin(short)] = np.nan
    places, distinct = numbered(dates)
    days = pd.Series(distinct)
    period = spec.period or natural_period(days, is_line_list=spec.outcome is None)
    if spec.age and not (spec.period or spec.outcome) and days.dt.year.nunique() > _ENOUGH_YEARS:
        period = "year"  # A month has too few cases in each age band.
    if part:
        both = " and ".join(quoted(data.label(column)) for column in (spec.time, part))
        notices.append(Notice(code="year_part", level="info", message=f"Rows are dated by {both}."))
    periods = pd.PeriodIndex(days, freq=frequency_of(period, days, data.week))
    if (periods.max() - periods.min()).n >= MOST_PERIODS:
        raise InputError(
            f"The dates run from {periods.min()} to {periods.max()}, more than {MOST_PERIODS:,} "
            f"{period}s. Check for a mistyped date, or choose a longer period."
        )
    every = pd.period_range(periods.min(), periods.max())
    used = periods.unique().sort_values()
    # Each row's place in `used`; undated rows go to one beyond the end.
    by_row = np.append(used.get_indexer(periods), len(used))[places]
    sizes = pd.Series(np.bincount(by_row)[: len(used)], used)
    values = _combine(spec, *_totals(values, by_row, used), sizes).reindex(every)
    sums, known = _totals(each_covariate, by_row, used)
    covariates = (sums / known).reindex(every)
    empty = every.difference(used)
    if len(empty):
        notices.append(_gaps_notice(spec, period, empty))
        if spec.gaps == "zero":
            values.loc[empty, values.columns.difference(["population"])] = 0.0
            if spec.own_population:
                values.loc[empty, "population"] = values.population.interpolate()
    if (partial := partly_covered(spec, days, period, periods.freqstr)) and spec.repeats != "mean":
        values.loc[partial] = np.nan
        if spec.gaps is None and values.outcome.isna().all():
            raise SeriesQuestion(
                f"Every {period} lacks some of its dates. Say whether nothing happened on those, "
                "or nothing is known.",
                code="gaps",
            )
        which = _some(partial)
        message = f"The dates cover only part of {which}, so those totals are left out."
        notices.append(Notice(code="partial", level="info", message=message))
    spacing = period if outside else natural_period(days, is_line_list=False)
    averaged = float(sizes.min()) if spec.repeats == "mean" else 0
    series = Series(period, values, covariates, tuple(notices), spacing, averaged)
    if outside:
        series = replace(series, values=values.assign(population=outside.whole(every).sum(axis=1)))
    if spec.group is None and spec.age is None:
        return series
    blank = [*(partial if spec.repeats != "mean" else ()), *(empty if spec.gaps != "zero" else ())]
    absent = spec.uneven if len(short) else spec.gaps
    dated = DatedRows(each_row, each_covariate, places, every.get_indexer(periods))
    if is_once and spec.age and spec.group:
        whole = dated._replace(values=together)
        parts = broken_down(data, spec, series, dated, absent, blank, None)
        series = broken_down(data, spec.replace(group=None), series, whole, absent, blank, None)
        return _named(data, spec, tables, replace(parts, values=series.values))
    return _named(
        data, spec, tables, broken_down(data, spec, series, dated, absent, blank, outside)
    )


def _named(data: Dataset, spec: TrendSpec, tables: Tables | None, series: Series) -> Series:
    """A group that goes by a code becomes `Leer (03457)`, where a table holds its name."""
    if spec.group is None:
        return series
    people, codes = as_dataset((tables or {}).get(spec.table or "", data)), list(series.groups)
    names = names_in_tables(codes, data, spec.group, people, spec.matches.get(spec.group))
    labels = [n if n.endswith(c) else f"{n} ({c})" for n, c in zip(names, codes, strict=True)]
    return replace(series, groups=dict(zip(labels, series.groups.values(), strict=True)))


def _dated(data: Dataset, spec: TrendSpec) -> tuple[TrendSpec, pd.Series, str | None]:
    """With each row's date, and any column that gives its part of the year."""
    dates, part = row_dates(data, spec.time), part_column(data, spec.time)
    # Where each month or week has one row, only whole years leave anything to add up.
    if part and spec.period is None and spec.repeats and dates.dropna().is_unique:
        spec = spec.replace(period="year")
    if spec.period == "year" and week_column(data, spec.time):
        # A year's weeks are its own, though they start and end a few days away from it.
        dates, part = year_dates(data, spec.time).reset_index(drop=True), None
    return spec, dates, part


def _dated_by(data: Dataset, spec: TrendSpec) -> list[str]:
    return [*filter(None, (spec.time, part_column(data, spec.time)))]


def _grid(data: Dataset, spec: TrendSpec, dates: pd.Series, values: pd.DataFrame) -> Grid | None:
    """Where the rows of one date each bring their own people."""
    if spec.own_population is None or dates.is_unique or values.population.hasnans:
        return None
    is_running = data.about(str(spec.outcome)).kind == "running_total"
    if is_running or (spec.uneven != "zero" and (values.outcome == 0).any()):
        return None
    skipped = {spec.outcome, spec.control, *spec.lags, *_dated_by(data, spec)}
    periods = pd.factorize(dates, sort=True)[0]
    return grid_of(data, spec.own_population, values.outcome.to_numpy(), periods, skipped)


def _row_values(
    data: Dataset, spec: TrendSpec, dates: pd.Series
) -> tuple[pd.DataFrame, list[Notice]]:
    """Each row's outcome, and any population and control of its own."""
    asked = row_questions(data, Focus(), counts_cases=True)
    notices: list[Notice] = [q for q in asked if spec.outcome is None or q.code == "survey"]
    if spec.outcome and spec.kind == "count" and not (spec.population or data.rows or notices):
        notices += [*size_questions(data, Focus(outcome=spec.outcome))][:1]
    roles = {"outcome": spec.outcome, "population": spec.own_population, "control": spec.control}
    values = pd.DataFrame(
        {role: _numbers(data, spec, c, role) for role, c in roles.items() if c}, dates.index
    )
    for role in ("outcome", "control") if spec.kind == "count" else ():
        if column := roles[role]:
            values[role], remarks = new_counts(data, column, dates)
            notices += remarks
    if undated := int(dates.isna().sum()):
        message = (
            f"{undated:,} of the rows have no {quoted(data.label(spec.time))} and were left out."
        )
        notices.append(Notice(code="undated", column=spec.time, message=message))
    if spec.outcome is None:
        if spec.own_population or spec.control or spec.kind != "count":
            raise InputError(
                "A line list gives only a count of its rows. Choose an outcome column."
            )
        values["outcome"] = 1.0
    return values, notices


def _with_implied_repeats(data: Dataset, spec: TrendSpec, places: Integers) -> TrendSpec:
    """Rows of one date that differ in their group or age are no duplicates."""
    keys = [numbered(data.column(column))[0] for column in (spec.group, spec.age) if column]
    if spec.repeats or not keys or spec.outcome is None:
        return spec
    if pd.MultiIndex.from_arrays([places, *keys])[places >= 0].has_duplicates:
        return spec
    return spec.replace(repeats="sum" if spec.kind == "count" else "mean")


def _numbers(data: Dataset, spec: TrendSpec, column: str, role: str) -> np.ndarray:
    values = require_workable(data, column, as_numbers(data, column))
    name = quoted(data.label(column))
    if role == "population":
        only_cases = without_people(data, column, values)
        if spec.kind != "count" or (values[~only_cases] <= 0).any():
            raise InputError(
                f"{name} can be the population only of a count, and must be above zero.",
                column=column,
            )
        return np.where(only_cases, 0, values)
    if role in ("outcome", "control") and spec.kind == "count":
        require_counts(data, column, values)
    return values


def _totals(
    values: pd.DataFrame, by_row: Integers, periods: pd.PeriodIndex
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For each period and column, the sum of the known values, and their number."""

    def summed(parts: pd.DataFrame) -> pd.DataFrame:
        columns = {c: sum_by(by_row, part.to_numpy())[: len(periods)] for c, part in parts.items()}
        return pd.DataFrame(columns, periods)

    return summed(values.fillna(0.0)), summed(values.notna())


def _combine(
    spec: TrendSpec, sums: pd.DataFrame, known: pd.DataFrame, sizes: pd.Series
) -> pd.DataFrame:
    repeated = sizes.index[sizes > 1]
    if spec.outcome is not None and len(repeated) and spec.repeats is None:
        raise SeriesQuestion(
            f"Several rows fall in {_some(repeated)}. Say how to combine them, split the series by "
            "the column in which they differ, or remove any duplicates on the Data page.",
            code="repeats",
            column=spec.time,
        )
    if spec.repeats == "mean" and spec.outcome is not None:
        if spec.kind == "count":
            raise InputError(
                "Counts are added up, not averaged. Treat an average as a measurement."
            )
        return sums / known
    # A total with a part missing is unknown, not smaller.
    return sums.mask(known.lt(sizes, axis=0))


def _uneven_notice(
    data: Dataset, spec: TrendSpec, dates: pd.Series, short: pd.DatetimeIndex
) -> Notice:
    found = (
        f"{len(short):,} of the {dates.nunique():,} dates have fewer rows than the others, from "
        f"{short.min():%Y-%m-%d} to {short.max():%Y-%m-%d}."
    )
    if spec.uneven is None:
        raise SeriesQuestion(
            f"{found} Their totals may be lower for that alone. Say what the absent rows mean.",
            code="uneven",
            column=spec.time,
        )
    meaning = "The absent rows count as zero." if spec.uneven == "zero" else "They are left out."
    if spec.uneven == "complete_groups":
        others = listed(list(map(quoted, complete_groups(data, dates)[1])))
        meaning = f"So that like is compared with like, every row of {others} is left out."
    return Notice(code="uneven", level="info", message=f"{found} {meaning}")


def _gaps_notice(spec: TrendSpec, period: Period, empty: pd.PeriodIndex) -> Notice:
    which = _some(empty)
    found = f"There are no rows for {len(empty):,} of the {period}s ({which})."
    if spec.gaps is None:
        raise SeriesQuestion(
            f"{found} Say whether nothing happened then, or nothing is known.", code="gaps"
        )
    if spec.gaps == "zero" and spec.kind != "count":
        raise SeriesQuestion(
            f"{found} A measurement that was not taken is unknown, not zero.", code="gaps"
        )
    meaning = "count as zero" if spec.gaps == "zero" else "are left out"
    return Notice(code="gaps", level="info", message=f"{found} They {meaning}.")


def _some(periods: Sequence[pd.Period]) -> str:
    return listed([period_name(period, alone=True) for period in periods], 4)
