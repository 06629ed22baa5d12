"""The answers that each question about a file can take, as changes to the reading options."""

from typing import Any

from epidash.datasets.dataset import Dataset
from epidash.datasets.options import ReadOptions
from epidash.notices import Notice

_AS_CATEGORIES = {"Keep the column as categories": {"kind": "category"}}
_ABOUT_A_COLUMN: dict[str, dict[str, dict[str, Any]]] = {
    "date_order": {"The day": {"date_order": "dmy"}, "The month": {"date_order": "mdy"}},
    "century": {
        "The latest that is not in the future": {"century": "past"},
        "1900s": {"century": "1900s"},
        "2000s": {"century": "2000s"},
    },
    "decimal_mark": {
        "1.250 has decimals, 1,250 has thousands": {"decimal": "."},
        "1,250 has decimals, 1.250 has thousands": {"decimal": ","},
    },
    "limits": {
        "The limit itself": {"limits": "limit"},
        "Half of a lower limit": {"limits": "half"},
        "Treat as missing": {"limits": "missing"},
        **_AS_CATEGORIES,
    },
    "unreadable": {"Treat as missing": {"unreadable": "missing"}, **_AS_CATEGORIES},
    "serial_dates": {"Dates": {"kind": "date"}, "Numbers": {"kind": "number"}},
    "short_months": {"Months": {"kind": "date"}, "Days": {"kind": "category"}},
    "twins": {"Numbers": {"kind": "number"}, "Codes": {"kind": "category"}},
    "spellings": {"The same": {"merge_spellings": True}, "Different": {"merge_spellings": False}},
}


def open_questions(data: Dataset) -> list[Notice]:
    """Each once, though a question about a row blocks several columns."""
    return list({n.message: n for n in data.notices if n.level == "question"}.values())


def answers(notice: Notice, options: ReadOptions) -> dict[str, ReadOptions]:
    """Each answer in words, with the options that give it."""
    code, _, detail = notice.code.partition(":")
    column = notice.column or ""
    if code == "repeated_names":
        return {"Keep them all": options.replace(repeated_names="keep")}
    if code in ("totals", "repeated_headers", "notes"):
        choices = {"Leave out": "drop", "Keep as data": "keep"}
        return {words: options.replace(**{code: choice}) for words, choice in choices.items()}
    if code == "missing_code":
        own = options.of(column)
        return {
            "A code for missing": options.for_column(column, missing=(*own.missing, detail)),
            "A real value": options.for_column(column, real=(*own.real, detail)),
        }
    changes = _ABOUT_A_COLUMN[code] | ({"The year": {"date_order": detail}} if detail else {})
    return {words: options.for_column(column, **change) for words, change in changes.items()}
