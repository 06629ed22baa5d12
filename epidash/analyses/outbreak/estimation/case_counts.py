"""Case counts at even intervals, read from a dataset and checked."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd

from epidash.analyses.outbreak.simulation.scenario import MOST_DAYS, MOST_PEOPLE
from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.records import Request
from epidash.core.results import Result
from epidash.core.wording import quoted
from epidash.datasets.columns import as_numbers, column_kind
from epidash.datasets.dataset import Dataset, as_dataset
from epidash.datasets.describe.rows import CountRows
from epidash.datasets.describe.running_totals import new_counts
from epidash.datasets.periods import as_dates, refuse_totals
from epidash.models.focus import Focus
from epidash.models.question.described import refuse_survey
from epidash.models.question.open_questions import row_questions

Meaning = Literal["new_cases", "currently_ill"]
FEWEST_COUNTS = 4
_MOST_LEADING_ZEROS = 7
_PROVISIONAL_COUNTS, _PROVISIONAL_ONSETS = 3, 7


class CountSpec(Request):
    """Where an outbreak's counts are.

    Parameters
    ----------
    time : dates, or the numbers of days or weeks. Without it, rows are taken in their order.
    count : the column of counts. Without it, each row is one new case.
    meaning : whether they count new cases, or the people currently ill.
    weekly : whether a row with a number, or with no time, is a week. Dates show this themselves.
    """

    time: str | None = None
    count: str | None = None
    meaning: Meaning
    weekly: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class CaseCounts(Result):
    """Day 0 is one period before the first count, and a count stands at the end of its period."""

    counts: Floats
    meaning: Meaning
    step: int = 1
    """Days from one count to the next."""
    start_date: date | None = None
    notices: tuple[Notice, ...] = ()
    provisional_days: int = _PROVISIONAL_COUNTS
    """How many of the last days late reports may yet raise."""

    @property
    def days(self) -> Floats:
        return self.step * np.arange(1.0, len(self.counts) + 1)

    @property
    def total(self) -> float:
        return float(np.nansum(self.counts))

    @property
    def last_day(self) -> int:
        return self.step * len(self.counts)


def case_counts(data: Dataset | pd.DataFrame, spec: CountSpec) -> CaseCounts:
    """Read and check daily or weekly counts.

    Parameters
    ----------
    data : a table of counts, or a line list.
    spec : its columns, and what they mean.

    Returns
    -------
    CaseCounts, for `fit_outbreak`, `growth_rate` and `estimate_rt`.
    """
    data = as_dataset(data)
    refuse_survey(data)
    if isinstance(data.rows, CountRows) and spec.count is None:
        spec = spec.replace(count=data.rows.cases or data.rows.people)
    times, time_name = _times(data, spec), _time_name(data, spec)
    dated = column_kind(times) == "date"
    undated = int(times.isna().sum())
    if undated == len(times):
        raise InputError(f"{time_name} is empty.", column=spec.time)
    if spec.count is None:
        counts, spacing = _line_list(times, spec)
        notices: list[Notice] = [*row_questions(data, Focus(), counts_cases=True)]
        if not (data.rows or notices):
            refuse_totals(counts, "Choose the column of counts.")
    else:
        values, notices = as_numbers(data, spec.count), []
        if spec.meaning == "new_cases":
            given, (values, remarks) = values, new_counts(data, spec.count, times)
            times, notices = times.mask(np.isnan(values) & ~np.isnan(given)), list(remarks)
        counts, spacing = _table(data, spec, spec.count, pd.Series(values, times.to_numpy()))
    step = 7 if spec.weekly and not dated else spacing
    periods = "weeks" if step == 7 else "days"
    if not FEWEST_COUNTS <= len(counts) <= MOST_DAYS // step:
        raise InputError(
            f"The counts cover {len(counts):,} {periods}, but between "
            f"{FEWEST_COUNTS} and {MOST_DAYS // step:,} are needed."
        )
    if not counts.any():
        raise InputError("Every count is zero, so there is no outbreak to describe.")
    if spec.time is None:
        message = f"No dates are chosen, so the rows are taken as {periods} with no gap."
        notices.append(Notice(code="row_order", level="info", message=message))
    if spec.count is None:
        message = "No counts are chosen, so each row is taken as one new case."
        notices.append(Notice(code="line_list", level="info", message=message))
    if undated:
        message = f"Rows without {time_name} are left out: {undated:,}."
        notices.append(Notice(code="undated", message=message, column=spec.time))
    # No rate of growth explains a long run of zeros, so the clock starts shortly before a case.
    skipped = max(int((counts > 0).argmax()) - _MOST_LEADING_ZEROS, 0)
    if dated:
        # A week's new cases are dated by its first day.
        lead = step if spec.meaning == "currently_ill" else 1
        start = (times.min() + pd.Timedelta(days=skipped * step - lead)).date()
    else:
        start, first = None, times.min() + skipped * spacing
        if first != spacing:
            message = f"Here day {step} is the count where {time_name} is {first:g}."
            notices.append(Notice(code="renumbered", level="info", message=message))
    provisional = _PROVISIONAL_COUNTS if spec.count else _PROVISIONAL_ONSETS
    return CaseCounts(counts[skipped:], spec.meaning, step, start, tuple(notices), provisional)


def _time_name(data: Dataset, spec: CountSpec) -> str:
    return "the row" if spec.time is None else quoted(data.label(spec.time))


def _times(data: Dataset, spec: CountSpec) -> pd.Series:
    if (column := spec.time) is None:
        if spec.count is None:
            raise InputError("Choose the dates, the counts, or both.", code="no_question")
        return pd.Series(np.arange(1.0, len(data.frame) + 1))
    if column_kind(data.column(column)) == "date":
        return as_dates(data, column).dt.normalize()
    values = pd.Series(as_numbers(data, column))
    if (odd := values.dropna()[lambda known: ~(known % 1 == 0)]).size:
        raise InputError(
            f"{quoted(data.label(column))} holds {odd.iloc[0]:g}, but days and weeks must be "
            "dates or whole numbers.",
            column=column,
        )
    return values


def _line_list(times: pd.Series, spec: CountSpec) -> tuple[Floats, int]:
    """The cases in each period, and its length: 7 where cases are dated only by their week."""
    if spec.meaning == "currently_ill":
        raise InputError(
            "Without a column of counts each row is one new case. Choose new cases, or the "
            "column that says how many were ill."
        )
    offsets = (times - times.min()).dropna()
    if column_kind(times) == "date":
        offsets = offsets.dt.days
    if offsets.max() >= MOST_DAYS:
        raise InputError(
            f"The cases span more than {MOST_DAYS:,} days. Look for a mistyped date, or keep one "
            "outbreak on the Data page.",
            column=spec.time,
        )
    spacing = 7 if offsets.any() and not (offsets % 7).any() else 1
    return np.bincount(offsets.astype(int) // spacing).astype(float), spacing


def _table(data: Dataset, spec: CountSpec, count: str, counts: pd.Series) -> tuple[Floats, int]:
    """The counts in order of time, and their spacing: 1 or 7."""
    counts, times = counts[counts.index.notna()], counts.index
    rises = np.diff(counts.index.to_numpy()).astype(float) > 0
    starts_again = len(counts) > 2 and (~rises).sum() == 1 and counts.index[-1] < counts.index[0]
    counts, dated = counts.sort_index(), column_kind(times) == "date"
    time_name, count_name = _time_name(data, spec), quoted(data.label(count))

    def when(row: int) -> str:
        return format(counts.index[row], "%Y-%m-%d" if dated else "g")

    if starts_again and not dated:
        raise InputError(
            f"{time_name} starts again from {when(0)} part-way down, as week numbers do at a new "
            "year. Use dates, or number the rows straight on.",
            column=spec.time,
        )
    gaps = np.diff(counts.index.to_numpy()) / (np.timedelta64(1, "D") if dated else 1)
    if (gaps == 0).any():
        raise InputError(
            f"{time_name} has more than one row for {when(int(gaps.argmin()))}. Keep one area or "
            "group on the Data page, or clear the counts if each row is one case.",
            code="repeated_time",
            column=spec.time,
        )
    spacing = int(gaps.min()) if len(gaps) else 1
    if spacing not in (1, 7):
        raise InputError(
            f"The rows of {time_name} are at least {spacing:,} days apart, but the counts must be "
            "daily or weekly. The Trends page takes longer periods.",
            code="gap",
            column=spec.time,
        )
    if (uneven := np.flatnonzero(gaps != spacing)).size:
        raise InputError(
            f"{time_name} has a gap between {when(uneven[0])} and {when(uneven[0] + 1)}. Every "
            f"{'week' if spacing == 7 or spec.weekly else 'day'} needs a row, with 0 where there "
            "were no cases.",
            code="gap",
            column=spec.time,
        )
    values = counts.to_numpy()
    faults = {
        "is missing": np.isnan(values),
        "is negative": values < 0,
        "is more people than there are": values > MOST_PEOPLE,
        "is not a whole number": values != np.floor(values),
    }
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(
                f"{count_name} {fault} where {time_name} is {when(int(rows.argmax()))}. Every row "
                "needs a count of people, with 0 for none.",
                column=count,
            )
    return values, spacing
