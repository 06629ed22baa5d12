"""The grid in which every column is described, and the codebook that can fill it."""

from functools import partial

import pandas as pd
import streamlit as st

from epidash.core.errors import InputError
from epidash.datasets.describe.codebook import HEADINGS, Changes, read_codebook
from epidash.datasets.describe.kinds import KIND_NAMES
from epidash.datasets.read.formats.opening import SUFFIXES
from epidash.datasets.wording import some
from epidash.present import numbers, tables
from epidash.project import description_edits
from epidash.report.formats.spreadsheets import table_excel
from epidash.ui import state
from epidash.ui.display import message, paragraph
from epidash.ui.downloads import download_button

_HELP = {
    "label": "What sentences, tables and charts call the column.",
    "missing": "Values that mean not known, with bars between: 9 | 999.",
    "levels": "In order, with bars between. Name a code like this: 1 = Male | 2 = Female. Two "
    "codes with one name are merged.",
    "reference": "The level that the others are compared with.",
}
_WIDTHS = dict(zip(HEADINGS, (100, 160, 65, 100, 120, 265, 100), strict=True))
_ROWS_IN_VIEW = 11
_OUTCOME = "grid outcome"


def column_grid() -> None:
    sheet = _sheet()
    key = state.widget_key("columns", st.session_state.get("grid resets", 0))
    config = {
        field: st.column_config.TextColumn(heading, width=_WIDTHS.get(field), help=_HELP.get(field))
        for field, heading in HEADINGS.items()
    }
    config["kind"] = st.column_config.SelectboxColumn(
        "Kind", options=list(KIND_NAMES.values()), width=_WIDTHS["kind"]
    )
    with st.container():
        if outcome := st.session_state.pop(_OUTCOME, None):
            message(*outcome)
    edited = st.data_editor(
        sheet,
        key=key,
        hide_index=True,
        disabled=["column"],
        column_config=config,
        height=36 * (_ROWS_IN_VIEW + 1) if len(sheet) > _ROWS_IN_VIEW else "content",
        placeholder="",
        alt="The description of each column",
    ).fillna("")
    _take_edits(key, edited.where(edited != sheet).stack().dropna().to_dict(), list(sheet.column))
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover("Fill from a codebook"):
            upload = st.file_uploader(
                "A REDCap data dictionary, or a sheet of names, labels and codes",
                list(SUFFIXES),
                key=state.widget_key("codebook", st.session_state.get("grid resets", 0)),
                max_upload_size=20,
            )
        columns = tuple(tables.text_column(name, sheet[field]) for field, name in HEADINGS.items())
        make = partial(table_excel, tables.Table(title="Codebook", columns=columns))
        download_button(
            "Download as a codebook", make, "codebook.xlsx", holds_data=True, key="book"
        )
        paragraph("Click a cell and type. Each change is saved at once.", "note")
    if upload is not None:
        _fill(upload.getvalue(), upload.name)


def _sheet() -> pd.DataFrame:
    return state.bench().cached(
        "column sheet", lambda: description_edits.column_sheet(state.project())
    )


def _take_edits(key: str, cells: dict[tuple[int, str], str], columns: list[str]) -> None:
    """The grid keeps every edit as it was typed, so only the new ones are taken."""
    typed = st.session_state[key]["edited_rows"]
    now = {(int(row), f): text for row, fields in typed.items() for f, text in fields.items()}
    seen, st.session_state[f"{key} seen"] = st.session_state.get(f"{key} seen", {}), now
    new: dict[str, dict[str, str]] = {}
    for (row, field), text in cells.items():
        if seen.get((row, field), ()) != now.get((row, field)):
            new.setdefault(columns[row], {})[field] = text
    if not new:
        return
    project = state.project()
    try:
        _describe({c: description_edits.edits_of(project, c, texts) for c, texts in new.items()})
        # What was typed would cover a cell that the change has rewritten.
        sheet = _sheet()
        if any(sheet.at[row, field] != (text or "") for (row, field), text in now.items()):
            _reset()
    except InputError as error:
        st.session_state[_OUTCOME] = (f"That change was not made. {error}", "error")
        _reset()
    st.rerun()


def _fill(content: bytes, name: str) -> None:
    try:
        changes, absent = read_codebook(content, name, state.project().data)
        _describe(changes)
        text = f"The codebook described {numbers.counted(len(changes), 'column')}."
        lacking = f" The data lack {some(absent)}." if absent else ""
        st.session_state[_OUTCOME] = (text + lacking, "success")
    except InputError as error:
        st.session_state[_OUTCOME] = (f"Nothing was changed. {error}", "error")
    _reset()
    st.rerun()


def _describe(changes: Changes) -> None:
    with st.spinner("Reading…"):
        state.update(description_edits.with_descriptions(state.project(), changes))


def _reset() -> None:
    st.session_state["grid resets"] = st.session_state.get("grid resets", 0) + 1
