"""Cases and people whose age, place, group or year is not known."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from epidash.analyses.rates.keys import UNKNOWN, Key
from epidash.core.arrays import Flags, Floats, sum_by
from epidash.datasets.columns import column_kind, numbered
from epidash.datasets.dataset import Dataset
from epidash.datasets.level_order import means_unknown

_MOST_LEVELS = 20_000


def without_people(data: Dataset, population: str, sizes: Floats) -> Flags:
    """The rows that hold only cases, such as those of unknown age beside the age bands."""
    found, is_empty = np.zeros(len(sizes), bool), np.isnan(sizes) | (sizes == 0)
    for column in data.frame.columns.drop(population) if is_empty.any() else ():
        codes, levels = numbered(data.frame[column])
        is_named = column_kind(data.frame[column]) == "category" and len(levels) <= _MOST_LEVELS
        named = [is_named and means_unknown(str(level)) for level in levels]
        is_unknown = np.append(named, True).astype(bool)[codes]
        if is_empty[is_unknown].all():
            found |= is_unknown
    return found


def shared_among_ages(keys: Sequence[Key], sizes: Floats) -> Floats:
    """People of unknown age go to the ages of their own group, in proportion. Age is last."""
    *others, age = (key.people for key in keys if key.people is not None)
    if not sizes[age == UNKNOWN].any():
        return sizes
    parts = pd.DataFrame({"all": sizes, "known": np.where(age == UNKNOWN, 0, sizes)})
    sums = parts.groupby(others or np.zeros(len(sizes))).transform("sum")
    return sizes * (sums["all"] / sums.known).where(sums.known > 0, 1).to_numpy(float)


def tally(
    groups: pd.DataFrame, keys: Sequence[Key], age: Key | None, rows: Flags, counts: Floats
) -> tuple[pd.DataFrame, Floats]:
    """The groups, and then those with an unknown level; and the cases of these `rows` in each.

    After a column for each age band come the cases at other ages, and those of unknown age.
    """
    own = pd.DataFrame(index=range(int(rows.sum())))
    for key in keys[: groups.shape[1]]:
        levels = pd.Categorical.from_codes(key.cases[rows], key.labels)
        own[key.column] = levels.set_categories(groups[key.column].cat.categories)
    both = pd.concat([groups, own], ignore_index=True)
    index = np.zeros(len(both), np.intp)
    for _, levels in both.items():
        index = pd.factorize(index * (len(levels.cat.categories) + 1) + levels.cat.codes + 1)[0]
    width = len(age.labels) + 2 if age else 3
    cells = index[len(groups) :] * width + (age.cases[rows].clip(-2) % width if age else 0)
    found = both.iloc[np.unique(index, return_index=True)[1]].reset_index(drop=True)
    return found, sum_by(cells, np.nan_to_num(counts[rows]), len(found) * width).reshape(-1, width)
