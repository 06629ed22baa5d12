"""Search, sort and page through every row, correct a cell, and download the table."""

from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa
import streamlit as st

from epidash.core.arrays import Integers
from epidash.core.errors import InputError
from epidash.core.wording import quoted
from epidash.datasets.browsing import found_rows, id_columns
from epidash.datasets.dataset import Dataset
from epidash.datasets.steps.matching import cell_text
from epidash.datasets.steps.tidying import CorrectCell
from epidash.present import numbers
from epidash.project import step_edits
from epidash.project.export import table_file
from epidash.ui import state, widgets
from epidash.ui.data.forms.previews import shown_cells
from epidash.ui.data.latest import latest
from epidash.ui.display import explained, literal, paragraph
from epidash.ui.downloads import download_button

_CELLS_ON_A_PAGE = 50_000
_MOST_ON_A_PAGE = 1_000
_FORMATS = {".csv": "CSV", ".xlsx": "Excel", ".dta": "Stata", ".sav": "SPSS", ".parquet": "Parquet"}


def row_browser() -> None:
    data = state.project().data
    labels, size = widgets.column_labels(data), len(data.frame)
    page_size = max(100, min(_MOST_ON_A_PAGE, _CELLS_ON_A_PAGE // len(labels)))
    grid, bar = st.container(), st.container(horizontal=True, vertical_alignment="center")
    with bar:
        is_paged = size > page_size
        is_browsing = not is_paged or st.toggle("Browse all rows", key=state.widget_key("browse"))
        view = _view_controls(labels, is_paged) if is_browsing else ("", None, False)
        places = latest("rows found", view, lambda: found_rows(data, *view))
        pages, page = -(-len(places) // page_size), 1
        if pages > 1 and is_browsing:
            key = state.widget_key("page", *view)
            names = {number: f"Page {number:,}" for number in range(1, pages + 1)}
            page = widgets.choose("Page", names, 1, key, label_visibility="collapsed", width=130)
        _download_menu(data)
    first = (page - 1) * page_size
    shown = places[first : first + page_size]
    with grid:
        form = st.container()
        cell = _grid(data, shown, state.widget_key("rows", *view, page))
    paragraph(_note(view[0], first, len(shown), len(places)), "note")
    if cell is not None:
        with form, st.container(border=True, gap="xsmall"), explained():
            _correction(data, *cell)
        form.space("xsmall")  # For the grid's own toolbar.


def _view_controls(labels: dict[str, str], is_paged: bool) -> tuple[str, str | None, bool]:
    """Rows that fit on one page are sorted by a click on a heading."""
    key = partial(state.widget_key, "rows")
    hidden: dict[str, Any] = {"label_visibility": "collapsed"}
    text = st.text_input(
        "Search", key=key("text"), placeholder="Search all rows", icon=":material/search:", **hidden
    )
    if not is_paged:
        return text.strip(), None, False
    options = {column: f"By {label}" for column, label in labels.items()}
    by = widgets.choose_optional("Sort", options, None, key("by"), "In the file's order", **hidden)
    return text.strip(), by, by is not None and st.toggle("Highest first", key=key("down"))


def _note(text: str, first: int, shown: int, found: int) -> str:
    if not found:
        return f"No row has {quoted(text)}."
    rows = numbers.counted(found, "row") + (f" with {quoted(text)}" if text else "")
    span = f"Showing {first + 1:,} to {first + shown:,} of {rows}" if shown < found else rows
    return f"{span}. Click a cell to correct it."


def _grid(data: Dataset, places: Integers, key: str) -> tuple[int, str] | None:
    """The position and the column of the cell that is selected."""
    labels = widgets.column_labels(data)

    def cells() -> pa.Table:
        columns = [shown_cells(values.iloc[places]) for _, values in data.frame.items()]
        return pa.table(columns, list(labels.values()))

    event = st.dataframe(
        latest("page", key, cells),
        hide_index=True,
        height=400 if len(places) > 10 else "content",
        placeholder="",
        alt="The rows of the data",
        key=key,
        on_select="rerun",
        selection_mode="single-cell",
    )
    columns = {label: column for column, label in labels.items()}
    for row, label in event.selection.cells:
        if row < len(places) and label in columns:
            return int(places[row]), columns[label]
    return None


def _correction(data: Dataset, position: int, column: str) -> None:
    def text(name: str) -> str:
        value = data.column(name).iloc[position]
        return "" if pd.isna(value) else cell_text(value)

    key = partial(state.widget_key, "correct", position, column)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        ids = widgets.choose_columns(
            "Id of the row", list(data.frame), id_columns(data), state.widget_key("row id")
        )
        label = literal(f"Correct value of {quoted(data.label(column))}")
        value = st.text_input(label, text(column), key=key(), placeholder="Missing").strip()
        pressed = st.button("Correct this cell", key("go"), type="primary")
    if not pressed:
        return
    if not ids or not all(map(text, ids)):
        raise InputError(
            "Choose columns that name this row, so that the correction finds it in a later file. "
            "If there are none, add the step “Number the rows”."
        )
    if value == text(column):
        raise InputError("That is the value that it has. Type the right one.")
    row = {name: text(name) for name in ids}
    step = CorrectCell(row=row, column=column, value=value or None, was=text(column))
    with st.spinner("Preparing…"):
        changed = step_edits.with_step(state.project(), step)
    state.delete(changed, f"{changed.data.notices[-1].message} That is now a step under Prepare.")
    st.rerun()


def _download_menu(data: Dataset) -> None:
    name = state.project().name_in_use
    with st.popover("Download", icon=":material/download:"):
        paragraph("Every prepared row, with its labels.", "note")
        for ending, label in _FORMATS.items():
            make = partial(table_file, data, ending)
            download_button(
                label, make, name + ending, holds_data=True, key=ending, width="stretch"
            )
