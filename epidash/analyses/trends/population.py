"""A series' population: joined from another table as for Rates, or repeated in its own rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from epidash.analyses.rates.joining import Tables, population_table, strata_and_keys
from epidash.analyses.rates.keys import NOT_ASKED, UNKNOWN, UNMATCHED
from epidash.analyses.rates.levels import match_levels
from epidash.analyses.rates.spec import RateSpec
from epidash.analyses.rates.standards import AgeWeights
from epidash.analyses.rates.strata import Strata
from epidash.analyses.trends.questions import SeriesQuestion, field_about_population
from epidash.analyses.trends.series import TrendSpec
from epidash.core.arrays import Flags, Floats, Integers
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.datasets.columns import numbered
from epidash.datasets.dataset import Dataset
from epidash.datasets.describe.questions import Question

SHARED_POPULATION = (
    "Rows of one date repeat the same population. Say whether they are the same people, as for "
    "several diseases, or add up."
)
_AS_FOR_RATES = (
    "table",
    "matches",
    "age",
    "standard",
    "open_ended",
    "nearest_year",
    "without_cases",
)


@dataclass(frozen=True, eq=False)
class Population:
    strata: Strata
    """By year, and then by any group."""
    left_out: Flags
    """The rows of the series that have no population."""
    ages: AgeWeights | None
    notices: tuple[Notice, ...]

    def whole(self, periods: pd.PeriodIndex) -> Floats:
        """A row for each period, and a column for each age band."""
        by_year = self.strata.pooled([str(self.strata.year)])
        return self._in_periods(by_year.groups, by_year.population, periods)

    def of_groups(self, names: list[str], periods: pd.PeriodIndex) -> dict[str, Floats]:
        """The same for each of the groups that the population has."""
        if not names:
            return {}
        groups, levels = self.strata.groups, self.strata.groups.iloc[:, 1].cat
        places = match_levels(names, list(levels.categories))
        rows = {n: (levels.codes == p).to_numpy() for n, p in zip(names, places, strict=True)}
        return {
            name: self._in_periods(groups[own], self.strata.population[own], periods)
            for name, own in rows.items()
            if own.any()
        }

    def _in_periods(self, groups: pd.DataFrame, people: Floats, periods: pd.PeriodIndex) -> Floats:
        """A week takes the year of its middle, or of an end if only that has a population."""
        by_year = pd.DataFrame(people, groups.iloc[:, 0].astype(int))
        starts, ends = periods.start_time, periods.end_time
        middle, *others = (days.year for days in (starts + (ends - starts) / 2, starts, ends))
        for years in others:
            middle = middle.where(middle.isin(by_year.index), years)
        return by_year[by_year.any(axis=1)].reindex(middle).to_numpy()


def joined_population(data: Dataset, spec: TrendSpec, tables: Tables | None) -> Population | None:
    if spec.table is None or spec.population is None:
        return None
    if spec.kind != "count":
        raise InputError("Only a count of events can have a population.", column=spec.outcome)
    rates = RateSpec(
        cases=spec.outcome,
        population=spec.population,
        year=spec.time,
        by=tuple(filter(None, (spec.time, spec.group))),
        repeats=spec.population_repeats,
        periods=spec.population_periods,
        unmatched=spec.unmatched or "refuse",
        blank_cases="zero",
        part_years="whole",
        **spec.model_dump(include=set(_AS_FOR_RATES)),
    )
    try:
        strata, keys = strata_and_keys(data, rates, population_table(data, rates, tables))
    except InputError as error:
        if field := field_about_population(error.code):
            raise SeriesQuestion(str(error), code=field) from None
        raise
    notices = list(_notices(strata))
    left_out, ages = np.zeros(len(data.frame), bool), None
    for key in keys.values():
        left_out |= key.cases < UNKNOWN if key.column == spec.age else key.cases == UNMATCHED
    if (left_out & (keys[spec.time].cases != NOT_ASKED)).any():
        message = "Cases with no population are left out."
        notices.append(Notice(code="population", message=message))
    if spec.age is not None and strata.weights is not None:
        bands = np.where(left_out, 0, keys[spec.age].cases)
        ages = AgeWeights(bands, list(strata.bands), strata.weights)
    return Population(strata, left_out, ages, tuple(notices))


def _notices(strata: Strata) -> Iterator[Notice]:
    for notice in strata.notices:
        if isinstance(notice, Question) or notice.code == "repeated_ids":
            continue  # The series asks about its own rows.
        if notice.level == "question" and (field := field_about_population(notice.code)):
            raise SeriesQuestion(notice.message, code=field)
        yield notice.model_copy(update={"code": "population"})


def copies_of_population(
    data: Dataset, spec: TrendSpec, dates: pd.Series, *within: str | None
) -> Integers:
    """For each row, how many rows of its date and age, and of the same `within`, give its people.

    Causes or diseases share one population, which adding up would count for each of them.
    """
    columns = filter(None, (spec.population, spec.age, *within))
    keys = [dates, *(numbered(data.frame[column])[0] for column in columns)]
    return np.asarray(dates.groupby(keys, dropna=False).transform("size"))


def shares_population(data: Dataset, spec: TrendSpec, dates: pd.Series) -> bool:
    if not spec.own_population or spec.repeats != "sum" or spec.population_repeats == "sum":
        return False
    return bool((copies_of_population(data, spec, dates) > 1).mean() > 0.9)
