"""Rows that may not be data: totals, a header given again, units, notes and deleted records."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from epidash.core.arrays import Integers
from epidash.core.errors import InputError
from epidash.core.notices import Notice
from epidash.core.wording import quoted
from epidash.datasets.read import layout
from epidash.datasets.read.layout import clean_text, is_blank, is_number, row_texts, stored_text
from epidash.datasets.read.missing_codes import MISSING_AMONG_NUMBERS, WORD_CODES
from epidash.datasets.read.options import ReadOptions
from epidash.datasets.read.total_rows import total_rows
from epidash.datasets.wording import question, remark, rows, some

_MEASURE = (
    r"([kmµμunpdc]?(g|l|m|mol|iu|u|eq)[23²³]?|mmhg|kpa|kcal|kj|bpm|lbs?|°?[cf]|%|[$€£]|eur|usd|gbp"
    r"|(year|yr|month|week|day|hour|minute|min|second|sec|cell)s?|[hsdy]|1\.73 ?m[2²])"
)
_UNIT = re.compile(
    rf"(?=..|[%$€£gm])[(\[]?{_MEASURE}( ?/ ?{_MEASURE})*[)\]]?|[(\[]?-[)\]]?", re.IGNORECASE
)
_SOURCE = re.compile(r"[-=_*`]{3,}$|(sources?|notes?|quelle|fuente|fonte|bron) ?:", re.IGNORECASE)
_NOTE = re.compile(
    rf"{_SOURCE.pattern}|[*†‡©]|# |[^\W\d][^:]*[^\W\d] ?:( |$)|.*[^\s<>] ?= ?\S", re.IGNORECASE
)
_WORD = re.compile(r"[^\W\d]{2,}")
_NO_VALUE = {"", *MISSING_AMONG_NUMBERS, *WORD_CODES}
_ROWS_COMPARED = 100


class _Found(NamedTuple):
    positions: Sequence[int] | Integers = ()
    what: str = ""
    """Follows “Left out 2 rows”."""
    asked: str = ""
    """The question for the user. Empty if the rows are surely not data."""


def without_stray_rows(
    frame: pd.DataFrame, options: ReadOptions, searched: Sequence[str]
) -> tuple[pd.DataFrame, list[Notice]]:
    """Until it is settled, such a row blocks every column, since it may count as a person."""
    notices: list[Notice] = []
    for code, find, choice in (
        ("first_row", _words_above_numbers, options.first_row or options.notes),
        ("notes", _notes, options.notes),
        ("last_rows", _lone_phrases, options.last_rows or options.notes),
        ("repeated_headers", _repeated_headers, options.repeated_headers),
        ("deleted_records", _deleted_records, options.deleted_records),
        ("totals", partial(_totals, searched=searched), options.totals),
    ):
        positions, what, asked = _Found() if choice == "keep" else find(frame)
        if len(positions) and (choice == "drop" or not asked):
            frame = frame.drop(index=positions).reset_index(drop=True)
            notices.append(remark(code, f"Left out {rows(len(positions))} {what}."))
        elif len(positions):
            return frame, [*notices, *(question(code, asked, name) for name in frame)]
        if frame.empty:
            raise InputError(layout.NO_ROWS)
    return frame, notices


def _words_above_numbers(frame: pd.DataFrame) -> _Found:
    """A first row of units or descriptions. Unless they are known units, they may be answers."""
    words, above_numbers = [], []
    for _, cells in frame.head(20).items() if len(frame) > 2 else ():
        first, *below = map(stored_text, cells.tolist())
        is_missing = first != "-" and first.casefold() in MISSING_AMONG_NUMBERS
        if first and (is_missing or first in below or re.match(r"[-+−<>≤≥=. ]*\d", first)):
            return _Found()
        if first:
            numeric = [is_number(cell) for cell in below if cell.casefold() not in _NO_VALUE]
            words.append(first)
            above_numbers.append(sum(numeric) > len(numeric) / 2)
    if not any(above_numbers):
        return _Found()
    words = list(dict.fromkeys(words))
    if all(map(_UNIT.fullmatch, words)):
        return _Found([0], f"of units under the header: {some(words)}")
    return _Found(
        [0],
        f"under the header, which holds {some(words, 4)}",
        f"The row under the header holds {some(words, 4)}, and no numbers. If it describes the "
        "columns, leave it out. Is it data?",
    )


def _last_lines(frame: pd.DataFrame) -> list[tuple[str, bool]]:
    """The last rows that hold only text unlike the first column's, and whether each is a note."""
    if frame.shape[1] < 2 or not isinstance(frame.dtypes.iloc[0], pd.StringDtype):
        return []
    last = stored_text(frame.iat[-1, 0])
    if not (_WORD.search(last) or _NOTE.match(last[:200])):
        return []
    if not _NOTE.match(last[:200]) and any(row_texts(frame, len(frame) - 1)[1:]):
        return []
    filled = np.zeros(len(frame), int)
    for _, cells in frame.iloc[:, 1:].items():
        filled += ~is_blank(cells)
    # “Source:” may have its text beside it, or hold a separator.
    spills = (filled < frame.shape[1] / 2) & frame.iloc[:, 0].str.contains(r"\D: |\D:$", na=False)
    start = np.flatnonzero((filled > 0) & ~spills.to_numpy(bool)).max(initial=0) + 1
    above = list(map(stored_text, frame.iloc[max(0, start - _ROWS_COMPARED) : start, 0]))
    shapes = set(map(_shape, above))
    has_words = any(_WORD.search(cell) for cell in above)
    # “Cancer: lung” under “Cancer: skin” is how this column is written.
    mark = _SOURCE if any(_NOTE.match(cell[:200]) for cell in above) else _NOTE
    lines: list[tuple[str, bool]] = []
    for line, others in zip(map(stored_text, frame.iloc[start:, 0]), filled[start:], strict=True):
        words = _WORD.findall(line)
        # “Ward 3” under “Ward 2” is a row of data whose other values are missing.
        is_value = _shape(line) in shapes or (line.casefold() in MISSING_AMONG_NUMBERS - {"---"})
        is_marked = mark.match(line[:200]) or (len(words) > 2 and not has_words)
        if (lines and lines[-1][1]) or (is_marked and not is_value):
            lines.append((line, True))
        elif words and not is_value and not others and (" " in line or not has_words):
            lines.append((line, False))
        else:
            lines = []
    return lines


