"""A table of data with what is known about it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from epidash.notices import InputError, Notice, Record, quoted


class ColumnInfo(Record):
    label: str = ""
    unit: str = ""
    value_labels: tuple[tuple[str, str], ...] = ()
    """Codes with their labels, in order. Only a file's cells, not yet typed, have these."""


_NO_INFO = ColumnInfo()


@dataclass(frozen=True, eq=False)
class Dataset:
    """Treat `frame` as read-only: results are cached under the digest."""

    frame: pd.DataFrame
    name: str = "Data"
    info: Mapping[str, ColumnInfo] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()
    source: str = ""
    """Who collected the data, where that is known."""
    public: bool = False
    """Published data, whose small counts identify nobody."""
    simulated: bool = False

    def label(self, column: str) -> str:
        return self.info.get(column, _NO_INFO).label or column

    def unit(self, column: str) -> str:
        return self.info.get(column, _NO_INFO).unit

    def column(self, name: str) -> pd.Series:
        """A column that is fit for analysis: it exists, and no question about it is open."""
        if name not in self.frame.columns:
            raise InputError(
                f"The data have no column called {quoted(name)}. Choose one of their columns.",
                code="unknown_column",
                column=name,
            )
        for notice in self.notices:
            if notice.level == "question" and notice.column == name:
                raise InputError(
                    f"{notice.message} Settle this before using the column.",
                    code="unsettled",
                    column=name,
                )
        return self.frame[name]

    @cached_property
    def digest(self) -> str:
        """Covers every value, and the names, types, level order, labels and open questions."""
        digest = hashlib.sha256()
        for name, values in self.frame.items():
            is_category = isinstance(values.dtype, pd.CategoricalDtype)
            levels = [str(level) for level in values.cat.categories] if is_category else None
            described = (name, str(values.dtype), levels, self.label(name), self.unit(name))
            digest.update(ascii(described).encode())
            for part in _bytes_of(values):
                digest.update(part)
        questions = [(n.code, n.column) for n in self.notices if n.level == "question"]
        digest.update(ascii((questions, self.simulated)).encode())
        return digest.hexdigest()


def _bytes_of(values: pd.Series) -> list[Any]:
    if not isinstance(values.dtype, pd.StringDtype) or values.empty:
        return [pd.util.hash_pandas_object(values, index=False).to_numpy()]
    # pandas would first make a Python string of every cell.
    texts = as_text(values)
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), "")
    return [values.isna().to_numpy(), pc.binary_length(texts).to_numpy(), joined[0].as_buffer()]


def as_text(values: pd.Series) -> pa.Array:
    """A column of strings as one Arrow array, in which a missing cell is empty."""
    return pa.table([values], ["text"])["text"].cast(pa.string()).fill_null("").combine_chunks()


def as_dataset(data: Dataset | pd.DataFrame) -> Dataset:
    if isinstance(data, Dataset):
        return data
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"Expected a Dataset or a DataFrame, but got {type(data).__name__}.")
    frame = data.copy(deep=False)
    frame.columns = pd.Index([str(name) for name in frame.columns])
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise InputError(
            f"Two columns are called {quoted(repeated)}. Rename one of them.", column=repeated
        )
    return Dataset(frame)
