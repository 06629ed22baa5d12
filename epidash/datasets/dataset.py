"""A table of data with what is known about it."""

import hashlib
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from epidash.core.errors import InputError
from epidash.core.notices import Notice, OpenQuestion
from epidash.core.records import Record
from epidash.core.threads import cached_property
from epidash.core.wording import quoted
from epidash.datasets.describe.rows import PersonRows, Rows

Kind = Literal["category", "amount", "date", "running_total", "identifier", "text"]
Week = Literal["iso", "mmwr"]
P = ParamSpec("P")
T = TypeVar("T")


class ColumnInfo(Record):
    label: str = ""
    unit: str = ""
    value_labels: tuple[tuple[str, str], ...] = ()
    """The file's own codes with their labels, in order."""
    kind: Kind | None = None
    """None until the user says. `kind_of` gives the guess."""
    reference: str | None = None
    competing: tuple[str, ...] | None = None
    """Of an outcome: its other levels, or the other columns, whose events rule it out."""
    midnight: Literal["real", "no_time"] | None = None
    """Of dates with times: whether 00:00 stands for a time that is not known."""
    entry: str | None = None
    """Of a follow-up time: the column at which people came under observation."""
    ordinary: bool = False
    """The user has said that it is no weight, id or count, whatever it looks like."""

    @property
    def changes_answers(self) -> tuple[object, ...]:
        flags = self.kind == "running_total", self.midnight == "no_time"
        return *flags, self.reference, self.competing, self.entry


_NO_INFO = ColumnInfo()


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A table with what is known about it, as `read_table` and `load_example` return it.

    Parameters
    ----------
    frame
        The DataFrame. Treat it as read-only, since results are cached under its digest.
    name, source
        What the table is called, and who collected the data.
    info, rows, notices
        The columns' descriptions, what one row is, and the remarks and questions from reading.
    public, simulated, from_frame
        Whether the data are published, so that small counts identify nobody; are simulated; or came
        from a plain DataFrame, which cannot answer questions.
    week
        The kind of week in curves and trends: "iso", from Monday, or "mmwr", from Sunday.
    """

    frame: pd.DataFrame
    name: str = "Data"
    info: Mapping[str, ColumnInfo] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()
    source: str = ""
    public: bool = False
    simulated: bool = False
    rows: Rows | None = None
    survey_sizes: Mapping[str, int] | None = None
    """The PSUs in each stratum before any filter, which makes the rows a subpopulation."""
    from_frame: bool = False
    week: Week = "iso"

    def __repr__(self) -> str:
        notices = [f"{n.level}: {n.message}" for n in self.notices if n.level != "info"]
        return "\n".join([self.name, repr(self.frame), *list(dict.fromkeys(notices))[:10]])

    def about(self, column: str) -> ColumnInfo:
        return self.info.get(column, _NO_INFO)

    def label(self, column: str) -> str:
        return self.about(column).label or column

    def unit(self, column: str) -> str:
        return self.about(column).unit

    def question_about(self, column: str) -> Notice | None:
        """An open question about how to read it."""
        return next((n for n in self.notices if n.level == "question" and n.column == column), None)

    def column(self, name: str) -> pd.Series:
        """A column that is fit for analysis: it exists, and no question about it is open."""
        if name not in self.frame.columns:
            raise InputError(
                f"The data have no column called {quoted(name)}. Choose one of their columns.",
                code="unknown_column",
                column=name,
            )
        if question := self.question_about(name):
            raise OpenQuestion(question)
        return self.frame[name]

    @cached_property
    def digest(self) -> str:
        """Covers every value, and the names, types, level order, description and open questions."""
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
        if self.week != "iso":
            digest.update(self.week.encode())
        if stated := self._changes_answers():
            digest.update(ascii(stated).encode())
        return digest.hexdigest()

    def _changes_answers(self) -> list[object]:
        """Confirming what was already assumed changes no result, so it leaves the digest alone."""
        rows = self.rows
        is_plain = isinstance(rows, PersonRows) and not (rows.cluster or rows.matched_set)
        columns = {name: about.changes_answers for name, about in self.info.items()}
        stated: list[object] = [item for item in sorted(columns.items()) if any(item[1])]
        if self.survey_sizes:
            stated.append(sorted(self.survey_sizes.items()))
        return stated if rows is None or is_plain else [*stated, rows.model_dump()]

    @cached_property
    def _cache(self) -> dict[Hashable, Any]:
        return {}


def cached_per_dataset(
    function: Callable[Concatenate[Dataset, P], T],
) -> Callable[Concatenate[Dataset, P], T]:
    """Cache a function's result on the Dataset that is its first argument."""

    @wraps(function)
    def once(data: Dataset, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = (function, args, *kwargs.items())
        if key not in data._cache:
            data._cache[key] = function(data, *args, **kwargs)
        found: T = data._cache[key]
        return found

    return once


def _bytes_of(values: pd.Series) -> list[Any]:
    if not isinstance(values.dtype, pd.StringDtype) or values.empty:
        return [pd.util.hash_pandas_object(values, index=False).to_numpy()]
    # pandas would first make a Python string of every cell.
    texts = as_text(values)
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), "")
    return [values.isna().to_numpy(), pc.binary_length(texts).to_numpy(), joined[0].as_buffer()]


def as_text(values: pd.Series) -> pa.Array:
    """A column of strings as one Arrow array, in which a missing cell is empty."""
    texts = pa.chunked_array(pa.array(values.array, pa.large_string())).cast(pa.string())
    return (texts.fill_null("") if texts.null_count else texts).combine_chunks()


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
    return Dataset(frame, from_frame=True)
