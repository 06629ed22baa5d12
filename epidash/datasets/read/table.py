"""Read a file into a Dataset, in two stages.

`read_cells` needs the file, and keeps its cells as they are written. `interpret` needs only those
cells, so every choice about a column can be changed after the file itself has gone.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from epidash.core.errors import InputError
from epidash.core.progress import tracked
from epidash.core.threads import in_parallel
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset, as_text
from epidash.datasets.read import layout, limits, total_rows
from epidash.datasets.read.columns.detection import read_column
from epidash.datasets.read.columns.distinct import Distinct
from epidash.datasets.read.columns.number_columns import Convention
from epidash.datasets.read.columns.number_text import NumberText
from epidash.datasets.read.columns.record import ColumnRecord
from epidash.datasets.read.formats import parquet, statistical, workbooks
from epidash.datasets.read.formats.opening import PACKAGE_FILES, WORKBOOKS, File, Opened, opened
from epidash.datasets.read.formats.text import OPEN_DECIMAL_MARK, read_text
from epidash.datasets.read.options import DecimalMark, ReadOptions
from epidash.datasets.read.stray_rows import without_stray_rows
from epidash.datasets.wording import some


def read_table(source: File, *, name: str | None = None, **options: Any) -> Dataset:
    """Read a text, Excel, OpenDocument, Stata, SPSS, SAS or Parquet file, zipped or not.

    Parameters
    ----------
    source, name
        A path, bytes or an open file; and what to call the table.
    **options
        The fields of `ReadOptions`.

    Returns
    -------
    Dataset
        A column that raises a question is left as it came, and listed in `.notices`.

    Examples
    --------
    >>> ed.read_table("cohort.csv", columns={"age": {"missing": [999]}})
    """
    chosen = ReadOptions(**options)
    return interpret(read_cells(source, name, chosen), chosen)


def list_columns(source: File, *, name: str | None = None, **options: Any) -> dict[str, str]:
    """List a file's columns, to choose `only_columns` for `read_table`.

    A Stata, SPSS or SAS file's rows are not read, so it may be too large to open whole.

    Parameters
    ----------
    source, name, **options
        As for `read_table`.

    Returns
    -------
    dict
        Each column's label by its name. The label is empty if there is none.

    Examples
    --------
    >>> ed.list_columns("LLCP2023XPT.zip")["_BMI5"]
    """
    chosen = ReadOptions(**options)
    with _reading(source, name) as file:
        if file.suffix in PACKAGE_FILES:
            return statistical.column_labels(file, chosen)
        cells = _cells(file, chosen)
    return {column: cells.about(column).label for column in cells.frame}


def read_cells(file: File, name: str | None, options: ReadOptions) -> Dataset:
    """The table in a file. The format is told from its first bytes, or else from `name`."""
    with _reading(file, name) as found:
        cells = _cells(found, options)
        cells = layout.with_columns(cells, options.only_columns) if options.only_columns else cells
    return replace(cells, name=name or _own_name(file) or "Data")


def is_package_file(file: File, name: str) -> bool:
    """Whether it is from Stata, SPSS or SAS, whose columns can be listed at any size."""
    with suppress(InputError), _reading(file, name) as found:
        return found.suffix in PACKAGE_FILES
    return False


def _own_name(file: File) -> str:
    return Path(file if isinstance(file, str | Path) else str(getattr(file, "name", ""))).name


@contextmanager
def _reading(file: File, name: str | None) -> Iterator[Opened]:
    """Whatever goes wrong meanwhile becomes a refusal that names the file."""
    name = name or _own_name(file) or "Data"
    try:
        with opened(file, _own_name(file) or name) as found:
            yield found
    except (InputError, MemoryError) as error:
        cause = error if isinstance(error, InputError) else limits.short_of_memory()
        message = f"{quoted(name)} was not opened. {cause}"
        raise InputError(message, code=cause.code, column=cause.column) from None
    # Each format's library has errors of its own for a damaged file.
    except Exception as error:
        raise InputError(
            f"{quoted(name)} could not be read. It may be damaged or locked with a password. "
            f"The cause given is: {str(error)[:200]}",
            code="unreadable_file",
        ) from error


def _cells(file: Opened, options: ReadOptions) -> Dataset:
    suffix = file.suffix
    if suffix in PACKAGE_FILES:
        return statistical.read_package_file(file, options)
    if suffix in WORKBOOKS:
        return workbooks.read_workbook(file.content(), options)
    if suffix == ".parquet":
        return parquet.read_parquet(file.content())
    return read_text(file.content(), options)


def interpret(cells: Dataset, options: ReadOptions) -> Dataset:
    """Type every column of what `read_cells` gave."""
    if unknown := [column for column in options.columns if column not in cells.frame]:
        raise InputError(
            f"There are reading options for {some(unknown)}, but the file has no such column.",
            code="unknown_column",
            column=unknown[0],
        )
    try:
        data = _interpreted(cells, options)
        # The levels of a long table show any label that the sample of its rows has missed.
        labelled = [] if options.totals == "keep" else total_rows.labelled_levels(data.frame)
        return _interpreted(cells, options, labelled) if labelled else data
    except MemoryError:
        raise limits.short_of_memory() from None


def _interpreted(cells: Dataset, options: ReadOptions, searched: Sequence[str] = ()) -> Dataset:
    """`searched` are columns to search for totals, whatever a sample of their rows shows."""
    frame, found = without_stray_rows(cells.frame, options, searched)
    settled = "repeated_names" if options.repeated_names else None
    notices = [notice for notice in cells.notices if notice.code != settled] + found
    blocked = {notice.column for notice in found if notice.level == "question"}
    codes = {notice.code for notice in cells.notices}
    marks = cache(partial(_decimal_marks, frame))
    convention = Convention(marks, OPEN_DECIMAL_MARK not in codes, statistical.DECLARED in codes)

    def typed(item: tuple[str, pd.Series]) -> tuple[ColumnRecord, pd.Series]:
        name, values = item[0], layout.widened(item[1])
        column = ColumnRecord(name, cells.about(name), options.of(name))
        read = values if name in blocked else read_column(column, values, convention)
        column.lacks_some_times = _lacks_some_times(values, read)
        return column, read

    columns, info = {}, {}
    # Typing a cell is about as much work as ten cells of a matrix.
    results = in_parallel(typed, frame.items(), 10 * len(frame))
    for name, (column, read) in zip(tracked(frame.columns, "Reading column"), results, strict=True):
        columns[name] = read.array
        notices += column.notices
        if about := column.info():
            info[name] = about
    frame = pd.DataFrame(columns, copy=False)
    return replace(cells, frame=frame, info=info, notices=tuple(notices))


def _lacks_some_times(cells: pd.Series, read: pd.Series) -> bool:
    """Whether some dates have times, and every one at midnight was written without."""
    if read.dtype.kind != "M" or not isinstance(cells.dtype, pd.StringDtype):
        return False
    dates = read.to_numpy("M8[ns]")
    ticks, day = dates.view(np.int64), 86_400 * 10**9
    at_midnight = ticks // day * day == ticks
    is_mixed = 0 < np.count_nonzero(at_midnight) < np.count_nonzero(~np.isnat(dates))
    return bool(is_mixed and not cells[at_midnight].str.contains(":", regex=False).any())


def _decimal_marks(frame: pd.DataFrame) -> dict[DecimalMark, str]:
    """The marks that the first rows use unambiguously, each with a value that shows it."""
    marks: dict[DecimalMark, str] = {}
    for name, cells in frame.head(500).select_dtypes("string").items():
        read = NumberText(Distinct.of(as_text(cells)).texts)
        if read.readable.mean() > 0.5:
            for mark, text in read.marks.items():
                marks.setdefault(mark, f"{some([text])} in {quoted(name)}")
    return marks
