"""Publish a briefing, share a copy of a project, and take up a colleague's."""

import streamlit as st

from epidash.notices import InputError, listed, quoted
from epidash.project.reporting import briefing_html
from epidash.project.settings import Hosting, hosting, split_addresses
from epidash.project.store.links import Kind, Links, dead_link
from epidash.ui import state
from epidash.ui.display import explained, message, paragraph
from epidash.ui.moments import moment

_MOST_COLLEAGUES = 50


def publish_panel() -> None:
    team = hosting()
    if team is None:
        paragraph("Links for colleagues need a team server. Here, download the briefing.", "note")
        return
    paragraph(
        "Colleagues who sign in and have the link can read the briefing as it is now. "
        "Later changes do not reach it, and no rows of data lie behind it.",
        "note",
    )
    project = state.project()
    if not (project.briefing.suppress or project.data.public):
        message("Small counts are not hidden in this briefing.", "warning")
    with explained():
        if st.button("Publish the briefing", type="primary"):
            with st.spinner("Publishing…"):
                _links().publish(state.saved_id(), briefing_html(project, state.bench()))
    _list_links("published", f"{team.url}/published/")


def share_panel(team: Hosting) -> None:
    message(
        "Sharing includes the data: every row and column of the file, also those that a step "
        "removed. A copy that a colleague has taken cannot be called back.",
        "warning",
    )
    with st.form("share", border=False, clear_on_submit=False):
        typed = st.text_input("Colleagues' e-mail addresses", placeholder="Separated by commas")
        is_sent = st.form_submit_button("Share a copy, with the data")
    with explained():
        if is_sent:
            _links().share(state.saved_id(), _colleagues(team, typed))
    _list_links("shared", f"{team.url}/projects?share=")


def offers_panel() -> None:
    """Copies that colleagues have shared with this user."""
    links = _links()
    offers = links.offers()
    asked = st.query_params.pop("share", None)
    if asked is not None and all(offer.id != asked for offer in offers):
        message(str(dead_link()), "error")
    for offer in offers:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            paragraph(f"{offer.sender} has shared {quoted(offer.name)} with you, with its data.")
            if st.button("Take my copy", type="primary", key=f"take-{offer.id}"):
                state.open_saved(links.accept(offer.id).id)
                st.rerun()
            if st.button("Decline", key=f"decline-{offer.id}"):
                links.dismiss(offer.id)
                st.rerun()


def _links() -> Links:
    return Links(state.autosave().projects)


def _colleagues(team: Hosting, typed: str) -> list[str]:
    addresses = split_addresses(typed)
    if not 0 < len(addresses) <= _MOST_COLLEAGUES:
        raise InputError(f"Give between 1 and {_MOST_COLLEAGUES} e-mail addresses.")
    if outsiders := [quoted(address) for address in addresses if not team.allows(address)]:
        raise InputError(f"{listed(outsiders)} cannot sign in here, so nothing was shared.")
    return addresses


def _list_links(kind: Kind, start: str) -> None:
    saved = state.autosave().saved
    for link in _links().of_project(saved.id, kind) if saved else ():
        waiting = f", and waiting for {listed(link.waiting)}" if link.waiting else ""
        with st.container(gap=None):
            paragraph(f"{kind.capitalize()} {moment(link.made_at)}{waiting}", "note")
            with st.container(horizontal=True, vertical_alignment="center"):
                st.code(start + link.id, language=None, wrap_lines=True)
                if st.button("Revoke", key=f"revoke-{link.id}"):
                    _links().revoke(link.id)
                    st.rerun()
