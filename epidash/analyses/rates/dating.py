"""Rows that are dated by a year with a month, a quarter or a week beside it."""

import pandas as pd

from epidash.datasets.columns import column_kind
from epidash.datasets.dataset import Dataset, cached_per_dataset
from epidash.datasets.describe.calendar import holds_years, part_of_year, year_dates
from epidash.datasets.describe.guess import named
from epidash.datasets.steps.dating import DateFromParts

_MONTHS, _WEEKS = 12, 53


@cached_per_dataset
def week_column(data: Dataset, year: str) -> str | None:
    if data.from_frame or not holds_years(data.frame[year]):
        return None
    for column in named(data, "week"):
        values = data.frame[column].dropna()
        if column_kind(values) != "number" or data.about(column).ordinary:
            continue
        if values.isin(range(1, _WEEKS + 1)).all() and values.max() > _MONTHS:
            return column
    return None


def part_column(data: Dataset, year: str) -> str | None:
    """The column that says when in the year each row falls."""
    part = part_of_year(data, year)
    return week_column(data, year) or (part[0] if part else None)


@cached_per_dataset
def dates_within_years(data: Dataset, year: str) -> pd.Series:
    """The first day of each row's week, month or quarter; or else of its year."""
    if (week := week_column(data, year)) is None:
        return year_dates(data, year)
    parts = Dataset(data.frame[[year, week]].set_axis(["year", "week"], axis=1), week=data.week)
    return DateFromParts(year="year", week="week", into="date").apply(parts)[0].frame["date"]
