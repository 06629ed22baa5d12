"""The figures of a situation report."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any, Literal

import numpy as np
import pandas as pd

from epidash.analyses.outbreak.estimation.case_counts import CaseCounts
from epidash.analyses.outbreak.estimation.late_reports import (
    FEWEST_REPORTS,
    Nowcast,
    nowcast,
)
from epidash.analyses.outbreak.estimation.reproduction import (
    MOSTLY_UNREPORTED,
    SerialInterval,
    corrected_rt,
    estimate_rt,
)
from epidash.analyses.outbreak.situation import people
from epidash.analyses.outbreak.situation.line_list import (
    COMPLETE,
    KnownCases,
    LineList,
    known_cases,
)
from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.estimates import ESTIMATE_COLUMNS
from epidash.core.notices import Notice
from epidash.core.results import Result
from epidash.core.wording import listed, quoted
from epidash.datasets.dataset import Dataset, as_dataset
from epidash.datasets.periods import as_dates, count_by_period, suggest_period

Direction = Literal["rise", "fall", "unclear"]
_FEWEST_WITH_DELAY = 0.5
_MOST_AT_MIDNIGHT = 0.2
_WIDEST_RATIO, _FEW = 3, 10
_QUANTILES = (0.5, 0.025, 0.975)


@dataclass(frozen=True, eq=False, repr=False)
class Situation(Result):
    as_of: date
    cases: int
    deaths: int | None
    recovered: int | None
    curve: pd.DataFrame
    """By day of onset: the `reported` cases, and whether they are `provisional`.

    With a correction for late reports, also the eventual count as estimate and limits.
    """
    weeks: pd.DataFrame
    """The same by seven days, up to the day of the report. Each is indexed by its first day."""
    hours: pd.DataFrame | None
    """The same by hour, for an outbreak of a few days whose onsets have times."""
    direction: Direction
    """Of the last seven days. Counts that may be incomplete never make a fall."""
    median_delay: int | None
    """From onset to report, in days. None if the counts are not corrected."""
    rt: pd.DataFrame | None
    pyramid: pd.DataFrame | None
    places: pd.DataFrame | None
    notices: tuple[Notice, ...]

    @property
    def is_corrected(self) -> bool:
        return self.median_delay is not None

    @property
    def is_vague(self) -> bool:
        """Whether the corrected count of the last seven days is too uncertain to quote."""
        return self.is_corrected and bool(is_vague(self.weeks.iloc[-1]))

    @property
    def series(self) -> CaseCounts:
        return _series(self.curve.reported.to_numpy(), self.as_of)

    @property
    def fatality(self) -> float:
        """Among the cases whose outcome is known."""
        known = (self.deaths or 0) + (self.recovered or 0)
        return (self.deaths or 0) / known if self.recovered else np.nan


def is_vague(counts: Any) -> Any:
    """For corrected counts with their limits. Among a few cases, any band is several-fold."""
    return counts.conf_high > _WIDEST_RATIO * counts.conf_low + _FEW


def situation_report(
    data: Dataset | pd.DataFrame,
    spec: LineList,
    serial_interval: SerialInterval | None = None,
    window: int = 7,
) -> Situation:
    """Describe an outbreak on one day, allowing for the reports that are still to come.

    Parameters
    ----------
    data, spec : a line list, and its columns.
    serial_interval, window : for Rt, as in `estimate_rt`.

    Returns
    -------
    Situation, with the totals, the `curve`, the `weeks`, `rt`, `pyramid` and `places`.
    """
    data = as_dataset(data)
    cases = known_cases(data, spec)
    counts, notices = cases.daily, list(cases.notices)
    late = _nowcast(cases) if spec.reported else None
    if spec.reported and not (late and late.is_usable):
        need = f"both dates for most cases, and {FEWEST_REPORTS} reports in the last four weeks"
        incomplete = cases.usual_delay
        if late:
            need = "a seventh of the last week's cases to be in, and reports are slower than that"
            incomplete, late = int((late.shares < COMPLETE).sum()), None
        spec = spec.replace(provisional_days=max(spec.provisional_days, incomplete))
        message = f"The counts are not corrected for late reports. That takes {need}."
        notices.append(Notice(code="not_corrected", message=message))
    if late and late.is_unsteady:
        message = "Reporting has changed speed lately, so late reports are hard to allow for."
        notices.append(Notice(code="unsteady", message=message))
    curve = pd.DataFrame({"reported": counts}, pd.date_range(end=cases.as_of, periods=len(counts)))
    weeks = pd.DataFrame({"reported": _by_week(counts)})
    weeks.index = pd.date_range(end=cases.as_of - timedelta(days=6), periods=len(weeks), freq="7D")
    if late:
        curve["provisional"], curve[ESTIMATE_COLUMNS] = late.shares < COMPLETE, _limits(late.draws)
        weeks[ESTIMATE_COLUMNS] = _limits(_by_week(late.draws))
    else:
        curve["provisional"] = np.arange(len(counts))[::-1] < spec.provisional_days
    weeks["provisional"] = _by_week(curve.provisional.to_numpy()) > 0
    died, recovered = people.outcomes(data, spec, cases) if spec.outcome else (None, None)
    if others := people.other_outcomes(data, spec, cases):
        names = listed([quoted(level) for level in others])
        message = f"An outcome of {names} counts as not yet known, rather than as recovered."
        notices.append(Notice(code="other_outcomes", level="info", message=message))
    rt = None
    if serial_interval is not None:
        try:
            rt = _rt(_series(counts, cases.as_of), late, spec, serial_interval, window)
        except InputError as error:
            notices.append(Notice(code="no_rt", message=f"There is no Rt. {error}"))
    return Situation(
        as_of=cases.as_of,
        cases=len(cases.days_ago),
        deaths=None if died is None else int(died.sum()),
        recovered=None if recovered is None else int(recovered.sum()),
        curve=curve,
        weeks=weeks,
        hours=None if late else _hours(data, spec, cases),
        direction=_direction(counts, late),
        median_delay=late.median_delay if late else None,
        rt=rt,
        pyramid=people.pyramid(data, spec, cases) if spec.age or spec.sex else None,
        places=people.by_place(data, spec, cases, died) if spec.place else None,
        notices=tuple(notices),
    )


def _series(counts: Floats, as_of: date) -> CaseCounts:
    return CaseCounts(counts, "new_cases", 1, as_of - timedelta(days=len(counts)))


def _nowcast(cases: KnownCases) -> Nowcast | None:
    counts, is_known = cases.daily, ~np.isnan(cases.delays)
    if is_known.sum() < _FEWEST_WITH_DELAY * counts.sum():
        return None
    onsets = len(counts) - 1 - cases.days_ago[is_known].astype(int)
    return nowcast(counts, onsets, cases.delays[is_known].astype(int))


def _by_week(counts: Floats) -> Floats:
    """At least two sums of seven days, the last of which ends with the counts."""
    *rows, days = counts.shape
    before = np.zeros((*rows, max(-days % 7, 14 - days)))
    return np.concatenate([before, counts], axis=-1).reshape(*rows, -1, 7).sum(axis=-1)


def _hours(data: Dataset, spec: LineList, cases: KnownCases) -> pd.DataFrame | None:
    """Onsets that lack their time of day would pile up at midnight."""
    onsets = as_dates(data, spec.onset)[cases.rows].dropna()
    if (
        suggest_period(onsets) != "hour"
        or (onsets == onsets.dt.normalize()).mean() > _MOST_AT_MIDNIGHT
    ):
        return None
    counts = count_by_period(onsets, "hour").set_index("start").events.rename_axis(None)
    is_recent = (pd.Timestamp(cases.as_of) - counts.index.normalize()).days < spec.provisional_days
    return pd.DataFrame({"reported": counts, "provisional": is_recent})


def _limits(draws: Floats) -> Floats:
    return np.quantile(draws, _QUANTILES, axis=0, method="nearest").T


def _direction(counts: Floats, late: Nowcast | None) -> Direction:
    """By the exact test that two Poisson counts have one mean, averaged over any nowcast."""
    from scipy.stats import binom

    before, last = _by_week(late.draws if late else counts)[..., -2:].T
    if np.mean(binom.sf(last - 1, last + before, 0.5)) < 0.025:
        return "rise"
    can_fall = late is not None and late.shares[-7:].mean() >= MOSTLY_UNREPORTED
    return (
        "fall" if can_fall and np.mean(binom.cdf(last, last + before, 0.5)) < 0.025 else "unclear"
    )


def _rt(
    series: CaseCounts, late: Nowcast | None, spec: LineList, serial: SerialInterval, window: int
) -> pd.DataFrame:
    if len(days := np.flatnonzero(series.counts)) > 3 and not (days % 7).any():
        raise InputError("The cases are dated only by their week. Use Rt under Fit to data.")
    if late:
        rows = corrected_rt(series, late, serial, window)
        sums = late.draws.cumsum(axis=1)
        cases = pd.DataFrame(_limits(sums[:, window:] - sums[:, :-window]), None, ESTIMATE_COLUMNS)
        rows["latest"] |= is_vague(cases)
    else:
        rows = estimate_rt(replace(series, provisional_days=spec.provisional_days), serial, window)
    if rows.dropna().empty:
        raise InputError("The cases are too few, or cover too short a time.")
    return rows
