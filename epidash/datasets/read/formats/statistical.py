"""The columns of Stata, SPSS and SAS files, with their labels and formats."""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from epidash.core.arrays import Floats
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.wording import quoted
from epidash.datasets.columns import level_text
from epidash.datasets.dataset import ColumnInfo, Dataset
from epidash.datasets.read import layout
from epidash.datasets.read.formats.declared_times import Cells, as_declared
from epidash.datasets.read.formats.decoding import as_utf8, encoding_notices
from epidash.datasets.read.formats.isolation import in_worker
from epidash.datasets.read.limits import MOST_ROWS, check_room, check_shape, check_text
from epidash.datasets.read.options import ReadOptions
from epidash.datasets.wording import question, remark, some, with_details

PACKAGES = {
    ".dta": ("Stata", "read_dta"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".por": ("SPSS", "read_por"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
}
DECLARED = "declared_types"
"""The code of the notice on a file that says which of its columns are text."""
_FIRST_BYTES = {b"<stata_dta>": ".dta", b"$FL2": ".sav", b"$FL3": ".sav", b"HEADER RECORD*": ".xpt"}
_ROWS_AT_ONCE = 20_000
_BYTES_A_LABEL = 100
"""The memory that a value label takes, besides its text."""
# A transport file is made of 80-byte records.
_RECORD = 80
_MEMBER = re.compile(rb"HEADER RECORD\*{7}MEMB(ER|V8)  HEADER RECORD!{7}")
Columns = dict[str, Floats | pa.ChunkedArray]


def suffix_of(content: bytes) -> str | None:
    return next((s for start, s in _FIRST_BYTES.items() if content.startswith(start)), None)


def read_package_file(content: bytes, suffix: str, options: ReadOptions) -> Dataset:
    if suffix == ".xpt":
        return _read_transport(content, options)
    return _table(*_read(content, suffix, options.encoding), suffix, [])


def _read(content: bytes, suffix: str, encoding: str | None) -> tuple[Columns, Any]:
    try:
        # pyreadstat knows encodings by their names in iconv. A portable file has its own table.
        name = encoding and codecs.lookup(encoding).name.replace("mac-roman", "macintosh")
        chosen = {"encoding": name} if suffix != ".por" else {}
        request = {"reader": PACKAGES[suffix][1], "most_rows": MOST_ROWS + 1, **chosen}
        with in_worker("package", content=content, **request) as replies:
            return _gathered(replies)
    except (UnicodeError, LookupError):
        stated = quoted(encoding) if encoding else "the encoding that it states"
        raise InputError(f"Its text is not in {stated}. Choose its encoding.") from None


def _gathered(replies: Iterator[Any]) -> tuple[Columns, Any]:
    """Each piece is packed as it comes, so that the table is held only once."""
    rows, width = next(replies)
    check_shape(rows, width)
    check_room(rows * width)
    numbers: dict[str, bytearray] = defaultdict(bytearray)
    texts: dict[str, list[pa.Array]] = defaultdict(list)
    text = 0
    while isinstance(reply := next(replies), tuple):
        name, piece = reply
        # Some files do not declare their rows.
        if isinstance(piece, bytes):
            check_shape(len(piece) // 8, width)
            numbers[name] += piece
        else:
            check_shape(len(piece), width)
            check_text(text := text + sum(map(len, piece)))
            texts[name].append(pa.array(piece, pa.large_string()))
    about = SimpleNamespace(**reply)
    # Many columns may share one set of labels, and each gets its own copy.
    for labels in about.variable_value_labels.values():
        check_text(text := text + sum(map(len, labels.values())) + _BYTES_A_LABEL * len(labels))
    check_room(text=text)
    columns = {
        name: pa.chunked_array(texts[name]) if name in texts else np.frombuffer(numbers[name])
        for name in about.column_names
    }
    return columns, about


def _table(frame: Columns, about: Any, suffix: str, notices: list[Notice]) -> Dataset:
    package = PACKAGES[suffix][0]
    message = f"Read as {package} data, with its labels. Its declared missing codes are missing."
    notices = [remark(DECLARED, message), *notices]
    columns, info = [], {}
    for position, name in enumerate(about.column_names):
        values, stored = frame.pop(name), about.readstat_variable_types[name]
        if isinstance(values, pa.ChunkedArray):
            cells = Cells(layout.text_cells(values.combine_chunks()))
        else:
            declared = about.original_variable_types[name] or ""
            times = as_declared(name, values, package, declared)
            cells = times or Cells(number_cells(values, single=stored == "float"))
        columns.append(cells.values)
        notices += cells.notices
        info[position] = ColumnInfo(
            label=about.column_names_to_labels.get(name) or "",
            unit=cells.unit,
            value_labels=_value_labels(about.variable_value_labels.get(name, {})),
        )
    return layout.as_table(about.column_names, columns, notices, info)


def number_cells(numbers: Floats, single: bool = False) -> pd.Series:
    """Single precision holds 5.7 as 5.6999998, so it is widened in place by its shortest text."""
    if single and (numbers % 1 > 0).any():
        for block in np.array_split(numbers, 1 + len(numbers) // _ROWS_AT_ONCE):
            values = pa.array(block.astype(np.float32)).dictionary_encode()
            shortest = values.dictionary.cast(pa.string()).cast(pa.float64()).take(values.indices)
            np.copyto(block, shortest.to_numpy(), where=block % 1 > 0)
    if layout.has_long_ids(numbers):
        return layout.cells_from(numbers.tolist())
    return pd.Series(numbers, copy=False)


def _value_labels(labels: dict[float | str, str]) -> tuple[tuple[str, str], ...]:
    """In the order of the codes. Stata's labels for .a to .z come as text among numbers."""
    codes = sorted(labels, key=lambda code: (isinstance(code, str), code))
    return tuple((level_text(code), labels[code].strip() or level_text(code)) for code in codes)


def members(content: bytes) -> dict[str, slice]:
    """Where each table of a SAS transport file lies. Names that repeat are numbered."""
    starts = [m.start() for m in _MEMBER.finditer(content) if m.start() % _RECORD == 0]
    found: dict[str, slice] = {}
    for number, (start, end) in enumerate(pairwise([*starts, len(content)]), 1):
        length = 32 if b"MEMBV8" in content[start : start + _RECORD] else 8
        place = start + 2 * _RECORD + 8
        name = content[place : place + length].decode("latin-1")
        name = layout.clean_text(name) or "Table"
        found[f"{name} ({number})" if name in found else name] = slice(start, end)
    return found


def _read_transport(content: bytes, options: ReadOptions) -> Dataset:
    if len(content) % _RECORD or not (tables := members(content)):
        raise InputError("The file has been cut short, or is not a SAS transport file.")
    names = list(tables)
    chosen = options.sheet if options.sheet is not None and len(names) > 1 else names[0]
    if chosen not in tables:
        raise InputError(f"There is no table called {quoted(chosen)}, only {some(names)}.")
    notices = []
    if len(names) > 1:
        content = content[: tables[names[0]].start] + content[tables[chosen]]
        notices.append(remark("sheet", f"Read the table {quoted(chosen)}, of {some(names)}."))
    # The format states no encoding. Latin-1 hands over its text byte for byte.
    frame, about = _read(content, ".xpt", options.encoding or "latin_1")
    texts = (values for values in frame.values() if isinstance(values, pa.ChunkedArray))
    words = (text for values in texts for text in values.unique().to_pylist())
    written = "\n".join(map(str, [*about.column_labels, *frame, *words]))
    if options.encoding is None and not written.isascii():
        text, encoding = as_utf8(written.encode("latin-1"), None)
        frame, about = _read(content, ".xpt", encoding)
        notices += encoding_notices(text, encoding)
    if len(names) > 1 and options.sheet is None:
        message = f"The file holds the tables {some(names)}. Which do you want?"
        notices.append(question(with_details("member", names), message))
    return _table(frame, about, ".xpt", notices)
