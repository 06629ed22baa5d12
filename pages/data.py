"""Open a file or an example, settle how it is read, and prepare it."""

from collections.abc import Callable

import streamlit as st

from epidash.datasets.dataset import Dataset
from epidash.datasets.read.questions import open_questions
from epidash.models.focus import Focus
from epidash.models.question.open_questions import row_questions
from epidash.present import numbers
from epidash.project.bundled import example_name_of
from epidash.project.examples import examples
from epidash.ui import state, widgets
from epidash.ui.data import sources
from epidash.ui.data.column_grid import column_grid
from epidash.ui.data.extract_form import refresh_control
from epidash.ui.data.reading_report import question_cards, reading_panel
from epidash.ui.data.row_browser import row_browser
from epidash.ui.data.rows_form import rows_form
from epidash.ui.data.steps_panel import steps_panel
from epidash.ui.data.table_controls import table_chooser
from epidash.ui.display import message, paragraph, show_notices
from epidash.ui.next_step import first_step, step_button
from epidash.ui.start import visibility
from epidash.ui.start.jobs import lacks_its_design
from epidash.ui.start.screen import first_screen, leave_for_job


def summary(data: Dataset, name: str, steps: int) -> str:
    rows, columns = data.frame.shape
    size = f"{numbers.counted(rows, 'row')} and {numbers.counted(columns, 'column')}"
    after = f" after {numbers.counted(steps, 'step')}" if steps else ""
    text = f"{name} is open, with {size}{after}"
    if questions := len(open_questions(data)):
        return f"{text}. Answer {numbers.counted(questions, 'question')} to use every column."
    return f"{text}."


def open_data() -> None:
    project = state.project()
    data, source, reading = project.data, project.source, project.preparation.reading
    with st.container(key="headline", horizontal=True, vertical_alignment="center", wrap=False):
        name = project.name_in_use if project.other_tables and not data.simulated else data.name
        paragraph(summary(data, name, len(project.preparation.steps)), "sentence")
        step_button(first_step(project), "primary")
    if data.public and (example := example_name_of(data)):
        paragraph(f"{examples()[example].summary} Source: {data.source}.", "note")
    tabs: dict[str, Callable[[], object]] = {
        "Rows": row_browser,
        "Columns": column_grid,
        "One row is": rows_form,
        "Prepare": steps_panel,
    }
    with st.container():
        show_notices(notice for notice in data.notices if notice.level == "warning")
        if source is not None and reading is not None:
            question_cards(data, reading)
            tabs["How it was read"] = lambda: reading_panel(data, source, reading)
        focus = Focus.of(project.question) if project.question else Focus()
        if not open_questions(data):
            show_notices(asked := row_questions(data, focus))
            if lacks_its_design(project) and not asked:
                message("Under “One row is”, choose a sampled person and give the weight.", "info")
    widgets.lazy_tabs("data-tab", tabs)


def data_page() -> None:
    controls, main = st.columns([3, 8], gap="medium")
    with controls, st.container(key="controls"):
        sources.upload_control()
        st.button("Other ways to start", on_click=start_again, width="stretch")
        paragraph("Paste a table, type counts, or choose a job or an example.", "note")
    with main:
        with st.container():
            sources.show_outcome()
        if not sources.entry_panel():
            with st.container():
                table_chooser()
                refresh_control()
            open_data()


def start_again() -> None:
    sources.close_entry()
    visibility.show()


if visibility.has_opened_data():
    leave_for_job()
if visibility.is_shown():
    first_screen()
else:
    data_page()
