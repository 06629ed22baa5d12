"""Quotation marks in a text file. A cell may span lines, but a stray mark must not swallow rows."""

import csv
import io
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from epidash.core.errors import InputError
from epidash.datasets.read.layout import matches

_MOST_SEPARATORS = 20


def row_reader(lines: Iterable[str], separator: str, quotes: bool, strict: bool = False) -> Any:
    return csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
        skipinitialspace=separator == " ",
        strict=strict,
    )


def huge_cell(line: int) -> InputError:
    return InputError(
        f"Line {line:,} has a cell of over {csv.field_size_limit():,} characters. Shorten it, or "
        "close the quotation mark that opens it."
    )


def is_well_quoted(body: memoryview, separator: str, width: int) -> bool:
    """Whether marks enclose only whole cells, and none that spans lines has a row's separators."""
    mark = rf"\x{ord(separator):02x}"
    part = rf'([^"{mark}]|"")*'
    spanning = rf'"{part}({mark}{part}){{0,{min(width - 2, _MOST_SEPARATORS)}}}"'
    cell = rf'([^"{mark}\r\n][^{mark}\r\n]*|"([^"\r\n]|"")*"|{spanning})?'
    ends = pa.py_buffer(np.array([0, len(body)], np.int64))
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, pa.py_buffer(body)])
    return width > 1 and bool(matches(whole, rf"^({cell}[{mark}\r\n])*{cell}$")[0])


def check_quotes(text: bytes, separator: str, width: int) -> None:
    lines = io.StringIO(text.decode(), newline="").readlines()
    reader = row_reader(lines, separator, quotes=True, strict=True)
    while (first := reader.line_num) < len(lines):
        try:
            next(reader)
            spanned = lines[first : reader.line_num]
            stray = len(spanned) > 1 and all(s.count(separator) == width - 1 for s in spanned)
        except csv.Error as error:
            stray = reader.line_num > first + 1
            if "field limit" in str(error) and not stray:
                raise huge_cell(first + 1) from None
        if stray:
            raise InputError(
                f"A quotation mark on line {first + 1:,} is not closed on that line, which would "
                "merge rows. Correct it, or say how quotation marks are to be read."
            )
