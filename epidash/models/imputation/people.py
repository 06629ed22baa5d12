"""Who is imputed. A person's spells are taken together, so that they share each imputed value."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from epidash.core.arrays import Flags, Floats, Integers
from epidash.datasets.columns import as_numbers
from epidash.datasets.dataset import Dataset
from epidash.models.question.spells import person_of_spells
from epidash.models.sample.record import Sample
from epidash.models.sample.totals import sums_within
from epidash.models.spec import ModelSpec


@dataclass(frozen=True, eq=False)
class People:
    of_row: Integers
    first: Integers
    """Each person's first row."""

    @classmethod
    def among(cls, data: Dataset, spec: ModelSpec, rows: Integers) -> Self:
        if (column := _person_column(data, spec, rows)) is None:
            return cls(np.arange(len(rows)), np.arange(len(rows)))
        of_row = pd.factorize(data.column(column).iloc[rows], use_na_sentinel=False)[0]
        return cls(of_row, np.unique(of_row, return_index=True)[1])

    def __len__(self) -> int:
        return len(self.first)

    @property
    def have_spells(self) -> bool:
        return len(self.first) < len(self.of_row)

    def changes(self, values: pd.Series | pd.Categorical | Floats) -> Flags:
        """The rows that differ from their person's first. A blank differs from any value."""
        codes = pd.factorize(values)[0] if self.have_spells else self.of_row
        return np.asarray(codes != codes[self.first][self.of_row])

    def ever(self, flags: Flags) -> Flags:
        """All the rows of the people who have any of these."""
        return np.isin(self.of_row, self.of_row[flags])

    def totals(self, columns: Floats) -> Floats:
        return sums_within(self.of_row, columns, len(self)) if self.have_spells else columns

    def averages(self, columns: Floats, sample: Sample) -> Floats:
        """Over each person's time at risk, so that cutting a spell in two changes nothing."""
        if not self.have_spells:
            return columns
        time = sample.time_at_risk.clip(min=1e-300)[:, None]
        return self.totals(columns * time) / self.totals(time)

    def history(self, columns: Floats, sample: Sample) -> Floats:
        """Of what changes: its first and last values, and its total over the time at risk."""
        assert sample.time is not None
        order = np.lexsort([sample.time, self.of_row])
        ends = np.cumsum(np.bincount(self.of_row))
        first, last = order[np.r_[0, ends[:-1]]], order[ends - 1]
        total = self.totals(columns * sample.time_at_risk[:, None])
        return np.hstack([columns[first], columns[last], total])

    def joined(self, sample: Sample) -> Sample:
        """Each person's first row, with all their time at risk."""
        if not self.have_spells:
            return sample
        time = self.totals(sample.time_at_risk[:, None])[:, 0]
        return replace(sample.take(self.first), time=time, entry=None)


def _person_column(data: Dataset, spec: ModelSpec, rows: Integers) -> str | None:
    """Undescribed spells are clusters whose rows never overlap in time."""
    if (person := person_of_spells(data, spec)) or not (spec.cluster and spec.entry and spec.time):
        return person
    codes = pd.factorize(data.column(spec.cluster))[0][rows]
    start, stop = (as_numbers(data, column)[rows] for column in (spec.entry, spec.time))
    order = np.lexsort([start, codes])
    overlaps = (np.diff(codes[order]) == 0) & (start[order][1:] < stop[order][:-1])
    return None if overlaps.any() else spec.cluster
