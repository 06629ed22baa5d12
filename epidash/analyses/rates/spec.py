"""The question that the Rates page asks."""

from collections.abc import Collection
from typing import Annotated, Literal, Self

from pydantic import Field

from epidash.analyses.rates.standards import StandardName
from epidash.core.records import Request
from epidash.datasets.read.options import Level


class RateSpec(Request):
    """Which rates to work out, and from which columns.

    Parameters
    ----------
    cases
        The column that counts the cases. Without it, each row is one case.
    population, table
        The column of people or person-years, and the name of its table if that is another.
    matches
        The population table's name for a column, where it differs. None says that the column does
        not divide the population, as a cause of death does not.
    place, by
        The columns that tell the groups apart. `place` is the one that is ranked and mapped.
    year, years
        The column of years or dates that ties cases to a year's population; the first and last.
    age, ages, open_ended
        The column of ages or age bands; the youngest and oldest age to use; and whether the highest
        of a column of plain numbers includes everyone older.
    standard
        "who", "segi", "european_2013", "us_2000", a dict of the people in each age band, or None.
    reference
        The levels of the first grouping column that, pooled, the others are compared with.
    repeats
        Where a population is given in several rows: "once" if they are the same people, or "sum".
    periods
        Where it is given for each week or month: "mean" for people, or "sum" for person-time.
    unmatched, blank_cases
        "leave_out" drops cases with no population; "zero" reads a blank count as no cases.
    nearest_year
        For a year that the population lacks: True takes the nearest year's; False leaves it out.
    without_cases
        "leave_out" drops the people of a sex, place or other group that has no case, or "keep".
    absent_rows
        Where the cases' own table has the population, and no zeros, what its absent rows mean:
        "zero" cases among the people of the year beside, or "nobody" at risk.
    part_years
        Where the cases start or end within a year: "covered" counts only that part of its
        population, and "whole" says that the rest of the year had no cases.
    per, confidence
        The size of population that a rate is stated for, and the level of the intervals.

    Examples
    --------
    >>> RateSpec(cases="deaths", population="people", age="band", by=["area"], standard="segi")
    """

    cases: str | None = None
    population: str
    table: str | None = None
    matches: dict[str, str | None] = {}
    place: str | None = None
    by: tuple[str, ...] = ()
    year: str | None = None
    years: tuple[int | None, int | None] = (None, None)
    age: str | None = None
    ages: tuple[int | None, int | None] = (None, None)
    open_ended: bool | None = None
    standard: StandardName | dict[Level, float] | None = "who"
    reference: tuple[Level, ...] = ()
    repeats: Literal["once", "sum"] | None = None
    periods: Literal["mean", "sum"] | None = None
    unmatched: Literal["refuse", "leave_out"] = "refuse"
    blank_cases: Literal["unknown", "zero"] = "unknown"
    nearest_year: bool | None = None
    without_cases: Literal["leave_out", "keep"] | None = None
    absent_rows: Literal["zero", "nobody"] | None = None
    part_years: Literal["covered", "whole"] | None = None
    per: Annotated[int, Field(gt=0)] = 100_000
    confidence: Annotated[float, Field(gt=0, lt=1)] = 0.95

    @property
    def groups(self) -> list[str]:
        """The place and then the other grouping columns, apart from age."""
        named = dict.fromkeys((self.place, *self.by))
        return [column for column in named if column is not None and column != self.age]

    @property
    def columns(self) -> list[str]:
        """Those that the table of cases must have."""
        own = None if self.table else self.population
        named = dict.fromkeys((self.cases, own, self.age, self.year, *self.groups))
        return [column for column in named if column is not None]

    def within(self, columns: Collection[str]) -> Self | None:
        """Itself, unless one of its columns has gone."""
        return self if set(self.columns) <= set(columns) else None
