"""Rows that may not be data: totals, a header given again, units, descriptions and notes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from epidash.datasets.category_text import MISSING_AMONG_NUMBERS
from epidash.datasets.columns import Flags, Floats, Integers
from epidash.datasets.dataset import as_text
from epidash.datasets.distinct import Distinct
from epidash.datasets.layout import cell_text, clean_text, is_blank, is_number
from epidash.datasets.number_text import NumberText
from epidash.datasets.options import ReadOptions
from epidash.datasets.wording import question, remark, rows, some
from epidash.notices import InputError, Notice, quoted

_TOTALS = ("total", "totals", "subtotal", "grand total", "sum", "all", "all ages", "overall")
_SUMMARY = re.compile(
    r"((grand |sub-?)?total(s|e|t)?|totaal|gesamt|summe|sum|overall|all|mean|average)"
    r"( ages| groups| \(.*\))?:?",
    re.IGNORECASE,
)
_UNIT = re.compile(r"[^\d<>≤≥]{1,15}\d?\W?")
_LAST_ROWS = 20
_LABEL_COLUMNS = 3


class _Found(NamedTuple):
    positions: Integers
    message: str = ""


_NONE = _Found(np.array([], int))


def without_stray_rows(
    frame: pd.DataFrame, options: ReadOptions
) -> tuple[pd.DataFrame, list[Notice]]:
    """Until it is settled, such a row blocks every column in which it has a value."""
    notices: list[Notice] = []
    for code, find, choice, what in (
        ("notes", _units, options.notes or "drop", "of units under the header"),
        ("notes", _descriptions, options.notes, "of descriptions under the header"),
        ("notes", _footnotes, options.notes or "drop", "of notes under the table"),
        ("repeated_headers", _repeated_headers, options.repeated_headers, "repeating the header"),
        ("totals", _totals, options.totals, "of totals"),
    ):
        positions, message = _NONE if choice == "keep" else find(frame)
        if len(positions) and choice == "drop":
            frame = frame.drop(index=positions).reset_index(drop=True)
            notices.append(remark(code, f"Left out {rows(len(positions))} {what}."))
        elif len(positions):
            touched = (name for name in frame if not is_blank(frame[name].iloc[positions]).all())
            return frame, [*notices, *(question(code, message, name) for name in touched)]
        if frame.empty:
            raise InputError("The file has no rows of data below its header.")
    return frame, notices


def _last_rows(frame: pd.DataFrame) -> Iterator[tuple[int, list[str]]]:
    """From the last row upwards, which is usually as far as anyone looks."""
    columns = [cells.array for _, cells in frame.items()]
    for position in range(len(frame))[::-1][:_LAST_ROWS]:
        yield position, [_text(cells[position]) for cells in columns]


def _text(cell: object) -> str:
    return "" if cell is pd.NA else cell_text(cell).strip()


def _words_above(frame: pd.DataFrame) -> list[tuple[str, bool]]:
    """The first row's cells, and whether each is above numbers. Empty if any could be a value."""
    found = []
    for _, cells in frame.head(_LAST_ROWS).items() if len(frame) > 2 else ():
        first, *below = map(_text, cells.tolist())
        is_missing = first != "-" and first.casefold() in MISSING_AMONG_NUMBERS
        if first and (is_missing or first in below or re.match(r"[-+−<>≤≥=. ]*\d", first)):
            return []
        if first:
            numeric = [is_number(cell) for cell in below if cell]
            found.append((first, sum(numeric) > len(numeric) / 2))
    return found


def _units(frame: pd.DataFrame) -> _Found:
    """A first row that holds nothing but short words, each above a column of numbers."""
    words = _words_above(frame)
    are_units = words and all(numeric and _UNIT.fullmatch(word) for word, numeric in words)
    return _Found(np.array([0])) if are_units else _NONE


def _descriptions(frame: pd.DataFrame) -> _Found:
    """Survey tools write each question under its name, but the row may also hold answers."""
    words = _words_above(frame)
    if len(words) < 2 or not any(numeric for _, numeric in words):
        return _NONE
    message = (
        f"The row under the header holds {some([word for word, _ in words], 4)}, and no numbers. "
        "If it describes the columns, leave it out."
    )
    return _Found(np.array([0]), message)