def _shape(text: str) -> str:
    """“3 June 2024” and “12 July 2024” have the same."""
    return re.sub(r"\d+", "0", _WORD.sub("a", text)) if re.search(r"\d", text) else text


def _notes(frame: pd.DataFrame) -> _Found:
    notes = [line for line, is_note in _last_lines(frame) if is_note]
    what = f"of notes under the table, starting {some(notes[:1])}"
    return _Found(np.arange(len(frame) - len(notes), len(frame)), what)


def _lone_phrases(frame: pd.DataFrame) -> _Found:
    lines = _last_lines(frame)
    if any(is_note for _, is_note in lines):
        return _Found()
    if not lines and len(frame) > 2 and not stored_text(frame.iat[-1, 0]):
        first, *others = [*filter(None, row_texts(frame, len(frame) - 1)), ""]
        # A sentence under another column, where every other row has its first cell.
        if len(others) == 1 and len(first.split()) > 2 and is_blank(frame.iloc[:, 0]).sum() == 1:
            lines = [(first, False)]
    held = some([line for line, _ in lines], 3)
    return _Found(
        np.arange(len(frame) - len(lines), len(frame)),
        f"under the table, with nothing but {held}",
        f"The table ends in {rows(len(lines))} with nothing but {held}. If that is a note, leave "
        "it out. Is it data?",
    )


def _repeated_headers(frame: pd.DataFrame) -> _Found:
    names = [name for name in frame if not re.fullmatch(r"Column \d+|.* \(\d+\)", name)]
    if not names or not all(isinstance(frame[n].dtype, pd.StringDtype) for n in names):
        return _Found()
    # Searching the bytes is far quicker than going cell by cell.
    word, chunks = names[0].split()[0].encode(), layout.text_chunks(frame[names[0]]).chunks
    if not any(word in bytes(chunk.buffers()[2] or b"") for chunk in chunks):
        return _Found()
    positions = np.arange(len(frame))
    for name in names:
        cells = frame[name] if len(positions) == len(frame) else frame[name].iloc[positions]
        holds = cells.str.contains(name.split()[0], regex=False, na=False).to_numpy(bool)
        same = [clean_text(cell) == name for cell in cells.array[holds]]
        if not len(positions := positions[holds][np.array(same, bool)]):
            return _Found()
    return _Found(
        positions,
        "repeating the header",
        f"The header, starting {quoted(names[0])}, comes again in {rows(len(positions))}, as when "
        "files are joined. Leave out the repeats?",
    )


def _deleted_records(frame: pd.DataFrame) -> _Found:
    """Epi Info keeps a deleted record in the table, and sets its RECSTATUS to 0."""
    name = next((name for name in frame if name.upper() == "RECSTATUS"), None)
    codes, found = pd.factorize(layout.widened(frame[name])) if name else ([], [])
    if sorted(statuses := list(map(stored_text, found))) != ["0", "1"]:
        return _Found()
    positions = np.flatnonzero(codes == statuses.index("0"))
    return _Found(
        positions,
        "that Epi Info marks as deleted",
        f"“{name}” is 0 in {rows(len(positions))}, which is how Epi Info marks a record that was "
        "deleted. Leave out the deleted records?",
    )


def _totals(frame: pd.DataFrame, searched: Sequence[str]) -> _Found:
    positions, evidence = total_rows(frame, searched)
    asked = f"{evidence[:1].upper()}{evidence[1:]}. Totals would be counted twice. Leave them out?"
    return _Found(positions, f"of totals: {evidence}", asked)
