"""What is asked of a time series, and the series itself."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date
from typing import Annotated, Literal, Self

import pandas as pd
from pydantic import Field

from epidash.analyses.rates.standards import StandardName
from epidash.core.notices import Notice
from epidash.core.records import Request
from epidash.datasets.columns import column_kind
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.calendar import holds_years
from epidash.datasets.describe.rows import CountRows

Period = Literal["day", "week", "month", "quarter", "year"]
FREQUENCIES: dict[Period, str] = {
    "day": "D",
    "week": "W-SUN",
    "month": "M",
    "quarter": "Q",
    "year": "Y",
}
PERIODS_A_YEAR: dict[Period, float] = {
    "day": 365.25,
    "week": 365.25 / 7,
    "month": 12,
    "quarter": 4,
    "year": 1,
}
MOST_PERIODS = 40_000
Aim = Literal["trend", "alerts", "excess"]


class TrendSpec(Request):
    """What to model over time.

    Parameters
    ----------
    time, outcome : the dates, and the series. With no outcome, rows are counted.
    kind, population : a count or a measurement; a population turns counts into rates.
    table, matches : the population's table, if it is another, and its names for columns.
    population_repeats, population_periods : as `repeats` and `periods` in a RateSpec.
    unmatched, nearest_year, without_cases : as in a RateSpec.
    period : by default, the spacing of the dates.
    gaps, repeats, uneven : how to treat periods with no rows, several, or fewer than the others.
    trend, season : the shape of the trend, and whether to allow for season.
    lags : covariates and their lags in periods, such as ``{"pm25": [0, 1, 2]}``.
    intervention, slope_change : its date, and whether the slope may change then.
    control : a series that the intervention should not affect.
    autocorrelation_lag : asks for Newey-West errors with this lag, not autoregressive ones.
    confidence : the level of every interval.
    group : a column whose levels each get a series of their own.
    age, standard : the ages or age bands, and the population to which rates are standardised.
    open_ended : whether the highest age, where it is a plain number, takes in everyone older.
    aim : what a project's briefing leads with: the trend, the alerts or the excess.
    since, until : the periods judged by alerts and excess. By default, the last year.
    baseline_years, left_out_years : how far the baseline goes back, and calendar years to skip.
    false_alarms : the chance of an alert in an ordinary week.
    """

    time: str
    outcome: str | None = None
    kind: Literal["count", "measurement"] = "count"
    population: str | None = None
    table: str | None = None
    matches: dict[str, str | None] = {}
    population_repeats: Literal["once", "sum"] | None = None
    population_periods: Literal["mean", "sum"] | None = None
    unmatched: Literal["leave_out"] | None = None
    nearest_year: bool | None = None
    without_cases: Literal["leave_out", "keep"] | None = None

    period: Period | None = None
    gaps: Literal["zero", "unknown"] | None = None
    repeats: Literal["sum", "mean"] | None = None
    uneven: Literal["zero", "unknown", "complete_groups"] | None = None

    trend: Literal["linear", "quadratic", "flexible"] = "linear"
    season: bool = True
    lags: dict[str, tuple[Annotated[int, Field(ge=0, le=60)], ...]] = Field(default_factory=dict)
    intervention: date | None = None
    slope_change: bool = False
    control: str | None = None
    autocorrelation_lag: int | None = Field(default=None, ge=0, le=400)
    confidence: float = Field(default=0.95, ge=0.5, lt=1)

    group: str | None = None
    age: str | None = None
    standard: StandardName | dict[str, float] = "who"
    open_ended: bool | None = None

    aim: Aim = "trend"
    since: date | None = None
    until: date | None = None
    baseline_years: int | None = Field(default=None, ge=3, le=20, title="The years of baseline")
    left_out_years: tuple[int, ...] = ()
    false_alarms: float = Field(default=0.01, ge=0.0001, le=0.1, title="The chance of an alert")

    @property
    def columns(self) -> list[str]:
        """Those that the table of the series must have."""
        named = [self.time, self.outcome, self.own_population, self.control, *self.lags]
        return [column for column in (*named, self.group, self.age) if column is not None]

    @property
    def own_population(self) -> str | None:
        return None if self.table else self.population

    @property
    def counts_alone(self) -> Self:
        """Without what only a trend uses. Ages that were standardised for are added up."""
        repeats = self.repeats or ("sum" if self.age else None)
        return self.replace(lags={}, intervention=None, control=None, age=None, repeats=repeats)

    def within(self, columns: Collection[str]) -> Self | None:
        """Without the control and the covariates that have gone; None if anything else has."""
        lags = {column: lags for column, lags in self.lags.items() if column in columns}
        rest = self.replace(lags=lags, control=self.control if self.control in columns else None)
        return rest if all(column in columns for column in rest.columns) else None


@dataclass(frozen=True, eq=False)
class Series:
    """One row for every period from the first to the last, with NaN where nothing is known."""

    period: Period
    values: pd.DataFrame
    """`outcome`, and where used `population` and `control`, on a PeriodIndex.

    With ages, the population is that which turns the outcome into the standardised rate, and
    `variance` and `step` are that rate's, as in `WeightedRates`.
    """
    covariates: pd.DataFrame
    notices: tuple[Notice, ...]
    spacing: Period
    """Of the rows' dates. A population is added up over them, so a rate is per this much time."""
    averaged: float = 0
    """The fewest rows behind any period's mean, or 0 if rows are not averaged."""
    groups: dict[str, "Series"] = field(default_factory=dict)


def time_columns(data: Dataset) -> list[str]:
    """Dates, then columns of calendar years."""
    dates = [column for column, values in data.frame.items() if column_kind(values) == "date"]
    return dates + [column for column, values in data.frame.items() if holds_years(values)]


def trend_as_described(data: Dataset, spec: TrendSpec) -> TrendSpec:
    """Counted rows bring their own series and population."""
    if not isinstance(rows := data.rows, CountRows):
        return spec
    outcome = spec.outcome or rows.cases or rows.people
    size = rows.person_time or rows.population
    is_sized = outcome == rows.cases and spec.kind == "count" and size not in spec.columns
    size = size if is_sized and spec.table is None else None
    return spec.replace(outcome=outcome, population=spec.population or size)


def period_name(period: pd.Period, alone: bool = False) -> str:
    """A week is named by its first day, and says that it is a week if it stands `alone`."""
    unit = period.freqstr[0]
    if pattern := {"M": "%B %Y", "Q": "Q%q %Y", "Y": "%Y"}.get(unit):
        return str(period.strftime(pattern))
    day = f"{period.start_time.day} {period.start_time:%B %Y}"
    return f"the week from {day}" if alone and unit == "W" else day
