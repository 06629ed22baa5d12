"""The cells of one sheet of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from epidash.datasets import layout
from epidash.datasets.dataset import Dataset
from epidash.datasets.limits import check_shape
from epidash.datasets.options import ReadOptions
from epidash.datasets.wording import remark, some
from epidash.notices import InputError, quoted

# Every cell between a sheet's corners is held in memory, filled or not.
_MOST_SHEET_CELLS = 50_000_000
_TABLE_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell)?(?=[\s/>])[^<>]*>")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^<>]*?\br="([A-Z]{1,3})(\d+)"[^<>]*(?<!/)>')


def sheet_names(content: bytes) -> list[str]:
    """Visible sheets first."""
    sheets = CalamineWorkbook.from_filelike(io.BytesIO(content)).sheets_metadata
    sheets = [sheet for sheet in sheets if sheet.typ == SheetTypeEnum.WorkSheet]
    return [s.name for s in sorted(sheets, key=lambda s: s.visible != SheetVisibleEnum.Visible)]


def check_extent(archive: zipfile.ZipFile) -> None:
    """One stray cell far from the rest would exhaust memory, which aborts the whole process."""
    for member in archive.namelist():
        if member.lower().endswith("workbook.bin"):
            raise InputError("Binary workbooks are not read. Save it as .xlsx.")
        if member == "content.xml":
            _check_repeats(archive.read(member))
        elif member.lower().endswith(".xml"):
            letters, last_row = {b"A"}, 0
            for cell in _FILLED_CELL.finditer(archive.read(member)):
                letters.add(cell[1])
                last_row = max(last_row, int(cell[2]))
            last = max(letters, key=lambda name: (len(name), name))
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(last[::-1]))
            check_shape(last_row, columns, _MOST_SHEET_CELLS)


def _check_repeats(content: bytes) -> None:
    """OpenDocument writes a run of equal rows or cells once, with their number."""
    row = column = widest = 0
    for tag in _TABLE_TAG.finditer(content):
        repeated = re.search(rb'-repeated="(\d+)"', tag[0])
        times = int(repeated[1]) if repeated else 1
        if tag[1] is None:
            row = widest = 0
        elif tag[1] == b"-row":
            row, column = row + times, 0
        else:
            column += times
            if b"value-type" in tag[0]:
                check_shape(row, widest := max(widest, column), _MOST_SHEET_CELLS)


def read_workbook(content: bytes, options: ReadOptions) -> Dataset:
    names = sheet_names(content)
    if options.sheet is not None and options.sheet not in names:
        raise InputError(f"There is no sheet called {quoted(options.sheet)}, only {some(names)}.")
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    is_excel = (
        content[:2] != b"PK" or "content.xml" not in zipfile.ZipFile(io.BytesIO(content)).namelist()
    )
    sheet = _first_table(book, names if options.sheet is None else [options.sheet], is_excel)
    check_shape(sheet.total_height, sheet.total_width, _MOST_SHEET_CELLS)
    cells = _cells(sheet, is_excel)
    top = [list(map(layout.cell_text, row)) for row in cells[: layout.TOP_ROWS]]
    header, start, notices = layout.find_header(top, options.header_row)
    others = [name for name in names if name != sheet.name]
    message = f"Read the sheet {quoted(sheet.name)}."
    message += f" The workbook also has {some(others)}." * bool(others)
    columns = [layout.cells_from(column) for column in zip(*cells[start:], strict=True)]
    return layout.as_table(header, columns, [remark("sheet", message), *notices])


def _first_table(book: CalamineWorkbook, names: list[str], merged: bool) -> CalamineSheet:
    """Cover sheets and notes have one column or one row, and are passed over."""
    smaller = []
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=merged)
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        smaller.append(sheet)
    return max(smaller, key=lambda sheet: sheet.height)


def _cells(sheet: CalamineSheet, merged: bool) -> list[list[Any]]:
    """A cell merged down several rows gives its value to each of them."""
    cells = sheet.to_python(skip_empty_area=False) if sheet.height else []
    for (top, left), (bottom, _) in (merged and sheet.merged_cell_ranges) or ():
        for row in cells[top + 1 : bottom + 1]:
            row[left : left + 1] = cells[top][left : left + 1]
    return cells