def _footnotes(frame: pd.DataFrame) -> _Found:
    """Last rows that hold nothing but a remark in the first column."""
    found = []
    for position, (first, *rest) in _last_rows(frame):
        is_phrase = re.search(r"[^\W\d]{2}.* | .*[^\W\d]{2}|^\W{3,}$", first[:200])
        if not rest or any(rest) or not is_phrase or position == 0:
            break
        # "Ward 3" under "Ward 2" is a row of data whose other values are missing.
        above = frame.iloc[max(0, position - 100) : position, 0].str.strip().str.len()
        if first[-1].isalnum() and ":" not in first and len(first) <= above.median() + 6:
            break
        if (frame.iloc[:, 0].str.strip() == first).sum() > 1:
            break
        found.append(position)
    return _Found(np.array(found, int))


def _repeated_headers(frame: pd.DataFrame) -> _Found:
    names = [name for name in frame if not re.fullmatch(r"Column \d+|.* \(\d+\)", name)]
    positions = np.arange(len(frame))
    if not names or not all(isinstance(frame[n].dtype, pd.StringDtype) for n in names):
        return _NONE
    for name in names:
        cells = frame[name] if len(positions) == len(frame) else frame[name].iloc[positions]
        positions = positions[cells.str.contains(name.split()[0], regex=False, na=False)]
        same = [clean_text(cell) == name for cell in frame[name].iloc[positions]]
        if not len(positions := positions[np.array(same, bool)]):
            return _NONE
    message = (
        f"The header, starting {quoted(names[0])}, comes again in {rows(len(positions))}, as when "
        "files are joined. Leave out the repeats?"
    )
    return _Found(positions, message)


def _totals(frame: pd.DataFrame) -> _Found:
    last = list(_last_rows(frame.iloc[:, :_LABEL_COLUMNS]))
    found: dict[int, tuple[str, str]] = {}
    for index, name in enumerate(frame.columns[:_LABEL_COLUMNS]):
        cells = frame[name]
        if not isinstance(cells.dtype, pd.StringDtype):
            continue
        spellings = [s for word in _TOTALS for s in (word, word.capitalize(), word.upper())]
        labelled = cells.isin(spellings).to_numpy(bool, copy=True)
        closing = 0
        for position, row in last:
            if not _SUMMARY.fullmatch(row[index]):
                break
            labelled[position], closing = True, closing + 1
        # "Total" may be a real category, such as a kind of operation.
        only_at_end = labelled.sum() == closing
        if labelled.any() and not labelled.all() and (only_at_end or _sums(frame, labelled)):
            found |= dict.fromkeys(np.flatnonzero(labelled), (name, cells[labelled].iloc[0]))
    if found:
        name, label = next(iter(found.values()))
        message = (
            f"{quoted(name)} says {quoted(label.strip())} in {rows(len(found))}. Totals would be "
            "counted twice. Leave them out?"
        )
        return _Found(np.array(sorted(found)), message)
    position, row = next(_last_rows(frame))
    if len(frame) > 3 and not all(row) and len(sums := _sums(frame, frame.index == position)):
        numbers = NumberText(as_text(pd.Series(row, dtype="string"))).readable.sum()
        if len(sums) > numbers / 2:
            message = f"The last row of {quoted(sums[0])} is the sum of the others. Leave it out?"
            return _Found(np.array([position]), message)
    return _NONE


def _sums(frame: pd.DataFrame, chosen: Flags) -> list[str]:
    """The columns in which the chosen rows add up to as much as all the others."""
    names = []
    for name, cells in frame.items():
        total = np.nansum(_amounts(cells[chosen]))
        # The first rows rule out almost every column of a long table.
        if total <= 1 or np.nansum(_amounts(cells[:500][~chosen[:500]])) > total * 1.001:
            continue
        others = _amounts(cells[~chosen])
        if np.isclose(np.nansum(others), total, rtol=1e-4) and total > np.nanmax(others) * 1.001:
            names.append(name)
    return names


def _amounts(cells: pd.Series) -> Floats:
    if not isinstance(cells.dtype, pd.StringDtype):
        return cells.to_numpy() if cells.dtype.kind == "f" else np.full(len(cells), np.nan)
    values = Distinct.of(as_text(cells))
    read = NumberText(values.texts)
    return values.spread(read.numbers("," if read.marks == {","} else "."), np.nan)
