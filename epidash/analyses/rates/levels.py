"""The levels that tie cases to a population, and places to a map."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from epidash.core.arrays import Integers
from epidash.datasets.columns import as_levels, column_kind, numbered
from epidash.datasets.dataset import Dataset, cached_per_dataset
from epidash.datasets.describe.hints import hints_of
from epidash.datasets.periods import as_dates

_YEARS = (1800, 2200)
_SPELLINGS = {"m": "male", "males": "male", "men": "male"}
_SPELLINGS |= {"f": "female", "females": "female", "women": "female"}


def match_levels(own: Sequence[str], others: Sequence[str]) -> Integers:
    """Each level's place among the others, or -1. Case and leading zeros matter only in a tie."""
    exact = {level: place for place, level in enumerate(others)}
    if exact.keys() >= set(own):
        return np.array([exact[level] for level in own], np.intp)
    uses = Counter(map(_folded, others))
    loose = {key: place for level, place in exact.items() if uses[key := _folded(level)] == 1}
    return np.array([exact.get(level, loose.get(_folded(level), -1)) for level in own], np.intp)


def _folded(level: str) -> str:
    text = " ".join(level.casefold().split())
    return text.lstrip("0") if text.isdecimal() else _SPELLINGS.get(text, text)


@cached_per_dataset
def levels_of(data: Dataset, column: str) -> pd.Categorical:
    """Dates count as their calendar year."""
    values = data.column(column)
    return as_levels(as_dates(data, column).dt.year if column_kind(values) == "date" else values)


@cached_per_dataset
def holds_years(data: Dataset, column: str) -> bool:
    """Calendar years, as numbers or as text."""
    values = data.frame[column]
    if column_kind(values) == "date" or hints_of(column) & {"id", "population", "cases"}:
        return False
    if not _are_years(values.head(200).dropna().unique()):
        return False
    found = numbered(values)[1]
    # Area codes or small populations may fall in the same range, but not so close together.
    years = pd.to_numeric(np.asarray(found), errors="coerce")
    return _are_years(found) and ("year" in hints_of(column) or np.ptp(years) < 2 * len(years))


def _are_years(values: object) -> bool:
    years = pd.to_numeric(np.asarray(values), errors="coerce").astype(float)
    return bool(
        len(years) and ((years % 1 == 0) & (years >= _YEARS[0]) & (years <= _YEARS[1])).all()
    )


def year_columns(data: Dataset) -> list[str]:
    """Columns of calendar years, and then those of dates. A year of birth is neither."""
    columns = [column for column in data.frame if "birth" not in hints_of(column)]
    dates = [column for column in columns if column_kind(data.frame[column]) == "date"]
    return [column for column in columns if holds_years(data, column)] + dates


def counterpart(data: Dataset, column: str, other: Dataset) -> str | None:
    """The other table's column with the same name or label."""
    names = {column.casefold(), data.label(column).casefold()}
    alike = [c for c in other.frame if names & {c.casefold(), other.label(c).casefold()}]
    return column if column in other.frame else next(iter(alike), None)
