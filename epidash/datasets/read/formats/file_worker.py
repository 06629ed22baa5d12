"""Runs calamine or ReadStat in a process of its own: a request and a file in, parts of a table out.

It is run by its path and imports nothing from epidash, so that it starts quickly. The request is
its argument, in JSON, and the file is its standard input. Each reply is a length of 8 bytes and a
pickle. The last is None, or an exception.
"""

import io
import json
import pickle
import re
import sys
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

_CELLS_AT_ONCE = 250_000
_MOST_PASSES = 32
# In a list, a cell takes up to this much memory.
_CELL_BYTES = 64


def workbook(file: IO[bytes], wanted: str | None = None, is_excel: bool = False) -> Iterator[Any]:
    """The sheets' names, visible ones first; then one sheet's outline, details and rows."""
    from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(file)
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [s.name for s in sorted(sheets, key=lambda s: s.visible != SheetVisibleEnum.Visible)]
    yield names
    sheet = _first_table(book, names if wanted is None else [wanted], is_excel)
    yield sheet.name, sheet.total_height, sheet.total_width
    cells: list[list[Any]] = []
    if sheet.height:
        cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    errors = []
    for number, row in enumerate(cells, 1):
        if CellError in map(type, row):
            errors += [(cell.value, number) for cell in row if type(cell) is CellError]
            row[:] = ["" if type(cell) is CellError else cell for cell in row]
    text = sum(map(len, filter(str.__instancecheck__, chain.from_iterable(cells))))
    yield text, errors, sheet.merged_cell_ranges if is_excel else []
    step = 1 + _CELLS_AT_ONCE // (1 + sheet.total_width)
    for start in range(0, len(cells), step):
        yield cells[start : start + step]


def _first_table(book: Any, names: list[str], merged: bool) -> Any:
    """Cover sheets and notes have one column or one row, and are passed over."""
    smaller = []
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=merged)
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        smaller.append(sheet)
    return max(smaller, key=lambda sheet: sheet.height)


def hidden_in_xls(file: IO[bytes], sheet: str) -> Iterator[list[int]]:
    """Its hidden rows, and then its hidden columns, of which calamine says nothing."""
    import xlrd

    options = {"formatting_info": True, "on_demand": True, "ragged_rows": True}
    book = xlrd.open_workbook(file_contents=file.read(), logfile=sys.stderr, **options)
    found = book.sheet_by_name(sheet)
    for lines in (found.rowinfo_map, found.colinfo_map):
        yield sorted(place for place, line in lines.items() if line.hidden)


def package(
    file: IO[bytes], reader: str, most_rows: int, places: list[int] | None, **options: Any
) -> Iterator[Any]:
    """The declared rows, names and labels; then pieces of columns, by name; then the formats."""
    import pyreadstat

    def read(**part: Any) -> Any:
        file.seek(0)
        try:
            return getattr(pyreadstat, reader)(
                file, disable_datetime_conversion=True, output_format="dict", **options, **part
            )
        except pyreadstat.ReadstatError as error:
            raise UnicodeError() if re.search("encod|charac", str(error)) else error from None

    _, about = read(metadataonly=True)
    rows, names = about.number_rows or 0, about.column_names
    yield rows, names, about.column_labels
    chosen = {"usecols": [names[place] for place in places]} if places else {}
    # Stata's rows can be sought. In the other formats each pass starts again from the first row.
    cells = 0 if reader == "read_dta" else file.seek(0, io.SEEK_END) // _CELL_BYTES
    step = 1 + max(max(cells, _CELLS_AT_ONCE) // len(places or names or [0]), rows // _MOST_PASSES)
    for start in range(0, rows or most_rows, step):
        columns, about = read(row_offset=start, row_limit=step, **chosen)
        length = len(next(iter(columns.values()), ()))
        for name in about.column_names:
            is_text = about.readstat_variable_types[name] == "string"
            yield name, _packed(columns.pop(name), is_text, name in about.variable_value_labels)
        if length < step:
            break
    yield vars(about)


def _packed(values: list[Any], is_text: bool, is_labelled: bool) -> Any:
    """Codes take a byte in the file, and will again as categories, so they are kept small."""
    import numpy as np

    if is_text:
        return [text if isinstance(text, str) else "" for text in values]
    numbers = np.asarray(values, float)
    small = np.rint(numbers).astype(np.float16) if is_labelled else numbers
    return small if np.array_equal(small, numbers, equal_nan=True) else numbers


def _send(message: object) -> None:
    packed = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    sys.stdout.buffer.writelines((len(packed).to_bytes(8), packed))
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    task, arguments = json.loads(sys.argv[1])
    try:
        with open(0, "rb", buffering=2**20) as given:
            given.seek(0)
            for reply in globals()[task](given, **arguments):
                _send(reply)
    except MemoryError:
        _send(MemoryError())
    except (UnicodeError, LookupError) as error:
        _send(UnicodeError(str(error)))
    except BaseException as error:  # A panic in Rust is no Exception.
        _send(RuntimeError(str(error)))
    else:
        _send(None)
