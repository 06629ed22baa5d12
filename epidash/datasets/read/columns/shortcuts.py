"""Columns that Arrow can convert in one step, with the same result as the full reading.

Each function gives None if the column holds anything that needs a closer look.
"""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from epidash.core.arrays import Flags, Floats, Integers
from epidash.datasets.read.columns.date_text import FIRST_YEAR, LAST_YEAR, Dates
from epidash.datasets.read.columns.distinct import Distinct
from epidash.datasets.read.columns.number_columns import Convention, could_be_dates, decimal_mark
from epidash.datasets.read.columns.number_text import CODE_NAME, NumberText
from epidash.datasets.read.columns.record import ColumnRecord
from epidash.datasets.read.layout import LONGEST_AMOUNT, matches
from epidash.datasets.read.missing_codes import MISSING_AMONG_NUMBERS

_SHORT_COLUMN, _TOP_ROWS = 5_000, 2_000
# Unlike the mark in 1.250, this cannot separate thousands.
_DECIMAL_MARK = r"[.,](\d\d?([eE]|$)|\d{4})|(^-?0|\d{4})[.,]\d"
_SMALLEST_PERIOD = 190_000
_ISO_TIME = r"^\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d)?$"


def numbers(column: ColumnRecord, texts: pa.Array, convention: Convention) -> Floats | None:
    """For a short column of decimals, or a long one whose values mostly differ."""
    is_short = len(texts) <= _SHORT_COLUMN
    top = texts.unique() if is_short else texts[:_TOP_ROWS].unique()
    if len(top) < (3 if is_short else _TOP_ROWS / 2):
        return None
    shown = matches(top, _DECIMAL_MARK)
    mark = "" if not shown.any() else "," if "," in top[int(shown.argmax())].as_py() else "."
    if (is_short and mark != ".") or (mark and column.options.decimal not in (None, mark)):
        return None
    if mark == "." and CODE_NAME.search(column.name):
        return None
    # The first values spare most other columns the search.
    if (distinct := _cast(_Bytes(top), mark)) is None:
        return None
    # 24.5 beside 24.50 may be codes.
    if is_short and not np.diff(np.sort(distinct)).all():
        return None
    written = _Bytes(texts)
    if (found := _cast(written, mark)) is None:
        return None
    largest = max(np.fmax.reduce(found), -np.fmin.reduce(found))
    if not largest < (_SMALLEST_PERIOD if is_short else 10.0**LONGEST_AMOUNT):
        return None
    if column.options.kind is None and could_be_dates(found):
        return None
    if not written.are_others_missing(column):
        return None
    if mark == ",":
        decimal_mark(column, NumberText(top), convention)
    written.note_missing(column)
    return found


def times(column: ColumnRecord, texts: pa.Array) -> Dates | None:
    """For a long column of values like 2024-03-01 14:30:00."""
    if len(texts) <= _SHORT_COLUMN or not matches(texts[:_TOP_ROWS], _ISO_TIME).any():
        return None
    written = _Bytes(texts)
    if not np.isin(np.diff(written.offsets)[written.present], (16, 19)).all():
        return None
    try:
        found: Dates = written.values().cast(pa.timestamp("ns")).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    first, last = np.datetime64(str(FIRST_YEAR)), np.datetime64(str(LAST_YEAR + 1))
    if ((found < first) | (found >= last)).any() or not written.are_others_missing(column):
        return None
    written.note_missing(column)
    return found


class _Bytes:
    """A column's text as Arrow holds it, which is far quicker to search than cell by cell."""

    def __init__(self, texts: pa.Array) -> None:
        self.texts = texts
        _, offsets, letters = texts.buffers()
        self.offsets: Integers = np.frombuffer(offsets, np.int32)[texts.offset :][: len(texts) + 1]
        self.letters = np.frombuffer(letters if letters.size else b" ", np.uint8)
        self.present = self.is_digit(self.offsets[1:] - 1) & (np.diff(self.offsets) > 0)
        """The cells that end in a digit."""

    def is_digit(self, places: Integers) -> Flags:
        return self.at(places) - ord("0") < 10

    def at(self, places: Integers) -> Integers:
        """An empty cell at the end starts past the last byte."""
        return self.letters[np.minimum(places, len(self.letters) - 1)]

    def values(self) -> pa.Array:
        valid = None if self.present.all() else np.packbits(self.present, bitorder="little")
        parts = (valid, self.offsets, self.letters)
        buffers = [None if part is None else pa.py_buffer(part) for part in parts]
        return pa.Array.from_buffers(pa.string(), len(self.texts), buffers)

    @cached_property
    def others(self) -> Distinct:
        return Distinct.of(self.texts.take(np.flatnonzero(~self.present)))

    def are_others_missing(self, column: ColumnRecord) -> bool:
        return bool(
            self.present.all() or column.spelt_missing(self.others, MISSING_AMONG_NUMBERS).all()
        )

    def note_missing(self, column: ColumnRecord) -> None:
        if not self.present.all():
            column.note_missing(self.others, np.ones(len(self.others.texts), bool))

    def has_leading_zero(self) -> bool:
        zeros = np.flatnonzero(self.at(self.offsets[:-1]) == ord("0"))
        seconds = self.offsets[zeros] + 1
        return bool((self.is_digit(seconds) & (seconds < self.offsets[zeros + 1])).any())


def _cast(written: _Bytes, mark: str) -> Floats | None:
    # Arrow itself refuses a comma.
    if written.has_leading_zero() or (mark != "." and (written.letters == ord(".")).any()):
        return None
    values = pc.replace_substring(written.values(), ",", ".") if mark == "," else written.values()
    try:
        return values.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
