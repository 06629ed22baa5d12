"""Cases over time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epidash.analysis.explore.people import Focus, People
from epidash.analysis.explore.tally import one_group, tally
from epidash.analysis.periods import Period, count_by_period, suggest_period
from epidash.datasets.dataset import Dataset
from epidash.notices import InputError, Notice

_MOST_BARS = 5_000
_UNKNOWN = "(missing)"


@dataclass(frozen=True, eq=False)
class EpidemicCurve:
    period: Period
    event: str | None
    counts: pd.DataFrame
    """start, end, label, group and events, for every period and group."""
    median: pd.Timestamp
    notices: tuple[Notice, ...]


def epidemic_curve(
    data: Dataset | pd.DataFrame,
    date: str,
    period: Period | None = None,
    by: str | None = None,
    focus: Focus | None = None,
) -> EpidemicCurve:
    """Counts the outcome's events, or with no outcome, everyone."""
    people = People(data, focus)
    dates, cases, event, notices = people.dates(date), people.count, None, people.notices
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
            f"{cases.sum():,.0f} cases."
        )
        notices += (Notice(code="undated", message=message),)
    keep = dated & (cases > 0)
    if not keep.any():
        raise InputError(f"No case has a date in {people.name(date)}.", code="no_rows")
    groups = (one_group(len(dates)) if by is None else people.groups(by))[keep]
    if groups.isna().any():
        groups = groups.set_categories(groups.categories.union([_UNKNOWN], False)).fillna(_UNKNOWN)
    dates, cases = dates[keep], cases[keep]
    period = period or suggest_period(dates)
    counts = count_by_period(dates, period, cases, groups, _MOST_BARS // len(groups.categories))
    seconds = ((dates - dates.min()) / pd.Timedelta(seconds=1)).to_numpy()
    median = dates.min() + pd.Timedelta(seconds=tally(seconds, cases).quantiles(0.5)[0])
    return EpidemicCurve(period, event, counts, median, notices)
