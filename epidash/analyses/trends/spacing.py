"""The dates of a series, their spacing, and the periods that they cover only in part."""

import numpy as np
import pandas as pd

from epidash.analyses.rates.dating import dates_within_years
from epidash.analyses.trends.series import (
    FREQUENCIES,
    PERIODS_A_YEAR,
    Period,
    TrendSpec,
)
from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.columns import column_kind
from epidash.datasets.dataset import Dataset, Week
from epidash.datasets.describe.calendar import holds_years
from epidash.datasets.periods import WEEK_FREQUENCIES


def date_spacing(data: Dataset, column: str) -> Period:
    return natural_period(row_dates(data, column).dropna().drop_duplicates(), is_line_list=False)


def row_dates(data: Dataset, column: str) -> pd.Series:
    values = data.column(column).reset_index(drop=True)
    if holds_years(values):
        values = dates_within_years(data, column).reset_index(drop=True)
    if column_kind(values) != "date" or values.isna().all():
        raise InputError(
            f"{quoted(data.label(column))} holds no dates or calendar years.", column=column
        )
    return values.dt.tz_localize(None).dt.normalize()


def natural_period(dates: pd.Series, is_line_list: bool) -> Period:
    """The spacing of the dates; for a line list, a period that the span fills often enough."""
    days = np.unique(dates.to_numpy().astype("datetime64[D]")).astype(int)
    spacing = np.diff(days).min() if len(days) > 1 else 1
    if is_line_list:
        span = days[-1] - days[0]
        spacing = max(spacing, 1 if span < 200 else 7 if span < 1_100 else 28)
    least: dict[Period, int] = {"year": 360, "quarter": 88, "month": 28, "week": 7, "day": 0}
    return next(period for period, fewest in least.items() if spacing >= fewest)


def frequency_of(period: Period, dates: pd.Series, week: Week) -> str:
    """Weeks are of the data's kind, unless every date falls on one day of the week."""
    if period != "week":
        return FREQUENCIES[period]
    if dates.dt.dayofweek.nunique() > 1:
        return WEEK_FREQUENCIES[week]
    return f"W-{(dates.min() - pd.Timedelta(days=1)).day_name()[:3].upper()}"


def partly_covered(
    spec: TrendSpec, dates: pd.Series, period: Period, frequency: str
) -> list[pd.Period]:
    """Periods whose totals are too small only because some of their dates are absent."""
    spacing = natural_period(dates, is_line_list=False)
    if PERIODS_A_YEAR[spacing] <= PERIODS_A_YEAR[period]:
        return []
    if spacing == "week" and spec.outcome is not None and spec.repeats == "sum":
        raise InputError(f"Weeks do not add up evenly to {period}s. Keep the weeks.")
    parts = pd.PeriodIndex(dates, freq=FREQUENCIES[spacing])
    beyond = pd.period_range(parts.min() - 1, parts.max() + 1)
    # Within a line list, a day with no rows is a day with no cases.
    absent = (
        beyond[[0, -1]] if spec.outcome is None or spec.gaps == "zero" else beyond.difference(parts)
    )
    if spec.outcome is None and spacing == "day":
        absent = absent[[not _is_by_chance(day, parts, frequency) for day in absent]]
    return list(absent.asfreq(frequency).intersection(parts.asfreq(frequency)))


def _is_by_chance(absent: pd.Period, days: pd.PeriodIndex, frequency: str) -> bool:
    """A register need not have a case on 1 January: days with none are common within it too."""
    period = absent.asfreq(frequency)
    first, last = (period.asfreq("D", how) for how in ("start", "end"))
    lacking = (days.min() - first if absent < days.min() else last - days.max()).n
    return bool(lacking < np.diff(np.unique(days.asi8)).max() and lacking <= (last - first).n / 10)
