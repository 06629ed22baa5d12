"""Read a file into a Dataset, in two stages.

`read_cells` needs the file, and keeps its cells as they are written. `interpret` needs only those
cells, so every choice about a column can be changed after the file itself has gone.
"""

import gzip
import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.progress import tracked
from epidash.core.wording import quoted
from epidash.datasets.dataset import ColumnInfo, Dataset, as_text
from epidash.datasets.read import limits
from epidash.datasets.read.columns.detection import read_column
from epidash.datasets.read.columns.distinct import Distinct
from epidash.datasets.read.columns.number_columns import Convention
from epidash.datasets.read.columns.number_text import NumberText
from epidash.datasets.read.columns.record import ColumnRecord
from epidash.datasets.read.formats import parquet, sheet_markup, statistical, workbooks
from epidash.datasets.read.formats.text import OPEN_DECIMAL_MARK, read_text
from epidash.datasets.read.formats.unzipping import open_zip, read_member
from epidash.datasets.read.options import DecimalMark, ReadOptions
from epidash.datasets.read.stray_rows import without_stray_rows
from epidash.datasets.wording import some

File = str | Path | bytes | IO[bytes]
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TEXT_FILES = (".csv", ".tsv", ".tab", ".txt", ".dat")
SUFFIXES = (*TEXT_FILES, *WORKBOOKS, *statistical.PACKAGES, ".parquet", ".zip", ".gz")
_NO_INFO = ColumnInfo()
_LONG, _MOST_THREADS = 50_000, 4
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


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


def read_cells(file: File, name: str | None, options: ReadOptions) -> Dataset:
    """The table in a file. The format is told from its first bytes, or else from `name`."""
    own_name = Path(file if isinstance(file, str | Path) else str(getattr(file, "name", ""))).name
    name = name or own_name or "Data"
    try:
        cells = _cells(_content(file), Path(own_name or name).name.lower(), options)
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
    return replace(cells, name=name)


def _content(file: File) -> bytes:
    if isinstance(file, str | Path):
        if not Path(file).is_file():
            raise InputError("There is no such file.")
        limits.check_size(Path(file).stat().st_size)
        return Path(file).read_bytes()
    content = file if isinstance(file, bytes) else file.read()
    limits.check_size(len(content))
    return content.encode("utf-8-sig") if isinstance(content, str) else content


def _cells(content: bytes, name: str, options: ReadOptions, unzipped: bool = False) -> Dataset:
    suffix = Path(name.strip()).suffix
    if content.startswith(b"\x1f\x8b") and not unzipped:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.MOST_BYTES + 1)
        limits.check_size(len(content), unzipped=True)
        return _cells(content, name.removesuffix(".gz"), options, unzipped=True)
    if content.startswith(b"PK\x03\x04"):
        archive = open_zip(content)
        if unzipped or {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            sheet_markup.check_extent(archive)
            return workbooks.read_workbook(content, options)
        member = _only_table(archive)
        return _cells(read_member(archive, member), member.lower(), options, unzipped=True)
    # Many systems export plain text under the name .xls.
    if content.startswith(_OLD_EXCEL) or suffix in set(WORKBOOKS) - {".xls"}:
        return workbooks.read_workbook(content, options)
    if (content.startswith(b"PAR1") and content.endswith(b"PAR1")) or suffix == ".parquet":
        return parquet.read_parquet(content)
    if (suffix := statistical.suffix_of(content) or suffix) in statistical.PACKAGES:
        return statistical.read_package_file(content, suffix, options)
    return read_text(content, options)


def _only_table(archive: zipfile.ZipFile) -> str:
    paths = {name: PurePosixPath(name.strip().lower()) for name in archive.namelist()}
    tables = [name for name, p in paths.items() if p.suffix in SUFFIXES and p.name[0] != "."]
    if len(tables) != 1:
        held = some(tables) or "none"
        raise InputError(f"A zip file must hold one table, and this holds {held}.")
    return tables[0]


def interpret(cells: Dataset, options: ReadOptions) -> Dataset:
    """Type every column of what `read_cells` gave."""
    try:
        return _interpreted(cells, options)
    except MemoryError:
        raise limits.short_of_memory() from None


def _interpreted(cells: Dataset, options: ReadOptions) -> Dataset:
    if unknown := [column for column in options.columns if column not in cells.frame]:
        raise InputError(
            f"There are reading options for {some(unknown)}, but the file has no such column.",
            code="unknown_column",
            column=unknown[0],
        )
    is_declared = any(notice.code == statistical.DECLARED for notice in cells.notices)
    frame, found = without_stray_rows(cells.frame, options)
    settled = "repeated_names" if options.repeated_names else None
    notices = [notice for notice in cells.notices if notice.code != settled] + found
    blocked = {notice.column for notice in found if notice.level == "question"}
    point_is_usual = all(notice.code != OPEN_DECIMAL_MARK for notice in cells.notices)
    convention = Convention(cache(partial(_decimal_marks, frame)), point_is_usual, is_declared)

    def typed(name: str, values: pd.Series) -> tuple[pd.Series, list[Notice], ColumnInfo | None]:
        about = cells.info.get(name, _NO_INFO)
        column = ColumnRecord(name, about, options.of(name))
        read = values if name in blocked else read_column(column, values, convention)
        # Parquet's levels are their own codes.
        is_coded = any(code != label for code, label in about.value_labels)
        labels = tuple(column.labels.items()) if is_coded else ()
        midnight = "no_time" if _lacks_some_times(values, read) else None
        found_out = {"unit": column.unit, "value_labels": labels, "midnight": midnight}
        is_described = about.label or any(found_out.values())
        return read, column.notices, about.model_copy(update=found_out) if is_described else None

    columns = {}
    info: dict[str, ColumnInfo] = {}
    pool = ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS))
    # Arrow and NumPy let other threads run, but in a short column most of the time is Python's.
    each = pool.map if len(frame) > _LONG else map
    try:
        results = each(typed, frame.columns, [values for _, values in frame.items()])
        for name in tracked(frame.columns, "Reading column"):
            read, remarks, about = next(results)
            columns[name] = read.array
            notices += remarks
            info |= {name: about} if about else {}
    finally:
        pool.shutdown(cancel_futures=True)
    frame = pd.DataFrame(columns, copy=False)
    return replace(cells, frame=frame, info=info, notices=tuple(notices))


def _lacks_some_times(cells: pd.Series, read: pd.Series) -> bool:
    """Whether some dates have times, and every one at midnight was written without."""
    if read.dtype.kind != "M" or not isinstance(cells.dtype, pd.StringDtype):
        return False
    dates = read.to_numpy()
    days = dates.astype("M8[D]").astype(dates.dtype)
    is_mixed = (dates > days).any() and (dates == days).any()
    return bool(is_mixed and not cells[dates == days].str.contains(":", regex=False).any())


def _decimal_marks(frame: pd.DataFrame) -> dict[DecimalMark, str]:
    """The marks that the first rows use unambiguously, each with a value that shows it."""
    marks: dict[DecimalMark, str] = {}
    for name, cells in frame.head(500).select_dtypes("string").items():
        read = NumberText(Distinct.of(as_text(cells)).texts)
        if read.readable.mean() > 0.5:
            for mark, text in read.marks.items():
                marks.setdefault(mark, f"{some([text])} in {quoted(name)}")
    return marks
