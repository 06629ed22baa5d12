"""The cells of one sheet of an Excel or OpenDocument workbook."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import pandas as pd

from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.progress import tracked
from epidash.core.wording import listed, quoted
from epidash.datasets.dataset import Dataset
from epidash.datasets.read import layout
from epidash.datasets.read.formats import sheet_markup
from epidash.datasets.read.formats.isolation import in_worker
from epidash.datasets.read.formats.opening import in_memory
from epidash.datasets.read.formats.sheet_markup import MOST_SHEET_CELLS, Corner, Markup
from epidash.datasets.read.formats.unzipping import open_zip, read_member
from epidash.datasets.read.limits import check_cells, check_room, check_shape, check_text
from epidash.datasets.read.options import ReadOptions
from epidash.datasets.wording import counted, remark, rows, some

_DURATION = re.compile(r"-?PT\d{1,6}H\d\dM\d\dS")


@contextmanager
def _worker(task: str, content: bytes, **arguments: Any) -> Iterator[Iterator[Any]]:
    with in_memory(content).on_disk() as file, in_worker(task, file, **arguments) as replies:
        yield replies


def sheet_names(content: bytes) -> list[str]:
    """Visible sheets first, and none if the workbook cannot be read."""
    try:
        with _worker("workbook", content) as replies:
            return list(next(replies))
    except (MemoryError, OSError, RuntimeError, ValueError):
        return []


def read_workbook(content: bytes, options: ReadOptions) -> Dataset:
    archive = open_zip(content) if content.startswith(b"PK") else None
    if archive:
        sheet_markup.check_extent(archive)
    is_excel = archive is None or "content.xml" not in archive.namelist()
    markups = {}
    if archive and not is_excel:
        markups = sheet_markup.open_document(read_member(archive, "content.xml"))
    with _worker("workbook", content, wanted=options.sheet, is_excel=is_excel) as replies:
        names = next(replies)
        if options.sheet is not None and options.sheet not in names:
            raise InputError(
                f"There is no sheet called {quoted(options.sheet)}, only {some(names)}."
            )
        sheet, height, width = next(replies)
        check_shape(height, width, MOST_SHEET_CELLS)
        text, errors, merged = next(replies)
        check_text(text)
        # As Python objects, the cells take about three times what they do in a table.
        check_room(3 * height * width, text)
        cells = list(chain.from_iterable(replies))
    markup = markups.get(sheet, Markup())
    if archive and is_excel:
        markup = sheet_markup.excel(archive, sheet)
    elif is_excel:
        markup = _old_excel_markup(content, sheet)
    cells = cells if is_excel else list(map(_with_durations, cells))
    remarks = _error_notices(errors)
    remarks += _fill_merged(cells, merged if is_excel else markup.merged, text)
    top = [list(map(layout.cell_text, row)) for row in cells[: layout.TOP_ROWS]]
    header, start, notices = layout.find_header(top, options.header_row)
    others = [name for name in names if name != sheet]
    message = f"Read the sheet {quoted(sheet)}."
    message += f" The workbook also has {some(others)}." if others else ""
    remarks += _unseen(markup, range(start, len(cells)), header or [])
    by_column = list(zip(*cells[start:], strict=True))
    columns = list(map(layout.cells_from, tracked(by_column, "Unpacking column")))
    return layout.as_table(header, columns, [remark("sheet", message), *notices, *remarks])


def _old_excel_markup(content: bytes, sheet: str) -> Markup:
    try:
        with _worker("hidden_in_xls", content, sheet=sheet) as replies:
            down, across = ([range(place, place + 1) for place in line] for line in replies)
            return Markup(down, across)
    except (RuntimeError, UnicodeError):
        return Markup(is_known=False)


def _error_notices(found: list[tuple[str, int]]) -> list[Notice]:
    if not found:
        return []
    message = (
        f"The sheet has an error in {counted(len(found), 'cell')}, such as {found[0][0]} in row "
        f"{found[0][1]:,}. Errors were read as missing."
    )
    return [Notice(code="cell_errors", message=message)]


def _with_durations(row: list[Any]) -> list[Any]:
    """calamine leaves OpenDocument's times of a day or more as they are written."""
    return [pd.Timedelta(c) if type(c) is str and _DURATION.fullmatch(c) else c for c in row]


def _fill_merged(
    cells: list[list[Any]], merged: list[tuple[Corner, Corner]], text: int
) -> list[Notice]:
    """A cell merged down several rows gives its value to each, which adds to the sheet's `text`."""
    tall = [(top, left, bottom) for (top, left), (bottom, _) in merged if top < bottom]
    filled = 0
    for top, left, bottom in tall:
        covered = cells[top + 1 : bottom + 1]
        value = cells[top][left : left + 1] if covered else []
        filled += len(covered)
        text += len(covered) * sum(len(cell) for cell in value if isinstance(cell, str))
        check_cells(filled, MOST_SHEET_CELLS)
        check_text(text)
        for row in covered:
            row[left : left + 1] = value
    count = counted(len(tall), "cell")
    message = f"Gave the value of {count} merged downwards to each row covered."
    return [remark("merged_cells", message)] if tall else []


def _unseen(markup: Markup, body: range, header: list[str]) -> list[Notice]:
    """Where the table differs from what its owner sees."""
    if not markup.is_known:
        message = "Whether the sheet hides any rows could not be told. All of its rows were read."
        return [Notice(code="hidden_rows", message=message)]
    notices = []
    if markup.without_result:
        message = (
            f"Formulas in {counted(markup.without_result, 'cell')} have no saved result, and were "
            "read as missing. Open the workbook in a spreadsheet, save it, and bring it in again."
        )
        notices.append(Notice(code="no_results", message=message))
    within = (range(max(r.start, body.start), min(r.stop, body.stop)) for r in markup.hidden_rows)
    if hidden := [str(row + 1) for run in within for row in run]:
        message = (
            f"The sheet hides or filters out {rows(len(hidden))}: {listed(hidden)}. "
            "Hidden rows were read like the others."
        )
        notices.append(Notice(code="hidden_rows", message=message))
    if names := [name for run in markup.hidden_columns for name in header[run.start : run.stop]]:
        notices.append(remark("hidden_columns", f"Read {some(names)}, which the sheet hides."))
    return notices
