"""Find the table in a sheet of cells: its header, its names, and its empty rows and columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from epidash.core.arrays import Flags
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.wording import quoted
from epidash.datasets.columns import level_text
from epidash.datasets.dataset import ColumnInfo, Dataset, as_text
from epidash.datasets.read.limits import check_shape
from epidash.datasets.wording import counted, question, remark, rows, some, with_details

TOP_ROWS = 100
"""How many rows are looked at to find the header."""
NO_ROWS = "The file has no rows of data below its header."
LONGEST_AMOUNT = 15
"""The most digits that a float always holds."""
Grid = Sequence[Sequence[str]]
# Invisible characters go, and full-width letters and digits become ordinary ones.
_PLAINER = {0: None, 0xFEFF: None, 0x200B: None} | {c: c - 0xFEE0 for c in range(0xFF01, 0xFF5F)}
_MOST_TITLES = 12
_YEAR = re.compile(r"(19|20)\d\d")
_NUMBER = re.compile(r"[-+−]?[0-9.,]*[0-9]([ '][0-9]{3})*([.,][0-9]+)?")


def is_number(cell: str) -> bool:
    return len(cell) < 100 and _NUMBER.fullmatch(cell.strip()) is not None


def matches(texts: pa.Array, pattern: str) -> Flags:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def filled_cells(row: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def table_start(top: Grid) -> int:
    """The position of the first row that is not a title, a comment or empty."""
    counts = [filled_cells(row) for row in top]
    for position, (row, below) in enumerate(pairwise(top)):
        # The column of row names often has no name of its own.
        if 0 < counts[position] == len(row) - 1 and not row[0] and below[0]:
            counts[position] += 1
    pairs = [_is_pairs(row) for row in top[: 2 * _MOST_TITLES]] + [False] * len(top)
    widest = max((n for n, is_pairs in zip(counts, pairs, strict=False) if not is_pairs), default=0)
    full = [position for position, count in enumerate(counts) if count > widest / 2]
    start = full[0] if full else 0
    for position in full[1 : _MOST_TITLES + 1]:
        above = [p for p in full if start <= p < position]
        unpaired = [p for p in above if not pairs[p]]
        if all(top[p][0].startswith("# ") and counts[p] != counts[position] for p in above):
            start = position
        # Two rows with numbers are a table of their own.
        elif sum(any(map(is_number, top[p])) for p in unpaired) > 1:
            break
        elif not pairs[position] and _are_titles(top, counts, unpaired, position):
            start = position
    return start


def _are_titles(top: Grid, counts: list[int], above: list[int], position: int) -> bool:
    """Whether rows that are wide enough to be a header are titles of the one at `position`."""
    if not above:
        return _are_names(top, position) or (
            _heads_numbers(top, position) and not looks_like_data(top, position)
        )
    extra = counts[position] - max(counts[p] for p in above)
    is_apart = extra == 0 and not counts[position - 1]
    if not ((extra > 0 or is_apart) and _are_names(top, position)):
        return False
    return len(above) == 1 or _heads_numbers(top, position)


def _is_pairs(row: Sequence[str]) -> bool:
    """Like “Outbreak:”, “Hall”, “District:”, “East”, or like “Outbreak: Hall”, “District: East”."""
    cells = [cell.strip() for cell in row if cell.strip()] if ":" in "".join(row[:9]) else []
    keys = [cell.endswith(":") for cell in cells]
    return bool(cells) and ((all(keys[::2]) and not all(keys)) or all(": " in c for c in cells))


def _rival_header(top: Grid, start: int) -> int | None:
    """A title that is as wide as the header may be the header, unless it is plainly in pairs."""
    for position, row in enumerate(top[:start]):
        cells = [cell.strip() for cell in row if cell.strip()]
        is_wide = len(cells) >= filled_cells(top[start]) > 1 and not row[0].startswith("# ")
        if is_wide and not (_is_pairs(row) and cells[0].endswith(":") and len(cells) % 2 == 0):
            return position
    return None


def _heads_numbers(top: Grid, position: int) -> bool:
    """Whether some cell is a word, or a year, above a column of numbers."""
    for index, cell in enumerate(top[position]):
        below = [row[index] for row in top[position + 1 :] if row[index:] and row[index].strip()]
        is_name = cell.strip() and (not is_number(cell) or _YEAR.fullmatch(cell))
        if is_name and sum(map(is_number, below)) > len(below) / 2:
            return True
    return False


def _are_names(top: Grid, position: int) -> bool:
    """Names are words, and are not found again further down their columns."""
    row, below = top[position], [other for other in top[position + 1 :] if other != top[position]]
    cells = [(index, cell) for index, cell in enumerate(row) if cell.strip()]
    return bool(below) and not any(
        is_number(cell) or any(other[index : index + 1] == [cell] for other in below)
        for index, cell in cells
    )


def looks_like_data(top: Grid, position: int) -> bool:
    """True if every cell of the row is like those below it, and some are numbers."""
    below = [row for row in top[position + 1 :] if filled_cells(row)]
    signs = []
    for index, cell in enumerate(top[position]):
        column = [row[index] for row in below if len(row) > index and row[index].strip()]
        numeric = sum(map(is_number, column)) > len(column) / 2
        repeats = len(set(column)) <= len(column) / 2
        if cell.strip() and numeric and not is_number(cell) and cell not in column:
            return False
        if cell.strip() and column:
            signs.append(is_number(cell) if numeric else cell in column if repeats else None)
    # Years across the top, after a named first column, are a header.
    years = [_YEAR.fullmatch(cell.strip()) for cell in top[position][1:]]
    if len(years) > 1 and all(years):
        return False
    return any(map(is_number, top[position])) and signs.count(True) > signs.count(False)


def find_header(top: Grid, header_row: int | None) -> tuple[list[str] | None, int, list[Notice]]:
    """The names if there are any, and the position of the first row of data."""
    if not any(map(filled_cells, top)):
        raise InputError("The file is empty.")
    if header_row is not None and header_row > len(top):
        raise InputError(f"The header must be within the first {rows(len(top))}.")
    start = table_start(top) if header_row is None else max(header_row - 1, 0)
    notices = []
    if titles := [cell.strip() for row in top[:start] for cell in filter(str.strip, row)][:1]:
        count = rows(sum(map(bool, map(filled_cells, top[:start]))))
        message = f"Skipped {count} of text above the table, starting {some(titles)}."
        notices.append(remark("title_rows", message))
    if header_row == 0:
        return None, 0, [remark("header", "There is no header, so the columns are numbered.")]
    if header_row is None and looks_like_data(top, start):
        message = "The first row holds data, not names, so the columns are numbered."
        return None, start, [*notices, Notice(code="no_header", message=message)]
    reason = "as chosen" if header_row else "the first that names the columns"
    notices.append(remark("header", f"The header is row {start + 1}, {reason}."))
    if header_row is None and (rival := _rival_header(top, start)) is not None:
        either = " or ".join(
            f"row {p + 1} ({some(list(filter(str.strip, top[p]))[:3])})" for p in (rival, start)
        )
        code = with_details("header_row", [str(rival + 1), str(start + 1)])
        notices.append(question(code, f"Are the names of the columns in {either}?"))
    return list(top[start]), start + 1, notices


def cell_text(cell: object) -> str:
    if isinstance(cell, timedelta) and cell is not pd.NaT:
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' if cell.days < 0 else ''}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    if isinstance(cell, pd.Timestamp):
        return str(cell).removesuffix(" 00:00:00")
    return "" if cell is None or cell is pd.NaT or cell != cell else level_text(cell)


def stored_text(cell: object) -> str:
    return "" if cell is pd.NA else cell_text(cell).strip()


def row_texts(frame: pd.DataFrame, position: int) -> list[str]:
    return [stored_text(cells.array[position]) for _, cells in frame.items()]


def text_cells(texts: pa.Array | pa.ChunkedArray) -> pd.Series:
    return pd.Series(pd.arrays.ArrowStringArray(texts))


def text_chunks(cells: pd.Series) -> pa.ChunkedArray:
    return pa.chunked_array(pa.array(cells.array, pa.large_string()))


def widened(cells: pd.Series) -> pd.Series:
    """Small codes are kept in two bytes each."""
    return cells.astype(float) if cells.dtype == np.float16 else cells


def has_long_ids(numbers: np.ndarray | pd.Series) -> bool:
    """Whether some have more digits than a float holds, and so are identifiers and not amounts."""
    return bool((np.abs(numbers) >= 10.0**LONGEST_AMOUNT).any())


def cells_from(values: Sequence[object]) -> pd.Series:
    """Numbers or dates if every cell is one, and otherwise text."""
    present = [None if cell == "" or cell != cell else cell for cell in values]
    kinds = set(map(type, present)) - {type(None)}
    if kinds and kinds <= {int, float}:
        if not has_long_ids(numbers := pd.Series(present, dtype=float)):
            return numbers
    elif kinds and all(issubclass(kind, date) for kind in kinds):
        dates = pd.to_datetime(pd.Series(present), errors="coerce")
        if dates.isna().sum() == present.count(None):
            return dates.astype("M8[ns]")
    return text_cells(pa.array(map(cell_text, present), pa.string()))


def is_blank(cells: pd.Series) -> np.ndarray:
    if not isinstance(cells.dtype, pd.StringDtype):
        return cells.isna().to_numpy()
    texts = as_text(cells)
    return pc.or_(pc.utf8_is_space(texts), pc.equal(texts, "")).to_numpy(zero_copy_only=False)


def clean_text(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text.translate(_PLAINER)).split())


def as_table(
    header: Sequence[str] | None,
    columns: Sequence[pd.Series],
    notices: Sequence[Notice],
    info: Mapping[int, ColumnInfo] | None = None,
) -> Dataset:
    """Name the columns, and drop the rows and the unnamed columns that are empty.

    A file that has `info` declares its rows, so none of them is a gap in the layout.
    """
    given = [clean_text(name) for name in header or ()] + [""] * len(columns)
    kept = [i for i, cells in enumerate(columns) if given[i] or not is_blank(cells).all()]
    names, repeats = _distinct([given[i] or f"Column {n}" for n, i in enumerate(kept, 1)])
    arrays = {name: columns[i].array for name, i in zip(names, kept, strict=True)}
    frame = pd.DataFrame(arrays, copy=False)
    empty = np.arange(0 if info else len(frame))
    for _, cells in frame.items():
        if len(empty):
            empty = empty[is_blank(cells if len(empty) == len(frame) else cells.iloc[empty])]
    if len(empty) == len(frame):
        raise InputError(NO_ROWS)
    # A question about the whole file blocks every column.
    asked = [n for n in notices if n.level == "question"]
    notices = [n for n in notices if n.level != "question"]
    notices += [question(n.code, n.message, name) for n in asked for name in names] + repeats
    if unnamed := len(columns) - len(kept):
        message = f"Skipped {counted(unnamed, 'column')} with no name and no values."
        notices.append(remark("empty_columns", message))
    if len(empty):
        frame = frame.drop(index=empty).reset_index(drop=True)
        notices.append(remark("empty_rows", f"Skipped {rows(len(empty))} with no values."))
    check_shape(*frame.shape)
    described = {name: info[i] for name, i in zip(names, kept, strict=True)} if info else {}
    return Dataset(frame, info=described, notices=tuple(notices))


def with_columns(cells: Dataset, wanted: Sequence[str]) -> Dataset:
    """In the file's order. Next year's file may lack a few, and still answer the question."""
    kept = found_columns(list(cells.frame), wanted)
    notices = [notice for notice in cells.notices if notice.column in (None, *kept)]
    notices.append(remark("only_columns", f"Read only {counted(len(kept), 'column')}, as chosen."))
    if absent := [name for name in wanted if name not in kept]:
        message = f"The columns that were chosen include {some(absent)}, which this file lacks."
        notices.append(Notice(code="absent_columns", message=message))
    frame = pd.DataFrame({name: cells.frame[name].array for name in kept}, copy=False)
    info = {name: about for name, about in cells.info.items() if name in kept}
    return Dataset(frame, info=info, notices=tuple(notices))


def found_columns(names: list[str], wanted: Sequence[str]) -> list[str]:
    if not (found := [name for name in names if name in wanted]):
        raise InputError(
            f"It has none of the columns that were chosen, such as {some(list(wanted[:3]))}. Its "
            f"own are {some(names)}.",
            code="unknown_column",
            column=wanted[0],
        )
    return found


def _distinct(names: list[str]) -> tuple[list[str], list[Notice]]:
    """Repeated names are numbered, and asked about."""
    uses, taken = Counter(names), set(names)
    distinct: dict[str, None] = {}
    notices = []
    for name in names:
        new, number = name, 1
        while new in distinct or (number > 1 and new in taken):
            number += 1
            new = f"{name} ({number})"
        distinct[new] = None
        if uses[name] > 1:
            message = (
                f"{uses[name]} columns are called {quoted(name)}, so the later ones are numbered. "
                "Have you checked which is which?"
            )
            notices.append(question("repeated_names", message, new))
    return list(distinct), notices
