"""The ways to bring data in: a file, pasted cells, or typed counts."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from epidash.core.errors import InputError
from epidash.core.notices import OpenQuestion
from epidash.datasets.read.formats.decoding import ENCODINGS
from epidash.datasets.read.formats.opening import SUFFIXES
from epidash.datasets.read.formats.statistical import FEWER_COLUMNS
from epidash.datasets.read.formats.text import SEPARATORS
from epidash.datasets.read.options import ReadOptions
from epidash.present.phrases import DESIGN_NAMES
from epidash.project import typed_counts
from epidash.project.preparation import Preparation
from epidash.project.record import Project
from epidash.project.replacement import NewFile, with_new_data
from epidash.ui import state, widgets
from epidash.ui.data.column_choice import columns_box, too_large_form
from epidash.ui.data.example_gallery import example_gallery
from epidash.ui.data.extract_form import extract_form, has_sources
from epidash.ui.data.new_file import replacement
from epidash.ui.data.table_controls import add_table_form
from epidash.ui.display import explained, message, paragraph
from epidash.ui.kept_file import KeptFile, file_given_again, keep, kept_file, read_again

# As a report prints them: 3, 8, 26, 76. A comma with no space may separate thousands.
_LINE_OF_COUNTS = re.compile(r"\d+(?:(?:, |;|\t) *\d+){3,}")


def ways_in() -> None:
    upload_control()
    entries = {"paste": "Paste a table", "counts": "Type counts"}
    if has_sources():
        entries["extract"] = "From a large file or a database"
    with st.container(horizontal=True, gap="xsmall"):
        for kind, label in entries.items():
            st.button(label, on_click=open_entry, args=(kind,), width="stretch")


def upload_control() -> None:
    upload = st.file_uploader(
        "Open your own file",
        type=list(SUFFIXES),
        key=state.widget_key("upload"),
        help="CSV or text, Excel, OpenDocument, Stata, SPSS, SAS or Parquet, up to 500 MB. "
        "Zip a larger Stata, SPSS or SAS file, and you can choose its columns.",
    )
    preparation = state.project().preparation
    if preparation not in (Preparation(), Preparation(reading=ReadOptions())):
        st.checkbox(
            "Repeat my steps on the next file",
            key=state.widget_key("repeat"),
            help="For a later file from the same study. Your answers about columns are used too.",
        )
    attempt = upload and (upload.file_id, _repeats())
    if attempt != st.session_state.get("data-attempt"):
        st.session_state.pop("data-refused", None)
        if upload is not None:
            _open(KeptFile(upload.getvalue(), upload.name))
        # Only now, so that a reading that a click cut short is started again.
        st.session_state["data-attempt"] = attempt


def _repeats() -> bool:
    return bool(st.session_state.get(state.widget_key("repeat")))


def _preparation(layout: ReadOptions | None) -> Preparation:
    preparation = state.project().preparation if _repeats() else Preparation()
    if layout is None:
        return preparation
    return preparation.replace(reading=(preparation.reading or layout).replace(**layout.layout))


def _open(file: KeptFile, layout: ReadOptions | None = None) -> None:
    """On a refusal, the data that are open stay as they are."""
    project, preparation = state.project(), _preparation(layout)
    remarks: list[str] = []
    try:
        with st.spinner("Reading…"):
            if _repeats():
                planned = project.replace(preparation=preparation)
                opened, remarks, _ = with_new_data(planned, file.content, file.name)
            else:
                opened = Project(**preparation.replay(file.content, file.name)._asdict())
    except OpenQuestion:
        waiting = KeptFile(file.content, file.name, is_waiting=True, layout=layout)
        st.session_state["data-refused"] = waiting
        return
    except InputError as error:
        advice = " To open the file as it is, untick “Repeat my steps”." if _repeats() else ""
        reason = f"{str(error).removesuffix(FEWER_COLUMNS)}{advice}"
        is_too_large = file.is_too_large or str(error).endswith(FEWER_COLUMNS)
        refused = replace(file, error=reason, layout=layout, is_too_large=is_too_large)
        st.session_state["data-refused"] = refused
        return
    _start(opened, file, remarks)


def _start(opened: Project, file: KeptFile, remarks: list[str]) -> None:
    state.start(opened, file.name)
    keep(KeptFile(file.content, file.name, opened.source, tuple(remarks)))
    st.session_state.pop("data-refused", None)
    close_entry()
    st.rerun()


def show_outcome() -> None:
    """What came of the last file."""
    if opened := kept_file():
        for remark in opened.remarks:
            message(remark, "warning")
    if (file := st.session_state.get("data-refused")) is None:
        return
    if file.is_waiting:
        with explained():
            attempt = st.session_state.get("data-attempt")
            files = {state.project().name_in_use: NewFile(file.content, file.name)}
            planned = state.project().replace(preparation=_preparation(file.layout))
            if done := replacement(planned, files, attempt):
                _start(done.project, file, done.remarks)
        return
    if file.layout or not file.is_too_large:
        message(file.error, "error")
    layout, reading = None, _preparation(file.layout).reading or ReadOptions()
    with explained():
        if file.is_too_large:
            layout = too_large_form(file, reading, "large")
        else:
            with st.expander("Try reading it another way"):
                layout = _layout_form(file, reading, "refused")
    if layout:
        _open(file, layout)
        st.rerun()


def layout_panel(reading: ReadOptions, place: str) -> None:
    """For the file that is open. `place` tells apart two such panels on one page."""
    with explained():
        file = file_given_again(place)
        if file and (layout := _layout_form(file, reading, place)):
            read_again(file, layout)


def option_box(record: object, field: str, label: str, options: dict, *key: str) -> dict[str, Any]:
    """A select box for one reading option. It returns the field with its chosen value."""
    current, name = getattr(record, field), state.widget_key(*key, field)
    return {field: widgets.choose_optional(label, options, current, name, placeholder="Automatic")}


def _layout_form(file: KeptFile, reading: ReadOptions, name: str) -> ReadOptions | None:
    """The options chosen, on the run in which the button is pressed."""
    sheets, tables = file.sheets, file.tables
    if file.is_package_file:
        reading = reading.replace(only_columns=columns_box(file, reading, name))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if sheets:
            chosen = option_box(reading, "sheet", "Sheet", {sheet: sheet for sheet in sheets}, name)
        elif file.is_package_file:
            chosen = option_box(reading, "encoding", "Encoding", ENCODINGS, name)
            if tables:
                chosen |= option_box(reading, "sheet", "Table", {t: t for t in tables}, name)
        else:
            separators = {mark: words.capitalize() for mark, words in SEPARATORS.items()}
            chosen = option_box(reading, "separator", "Separator", separators, name)
            chosen |= option_box(reading, "encoding", "Encoding", ENCODINGS, name)
            quotes = {True: "Enclose cells", False: "Are ordinary text"}
            chosen |= option_box(reading, "quotes", "Quotation marks", quotes, name)
        if not file.is_package_file:
            rows = {0: "No header"} | {row: f"Row {row}" for row in range(1, 51)}
            chosen |= option_box(reading, "header_row", "Header", rows, name)
        pressed = st.button("Read again", key=f"read-again-{name}")
    return reading.replace(**chosen) if pressed else None


def open_entry(kind: str) -> None:
    st.session_state["data-entry"] = (kind, state.widget_key())


def close_entry() -> None:
    st.session_state.pop("data-entry", None)


def entry_panel() -> bool:
    """Draw the form to paste, type, browse or add, if one is open. Other data close it."""
    kind, revision = st.session_state.get("data-entry", (None, None))
    if revision != state.widget_key():
        return False
    with explained():
        forms: dict[str, Callable[[], None]] = {
            "paste": _paste_form,
            "counts": _counts_form,
            "table": add_table_form,
            "extract": partial(extract_form, close_entry),
        }
        forms.get(kind, example_gallery)()
        if kind in ("examples", "table"):
            st.button("Cancel", on_click=close_entry)
    return True


def _confirmed(label: str) -> bool:
    with st.container(horizontal=True):
        pressed = st.button(label, type="primary")
        st.button("Cancel", on_click=close_entry)
    return pressed


def _paste_form() -> None:
    paragraph("Copy cells from a spreadsheet, with their header, and paste them here.", "sentence")
    text = st.text_area("Pasted cells", height=340, label_visibility="collapsed")
    if _confirmed("Open the pasted table"):
        if _LINE_OF_COUNTS.fullmatch(text.strip()):
            text = "\n".join(["Count", *re.findall(r"\d+", text)])
        _open(KeptFile(text.encode("utf-8-sig", "replace"), "Pasted data"))
        st.rerun()


def _counts_form() -> None:
    paragraph("Type counts from a paper or a tally, one row for each group.", "sentence")
    with st.container(horizontal=True):
        stratified = st.toggle("Several strata")
        person_time = st.toggle("Events with person-time")
    with st.container(horizontal=True):
        outcome = st.text_input("Name of the outcome", "Outcome")
        exposure = st.text_input("Name of the exposure", "Exposure")
        stratum = st.text_input("Name of the strata", "Stratum") if stratified else "Stratum"
        designs = {
            d: w for d, w in DESIGN_NAMES.items() if not person_time or d in ("cohort", "trial")
        }
        design = widgets.choose("Study design", designs, None, f"counts-design-{person_time}")
    grid = st.data_editor(
        typed_counts.empty_grid(stratified, person_time),
        num_rows="dynamic",
        hide_index=True,
        placeholder="",
        key=state.widget_key("counts", stratified, person_time),
    )
    paragraph("The groups are compared with the one listed last. Add rows at the bottom.", "note")
    if _confirmed("Open these counts"):
        state.open_data(*typed_counts.from_counts(grid, design, outcome, exposure, stratum))
        st.rerun()
