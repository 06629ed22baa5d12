"""A table that holds its own population loses people wherever it has no row for lack of a case."""

from collections.abc import Collection
from dataclasses import replace
from math import prod
from typing import NamedTuple

import numpy as np
import pandas as pd

from epidash.analyses.rates.population import combined, group_columns, settling_columns, sizes_of
from epidash.core.arrays import Floats, Integers, sum_by
from epidash.datasets.dataset import Dataset

_FEW_CASES = 2
_MOST_CELLS = 5_000_000


class Grid(NamedTuple):
    """The groups that have a population of their own, against the periods."""

    rows: Integers
    """A row of the table for each, or -1."""
    lacks_groups: bool
    """Whether some combination of the groups' columns has no row in any period."""
    lacks_zeros: bool
    """Whether some counts are so low that there should be zeros too."""

    @property
    def is_doubtful(self) -> bool:
        return self.lacks_zeros and bool(self.lacks_groups or (self.rows < 0).any())

    def filled(self, data: Dataset, counts: list[str], dated_by: list[str]) -> Dataset:
        """With a row of no cases in each gap, and the people of the period beside it."""
        known = pd.DataFrame(self.rows).where(self.rows >= 0)
        groups, periods = np.nonzero(self.rows < 0)
        beside = known.ffill(axis=1).bfill(axis=1).to_numpy(int)[groups, periods]
        dates = data.frame[dated_by].iloc[self.rows.max(axis=0)[periods]]
        added = data.frame.iloc[beside].assign(
            **dict.fromkeys(counts, 0), **{c: dates[c].array for c in dates}
        )
        return replace(data, frame=pd.concat([data.frame, added], ignore_index=True))


def grid_of(
    data: Dataset, population: str, counts: Floats, periods: Integers, skipped: Collection[object]
) -> Grid | None:
    """`skipped` columns count or date the rows. None if the rest do not settle the population."""
    sizes, has_people = sizes_of(data, population)
    used = np.flatnonzero(has_people & (periods >= 0))
    every = group_columns(data, {population, *skipped})
    columns, periods = {c: codes[used] for c, codes in every.items()}, periods[used]
    if not len(used) or not (kept := settling_columns(sizes[used], columns, periods)):
        return None
    groups, periods = (
        pd.factorize(combined([columns[c] for c in kept]))[0],
        pd.factorize(periods, True)[0],
    )
    shape = (groups.max() + 1, periods.max() + 1)
    if prod(shape) > _MOST_CELLS:
        return None
    rows, cells = np.full(shape, -1), groups * shape[1] + periods
    rows.flat[cells] = used
    least = np.nan_to_num(sum_by(cells, counts[used]))[cells].min()
    possible = prod(len(np.unique(columns[column])) for column in kept)
    return Grid(rows, shape[0] < possible, 0 < least <= _FEW_CASES and not (counts == 0).any())
