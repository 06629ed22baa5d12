"""Cases and population in each group and age band."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from epidash.core.arrays import Flags, Floats, Integers, sum_by
from epidash.core.notices import Notice


@dataclass(frozen=True, eq=False)
class Strata:
    """`cases` and `population` have a row for each group, and a column for each age band."""

    groups: pd.DataFrame
    cases: Floats
    """NaN where a count is blank."""
    population: Floats
    """Summed over the years. NaN where the table has no row."""
    ageless: Floats
    """Each group's cases of unknown age."""
    elsewhere: Floats
    """Where there are any such: its cases at ages outside these bands."""
    is_all_ages: bool = True
    """Only then are the cases of unknown age sure to belong to these bands, and counted."""
    strays: "Strata | None" = None
    """The cases with an unknown place, group or year, which count only in totals."""
    bands: Sequence[str] = ()
    weights: Floats | None = None
    edges: Floats | None = None
    years: tuple[str, ...] = ()
    year: str | None = None
    shared: tuple[str, ...] = ()
    """The grouping columns whose levels each have the whole population."""
    names: Mapping[str, str] = field(default_factory=dict)
    """For the first grouping column's levels that are codes, where a table holds their names."""
    left_out: tuple[float, float] = (0, 0)
    """The cases with a blank that count in no total, and those with no population."""
    notices: tuple[Notice, ...] = ()

    @property
    def observed(self) -> Floats:
        return self.cases.sum(axis=1) + self.is_all_ages * self.ageless

    @property
    def correction(self) -> Floats:
        """All cases over those of known age, by which IARC multiplies rates that rest on ages."""
        known = np.nansum(self.cases, axis=1) + self.elsewhere
        return np.where(self.ageless > 0, 1 + self.ageless / np.where(known, known, np.nan), 1)

    @property
    def uncounted(self) -> Floats:
        """The part of the correction that is not in `observed`."""
        return np.ones(len(self.cases)) if self.is_all_ages else self.correction

    def resized(self, totals: Floats) -> "Strata":
        """Each group keeps its shares by age, and takes this number of cases."""
        factors = totals / np.where(self.observed > 0, self.observed, 1)
        # A group with no case here still needs its correction.
        others = np.where(self.observed > 0, factors, 1)
        return replace(
            self,
            cases=self.cases * factors[:, None],
            ageless=self.ageless * others,
            elsewhere=self.elsewhere * others,
        )

    def total(self, columns: list[str]) -> "Strata":
        """As `pooled`, with the cases that are unknown only in the other grouping columns."""
        if (strays := self.strays) is None:
            return self.pooled(columns)
        rows = strays.groups[columns].notna().all(axis=1).to_numpy()
        groups = pd.concat([self.groups, strays.groups[rows]], ignore_index=True)
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), getattr(strays, name)[rows]])
            for name in ("cases", "population", "ageless", "elsewhere")
        }
        return replace(self, groups=groups, **arrays).pooled(columns)

    @property
    def people(self) -> Floats:
        return np.nansum(self.population, axis=1)

    def pooled(self, columns: list[str], among: Flags | None = None) -> "Strata":
        """Summed over the other grouping columns, leaving out groups whose count is not known."""
        is_used = ~np.isnan(self.observed) & (True if among is None else among)
        index = group_index(self.groups, columns)
        first = np.unique(index, return_index=True)[1]
        # Groups that differ only in a shared column are the same people.
        kept = [c for c in self.groups if c in columns or c not in self.shared]
        people = np.where(is_used, group_index(self.groups, kept), -1)
        is_first = ~pd.Series(people).duplicated().to_numpy()

        def summed(values: Floats, rows: Flags) -> Floats:
            sums = pd.DataFrame(values[rows]).groupby(index[rows]).sum(min_count=1)
            return sums.reindex(range(len(first))).to_numpy(float)

        return replace(
            self,
            groups=self.groups.iloc[first][columns].reset_index(drop=True),
            cases=summed(self.cases, is_used),
            population=summed(self.population, is_used & is_first),
            ageless=sum_by(index[is_used], self.ageless[is_used], len(first)),
            elsewhere=sum_by(index[is_used], self.elsewhere[is_used], len(first)),
            strays=None,
            names=self.names if columns[:1] == list(self.groups)[:1] else {},
            shared=tuple(column for column in self.shared if column in columns),
        )

    def by_age(self, column: str) -> "Strata":
        """Each age band as a group of its own, under this column."""
        size = len(self.bands)
        groups = self.groups.loc[self.groups.index.repeat(size)].reset_index(drop=True)
        groups[column] = pd.Categorical([*self.bands] * len(self.groups), self.bands)
        known = np.nansum(self.cases, axis=1) + self.elsewhere
        return replace(
            self,
            groups=groups,
            cases=self.cases.reshape(-1, 1),
            population=self.population.reshape(-1, 1),
            ageless=self.ageless.repeat(size),
            elsewhere=known.repeat(size) - np.nan_to_num(self.cases).ravel(),
            is_all_ages=False,
            strays=None,
            bands=(),
            weights=None,
        )


def group_index(groups: pd.DataFrame, columns: list[str]) -> Integers:
    if not columns:
        return np.zeros(len(groups), np.intp)
    return groups.groupby(columns, observed=True, dropna=False).ngroup().to_numpy()
