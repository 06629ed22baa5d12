"""The answers that each question about a file can take, as changes to the reading options."""

from typing import Any

from epidash.core.notices import Notice
from epidash.datasets.dataset import Dataset
from epidash.datasets.read.options import ReadOptions

_Answers = dict[str, dict[str, Any]]
_AS_CATEGORIES: _Answers = {"Keep the column as categories": {"kind": "category"}}
_UNREADABLE: _Answers = {"Treat as missing": {"unreadable": "missing"}, **_AS_CATEGORIES}
_ORDERS: _Answers = {"The day": {"date_order": "dmy"}, "The month": {"date_order": "mdy"}}
_WEEKS: _Answers = {
    "ISO weeks, from Monday": {"period": "iso_week"},
    "MMWR weeks, from Sunday": {"period": "mmwr_week"},
}
_PERIODS: _Answers = {**_WEEKS, "Months": {"period": "month"}}
_ABOUT_A_COLUMN: dict[str, _Answers] = {
    "date_order": _ORDERS,
    "date_order:ymd": {**_ORDERS, "The year": {"date_order": "ymd"}},
    "mixed_orders": {
        "Read it the other way round": {"mixed_orders": True},
        "Treat as missing": {"unreadable": "missing"},
    },
    "swapped_dates": {
        "Swap them back": {"swapped_dates": True},
        "They are right": {"swapped_dates": False},
    },
    "century": {
        "The latest that is not in the future": {"century": "past"},
        "1900s": {"century": "1900s"},
        "2000s": {"century": "2000s"},
    },
    "weeks": _WEEKS,
    "period": {**_PERIODS, "Neither": {"kind": "category"}},
    "period:number": {**_PERIODS, "Neither": {"kind": "number"}},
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
    "unreadable": _UNREADABLE,
    "unreadable:serial": {"Read the numbers as dates": {"kind": "date"}, **_UNREADABLE},
    "serial_dates": {"Dates": {"kind": "date"}, "Numbers": {"kind": "number"}},
    "short_months": {"Months": {"kind": "date"}, "Days": {"kind": "category"}},
    "twins": {"Numbers": {"kind": "number"}, "Codes": {"kind": "category"}},
    "partly_labelled": {"Numbers": {"kind": "number"}, "Categories": {"kind": "category"}},
    "spellings": {"The same": {"merge_spellings": True}, "Different": {"merge_spellings": False}},
}
_ABOUT_ROWS = ("totals", "repeated_headers", "notes", "first_row", "last_rows", "deleted_records")
# What a code may stand for, besides itself and missing.
_ABOUT_A_CODE = {"missing_code": {}, "zero_code": {"Zero": 0.0}, "minus_one": {"Yes": 1.0}}


def open_questions(data: Dataset) -> list[Notice]:
    """Each once, though a question about a row blocks several columns."""
    return list({n.message: n for n in data.notices if n.level == "question"}.values())


def answers(notice: Notice, options: ReadOptions) -> dict[str, ReadOptions]:
    """Each answer in words, with the options that give it."""
    code, _, detail = notice.code.partition(":")
    column, details = notice.column or "", detail.split("\n")
    if code == "repeated_names":
        return {"Keep them all": options.replace(repeated_names="keep")}
    if code == "member":
        return {name: options.replace(sheet=name) for name in details}
    if code == "header_row":
        return {f"Row {row}": options.replace(header_row=int(row)) for row in details}
    if code in _ABOUT_ROWS:
        choices = {"Leave out": "drop", "Keep as data": "keep"}
        return {words: options.replace(**{code: choice}) for words, choice in choices.items()}
    if code in _ABOUT_A_CODE:
        own, is_one = options.of(column), len(details) == 1
        changes: _Answers = {
            **{w: {"read_as": own.read_as | {detail: n}} for w, n in _ABOUT_A_CODE[code].items()},
            "A code for missing" if is_one else "Codes for missing": {
                "missing": (*own.missing, *details)
            },
            "A real value" if is_one else "Real values": {"real": (*own.real, *details)},
        }
    else:
        changes = _ABOUT_A_COLUMN[notice.code]
    return {words: options.for_column(column, **change) for words, change in changes.items()}
