"""The shortest and longest that each incubation period or serial interval could have been."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.records import Request
from epidash.core.wording import quoted
from epidash.datasets.columns import as_levels, as_numbers, column_kind, require_workable
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.rows import CountRows
from epidash.datasets.periods import as_dates
from epidash.models.question.described import refuse_survey

DelayKind = Literal["incubation", "serial"]
DELAY_NAMES: dict[DelayKind, str] = {"incubation": "incubation period", "serial": "serial interval"}


class DelaySpec(Request):
    """Where the windows of exposure and onset are: dates, times, or the numbers of days.

    Parameters
    ----------
    kind : "incubation" or "serial". A serial interval starts at the infector's onset.
    onset, onset_end : the onset, and the latest that it could have been if it is a window.
    start, start_end : likewise the exposure, or the infector's onset.
    id, infector : in place of `start`, columns that name each case and who infected it.
    """

    kind: DelayKind = "incubation"
    onset: str
    onset_end: str | None = None
    start: str | None = None
    start_end: str | None = None
    id: str | None = None
    infector: str | None = None

    @property
    def columns(self) -> list[str]:
        return [column for field, column in self if column and field != "kind"]


class Windows(NamedTuple):
    """In days, for the cases with an onset and a start."""

    shortest: Floats
    longest: Floats
    """Infinite where only the end of the exposure is known."""
    followed: Floats
    """From the middle of the exposure to the last onset in the data."""


def onset_windows(data: Dataset, spec: DelaySpec) -> Windows:
    refuse_survey(data)
    if isinstance(data.rows, CountRows):
        raise InputError("These rows are counts, and this needs a row for each case.")
    columns = [c for c in (spec.onset, spec.onset_end, spec.start, spec.start_end) if c]
    if len(set(columns)) < len(columns):
        raise InputError("A column is used twice. Give each one role.", code="two_roles")
    if len({column_kind(data.column(column)) == "date" for column in columns}) > 1:
        raise InputError("Some of these columns hold dates and some do not. Choose one kind.")
    # Among fractions of days, a window that ends at 10 ends there, and not a day later.
    are_points = any(
        column_kind(data.frame[c]) != "date" and np.nansum(as_numbers(data, c) % 1) for c in columns
    )
    first_onset, last_onset = _window(data, spec.onset, spec.onset_end, are_points)
    if spec.infector and spec.id:
        sources = _infectors(data, spec.id, spec.infector)
        first, last = (np.append(days, np.nan)[sources] for days in (first_onset, last_onset))
    elif spec.start:
        first, last = _window(data, spec.start, spec.start_end, are_points)
    else:
        wanted = "exposure" if spec.kind == "incubation" else "infector's onset, or who it was"
        raise InputError(f"Choose the date of the {wanted}.", code="no_question")
    is_known = ~np.isnan(first_onset + last)
    longest = np.where(np.isnan(first), np.inf, last_onset - first)
    followed = np.where(np.isnan(first), np.inf, np.fmax.reduce(last_onset) - (first + last) / 2)
    return Windows(*(days[is_known] for days in (first_onset - last, longest, followed)))


def _window(data: Dataset, start: str, end: str | None, are_points: bool) -> tuple[Floats, Floats]:
    """A window with no end is its first day alone."""
    first, last = _moments(data, start)
    if end is None:
        return first, last
    stated, closes = _moments(data, end)
    closes = stated if are_points else closes
    if (is_backwards := (closes <= first) & (stated < first)).any():
        raise InputError(
            f"{quoted(data.label(end))} comes before {quoted(data.label(start))} in row "
            f"{is_backwards.argmax() + 1:,}. Swap the columns, or correct those dates.",
            column=end,
        )
    return first, np.where(np.isnan(closes), last, closes)


def _moments(data: Dataset, column: str) -> tuple[Floats, Floats]:
    """The earliest and latest in days: a whole day is itself a window, and a time of day is not."""
    if column_kind(data.column(column)) == "date":
        days = as_dates(data, column).to_numpy().astype("M8[s]") - np.datetime64(0, "s")
        days = days / np.timedelta64(1, "D")
    else:
        days = require_workable(data, column, as_numbers(data, column))
    return days, days + (0 if np.nansum(days % 1) else 1)


def _infectors(data: Dataset, cases: str, infectors: str) -> np.ndarray:
    """Each case's infector's row, or -1."""
    names, sources = (
        pd.Series(as_levels(data.column(c)), dtype=object) for c in (cases, infectors)
    )
    if len(repeated := names[names.duplicated() & names.notna()]):
        raise InputError(
            f"{quoted(data.label(cases))} has {quoted(repeated.iloc[0])} in more than one row, so "
            "it cannot name an infector. Remove the duplicates on the Data page.",
            column=cases,
        )
    rows = sources.map(pd.Series(names.index, names)[names.notna().to_numpy()])
    return rows.mask(rows == rows.index).fillna(-1).to_numpy(int)
