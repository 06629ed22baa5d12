"""Add a table to the project, choose the one in use, and set the kind of week."""

from dataclasses import replace

import streamlit as st

from epidash.core.errors import InputError
from epidash.core.wording import listed, quoted
from epidash.datasets.read.formats.opening import SUFFIXES
from epidash.datasets.read.formats.statistical import FEWER_COLUMNS
from epidash.datasets.read.options import ReadOptions
from epidash.datasets.read.questions import open_questions
from epidash.datasets.read.table import read_cells
from epidash.present import numbers
from epidash.project import table_edits
from epidash.project.answers import needs_the_file, with_answer
from epidash.project.preparation import Preparation
from epidash.project.record import Project, name_for_table
from epidash.project.switching import with_table_in_use
from epidash.ui import state, widgets
from epidash.ui.data.column_choice import too_large_form
from epidash.ui.data.forms.dates import WEEKS
from epidash.ui.display import apply_change, explained, literal, message, paragraph, question_card
from epidash.ui.kept_file import KeptFile, keep, kept_file


def add_table_form() -> None:
    project = state.project()
    paragraph(
        "Add tables to this project, such as deaths, populations or further years. You can then "
        "merge or append them under Prepare.",
        "sentence",
    )
    table_uploader("Files to add")
    name = quoted(project.name_in_use)
    paragraph(f"Or copy {name} with its steps, to summarise it and still keep its rows.", "note")
    if st.button("Make a copy"):
        apply_change(lambda: table_edits.with_copy(project), "Copying…")


def table_uploader(label: str) -> None:
    uploads = st.file_uploader(label, list(SUFFIXES), True, state.widget_key("added"))
    files = [KeptFile(upload.getvalue(), upload.name) for upload in uploads]
    if not files and (own := kept_file()) and len(own.sheets) > 1:
        files = [own]
    too_large, ids = state.widget_key("too large"), [upload.file_id for upload in uploads]
    with explained():
        if st.session_state.get(too_large) == ids:
            _add_columns(files)
            return
        wanted = [(file, sheet) for n, file in enumerate(files) for sheet in _sheets(file, n)]
        has_choice = any(len(file.sheets) > 1 for file in files)
        if wanted and (not has_choice or st.button("Add these tables", type="primary")):
            try:
                _add(wanted)
            except InputError as error:
                if not str(error).endswith(FEWER_COLUMNS):
                    raise
                st.session_state[too_large] = ids
                st.rerun()


def _add_columns(files: list[KeptFile]) -> None:
    """The same from each, since such files are usually further years of the table in use."""
    largest = max((f for f in files if f.is_package_file), key=lambda file: len(file.content))
    if reading := too_large_form(largest, ReadOptions(), "added"):
        _add([(file, None) for file in files], reading.only_columns)


def _sheets(file: KeptFile, place: int) -> list[str] | list[None]:
    if len(file.sheets) < 2:
        return [None]
    label, key = literal(f"Sheets of {file.name}"), state.widget_key("sheets", place, file.name)
    return st.multiselect(label, file.sheets, key=key, wrap=True)


def _add(wanted: list[tuple[KeptFile, str | None]], columns: tuple[str, ...] = ()) -> None:
    project, files, names = state.project(), [], []
    with st.spinner("Reading…"):
        for file, sheet in wanted:
            reading, before = ReadOptions(sheet=sheet, only_columns=columns), project.tables
            source = read_cells(file.content, file.name, reading)
            source = replace(source, name=f"{file.name}: {sheet}") if sheet else source
            name, preparation = sheet or name_for_table(file.name), Preparation(reading=reading)
            project = table_edits.with_table(project, source, name, preparation)
            names += [name for name in project.tables if name not in before]
            files.append(KeptFile(file.content, file.name, source))
    sizes = [f"{quoted(n)} ({numbers.counted(len(project.table(n).frame), 'row')})" for n in names]
    state.update(project, reset_widgets=True)
    for file in files:
        keep(file)
    st.session_state[state.widget_key("tables added")] = f"Added {listed(sizes)}."
    st.rerun()


def table_chooser() -> None:
    """Draws nothing for a project of one table."""
    project = state.project()
    if not project.other_tables or project.set_aside:
        return
    if added := st.session_state.get(state.widget_key("tables added")):
        message(added, "success")
    names = {name: name for name in sorted(project.tables, key=str.casefold)}
    tip = "Every page works on this table. Each keeps its own steps and question."
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = state.widget_key("table")
        chosen = widgets.choose(
            "Table in use", names, project.name_in_use, key, help=tip, width=320
        )
        with st.popover("Rename or remove", key=state.widget_key("table menu")):
            _table_menu(project)
    if chosen != project.name_in_use:
        apply_change(lambda: with_table_in_use(project, chosen), "Opening…")
    _question_elsewhere(project)


def _question_elsewhere(project: Project) -> None:
    """The first that another table raises is answered here, so the table in use stays in use."""
    asking = ((name, q) for name, data in project.others.items() for q in open_questions(data))
    if (found := next(asking, None)) is None:
        return
    name, question = found
    opened, text = with_table_in_use(project, name), f"In {quoted(name)}: {question.message}"
    if needs_the_file(opened, question):
        message(f"{text} Put that table in use to answer.", "info")
    elif choice := question_card(question.model_copy(update={"message": text}), opened):
        in_use = project.name_in_use
        apply_change(lambda: with_table_in_use(with_answer(opened, choice), in_use), "Working…")


def _table_menu(project: Project) -> None:
    name = st.text_input("Name of this table", project.name_in_use, key=state.widget_key("name"))
    with st.container(horizontal=True):
        rename = st.button("Rename", state.widget_key("rename table"))
        remove = st.button("Remove this table", state.widget_key("remove table"))
    if rename:
        apply_change(lambda: table_edits.with_table_name(project, name), "Preparing…")
    if remove:
        with explained():
            gone = f"The table {quoted(project.name_in_use)} was removed."
            state.delete(table_edits.without_table(project), gone)
            st.rerun()


def week_control(project: Project) -> None:
    if project.set_aside or not (
        widgets.columns_of(project.data, "date") or project.preparation.week
    ):
        return
    key, tip = state.widget_key("week"), "For every table, curve and trend in this project."
    week = widgets.choose("This project's weeks", WEEKS, project.data.week, key, help=tip)
    if week != project.data.week:
        apply_change(lambda: table_edits.with_week(project, week), "Preparing…")
