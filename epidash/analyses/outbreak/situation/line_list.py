"""A line list's columns, and the cases that were known on a given day."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from epidash.analyses.outbreak.estimation.late_reports import LONGEST_DELAY
from epidash.analyses.outbreak.simulation.scenario import MOST_DAYS
from epidash.core.arrays import Flags, Floats
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.records import Request
from epidash.core.wording import quoted
from epidash.datasets.columns import as_levels, is_yes, is_yes_no
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.rows import CountRows
from epidash.datasets.periods import as_dates, refuse_totals
from epidash.models.focus import Focus
from epidash.models.question.described import refuse_survey
from epidash.models.question.open_questions import row_questions

COMPLETE = 0.95
"""A day with this share of its cases reported is no longer provisional."""
_STRAY_DAYS = 90
_MANY_UNDATED = 0.1
_INSTEAD = "A situation report needs one row for each case. For counts, use Fit to data."


class LineList(Request):
    """Where a line list's facts are. Only `onset` is needed.

    Parameters
    ----------
    onset, reported : the dates by which cases are counted, and on which they were reported.
    outcome, died, recovered : a column, and its levels for each known outcome.
    age, sex, place : columns to describe the cases by.
    cases, ill : whether "all" rows are cases, or those that are "dated"; or a yes-or-no column
        that says who is. One of them is needed where over a tenth of the rows have no onset.
    as_of : the day of the report. By default, the latest date in the list.
    provisional_days : without dates of report, how many days may still be incomplete.
    """

    onset: str
    reported: str | None = None
    outcome: str | None = None
    died: tuple[str, ...] = ()
    recovered: tuple[str, ...] = ()
    age: str | None = None
    sex: str | None = None
    place: str | None = None
    cases: Literal["all", "dated"] | None = None
    ill: str | None = None
    as_of: date | None = None
    provisional_days: int = Field(default=7, ge=1, le=60, title="The days that are provisional")

    @property
    def columns(self) -> list[str]:
        named = (self.onset, self.reported, self.outcome, self.age, self.sex, self.place)
        return [column for column in (*named, self.ill) if column]


@dataclass(frozen=True, eq=False)
class KnownCases:
    rows: Flags
    """Which of the data's rows they are. The other arrays have a value for each case."""
    days_ago: Floats
    """Since onset: 0 on the day of the report, and NaN if there is no date."""
    delays: Floats
    as_of: date
    notices: tuple[Notice, ...]

    @property
    def daily(self) -> Floats:
        """From the first onset to the day of the report."""
        return np.bincount(self.days_ago[~np.isnan(self.days_ago)].astype(int))[::-1].astype(float)

    @property
    def usual_delay(self) -> int:
        """The days within which nearly all of the reports arrived."""
        delays = self.delays[self.delays >= 0].clip(max=LONGEST_DELAY)
        return int(np.quantile(delays, COMPLETE, method="higher")) if len(delays) else 0

    def in_week(self, weeks_ago: int) -> Flags:
        return self.days_ago // 7 == weeks_ago


def known_cases(data: Dataset, spec: LineList) -> KnownCases:
    refuse_survey(data)
    if isinstance(data.rows, CountRows):
        raise InputError(f"These rows are counts. {_INSTEAD}", code="unsupported")
    if spec.onset == spec.reported:
        raise InputError("The dates of onset and of report must be two columns.", code="two_roles")
    onset, name = _days(data, spec.onset), quoted(data.label(spec.onset))
    reported = _days(data, spec.reported) if spec.reported else np.full(len(onset), np.nan)
    is_case = _is_case(data, spec, ~np.isnan(onset))
    onset, reported = np.where(is_case, [onset, reported], np.nan)
    known_from = np.fmax(onset, reported)
    today = np.nanmax(known_from)
    if spec.as_of:
        today = np.datetime64(spec.as_of, "D").astype(float)
    elif np.ptp(pd.Series(known_from).dropna().nlargest(2)) > _STRAY_DAYS:
        raise InputError(
            f"The latest date, {_date(today)}, is more than {_STRAY_DAYS} days after any other, "
            "and may be mistyped. Correct it on the Data page, or set the day of the report.",
            code="stray_date",
        )
    rows = is_case & ~(known_from > today)
    days_ago, as_of = (today - onset)[rows], _date(today)
    if np.isnan(days_ago).all():
        raise InputError(
            f"No case with {name} was known by {as_of}. The first was on "
            f"{_date(np.nanmin(known_from[~np.isnan(onset)]))}. Choose a later day."
        )
    if np.nanmax(days_ago) >= MOST_DAYS:
        raise InputError(
            f"The dates run from {_date(np.nanmin(onset))} to {as_of}, more than {MOST_DAYS:,} "
            "days. Look for a mistyped date, or keep one outbreak on the Data page.",
            column=spec.onset,
        )
    notices: list[Notice] = [*row_questions(data, Focus(), counts_cases=True)]
    cases = KnownCases(rows, days_ago, (reported - onset)[rows], as_of, ())
    if not (data.rows or notices):
        refuse_totals(cases.daily, _INSTEAD)
    notices += _notices(spec, cases, known_from)
    return replace(cases, notices=tuple(notices))


def has_many_undated(data: Dataset, onset: str) -> bool:
    return bool(data.frame[onset].isna().mean() > _MANY_UNDATED)


def _is_case(data: Dataset, spec: LineList, is_dated: Flags) -> Flags:
    """A questionnaire has rows for the well too, and they have no date of onset."""
    name = quoted(data.label(spec.onset))
    if spec.ill is not None:
        levels = as_levels(data.column(spec.ill))
        found: Flags = levels.isin(list(filter(is_yes, levels.categories)))
        if not is_yes_no(list(levels.categories)) or not (found & is_dated).any():
            raise InputError(
                f"{quoted(data.label(spec.ill))} is not “yes” for anyone with {name}. Choose a "
                "yes-or-no column that says who is a case.",
                column=spec.ill,
            )
        return found
    if spec.cases is None and has_many_undated(data, spec.onset):
        raise InputError(
            f"{name} is blank in {(~is_dated).sum():,} of the {len(is_dated):,} rows, which may be "
            "people who stayed well. Say who is a case.",
            code="no_question",
            column=spec.onset,
        )
    return is_dated | (spec.cases != "dated")


def _days(data: Dataset, column: str) -> Floats:
    """Since 1970."""
    dates = as_dates(data, column)
    if dates.isna().all():
        raise InputError(f"{quoted(data.label(column))} is empty.", column=column)
    return np.where(dates.isna(), np.nan, dates.to_numpy().astype("M8[D]").astype(float))


def _date(days: float) -> date:
    found: date = np.datetime64(int(days), "D").item()
    return found


def _notices(spec: LineList, cases: KnownCases, known_from: Floats) -> Iterator[Notice]:
    if (~cases.rows & ~np.isnan(known_from)).any():
        outcomes = " Outcomes are as the list has them now." if spec.outcome else ""
        message = f"Cases that became known after the day of this report are left out.{outcomes}"
        yield Notice(code="later_cases", level="info", message=message)
    if (cases.delays < 0).any():
        if (cases.delays < 0).sum() > (cases.delays > 0).sum():
            raise InputError(
                "Most reports are dated before their onset. Check that the two columns are the "
                "right way round.",
                column=spec.reported,
            )
        message = "Some reports are dated before their onset, and are taken as having no delay."
        yield Notice(code="early_reports", level="info", message=message)
