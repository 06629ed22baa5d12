"""The periods that alerts and excess judge, and the years that they are judged against."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from epidash.analyses.rates.joining import Tables
from epidash.analyses.trends.counting import build_series
from epidash.analyses.trends.series import (
    PERIODS_A_YEAR,
    Series,
    TrendSpec,
    period_name,
    trend_as_described,
)
from epidash.core.arrays import Flags, Integers
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.wording import listed
from epidash.datasets.dataset import Dataset
from epidash.datasets.periods import week_numbers

FEWEST_YEARS, USUAL_YEARS = 3, 5
WHOLE = "All together"
"""The name of the sum of the groups."""
_PANDEMIC = (2020, 2021, 2022)


def counted_series(
    data: Dataset, spec: TrendSpec, tables: Tables | None = None
) -> tuple[TrendSpec, Series]:
    spec = trend_as_described(data, spec.counts_alone)
    if spec.kind != "count":
        raise InputError(
            "Alerts and excess need counts of events, and this series is a measurement. Choose a "
            "column of counts.",
            code="unsupported",
            column=spec.outcome,
        )
    return spec, build_series(data, spec, tables)


def with_whole(series: Series) -> dict[str, Series]:
    """The whole, and then each group."""
    return {WHOLE: series} | {
        f"{name} (group)" if name == WHOLE else name: part for name, part in series.groups.items()
    }


def judged_periods(spec: TrendSpec, series: Series) -> Integers:
    """From the first that starts on or after `since`, to the one that holds `until`."""
    index, starts = series.values.index, series.values.index.start_time
    is_known = np.any([s.values.outcome.notna() for s in with_whole(series).values()], axis=0)
    if spec.until is not None:
        is_known &= starts <= pd.Timestamp(spec.until)
    last = np.flatnonzero(is_known).max(initial=-1)
    first = max(0, last + 1 - round(PERIODS_A_YEAR[series.period]))
    if spec.since is not None:
        first = starts.searchsorted(pd.Timestamp(spec.since))
    if first > last:
        raise InputError(
            f"No {series.period} with data lies between the dates chosen. The data run from "
            f"{period_name(index[0])} to {period_name(index[-1])}."
        )
    return np.arange(first, last + 1)


def calendar_years(index: pd.PeriodIndex) -> Integers:
    is_weekly = index.freqstr.startswith("W")
    return (week_numbers(index.start_time)[0] if is_weekly else index.year).to_numpy()


def is_left_out(spec: TrendSpec, index: pd.PeriodIndex) -> Flags:
    return np.isin(calendar_years(index), spec.left_out_years)


def too_few_years(
    needed: int, available: float, before: pd.Period, fewest: int = FEWEST_YEARS
) -> InputError:
    advice = "Add earlier years, or judge a later time."
    if available >= fewest:
        advice = f"Choose a baseline of {int(available)} years, or add earlier years."
    return InputError(
        f"The baseline needs {needed} years before {period_name(before, alone=True)}, and the data "
        f"have {max(0, int(10 * available)) / 10:g}. {advice}",
        code="too_short",
    )


def pandemic_notices(baseline: pd.PeriodIndex) -> Iterator[Notice]:
    if years := [str(year) for year in _PANDEMIC if year in calendar_years(baseline)]:
        message = (
            f"The baseline includes {listed(years)}. If the COVID-19 pandemic changed these "
            "counts, leave that time out of it."
        )
        yield Notice(code="pandemic_baseline", level="info", message=message)
