"""The saved projects: open, rename, copy and delete."""

from dataclasses import replace

import streamlit as st

from epidash.core.wording import quoted
from epidash.present import numbers
from epidash.project.autosave import failing
from epidash.project.store.projects import LONGEST_NAME, Saved
from epidash.ui import state
from epidash.ui.display import explained, literal, paragraph
from epidash.ui.local_time import local_time

_MOST_LISTED = 20


def project_list(listing: list[Saved]) -> None:
    if not listing:
        paragraph(
            "None yet. Each file that you open, or example that you change, is kept here.", "note"
        )
    if len(listing) > _MOST_LISTED:
        wanted = st.text_input("Find a project", placeholder="Part of its name").casefold()
        listing = [saved for saved in listing if wanted in saved.name.casefold()]
    for saved in listing[:_MOST_LISTED]:
        with st.container(border=True, key=f"project-{saved.id}"), explained():
            _row(saved)
    if len(listing) > _MOST_LISTED:
        paragraph(f"These are the {_MOST_LISTED} used last, of {len(listing):,}.", "note")


def _row(saved: Saved) -> None:
    saving = state.autosave()
    is_open = saving.saved is not None and saving.saved.id == saved.id
    facts = (
        "" if saved.data_name == saved.name else saved.data_name,
        numbers.counted(saved.data_rows, "row"),
        numbers.counted(saved.models, "model"),
        f"saved {local_time(saved.saved_at)}",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            paragraph(saved.name, "title")
            paragraph(" · ".join(filter(None, facts)), "note")
        opens = st.button("In use" if is_open else "Open", f"open-{saved.id}", disabled=is_open)
        # A key that changes with the name closes the popover after a renaming.
        with (
            st.popover("Rename", key=f"rename-{saved.id}-{saved.name}"),
            st.form(f"name-{saved.id}", border=False),
        ):
            name = st.text_input("New name", saved.name, LONGEST_NAME)
            renames = st.form_submit_button("Save the name")
        copies = st.button("Copy", f"copy-{saved.id}")
        with st.popover("Delete", key=f"confirm-{saved.id}"):
            st.write(
                literal(f"Delete {quoted(saved.name)} with its data and its links? This is final.")
            )
            deletes = st.button("Delete for good", f"delete-{saved.id}", type="primary")
    if opens:
        state.open_saved(saved.id)
    elif renames:
        name = saving.projects.rename(saved.id, name)
        if is_open and saving.saved:
            saving.saved = replace(saving.saved, name=name)
    elif copies:
        saving.projects.copy(saved.id)
    elif deletes:
        saving.projects.delete(saved.id)
        for each in failing(saving.projects):
            if each.saved and each.saved.id == saved.id:
                each.discard()
        if is_open:
            state.resume()
    else:
        return
    st.rerun()
