"""What was read and changed, the questions that are open, and the means to overrule each choice."""

from collections import defaultdict
from typing import Any

import streamlit as st

from epidash.core.wording import listed
from epidash.datasets.columns import column_kind
from epidash.datasets.dataset import Dataset
from epidash.datasets.read.formats.decoding import GUESSED_ENCODING
from epidash.datasets.read.formats.text import ONE_COLUMN
from epidash.datasets.read.options import ColumnOptions, ReadOptions
from epidash.datasets.read.questions import open_questions
from epidash.present import numbers
from epidash.present.tables import Table, text_column
from epidash.project.data_edits import with_reading
from epidash.project.preparation import STEP_EFFECT
from epidash.ui import state, widgets
from epidash.ui.data.sources import layout_panel, option_box
from epidash.ui.display import apply_change, paragraph, show_notices, show_table

_QUESTIONS_AT_ONCE = 3
_MOST_REPORTED = 200
_COLUMN_CHOICES: dict[str, tuple[str, dict[Any, str]]] = {
    "kind": ("Type", {"number": "Numbers", "category": "Categories", "date": "Dates"}),
    "decimal": ("Decimal mark", {".": "Point", ",": "Comma"}),
    "date_order": ("Date order", {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}),
    "century": (
        "Two-digit years",
        {"past": "Not in the future", "1900s": "1900s", "2000s": "2000s"},
    ),
    "merge_spellings": ("Upper and lower case", {True: "The same", False: "Different"}),
    "limits": ("Values like <5", {"limit": "The limit", "half": "Half", "missing": "Missing"}),
    "unreadable": ("Other text", {"missing": "Missing"}),
}
_ROW_CHOICES = {
    "totals": "Totals rows",
    "repeated_headers": "Repeated headers",
    "notes": "Rows of notes or units",
    "deleted_records": "Deleted records",
}


def _read_with(reading: ReadOptions) -> None:
    apply_change(lambda: with_reading(state.project(), reading), "Reading…")


def question_cards(data: Dataset, reading: ReadOptions) -> None:
    if any(notice.code in (GUESSED_ENCODING, ONE_COLUMN) for notice in data.notices):
        with st.expander("Choose the encoding or separator"):
            layout_panel(reading, "doubt")
    questions = open_questions(data)
    show_notices(questions[:_QUESTIONS_AT_ONCE])
    if (waiting := len(questions) - _QUESTIONS_AT_ONCE) > 0:
        paragraph(f"{numbers.counted(waiting, 'more question')} will follow.", "note")


def reading_panel(data: Dataset, source: Dataset, reading: ReadOptions) -> None:
    remarks = [n for n in data.notices if n.level == "info" and n.code != STEP_EFFECT]
    paragraph(" ".join(notice.message for notice in remarks if notice.column is None))
    columns: dict[str, list[str]] = defaultdict(list)
    for notice in remarks:
        if notice.column is not None:
            columns[notice.message].append(notice.column)
    if changes := list(columns.items())[:_MOST_REPORTED]:
        parts = (
            text_column("Column", (listed(names) for _, names in changes)),
            text_column("What was done", (message for message, _ in changes)),
        )
        show_table(Table(title="Choices made in reading", columns=parts))
    with st.expander("Read a column another way"):
        _column_form(data, source, reading)
    with st.expander("Read the file another way"):
        layout_panel(reading, "report")
        _row_form(reading)


def _column_form(data: Dataset, source: Dataset, reading: ReadOptions) -> None:
    names = {
        name: f"{name} ({column_kind(data.frame[name])})" if name in data.frame else name
        for name in source.frame
    }
    column = widgets.choose("Column to read", names, None, "read-column")
    own = reading.columns.get(column, ColumnOptions())
    chosen: dict[str, Any] = {}
    slots = [*st.columns(4), *st.columns(4)]
    for slot, (field, (label, options)) in zip(slots, _COLUMN_CHOICES.items(), strict=False):
        with slot:
            chosen |= option_box(own, field, label, options, "read", column)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for field, label in (("missing", "Also missing"), ("real", "Not missing")):
            chosen[field] = st.multiselect(
                label,
                getattr(own, field),
                getattr(own, field),
                key=state.widget_key("read", column, field),
                accept_new_options=True,
                placeholder="Type a value, such as NA or 999",
            )
        pressed = st.button("Read the column again")
    if pressed:
        _read_with(reading.for_column(column, **chosen))


def _row_form(reading: ReadOptions) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        options = {"drop": "Leave out", "keep": "Keep as data"}
        for field, label in _ROW_CHOICES.items():
            reading = reading.replace(**option_box(reading, field, label, options, "rows"))
        pressed = st.button("Apply to the rows")
    if pressed:
        _read_with(reading)
