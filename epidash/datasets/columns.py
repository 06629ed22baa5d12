"""What kind of thing a column holds, and its values as numbers or as named levels."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from pandas.api import types

from epidash.core.arrays import Floats, Integers
from epidash.core.errors import InputError
from epidash.core.wording import listed, quoted
from epidash.datasets.dataset import Dataset
from epidash.datasets.level_order import in_natural_order, order_in_words
from epidash.datasets.yes_no import NO, YES

ColumnKind = Literal["number", "category", "date"]

_LARGEST = 1e50


def column_kind(values: pd.Series) -> ColumnKind:
    dtype = values.dtype
    if isinstance(dtype, np.dtypes.ObjectDType):
        numeric = ("integer", "floating", "mixed-integer-float", "decimal")
        return "number" if types.infer_dtype(values) in numeric else "category"
    if dtype.kind == "M":
        return "date"
    return "number" if dtype.kind != "b" and types.is_numeric_dtype(dtype) else "category"


def level_text(value: object) -> str:
    """A level's name. Levels are text everywhere, so 2, 2.0 and "2" are one level."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def numbered(values: pd.Series) -> tuple[Integers, pd.Index]:
    """Each row's place among the distinct values, or -1 for missing; and those values."""
    # pandas makes room for every row to be different, unless it gets a hint and a plain array.
    array = values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array
    codes, found = pd.factorize(array, size_hint=64)
    return codes, pd.Index(found)


def as_levels(values: pd.Series) -> pd.Categorical:
    """The column as a category with text levels, in its own order or else a natural one."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes, found = values.array.codes, values.dtype.categories
        names = order = [level_text(level) for level in found]
        if names == found.tolist():
            own = values.array
            return without_unused(own.as_unordered() if own.ordered else own)
    else:
        codes, found = numbered(values)
        names = [level_text(level) for level in found]
        if column_kind(values) == "category":
            order = in_natural_order(names)
        else:
            order = [names[position] for position in found.argsort()]
    return relabelled(codes, names, order)


def own_levels(values: pd.Series) -> pd.Categorical:
    """As `as_levels`, and still ordered if the column is."""
    return as_levels(values).set_ordered(bool(getattr(values.dtype, "ordered", False)))


def relabelled(
    codes: Integers, names: Sequence[str | None], order: Sequence[str], ordered: bool = False
) -> pd.Categorical:
    """Each code as its name, among levels in this order. A name outside `order` is missing."""
    levels = pd.Index(order, dtype=object).unique()
    recoded = np.append(levels.get_indexer(names), -1)[codes]
    return without_unused(pd.Categorical.from_codes(recoded, levels, ordered, validate=False))


def code_counts(codes: Integers, size: int) -> Integers:
    """How often each of `size` codes occurs. Missing, which is -1, is not counted."""
    return np.bincount(codes.astype(np.intp) + 1, minlength=size + 1)[1:]


def without_unused(levels: pd.Categorical) -> pd.Categorical:
    # The first rows usually hold every level.
    parts = (levels.codes[:1_000], levels.codes)
    all_used = any(code_counts(codes, len(levels.categories)).all() for codes in parts)
    return levels if all_used else levels.remove_unused_categories()


def as_numbers(data: Dataset, column: str) -> Floats:
    """The column as floats with NaN for missing, or a refusal that says what it holds instead."""
    values = data.column(column)
    name = quoted(data.label(column))
    kind = column_kind(values)
    if kind == "date":
        raise InputError(
            f"{name} holds dates, but numbers are needed here. Work out the time between two "
            "dates on the Data page, and use that.",
            column=column,
        )
    if kind == "category" and values.notna().any():
        found = pd.Series(values.dropna().unique()).astype(str)
        words = found[pd.to_numeric(found, errors="coerce").isna()]
        if words.empty:
            raise InputError(
                f"{name} is treated as a category, but numbers are needed here. Set its type to "
                "number on the Data page, or choose another column.",
                column=column,
            )
        raise InputError(
            f"{name} holds text such as {listed([quoted(word) for word in words[:3]])}, but "
            "numbers are needed here. Choose another column, or correct those values.",
            column=column,
        )
    if values.dtype == np.float64:
        return values.to_numpy()
    return values.astype("Float64" if kind == "category" else values.dtype).to_numpy(
        dtype=np.float64, na_value=np.nan
    )


def require_workable(data: Dataset, column: str, numbers: Floats) -> Floats:
    """Refuse what is infinite, and sizes whose squares and higher powers a float cannot hold."""
    largest = max(np.fmax.reduce(numbers, initial=0), -np.fmin.reduce(numbers, initial=0))
    if largest == 0 or 1 / _LARGEST <= largest <= _LARGEST:
        return numbers
    found = (
        f"is infinite in {np.isinf(numbers).sum():,} of its rows, often the mark of a division by "
        "zero. Correct those values or set them to missing."
        if np.isinf(largest)
        else f"reaches a size of {largest:.3g}, too {'large' if largest > 1 else 'small'} to "
        "compute with. Change its unit or, if that is a code for unknown, set it to missing."
    )
    raise InputError(f"{quoted(data.label(column))} {found}", code="infinite", column=column)


def find_level(wanted: str, levels: list[str]) -> str | None:
    """The level that `wanted` names, allowing for True against TRUE."""
    if wanted in levels:
        return wanted
    alike = [level for level in levels if level.casefold() == wanted.casefold()]
    return alike[0] if len(alike) == 1 else None


def is_yes_no(levels: list[str]) -> bool:
    """True for 0/1, true/false and yes/no: the codings whose event needs no asking."""
    folded = [level.casefold() for level in levels]
    found = [sum(level in words for level in folded) for words in (YES, NO)]
    return max(found) <= 1 and sum(found) == len(levels) and len(set(map(str.isdigit, folded))) < 2


def is_yes(level: str) -> bool:
    return level.casefold() in YES


def implied_event(levels: list[str]) -> str | None:
    """The level that means yes. Beside a 2, a 1 is as often alive as dead."""
    ended = [level for level in levels if level.casefold() != "censored"]
    if len(levels) == 2 and len(ended) == 1:
        return ended[0]
    found = next(filter(is_yes, levels), None)
    return None if found == "1" and not is_yes_no(levels) else found


def is_zero_one(numbers: Floats) -> bool:
    def holds(values: Floats) -> bool:
        return bool(((values == 0) | (values == 1) | np.isnan(values)).all())

    # The first rows settle it for almost every measurement.
    return holds(numbers[:64]) and holds(numbers)


def recognised_order(values: pd.Series) -> list[str] | None:
    """The levels, lowest first, if their type or their words say that they have an order."""
    levels = list(as_levels(values).categories)
    is_categorical = isinstance(values.dtype, pd.CategoricalDtype)
    if column_kind(values) != "category" or (is_categorical and values.cat.ordered):
        return levels
    return order_in_words(levels)
