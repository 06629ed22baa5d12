"""The columns of Stata, SPSS and SAS files, with their labels and formats."""

import codecs
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.wording import quoted
from epidash.datasets.columns import level_text
from epidash.datasets.dataset import ColumnInfo, Dataset
from epidash.datasets.read import layout, limits
from epidash.datasets.read.formats.declared_times import Cells, as_declared
from epidash.datasets.read.formats.decoding import as_utf8, encoding_notices
from epidash.datasets.read.formats.isolation import in_worker
from epidash.datasets.read.formats.opening import Opened
from epidash.datasets.read.formats.transport import one_table
from epidash.datasets.read.options import ReadOptions
from epidash.datasets.wording import remark

_PACKAGES = {
    ".dta": ("Stata", "read_dta"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".por": ("SPSS", "read_por"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
}
DECLARED = "declared_types"
"""The code of the notice on a file that says which of its columns are text."""
FEWER_COLUMNS = " In Python, `list_columns` names its columns and `only_columns` reads a few."
"""Ends the refusal of a file that is too large."""
_ROWS_AT_ONCE = 20_000
_BYTES_A_LABEL = 100
"""The memory that a value label takes, besides its text."""
Columns = dict[str, Floats | pa.ChunkedArray]


def column_labels(opened: Opened, options: ReadOptions) -> dict[str, str]:
    suffix = opened.suffix
    with _on_disk(opened, suffix, options, limits.MOST_PACKAGE_BYTES) as (file, _):
        return _labels(file, suffix, options.encoding)


def read_package_file(opened: Opened, options: ReadOptions) -> Dataset:
    suffix, most = opened.suffix, limits.MOST_PACKAGE_BYTES if options.only_columns else None
    try:
        with _on_disk(opened, suffix, options, most) as (file, notices):
            places = None
            if options.only_columns:
                names = list(_labels(file, suffix, options.encoding))
                places = list(map(names.index, layout.found_columns(names, options.only_columns)))
            with _replies(file, suffix, options.encoding, places) as replies:
                columns, about = _gathered(replies, places)
    except InputError as error:
        if error.code != "too_large":
            raise
        raise InputError(f"{error}{FEWER_COLUMNS}", code=error.code) from None
    if suffix == ".xpt" and options.encoding is None:
        notices += _decode(columns, about)
    return _table(columns, about, _PACKAGES[suffix][0], notices)


@contextmanager
def _on_disk(
    opened: Opened, suffix: str, options: ReadOptions, most: int | None
) -> Iterator[tuple[IO[bytes], list[Notice]]]:
    with opened.on_disk(most) as file:
        if suffix != ".xpt":
            yield file, []
        else:
            with one_table(file, options.sheet) as found:
                yield found


@contextmanager
def _replies(
    file: IO[bytes], suffix: str, encoding: str | None, places: list[int] | None
) -> Iterator[Iterator[Any]]:
    try:
        # pyreadstat knows encodings by their names in iconv. A portable file has its own table.
        name = encoding and codecs.lookup(encoding).name.replace("mac-roman", "macintosh")
        # A transport file states no encoding. Latin-1 hands over its text byte for byte.
        name = name or ("iso8859-1" if suffix == ".xpt" else None)
        chosen = {"encoding": name} if suffix != ".por" else {}
        request = {"reader": _PACKAGES[suffix][1], "most_rows": limits.MOST_ROWS + 1, **chosen}
        with in_worker("package", file, places=places, **request) as replies:
            yield replies
    except (UnicodeError, LookupError):
        stated = quoted(encoding) if encoding else "the encoding that it states"
        raise InputError(f"Its text is not in {stated}. Choose its encoding.") from None


def _labels(file: IO[bytes], suffix: str, encoding: str | None) -> dict[str, str]:
    with _replies(file, suffix, encoding, None) as replies:
        _, names, labels = next(replies)
    about = SimpleNamespace(column_names=names, header=names, column_labels=labels)
    if suffix == ".xpt" and encoding is None:
        _decode({}, about)
    pairs = zip(about.header, about.column_labels, strict=True)
    return {layout.clean_text(name): label or "" for name, label in pairs}


def _gathered(replies: Iterator[Any], places: list[int] | None) -> tuple[Columns, Any]:
    """Each piece is packed as it comes, so that the table is held only once."""
    rows, names, _ = next(replies)
    limits.check_shape(rows, width := len(places or names))
    limits.check_room(rows * width)
    numbers: dict[str, bytearray] = defaultdict(bytearray)
    types: dict[str, np.dtype] = {}
    texts: dict[str, list[pa.Array]] = defaultdict(list)
    lengths: dict[str, int] = defaultdict(int)
    text = 0
    while isinstance(reply := next(replies), tuple):
        name, piece = reply
        lengths[name] += len(piece)
        # Some files do not declare their rows.
        limits.check_shape(lengths[name], width)
        if isinstance(piece, list):
            limits.check_text(text := text + sum(map(len, piece)))
            texts[name].append(pa.array(piece, pa.large_string()))
            continue
        if piece.dtype > (held := types.setdefault(name, piece.dtype)):
            numbers[name] = bytearray(np.frombuffer(numbers[name], held).astype(float).data)
            types[name] = piece.dtype
        numbers[name] += piece.astype(types[name], copy=False).data
    about = SimpleNamespace(**reply, header=reply["column_names"])
    # Many columns may share one set of labels, and each gets its own copy.
    for labels in about.variable_value_labels.values():
        limits.check_text(
            text := text + sum(map(len, labels.values())) + _BYTES_A_LABEL * len(labels)
        )
    limits.check_room(text=text)
    columns: Columns = {name: np.frombuffer(numbers[name], types[name]) for name in numbers}
    return columns | {name: pa.chunked_array(texts[name]) for name in texts}, about


def _decode(columns: Columns, about: Any) -> list[Notice]:
    """Put right, in place, the names, labels and text that were read as Latin-1."""
    texts = {name: v for name, v in columns.items() if isinstance(v, pa.ChunkedArray)}
    foreign = {n: v.unique() for n, v in texts.items() if not pc.all(pc.string_is_ascii(v)).as_py()}
    words = (text for values in foreign.values() for text in values.to_pylist())
    written = "\n".join(filter(None, [*about.column_labels, *about.column_names, *words]))
    if written.isascii():
        return []
    utf8, encoding = as_utf8(written.encode("latin-1"), None)

    def decoded(given: list[str | None]) -> list[str | None]:
        return [text and text.encode("latin-1").decode(encoding) for text in given]

    for name, found in foreign.items():
        right = pa.array(decoded(found.to_pylist()), pa.large_string())
        columns[name] = right.take(pc.index_in(texts[name], found))
    about.header, about.column_labels = decoded(about.column_names), decoded(about.column_labels)
    return encoding_notices(utf8, encoding)


def _table(frame: Columns, about: Any, package: str, notices: list[Notice]) -> Dataset:
    message = f"Read as {package} data, with its labels. Its declared missing codes are missing."
    notices = [remark(DECLARED, message), *notices]
    columns, info = [], {}
    for position, name in enumerate(about.column_names):
        values, stored = frame.pop(name), about.readstat_variable_types[name]
        if isinstance(values, pa.ChunkedArray):
            cells = Cells(layout.text_cells(values))
        else:
            declared = about.original_variable_types[name] or ""
            times = as_declared(name, values, package, declared)
            cells = times or Cells(number_cells(values, single=stored == "float"))
        columns.append(cells.values)
        notices += cells.notices
        info[position] = ColumnInfo(
            label=about.column_labels[position] or "",
            unit=cells.unit,
            value_labels=_value_labels(about.variable_value_labels.get(name, {})),
        )
    return layout.as_table(about.header, columns, notices, info)


def number_cells(numbers: Floats, single: bool = False) -> pd.Series:
    """Single precision holds 5.7 as 5.6999998, so it is widened in place by its shortest text."""
    if single and (numbers % 1 > 0).any():
        for block in np.array_split(numbers, 1 + len(numbers) // _ROWS_AT_ONCE):
            values = pa.array(block.astype(np.float32)).dictionary_encode()
            shortest = values.dictionary.cast(pa.string()).cast(pa.float64()).take(values.indices)
            np.copyto(block, shortest.to_numpy(), where=block % 1 > 0)
    if numbers.dtype == float and layout.has_long_ids(numbers):
        return layout.cells_from(numbers.tolist())
    return pd.Series(numbers, copy=False)


def _value_labels(labels: dict[float | str, str]) -> tuple[tuple[str, str], ...]:
    """In the order of the codes. Stata's labels for .a to .z come as text among numbers."""
    codes = sorted(labels, key=lambda code: (isinstance(code, str), code))
    return tuple((level_text(code), labels[code].strip() or level_text(code)) for code in codes)
