"""Cases over time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epidash.analysis.explore.people import Focus, People
from epidash.analysis.periods import Period, count_by_period, refuse_totals, suggest_period
from epidash.datasets.columns import column_kind
from epidash.datasets.dataset import Dataset
from epidash.datasets.tally import one_group, tally
from epidash.notices import InputError, Notice

_MOST_BARS = 5_000
DAY_ZERO = pd.Timestamp(0)
_LAST_DAY = 50_000
_UNKNOWN = "(missing)"


@dataclass(frozen=True, eq=False)
class EpidemicCurve:
    period: Period
    event: str | None
    counts: pd.DataFrame
    """start, end, label, group and events, for every period and group."""
    median: pd.Timestamp
    notices: tuple[Notice, ...]
    numbered: bool = False
    """The days have numbers and no dates, and are laid out from `DAY_ZERO`."""


def epidemic_curve(
    data: Dataset | pd.DataFrame,
    date: str,
    period: Period | None = None,
    by: str | None = None,
    focus: Focus | None = None,
) -> EpidemicCurve:
    """Counts the outcome's events, or with no outcome, everyone. `date` may number the days."""
    people = People(data, focus)
    numbered = column_kind(people.data.column(date)) == "number"
    dates = _numbered_days(people, date) if numbered else people.dates(date)
    cases, event, notices = people.count, None, people.notices
    dated = dates.notna().to_numpy()
    if (outcome := people.focus.outcome) is not None:
        events, event = people.events()
        if unknown := int(people.count @ (np.isnan(events) & dated)):
            message = f"Not counted, because {people.name(outcome)} is missing: {unknown:,} rows."
            notices += (Notice(code="missing", message=message),)
        cases = cases * np.nan_to_num(events)
    if undated := int(cases @ ~dated):
        message = (
            f"Not on the curve, because {people.name(date)} is missing: {undated:,} of "
            f"{cases.sum():,.0f} {'rows' if outcome is None else 'cases'}."
        )
        notices += (Notice(code="undated", message=message),)
    keep = dated & (cases > 0)
    if not keep.any():
        raise InputError(f"No case has a date in {people.name(date)}.", code="no_rows")
    groups = (one_group(len(dates)) if by is None else people.groups(by))[keep]
    if groups.isna().any():
        groups = groups.set_categories(groups.categories.union([_UNKNOWN], False)).fillna(_UNKNOWN)
    dates, cases = dates[keep], cases[keep]
    period = "day" if numbered else period or suggest_period(dates)
    counts = count_by_period(dates, period, cases, groups, _MOST_BARS // len(groups.categories))
    if outcome is None and people.focus.frequency is None:
        totals = counts.groupby("start").events.sum().to_numpy()
        refuse_totals(totals, "Choose their column under “Count of people”.")
    if numbered:
        counts["label"] = "Day " + (counts.start - DAY_ZERO).dt.days.astype(str)
    seconds = ((dates - pd.Timestamp(0)) / pd.Timedelta(seconds=1)).to_numpy()
    median = pd.Timestamp(round(tally(seconds, cases).quantiles(0.5)[0]), unit="s")
    return EpidemicCurve(period, event, counts, median, notices, numbered)


def _numbered_days(people: People, column: str) -> pd.Series:
    days = people.numbers(column)
    if (np.abs(days) > _LAST_DAY).any():
        raise InputError(f"{people.name(column)} holds neither dates nor the numbers of days.")
    return pd.Series(DAY_ZERO + pd.to_timedelta(np.floor(days), "D"))
