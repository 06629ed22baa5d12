"""Columns' descriptions as a sheet of text: for the grid on the Data page, and for codebooks."""

import re
from typing import Any

import pandas as pd

from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.dataset import Dataset, Kind
from epidash.datasets.describe.hints import words_of
from epidash.datasets.describe.kinds import KIND_NAMES
from epidash.datasets.level_order import unexposed_first
from epidash.datasets.read.formats.opening import File
from epidash.datasets.read.layout import stored_text
from epidash.datasets.read.options import ReadOptions
from epidash.datasets.read.table import read_cells
from epidash.datasets.wording import some

Changes = dict[str, dict[str, Any]]
"""By column, fields of a ColumnDescription."""
Levels = tuple[tuple[str, str], ...]

HEADINGS = {
    "column": "Column",
    "label": "Label",
    "unit": "Unit",
    "kind": "Kind",
    "missing": "Missing codes",
    "levels": "Levels",
    "reference": "Reference",
}
# Ours, REDCap's and the usual ones, as lower-case words.
_HEADINGS_READ = {
    "column": r"(column|variable|var|field|variable field)( name)?|name|varname",
    "label": r"((field|variable|var) )?label|description|question",
    "unit": r"units?",
    "kind": r"kind|((field|data|variable) )?type",
    "missing": r"missing( (codes?|values?))?",
    "levels": r"levels|codes|coding|values|value labels|categories|choices.*",
    "reference": r"reference( level)?",
    "code": r"code|value",
    "meaning": r"(value|code) label|meaning",
}
_KINDS_READ: dict[str, Kind] = {name.casefold(): kind for kind, name in KIND_NAMES.items()}
_KINDS_READ |= dict.fromkeys(("radio", "dropdown", "categorical", "factor"), "category")
_KINDS_READ |= {"notes": "text", "continuous": "amount"}
_IMPLIED = {"yesno": "0, No | 1, Yes", "truefalse": "0, False | 1, True"}
_CODED = re.compile(r"(-?[\w.]+)\s*[=:,]\s*(.+)", re.DOTALL)


def levels_text(levels: Levels) -> str:
    """`1 = Male | 2 = Female`, or a name alone where it is its own code."""
    return " | ".join(name if code == name else f"{code} = {name}" for code, name in levels)


def parse_levels(text: str, known: Levels = ()) -> Levels:
    """From `levels_text`, REDCap's `1, Male | 2, Female`, or `1=Male; 2=Female`.

    `known` are the column's present levels, which may themselves hold any of these marks.
    """
    codes = {name: code for code, name in known} | {code: code for code, _ in known}
    levels = []
    for part in _parts(text, codes):
        code, equals, name = (piece.strip() for piece in part.partition(" = "))
        if part in codes:
            levels.append((codes[part], part))
        elif equals and name:
            levels.append((codes.get(code, code), name))
        elif coded := _CODED.fullmatch(part):
            levels.append((codes.get(coded[1], coded[1]), coded[2].strip()))
        else:
            levels.append((part, part))
    return tuple(levels)


def with_unexposed_first(levels: Levels) -> Levels:
    order = unexposed_first([name for _, name in levels])
    return tuple(sorted(levels, key=lambda pair: order.index(pair[1])))


def parse_codes(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, re.split(r"[|;\n]|, ", text)))))


def _parts(text: str, known: dict[str, str]) -> list[str]:
    marks = r"\|" if "|" in text or text.strip() in known else r"[;\n]|,\s*(?=-?[\w.]+\s*[=:])"
    return list(filter(None, map(str.strip, re.split(marks, text))))


def read_codebook(file: File, name: str | None, data: Dataset) -> tuple[Changes, list[str]]:
    """What it says of the data's columns, and the names in it that the data do not have."""
    sheet = _sheet(file, name)
    spelt = {column.casefold(): column for column in data.frame}
    found: Changes = {}
    absent = []
    for variable, rows in sheet.groupby("column", sort=False):
        entry = {field: next(filter(None, rows[field]), "") for field in rows}
        kind = entry.get("kind", "").casefold()
        if kind == "checkbox":
            boxes = _checkboxes(entry)
            found |= {spelt[box]: about for box, about in boxes.items() if box in spelt}
        elif variable.casefold() in spelt:
            column = variable if variable in data.frame else spelt[variable.casefold()]
            found[column] = _description(entry, rows, kind)
        elif kind != "descriptive":
            absent.append(variable)
    if not found:
        raise InputError(
            f"The codebook lists {some(absent) or 'nothing'}, and the data have none of these."
        )
    return found, absent


def _sheet(file: File, name: str | None) -> pd.DataFrame:
    cells, fields = read_cells(file, name, ReadOptions()), {}
    for heading, values in cells.frame.items():
        words = " ".join(words_of(heading))
        for field, pattern in _HEADINGS_READ.items():
            if re.fullmatch(pattern, words) and field not in fields:
                fields[field] = list(map(stored_text, values))
    if "column" not in fields or len(fields) < 2:
        raise InputError(
            f"{quoted(cells.name)} is not a codebook. It needs a column headed “Variable” or "
            "“Column”, and others such as “Label” and “Codes”."
        )
    sheet = pd.DataFrame(fields)
    # With a row for each code, the variable is often named only in the first.
    sheet["column"] = sheet.column.mask(sheet.column == "").ffill()
    return sheet.dropna()


def _description(entry: dict[str, str], rows: pd.DataFrame, kind: str) -> dict[str, Any]:
    about: dict[str, Any] = {f: entry[f] for f in ("unit", "reference") if entry.get(f)}
    if entry.get("label"):
        about["label"] = _without_markup(entry["label"])
    if entry.get("missing"):
        about["missing"] = parse_codes(entry["missing"])
    if kind in _KINDS_READ:
        about["kind"] = _KINDS_READ[kind]
    if "code" in rows and "meaning" in rows:
        levels = tuple(pair for pair in zip(rows.code, rows.meaning, strict=True) if all(pair))
    else:
        # REDCap keeps formulas and sliders' captions in the same column as the choices.
        text = "" if kind in ("calc", "slider", "sql") else entry.get("levels", "")
        levels = parse_levels(_IMPLIED.get(kind, text))
    names = {code: _without_markup(name) for code, name in levels}
    if len(names) > 1 and about.get("kind", "category") == "category":
        levels = tuple(names.items())
        about["levels"] = levels if "reference" in entry else with_unexposed_first(levels)
    return about


def _checkboxes(entry: dict[str, str]) -> Changes:
    """REDCap exports a column of 0 and 1 for each choice."""
    label, answers = _without_markup(entry.get("label", "")), parse_levels(_IMPLIED["yesno"])
    return {
        f"{entry['column']}___{code}".casefold().replace("-", "_"): {
            "label": f"{label}: {_without_markup(choice)}",
            "levels": answers,
        }
        for code, choice in parse_levels(entry.get("levels", ""))
    }


def _without_markup(text: str) -> str:
    return " ".join(re.sub(r"</?[a-zA-Z][^<>]*>", " ", text).split()) or text
