"""The cells of a CSV, TSV or other text file."""

import codecs
import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.wording import listed, quoted
from epidash.datasets.dataset import Dataset
from epidash.datasets.read import layout
from epidash.datasets.read.formats.decoding import ENCODINGS, as_utf8, encoding_notices
from epidash.datasets.read.formats.quoting import (
    check_quotes,
    huge_cell,
    is_well_quoted,
    row_reader,
)
from epidash.datasets.read.layout import Grid, filled_cells
from epidash.datasets.read.limits import MOST_CELLS, check_cells, check_room, check_shape
from epidash.datasets.read.options import ReadOptions
from epidash.datasets.wording import remark, rows

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
OPEN_DECIMAL_MARK = "text_layout"
"""The code of the notice on a file whose separator leaves room for decimal commas."""
ONE_COLUMN = "one_column"
"""The code of the notice on a file that may have been split in the wrong way."""
_OTHER_FORMAT = re.compile(
    r'\s*(%PDF|<(\?xml|!doctype|html|table|meta)\b|\[\s*\{|\{\s*["\\])', re.I
)
_BLOCK = 4 * 2**20


def read_text(content: bytes, options: ReadOptions) -> Dataset:
    check_room(text=len(content))
    text, encoding = as_utf8(content, options.encoding)
    text, separator = _tidied(text, options)
    quotes = options.quotes is not False
    top, ends = _top(_first_lines(text), separator, quotes)
    header, start, notices = layout.find_header(top, options.header_row)
    body = memoryview(text)[ends[start] :]
    widths = Counter(len(row) for row in top[start:] if filled_cells(row) > 1)
    named = len(header) if header else max(widths, default=1)
    width = max(named, widths.most_common(1)[0][0] if widths else 0)
    feeds, returns = _count(body, "\n"), _count(body, "\r") if b"\r" in text else 0
    lines = (feeds or returns) + (not text.endswith((b"\n", b"\r")))
    most_lines = max(lines, returns)
    check_shape(most_lines, named)
    # Short lines under a wide header would be padded to far more than the file holds.
    check_cells(most_lines * width, min(MOST_CELLS, 5_000_000 + 4 * len(body)))
    check_room(most_lines * width, len(body) // 2)
    if not re.search(rb"[^\s\xef\xbb\xbf]", body):
        raise InputError(layout.NO_ROWS)

    try:
        table, odd = _parsed(body, lines, width, separator, quotes)
    except pa.ArrowInvalid:
        # Arrow does not say which row was too long for its block.
        check_quotes(text, separator, width)
        raise
    spans_lines = options.quotes is None and len(table) + len(odd) < lines
    if spans_lines and (odd or not is_well_quoted(body, separator, width)):
        check_quotes(text, separator, width)
    table, short = _with_odd_rows(table, odd, named, start)
    how = f"Read as {ENCODINGS.get(encoding, encoding)} text"
    if named > 1:
        how += f", separated by {SEPARATORS.get(separator, quoted(separator))}"
    read = remark("comma_layout" if separator == "," else OPEN_DECIMAL_MARK, f"{how}.")
    if options.encoding is None:
        notices += encoding_notices(text, encoding)
    if options.separator is None and named == 1:
        notices += _unsplit(top)
    columns = [layout.text_cells(column) for column in table.columns[:named]]
    return layout.as_table(header, columns, [read, *notices, *short])


def _tidied(text: bytes, options: ReadOptions) -> tuple[bytes, str]:
    """Without the marks and the spaces that belong to no cell; and the separator."""
    while text.startswith(codecs.BOM_UTF8):
        text = text[3:]
    text = text.rstrip(b"\x1a")
    _refuse_other_formats(text[:800].decode(errors="ignore")[:200])
    quotes, separator = options.quotes is not False, options.separator
    if declared := re.match(rb'"?sep=([\t !#-~])"?[,;]*\r?\n', text):
        text, separator = text[declared.end() :], separator or declared[1].decode()
    separator = separator or _separator(text, quotes)
    mark = separator.encode()
    if separator == " ":
        text = re.sub(rb"(?m)^ | (?=\r?$)", b"", re.sub(rb"[ \t]+", b" ", text))
    elif quotes and b'"' in text and text.find(mark + b' "', 0, _BLOCK) >= 0:
        text = re.sub(rb'("[^"]*")|(?<=%b) +(?=")' % re.escape(mark), rb"\1", text)
    return text, separator


def _count(body: memoryview, letter: str) -> int:
    """Four times as quick as `bytes.count`."""
    letters = np.frombuffer(body, np.uint8)
    parts = np.array_split(letters, 1 + len(letters) // 2**18)
    return int(sum(np.count_nonzero(part == ord(letter)) for part in parts))


def _refuse_other_formats(start: str) -> None:
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", start)) > 8 or _OTHER_FORMAT.match(start):
        raise InputError(
            "The file is not a table of text, or its encoding has to be chosen. Use CSV, Excel, "
            "OpenDocument, Stata, SPSS, SAS or Parquet."
        )


def _unsplit(top: Grid) -> list[Notice]:
    """A single column whose every cell holds a separator is more likely to be several."""
    for separator, name in SEPARATORS.items():
        if all(row[0].count(separator) > (separator == " ") for row in top if filled_cells(row)):
            message = (
                f"The file was read as one column, though each line holds {name}. If it has more, "
                "choose its separator, and put quotation marks only around single cells."
            )
            return [Notice(code=ONE_COLUMN, message=message)]
    return []


def _first_lines(text: bytes) -> list[str]:
    stream = io.TextIOWrapper(io.BytesIO(text[:_BLOCK]), "utf-8", "ignore", newline="")
    return list(islice(stream, 3 * layout.TOP_ROWS))


def _top(lines: list[str], separator: str, quotes: bool) -> tuple[Grid, list[int]]:
    """The first rows, and the byte at which each of them and the next one begins."""
    offsets = np.cumsum([0, *(len(line.encode()) for line in lines)])
    reader, top, starts = row_reader(lines, separator, quotes), [], [0]
    try:
        for row in islice(reader, layout.TOP_ROWS):
            top.append(row or [""])
            starts.append(reader.line_num)
    except csv.Error:
        raise huge_cell(starts[-1] + 1) from None
    # R's write.table starts each row with its quoted number, and gives that column no name.
    if len(top) > 1 and all(
        len(row) == len(top[0]) + 1 and row[-1] and re.match(r'"\d+"', lines[start][:12])
        for row, start in zip(top[1:], starts[1:], strict=False)
    ):
        top[0] = ["", *top[0]]
    return top, offsets[starts].tolist()


def _separator(text: bytes, quotes: bool) -> str:
    """The one that splits most rows as it splits the header. A tab, if there is one column."""
    lines = _first_lines(text)

    def fit(separator: str) -> float:
        top = []
        with suppress(InputError):  # With the wrong separator, a very wide row is one huge cell.
            top = list(filter(filled_cells, _top(lines, separator, quotes)[0]))
        if not top:
            return 0
        start = layout.table_start(top)
        header, body = top[start], top[start + 1 :]
        # Under a one-word header, "24,5" is a number and not two cells.
        if len(header) < 2 or (start and len(top[0]) == 1 and layout.looks_like_data(top, start)):
            return 0
        if separator == " ":
            widths = (filled_cells(header), len(header))
            lined_up = sum(filled_cells(row) in widths for row in top) / len(top)
            has_numbers = any(map(layout.is_number, body[0] if body else ()))
            return 0.01 if lined_up > 0.8 and has_numbers else 0
        fitting = [len(row) > 1 and not "".join(row[len(header) :]).strip() for row in body]
        return (1 + sum(fitting)) / len(top)

    present = [separator for separator in SEPARATORS if text.find(ord(separator), 0, _BLOCK) >= 0]
    fits = {separator: fit(separator) for separator in present if separator != " "}
    if " " in present and max(fits.values(), default=0) < 0.01:
        fits[" "] = fit(" ")
    best = max(fits, key=fits.__getitem__, default=",")
    return best if not fits or fits[best] else "\t" if "," in fits else ","


def _parsed(
    body: memoryview, lines: int, width: int, separator: str, quotes: bool
) -> tuple[pa.Table, dict[int, list[str]]]:
    """The rows that have `width` cells, and the others by their position."""
    odd: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    names = [str(position) for position in range(width)]
    types = dict.fromkeys(names, pa.large_string())

    def parse(use_threads: bool) -> pa.Table:
        return arrow_csv.read_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(column_names=names, use_threads=use_threads, block_size=_BLOCK),
            arrow_csv.ParseOptions(
                delimiter=separator,
                quote_char='"' if quotes else False,
                newlines_in_values=not use_threads,
                ignore_empty_lines=False,
                invalid_row_handler=None if use_threads else set_aside,
            ),
            arrow_csv.ConvertOptions(column_types=types, check_utf8=False),
        )

    # Threads help only if each line is a full row, and they do not know the numbers of the rows.
    with suppress(pa.ArrowInvalid):
        if len(body) > _BLOCK and len(table := parse(use_threads=True)) == lines:
            return table, {}
    table = parse(use_threads=False)
    cells: dict[int, list[str]] = {
        position: next(row_reader([text[: csv.field_size_limit()]], separator, quotes), [])
        for position, text in odd.items()
    }
    # In a line of notes, a space follows each comma. In the table's own rows none does.
    if separator in ",;" and f"{separator} ".encode() not in bytes(body[:2000]).split(b"\n")[0]:
        for position, row in cells.items():
            if row and " " in row[0] and all(cell.startswith(" ") for cell in row[1:]):
                cells[position] = [separator.join(row)]
    return table, cells


def _with_odd_rows(
    table: pa.Table, odd: dict[int, list[str]], named: int, start: int
) -> tuple[pa.Table, list[Notice]]:
    """Put short rows back in their places. A value beyond the last name is refused."""
    if odd:
        width = table.num_columns
        for position, row in odd.items():
            if filled_cells(row[named:]):
                raise _too_long(start + position + 1, named)
        padded = zip(*((row + [""] * width)[:width] for row in odd.values()), strict=True)
        is_odd = np.zeros(len(table) + len(odd), bool)
        is_odd[list(odd)] = True
        joined = pa.concat_tables([table, pa.table(list(map(list, padded)), schema=table.schema)])
        table = joined.take(np.argsort(np.argsort(is_odd, kind="stable"), kind="stable"))
    for column in table.columns[named:]:
        if not (blank := layout.is_blank(layout.text_cells(column))).all():
            raise _too_long(start + int(blank.argmin()) + 1, named)
    short = [
        f"{start + position + 1:,}"
        for position, row in odd.items()
        if len(row) < named and filled_cells(row) > 1
    ]
    message = (
        f"{rows(len(short))} had fewer cells than the header, and the last ones were taken to be "
        f"missing. Check line {listed(short)}."
    )
    return table, [Notice(code="short_rows", message=message)] if short else []


def _too_long(line: int, named: int) -> InputError:
    return InputError(
        f"Line {line:,} has more cells than the {named:,} names in the header. A value there may "
        "hold the separator: put it in double quotes, or choose another separator or header row."
    )
