"""Add, read, edit, undo, save and load the preparation steps."""

from functools import partial

import streamlit as st

from epidash.core.wording import listed, quoted
from epidash.project import data_edits, step_edits
from epidash.project.preparation import STEP_EFFECT
from epidash.project.record import Project
from epidash.ui import state
from epidash.ui.data.forms.form import Form
from epidash.ui.data.latest import latest
from epidash.ui.data.sources import open_entry
from epidash.ui.data.step_forms import STEP_FORMS, title_of
from epidash.ui.data.table_controls import week_control
from epidash.ui.display import apply_change, explained, paragraph
from epidash.ui.downloads import download_button

_STEPS_IN_VIEW = 15


def steps_panel() -> None:
    project = state.project()
    form, steps = st.columns([6, 5], gap="medium")
    position = st.session_state.get(state.widget_key("editing"))
    with form, st.container(border=True, gap="xsmall"), explained():
        if position is not None and position < len(project.preparation.steps):
            _edit_step(project, position)
        else:
            _new_step(project)
    with steps:
        _step_list(project)
        _save_and_load(project)
        week_control(project)


def _new_step(project: Project) -> None:
    title = st.selectbox("New step", list(STEP_FORMS), key="step-kind")
    build = STEP_FORMS[title][1](Form(project.data, len(project.preparation.steps), title))
    if st.button("Add this step", state.widget_key("add step"), type="primary"):
        apply_change(lambda: step_edits.with_step(project, build()), "Preparing…")


def _edit(position: int | None) -> None:
    st.session_state[state.widget_key("editing")] = position


def _edit_step(project: Project, position: int) -> None:
    step = project.preparation.steps[position]
    title = title_of(step)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        paragraph(f"Step {position + 1}: {title}", "title")
        st.button("Cancel", on_click=_edit, args=(None,), type="tertiary")
    with st.spinner("Preparing…"):
        before = partial(step_edits.data_before, project, position)
        data = latest("before step", position, before)
    build = STEP_FORMS[title][1](Form(data, position, title, step))
    if st.button("Save this step", state.widget_key("save step"), type="primary"):
        with st.spinner("Preparing…"):
            changed = step_edits.with_step_changed(project, position, build())
        _keep(project, changed, f"Step {position + 1} was changed.")


def _keep(project: Project, changed: Project, what: str) -> None:
    was, now = (p.question.columns if p.question else () for p in (project, changed))
    lost = listed([quoted(project.data.label(c)) for c in was if c not in now])
    state.delete(changed, f"{what} The question has lost {lost}." if lost else what)
    st.rerun()


def _step_list(project: Project) -> None:
    descriptions = project.preparation.descriptions(project.data)
    effects = [notice.message for notice in project.data.notices if notice.code == STEP_EFFECT]
    if not descriptions:
        paragraph("No steps yet", "title")
        paragraph(
            "Each step that you add is listed here with what it did to the rows. Steps can be "
            "edited, removed, and repeated on a later file. Your own file is never changed.",
            "note",
        )
    hidden = max(0, len(descriptions) - _STEPS_IN_VIEW)
    if hidden and st.toggle("Show the earlier steps", key="all-steps"):
        hidden = 0
    for position in range(hidden, len(descriptions)):
        with st.container(gap=None):
            paragraph(f"{position + 1}. {descriptions[position]}", "title")
            paragraph(effects[position - len(descriptions)], "note")
            with st.container(horizontal=True):
                key = partial(state.widget_key, position)
                st.button("Edit", key("edit"), on_click=_edit, args=(position,), type="tertiary")
                remove = st.button("Remove", key("remove"), type="tertiary")
        if remove:
            with explained():
                with st.spinner("Preparing…"):
                    changed = step_edits.without_step(project, position)
                _keep(project, changed, f"This step was removed: {descriptions[position]}")


def _save_and_load(project: Project) -> None:
    with st.container(horizontal=True):
        if project.preparation.steps:
            text = partial(project.preparation.model_dump_json, indent=2, exclude_none=True)
            download_button("Save the steps", text, "steps.json", holds_data=False, key="steps")
        if project.preparation.reading or project.other_tables:
            st.button("Add a table to this project", on_click=open_entry, args=("table",))
        with st.popover("Load saved steps"):
            label = "They take the place of the steps listed"
            saved = st.file_uploader(
                label, ["json"], key=state.widget_key("steps"), max_upload_size=5
            )
    if saved is not None:
        apply_change(partial(data_edits.with_saved_steps, project, saved.getvalue()), "Preparing…")
