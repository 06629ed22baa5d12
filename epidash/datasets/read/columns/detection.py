"""Decide what one column holds. Text is read once for each distinct value."""

import re
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from epidash.core.arrays import Floats
from epidash.core.notices import OpenQuestion
from epidash.core.wording import listed
from epidash.datasets.columns import as_levels, level_text
from epidash.datasets.dataset import as_text
from epidash.datasets.read.columns import date_columns, number_columns, shortcuts
from epidash.datasets.read.columns.category_columns import as_categories
from epidash.datasets.read.columns.distinct import Distinct
from epidash.datasets.read.columns.number_columns import Convention, could_be_dates
from epidash.datasets.read.columns.period_labels import as_periods
from epidash.datasets.read.columns.record import ColumnRecord
from epidash.datasets.read.layout import cell_text, matches
from epidash.datasets.read.missing_codes import (
    MISSING_AMONG_NUMBERS,
    is_usual_code,
    means_no_answer,
)
from epidash.datasets.wording import plain

Typed: TypeAlias = np.ndarray | pd.Categorical
# Too short for a date or an identifier, and with no mark to interpret.
_PLAIN_WHOLE = r"^(0|-?[1-9][0-9]{0,6})$"
_NO_DATE = re.compile(r"-?\d{1,4}([.,]\d+)?|\D*")


def read_column(column: ColumnRecord, cells: pd.Series, convention: Convention) -> pd.Series:
    """The column typed, or as it came if a question about it is open. The record gets notices."""
    try:
        return pd.Series(_typed(column, cells, convention), copy=False)
    except OpenQuestion as unsettled:
        column.notices = [unsettled.question]
        return cells


def _typed(column: ColumnRecord, cells: pd.Series, convention: Convention) -> Typed:
    options, kind = column.options, column.options.kind
    if cells.dtype.kind == "M" and kind in (None, "date"):
        return date_columns.without_placeholders(column, cells.to_numpy())
    if cells.dtype.kind == "f" and not np.isinf(cells).any():
        if kind == "category" or (kind is None and column.labels and _are_codes(column, cells)):
            return as_categories(column, _as_texts(cells))
        if kind != "date" and (kind or column.labels or not could_be_dates(cells.to_numpy())):
            return _numbers(column, cells.to_numpy())
    if not isinstance(cells.dtype, pd.StringDtype):
        column.options = options.replace(decimal=".")
        return _from_text(column, _as_texts(cells), convention._replace(text_is_declared=False))
    texts = as_text(cells)
    if not (options.missing or options.real or options.period or column.labels):
        may_be_numbers = kind == "number" or (kind is None and not convention.text_is_declared)
        if may_be_numbers and (numbers := shortcuts.numbers(column, texts, convention)) is not None:
            return _numbers(column, numbers)
        if kind in (None, "date") and (times := shortcuts.times(column, texts)) is not None:
            return date_columns.without_placeholders(column, times)
    return _from_text(column, Distinct.of(texts), convention)


def _as_texts(cells: pd.Series) -> Distinct:
    if cells.dtype.kind == "f":
        levels = as_levels(cells)
        return Distinct(pa.array(levels.categories, pa.string()), levels.codes)
    codes, found = pd.factorize(cells)
    return Distinct(pa.array(map(cell_text, found), pa.string()), codes)


def _are_codes(column: ColumnRecord, cells: pd.Series) -> bool:
    """Categories have a label for each answer. A count or a scale has them only at its ends."""
    found = {level_text(value): value for value in np.unique(cells.dropna())}
    answers = [code for code, label in column.labels.items() if not means_no_answer(label)]
    used = found.keys() & answers
    bare = [
        value
        for code, value in found.items()
        if code not in column.labels and code not in column.options.missing
    ]
    if (len(used) > 1 and all(map(is_usual_code, bare))) or (used and not bare):
        return True
    if len(bare) > len(used) or len(used) < 2:
        return False
    raise column.ask(
        "partly_labelled",
        f"has labels, such as {column.labelled(min(used))}, but none for "
        f"{listed(list(map(plain, bare)))}. Does it hold numbers or categories?",
    )


def _numbers(column: ColumnRecord, numbers: Floats) -> Floats:
    date_columns.check_not_serial(column, numbers)
    return number_columns.without_codes(column, numbers)


def _from_text(column: ColumnRecord, values: Distinct, convention: Convention) -> Typed:
    kind = column.options.kind
    if kind == "category" or (kind is None and column.labels):
        return as_categories(column, values)
    missing = column.spelt_missing(values, MISSING_AMONG_NUMBERS)
    present = values.only(~missing)
    if not len(present.texts):
        column.note_missing(values, missing)
        return np.full(len(values.codes), np.datetime64("NaT", "ns") if kind == "date" else np.nan)
    numbers: Floats | None = None
    if is_whole := kind != "date" and matches(present.texts, _PLAIN_WHOLE).all():
        numbers = present.texts.cast(pa.float64()).to_numpy()
        maybe_dates = could_be_dates(numbers)
    else:
        # A run of words or small numbers spares a column the tests for dates.
        first = present.texts[: date_columns.TESTED_VALUES].to_pylist()
        maybe_dates = kind == "date" or not all(map(_NO_DATE.fullmatch, first))
    if kind != "number" and maybe_dates:
        dates = as_periods(column, present)
        if dates is None and (kind or date_columns.look_like_dates(column, present.texts)):
            dates = date_columns.from_text(column, present)
        if dates is not None:
            column.note_missing(values, missing)
            dates = present.spread(dates, np.datetime64("NaT"))
            return date_columns.without_placeholders(column, dates)
    if not is_whole:
        numbers = number_columns.from_text(column, present, convention)
    elif kind is None and convention.text_is_declared:
        column.note("codes", "Kept as categories, since the file stores these digits as text.")
        numbers = None
    if numbers is None:
        return as_categories(column, values)
    column.note_missing(values, missing)
    return _numbers(column, present.spread(numbers, np.nan))
